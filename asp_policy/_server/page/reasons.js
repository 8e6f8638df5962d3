// Why a result is so: the rules in their own sentences, the facts under their questions, and the rows of data.

import { element, faint, grid, tag } from "../../_web/dom.js";
import { capital, counted, label, shown } from "../../_web/words.js";
import { fold, heading, list } from "./panel.js";
import { placeOf, policy, ruleText, say, titleOf } from "./policy.js";

const MOST_LEADING = 3; // rules
const MOST_FACTS = 5; // that are shown unfolded
// Without these, the sentence of a rule that fails would read as a finding.
const ROLES = { ruled_out: "Does not apply", defeated: "Overridden" };

function cited(rule, details = [], role = null) {
  return [
    element("p", {}, ROLES[role] && [tag(ROLES[role]), " "], ruleText(rule), rule.kind === "assume" && [" ", tag("Assumption", "warn")]),
    details.map((detail) => faint(capital(say(detail)))),
    rule.source && element("p", { class: "source" }, rule.source),
  ];
}

export function rowsTable(declared, rows, isNumbered = false) {
  const has = (row, { name }) => Object.hasOwn(row, name);
  const columns = declared.columns.filter((column) => rows.some((row) => has(row, column)));
  const cells = (row, at) => [...(isNumbered ? [at + 1] : []), ...columns.map((one) => has(row, one) && shown(row[one.name], one))];
  return grid(label(declared.name), [...(isNumbered ? ["Row"] : []), ...columns.map(({ name }) => label(name))], rows.map(cells));
}

export const pair = (term, value) => element("div", { class: "pair" }, element("span", {}, term), element("strong", {}, value));

export function factsList(facts) {
  return list(Object.entries(facts).map(([name, value]) => {
    const { declared, question } = placeOf(name);
    if (declared.kind !== "table" || !value.length) return pair(question, shown(value, declared));
    const hasCells = value.some((row) => Object.keys(row).length);
    return [pair(question, counted(value.length, "row")), hasCells && rowsTable(declared, value, true)];
  }));
}

function factsPart(facts, title) {
  const count = Object.keys(facts).length;
  const isShort = count <= MOST_FACTS && !Object.values(facts).some((value) => Array.isArray(value) && value.length > MOST_FACTS);
  return count > 0 && fold(`${title} ${isShort}`, `${title} (${count})`, () => factsList(facts), isShort);
}

function dataPart(data) {
  const tables = Object.entries(data ?? {}).filter(([, rows]) => rows.length);
  const table = ([name, rows]) => {
    const declared = policy.data?.find((one) => one.name === name);
    return [faint(declared?.text ?? label(name)), declared ? rowsTable(declared, rows) : list(rows.map((row) => shown(row)))];
  };
  return tables.length > 0 && fold("data", "Rows of data that it rests on", () => tables.map(table), true);
}

const unproved = ({ minimal, rules }) => !minimal && rules.length > 0 && faint("All this is enough, though some of it may not be needed.");

export function grounds(result) {
  const { facts, rules, steps, because, data } = result;
  const nearest = because.map((reason) => rules.find((rule) => rule.name === reason.rule));
  const ordered = [...new Set([...nearest, ...rules])];
  const leading = Math.min(MOST_LEADING, nearest.length || rules.length);
  const detailsOf = (rule) => [...because, ...steps].find((one) => one.rule === rule.name)?.details;
  const cite = (some) => list(some.map((rule) => cited(rule, detailsOf(rule), steps.find((step) => step.rule === rule.name)?.role)));
  const others = ordered.slice(leading);
  const assumed = others.some((rule) => rule.kind === "assume") && [" ", tag("Includes an assumption", "warn")];
  return [
    leading > 0 && cite(ordered.slice(0, leading)),
    factsPart(facts, "Answers that decide it"),
    dataPart(data),
    others.length > 0 && fold("rules", [`Other rules (${others.length})`, assumed], () => cite(others)),
    unproved(result),
  ];
}

export const picksList = (picks) => list(picks.map(({ output, text }) => pair(titleOf(output), text)));

// Requirements that cannot all be met. `picks` are the reader's own, in words.
export function clash(conflict, picks = []) {
  return [
    heading("These cannot all be met"),
    list(conflict.rules.map((rule) => cited(rule))),
    picks.length > 0 && fold("picks", "Your choices", () => picksList(picks), true),
    factsPart(conflict.facts, "Answers that play a part"),
    unproved(conflict),
  ];
}
