// Names and values as a reader says them. No number passes through a float.

const DAYS = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });
const AMOUNTS = ["int", "decimal", "rational"];

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (text) => capital(text) + (/[.?!]$/.test(text) ? "" : ".");
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// `main_cabin` is "Main cabin". What is not spelt like a constant stays as it is.
export const label = (name) => (/^[a-z][a-z0-9_]*$/.test(name) ? capital(name.replaceAll("_", " ")) : name);

// Members that would read alike keep their own spelling.
export function memberLabel(member, { members = [] }) {
  const isUnique = members.every((other) => other === member || label(other) !== label(member));
  return isUnique ? label(member) : member;
}

function amount(value, { currency }) {
  const [, sign, whole, places = ""] = /^(-?)(\d+)(\.\d+)?$/.exec(value) ?? [];
  if (!whole) return value;
  const digits = currency || whole.length > 4 ? whole.replace(/\B(?=(\d{3})+$)/g, ",") : whole;
  return `${currency ? `${currency}\u00a0` : ""}${sign}${digits}${places}`;
}

function day(value) {
  const date = new Date(`${value}T00:00:00Z`);
  return date.toJSON()?.startsWith(`${value}T`) ? DAYS.format(date) : value;
}

// On the clock of a timezone. One with a fraction of a second, or with no offset, stays as it is.
export function instant(value, timeZone) {
  const date = new Date(value);
  if (!/T[\d:]+(Z|[+-]\d\d:\d\d)$/.test(value) || !date.toJSON()) return value;
  const parts = { day: "numeric", month: "long", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short" };
  return date.toLocaleString("en-GB", { ...parts, timeZone: timeZone ?? "UTC", second: date.getUTCSeconds() ? "2-digit" : undefined });
}

// A value as a result holds it. `declared` is its input, output or column.
export function shown(value, declared = {}) {
  if (value === undefined) return "Unknown";
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (Array.isArray(value)) {
    return value.length ? value.map((one) => shown(one, declared)).join(declared.columns?.length ? "; " : ", ") : "None";
  }
  if (typeof value === "object") {
    const column = (name) => declared.columns?.find((one) => one.name === name);
    return Object.entries(value).map(([name, cell]) => `${label(name)}: ${shown(cell, column(name))}`).join(", ");
  }
  if (declared.members?.length) return memberLabel(value, declared);
  if (declared.kind === "date") return day(value);
  if (declared.kind === "datetime") return instant(value, declared.timezone);
  if (AMOUNTS.includes(declared.kind)) return amount(String(value), declared);
  return value === "" ? '""' : String(value);
}
