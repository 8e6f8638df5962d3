// A control for each type of fact. It is {node, read, write}, and its node fires `input` on every change.
// If the change takes a row away, the event's `detail` is {message, undo}.
// It reads undefined while the fact is unknown, which JSON leaves out, and null if an optional fact has none.
// Numbers go to the server as they are typed, so that none passes through a float.

import { button, element, fill, withCode } from "./dom.js";
import { label, memberLabel, shown } from "./words.js";

const MOST_SIDE_BY_SIDE = 28; // letters, in the options of one question
const MOST_COLUMNS = 5; // on one line

// What a picker that is half filled in reads. The server refuses it.
export const UNFINISHED = "incomplete";

// What `--set` and a cell of a spreadsheet take for "no value".
const NO_VALUE = new RegExp(`^(?:${[
  String.raw`null|Null|NULL|[(\[<](?:null|NULL)[)\]>]|\\N|#{3,}|Err:[0-9]{3}`,
  String.raw`#[¡¿]?[A-ZÀ-ÞĀ-žА-Я][A-ZÀ-ÞĀ-žА-Я0-9/._ ]*[!?]`,
  String.raw`#(?:N/A(?: .*)?|Error|Deleted|NV|N/D|N/B|N\.A\.|I/T|Н/Д|SAKNAS|PUUTTUU|YOK|HIÁNYZIK|NENÍ_K_DISPOZICI|GETTING_DATA)`,
].join("|")})?$`);
const NO_TEXT = /^(?:N\/A|n\/a|NaN|nan|NaT|<NA>)$/;
const PADDING = /^[\s\u200b\u200e\u200f\u2060]+|[\s\u200b\u200e\u200f\u2060]+$/g;

const changed = (node, detail) => node.dispatchEvent(new CustomEvent("input", { bubbles: true, detail }));
const chip = (input, text, kind = "") => element("label", { class: `chip ${kind}` }, input, element("span", {}, text));
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

// One of several [text, value]. The first is "unknown". A written value that is not offered becomes an option,
// so that the form never shows other facts than those that are judged.
function oneOf(offered, attributes, asMenu) {
  const node = asMenu ? element("select", attributes) : element("div", { class: "chips" });
  let options = offered;
  const radio = ([text, value], at, picked) => chip(
    element("input", { type: "radio", name: attributes.name, value: at ? String(value) : "", checked: at === picked }),
    text, at ? "" : "unknown");
  function write(value) {
    options = offered.some((one) => one[1] === value) ? offered : [...offered, [`“${asText(value)}”`, value]];
    const picked = options.findIndex((one) => one[1] === value);
    const made = options.map((one, at) =>
      asMenu ? element("option", { value: at ? String(one[1]) : "", selected: at === picked }, one[0]) : radio(one, at, picked));
    fill(node, asMenu ? made : [made.slice(1), made[0]]);
  }
  const place = () => (asMenu ? node.selectedIndex : ([...node.children].findIndex((one) => one.firstChild.checked) + 1) % options.length);
  write(undefined);
  return { node, write, read: () => options[place()][1], isGroup: !asMenu };
}

function choice(declared, attributes, isCell) {
  const values = declared.kind === "bool" ? [true, false] : declared.members;
  const options = values.map((value) => [shown(value, declared), value]);
  const asMenu = isCell || options.map(([text]) => text).join("    ").length > MOST_SIDE_BY_SIDE;
  return oneOf([["Unknown", undefined], ...options, ...(declared.optional ? [["There is none", null]] : [])], attributes, asMenu);
}

// A value that was written is read back as it was, until it is edited.
// `echo` may spell the text out beside it, so that a nought too many or a swapped month is seen.
function box(input, { show = asText, parse, before, after, echo }) {
  let written = null;
  const affix = (text) => text && element("span", { class: "affix" }, text);
  const spelt = echo && element("span", { class: "affix echo", "aria-hidden": "true" });
  const spell = () => spelt && fill(spelt, echo(input.value));
  input.addEventListener("input", spell);
  return {
    node: element("div", { class: "box" }, affix(before), input, affix(after), spelt),
    read: () => (written?.text === input.value ? written.value : parse(input.value.replace(PADDING, ""))),
    write(value) {
      input.value = value === undefined ? "" : show(value);
      written = value === undefined ? null : { text: input.value, value };
      spell();
    },
  };
}

function typed(declared, attributes) {
  const isText = declared.kind === "string";
  const keys = declared.kind === "int" ? "numeric" : "decimal"; // a phone shows no minus sign with either
  const inputmode = declared.min !== undefined && !String(declared.min).startsWith("-") && keys;
  const input = element("input", { type: "text", placeholder: "Unknown", spellcheck: "false", inputmode, ...attributes });
  function parse(text) {
    if (NO_VALUE.test(text) || (isText && NO_TEXT.test(text))) return undefined;
    return isText && text === '""' ? "" : text;
  }
  const echo = declared.currency && ((text) => /^-?\d{5,15}(\.\d\d)?$/.test(text) && shown(text, { kind: declared.kind }));
  return box(input, { parse, show: (value) => asText(value) || '""', before: declared.currency, echo });
}

// The browser's own picker, on the clock of the policy's timezone.
function calendar(declared, attributes, timezone) {
  const isDay = declared.kind === "date";
  const type = isDay ? "date" : "datetime-local";
  const input = element("input", { type, max: isDay ? "8999-12-31" : "8999-12-31T23:59", ...attributes });
  function show(value) {
    const isInstant = !isDay && /T[\d:]+(Z|[+-]\d\d:\d\d)$/.test(value) && new Date(value).toJSON();
    const text = isInstant ? new Date(value).toLocaleString("sv-SE", { timeZone: timezone ?? "UTC" }).replace(" ", "T") : asText(value);
    input.value = /^\d{4}-\d\d-\d\d(T[\d:]+)?$/.test(text) ? text : "";
    if (!input.value) input.type = "text"; // the picker cannot show it
    return input.value || asText(value);
  }
  function parse(text) {
    if (input.validity.badInput) return UNFINISHED;
    return text ? text + (isDay || timezone || input.type === "text" ? "" : "Z") : undefined;
  }
  // A picker that is half filled in has no value, and fires nothing.
  let wasBad = false;
  input.addEventListener("keyup", () => {
    if (wasBad !== input.validity.badInput) changed(input);
    wasBad = input.validity.badInput;
  });
  // Names such as Etc/GMT+5 have the sign the other way round.
  const zone = timezone?.replace(/^Etc\/GMT([+-])/, (_, sign) => (sign === "+" ? "GMT−" : "GMT+")).split("/").at(-1).replaceAll("_", " ");
  const echo = isDay && ((text) => input.type === type && text >= "1000" && shown(text, declared));
  const made = box(input, { show, parse, after: !isDay && (zone ?? "UTC"), echo });
  // No picker can be half filled in again, so such a date comes back blank.
  function write(value) {
    input.type = type;
    wasBad = false;
    made.write(value === UNFINISHED ? undefined : value);
  }
  return { ...made, write };
}

// Adds a way to say that there is none, which is `nothing` as a fact.
function orNone(inner, { name, title }, nothing, text) {
  const none = element("input", { type: "checkbox", name: `${name}:none`, "aria-label": `${text}: ${title}` });
  let setAside; // what was entered before the tick, and comes back without it
  inner.node.addEventListener("input", () => (none.checked = false));
  none.addEventListener("input", () => {
    if (none.checked) setAside = inner.read();
    inner.write(none.checked ? undefined : setAside);
  });
  return {
    isGroup: inner.isGroup,
    node: element("div", { class: "chips" }, inner.node, chip(none, text, "none")),
    read: () => (none.checked ? nothing : inner.read()),
    write(value) {
      setAside = undefined;
      none.checked = JSON.stringify(value) === JSON.stringify(nothing);
      inner.write(none.checked ? undefined : value);
    },
  };
}

function members(declared) {
  const node = element("div", { class: "contents" });
  let offered = [];
  function write(value = []) {
    const held = [value].flat();
    offered = [...new Set([...declared.members, ...held])];
    fill(node, offered.map((member) => chip(
      element("input", { type: "checkbox", name: declared.name, value: member, checked: held.includes(member) }),
      declared.members.includes(member) ? memberLabel(member, declared) : `“${asText(member)}”`)));
  }
  function read() {
    const ticked = offered.filter((_, at) => node.children[at].firstChild.checked);
    return ticked.length ? ticked : undefined;
  }
  write();
  return { node, read, write, isGroup: true };
}

function lines(attributes) {
  const area = element("textarea", { rows: 3, placeholder: "Unknown. Put each on a line of its own.", ...attributes });
  let written = [];
  // A pasted list is read if it is JSON. Any other is sent as text, which the server refuses.
  function parse(text) {
    const listed = text.split("\n").map((line) => line.trim()).filter(Boolean);
    const isPasted = (line) => /^[[({"'“‘„]|[\]}"”]$|['"],|\w\(/.test(line) && !written.includes(line);
    if (!listed.some(isPasted)) return listed.length ? listed : undefined;
    try {
      const list = JSON.parse(text);
      return Array.isArray(list) && list.every((member) => typeof member === "string") ? list : text;
    } catch {
      return text;
    }
  }
  function show(value) {
    written = [value].flat().map(asText);
    return written.join("\n");
  }
  return box(area, { parse, show });
}

function table(declared, { title, timezone }) {
  const { name, columns } = declared;
  const list = element("div", { class: columns.length > MOST_COLUMNS ? "rows" : "rows short" });
  let rows = [];
  const values = () => rows.map((cells) => Object.fromEntries(cells.map((cell, at) => [columns[at].name, cell.read()])));

  function row(value, at) {
    const cells = [];
    const nodes = columns.map((column) => {
      const place = `${name}[${at + 1}].${column.name}`;
      const said = `${label(column.name)}, row ${at + 1} of ${label(name)}`;
      const cell = control({ ...column, name: place }, { title: said, timezone, isCell: true, attributes: { "aria-label": said } });
      cell.write(value && Object.hasOwn(value, column.name) ? value[column.name] : undefined);
      cells.push(cell);
      return element("div", { class: `cell ${column.kind}`, "data-fact": place },
        element("span", { class: "head", "aria-hidden": "true" }, label(column.name)), cell.node);
    });
    const remove = button("×", () => {
      const before = values();
      const undo = () => {
        write(before);
        list.children[at].querySelector("input, select").focus();
        changed(list);
      };
      write(before.toSpliced(at, 1));
      add.focus();
      changed(list, { message: `Removed row ${at + 1} of ${label(name)}.`, undo });
    }, { class: "quiet", "aria-label": `Remove row ${at + 1} of ${label(name)}` });
    list.append(element("div", { class: "row" },
      element("span", { class: "number" }, at + 1), element("div", { class: "cells" }, nodes), remove));
    return cells;
  }

  function write(value) {
    list.replaceChildren();
    rows = Array.isArray(value) ? value.map(row) : [];
  }

  const add = button("Add a row", () => {
    rows.push(row({}, rows.length));
    list.lastChild.querySelector("input, select").focus();
    changed(list);
  }, { "aria-label": `Add a row: ${title}` });
  const node = element("div", { class: "contents" }, list, add);
  return { node, write, read: () => (rows.length ? values() : undefined), isGroup: true };
}

// `declared` is an input or a column, as `_web/declarations.py` describes it.
export function control(declared, { title = declared.name, timezone = null, isCell = false, attributes = {} } = {}) {
  const { name, kind } = declared;
  const named = { name, ...attributes };
  let made;
  if (kind === "bool" || kind === "enum") made = choice(declared, named, isCell);
  else if (kind === "table") made = orNone(table(declared, { title, timezone }), { name, title }, [], "There are none");
  else if (kind === "set") made = orNone(declared.members.length ? members(declared) : lines(named), { name, title }, [], "None");
  else {
    made = kind === "date" || kind === "datetime" ? calendar(declared, named, timezone) : typed(declared, named);
    if (declared.optional) made = orNone(made, { name, title }, null, "There is none");
  }
  return { ...made, write: (value) => made.write(value === null && !declared.optional ? undefined : value) };
}

function range(declared) {
  const [min, max] = [declared.min, declared.max].map((end) => end !== undefined && shown(end, declared).replace(/\.0+$/, ""));
  if (declared.currency && Number(declared.min) === 0) return null; // such a range is seldom news
  if (min && max) return `${min} to ${max}`;
  return max ? `At most ${max}` : Number(declared.min ?? 0) !== 0 && `At least ${min}`;
}

let fieldsMade = 0;

// A question with its control, and a place for what is wrong with the answer.
export function field(declared, { timezone = null } = {}) {
  const id = `fact-${++fieldsMade}`;
  const title = declared.text ?? label(declared.name);
  const hint = element("p", { class: "faint", id: `${id}-hint` }, declared.context ? withCode(declared.context) : range(declared));
  const problem = element("p", { class: "problem", id: `${id}-problem` });
  const described = { "aria-describedby": `${hint.id} ${problem.id}` };
  const made = control(declared, { title, timezone, attributes: { id, ...described } });
  const question = made.isGroup ? element("span", { id, class: "question" }, title) : element("label", { for: id, class: "question" }, title);
  const group = made.isGroup && { role: "group", "aria-labelledby": id, ...described };
  const node = element("div", { class: `field ${declared.kind}`, "data-fact": declared.name, ...group },
    element("div", { class: "asks" }, question, hint), made.node, problem);
  return { ...made, declared, node };
}
