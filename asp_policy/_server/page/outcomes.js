// The values of the outputs: those that are settled, and how far the others are known.

import { element, faint, grid } from "../../_web/dom.js";
import { label, shown } from "../../_web/words.js";
import { fold, list } from "./panel.js";
import { outputOf, ruleOf, titleOf } from "./policy.js";
import { rowsTable } from "./reasons.js";

const MOST_ACROSS = 8;
const MOST_YEARS = 200; // a wider range of dates only reflects the ends of the calendar

function extent(output, declared) {
  const one = (value) => shown(value, declared);
  if (output.certain?.length && declared.kind === "set") return `At least: ${one(output.certain)}`;
  if (!output.certain && output.possible && declared.kind !== "bool" && !output.more && output.possible.length <= 3) {
    return output.possible.map(one).join(" or ");
  }
  const isDated = declared.kind === "date" || declared.kind === "datetime";
  if (isDated && Number.parseInt(output.max, 10) - Number.parseInt(output.min, 10) > MOST_YEARS) return "Not settled";
  const [min, max] = [output.min, output.max].map((end) => end != null && one(end));
  const range = min && max ? (min === max ? min : `${min} to ${max}`) : min ? `At least ${min}` : max && `At most ${max}`;
  return range ? range + (output.may_be_null ? ", or none" : "") : "Not settled";
}

// A plan reads down its first column, and a rota also across its second.
function arranged(declared, rows) {
  const [down, across, within] = declared.columns;
  const isKey = (column) => ["int", "date", "enum"].includes(column.kind);
  const groups = [...Map.groupBy(rows, (row) => row[down.name])];
  const joined = (some, column) => some.map((row) => shown(row[column.name], column)).join(", ");
  if (!across || declared.columns.length > 3 || !isKey(down) || groups.length === rows.length) return rowsTable(declared, rows);
  const table = (heads, cells) =>
    grid(label(declared.name), [label(down.name), ...heads], groups.map(([key, some]) => [shown(key, down), ...cells(some)]));
  if (!within) return table([label(across.name)], (some) => [joined(some, across)]);
  const keys = across.members.filter((member) => rows.some((row) => row[across.name] === member));
  if (across.optional || !keys.length || keys.length > MOST_ACROSS) return rowsTable(declared, rows);
  return table(keys.map((key) => shown(key, across)), (some) => keys.map((key) => joined(some.filter((row) => row[across.name] === key), within) || "–"));
}

function outcome(name, output, working) {
  const declared = outputOf(name);
  const { settled, value } = output;
  const isLong = settled && Array.isArray(value) && value.length > 0;
  // A set may name the rules that a case breaks.
  const member = (one) => [shown(one, declared), ruleOf(one)?.text && faint(ruleOf(one).text)];
  const below = isLong && (
    declared.kind === "table" ? arranged(declared, value)
    : declared.kind === "atoms" ? list(value.map((args) => [args].flat().join(", ")))
    : declared.members.length > 0 && declared.members.every(ruleOf) && list(value.map(member)));
  const gist = !below && (settled ? shown(value, declared) : extent(output, declared));
  const line = element("span", { class: "pair", "data-output": name },
    element("span", {}, titleOf(declared)), element(settled ? "strong" : "em", {}, gist));
  return [working && settled ? fold(`why ${name}`, line, () => working(name)) : line, below];
}

// `working` gives the worksheet of one, which then unfolds beneath it.
export const outcomesList = (outputs, working = null) =>
  Object.keys(outputs).length > 0 && list(Object.entries(outputs).map(([name, output]) => outcome(name, output, working)));
