// A file of cases, as a table with the answer to each.

import { button, byId, element, faint, fill, grid, tag } from "../../_web/dom.js";
import { counted, label, shown } from "../../_web/words.js";
import { ANSWERS } from "./deciding.js";
import { readCase, showView } from "./desk.js";
import { TONES, troubleOf } from "./panel.js";
import { claimWords, isPlanning, policy, titleOf, told } from "./policy.js";
import { query } from "./server.js";

const AT_ONCE = 3;
const SECONDS = 10; // for each query
const MOST_OUTPUTS = 6;
const WORDS = { ...ANSWERS, ok: "Settled", optimal: "Fits", feasible: "Fits", infeasible: "Nothing fits", incomplete: ANSWERS.open, conditional: ANSWERS.open };

let judging = new AbortController();

export function forgetCases() {
  judging.abort();
  fill(byId("cases"), element("div", { class: "empty" },
    element("h2", {}, "Drop a file of cases here"),
    faint("CSV, Excel, JSON or a file of tests, with up to 1,000 cases. A table needs a row for each case, and these columns:"),
    faint(element("code", {}, policy.inputs.map(({ name }) => name).join(", "))),
    button("Choose a file", () => byId("file").click(), { class: "primary" })));
}

// Gives its state, and the values of the outputs that are settled.
async function judge(ask, claim, hasColumns) {
  if (policy.choices && !claim) {
    const { status, solution, solutions } = await ask(isPlanning() ? "plan" : "solve");
    return { state: status, values: (solution ?? solutions?.[0])?.outputs };
  }
  const verdict = claim && (await ask("verdict", { claim })).verdict;
  if (verdict && !hasColumns) return { state: verdict };
  const { status, outputs } = await ask("decide");
  const settled = Object.entries(outputs).filter(([, one]) => one.settled && status !== "conditional");
  const state = verdict || (status === "ok" && settled.length < policy.outputs.length ? "open" : status);
  return { state, values: Object.fromEntries(settled.map(([name, one]) => [name, one.value])) };
}

export function showCases(file, cases, openCase) {
  judging.abort();
  const { signal } = (judging = new AbortController());
  const { claim } = readCase();
  const columns = policy.outputs.filter(({ name, kind }) => name !== claim && kind !== "table" && kind !== "atoms").slice(0, MOST_OUTPUTS);
  const nameOf = (one, at) => one.name || `Case ${at + 1}`;
  const opener = (one, at) => one.error ? nameOf(one, at)
    : button(nameOf(one, at), () => openCase({ facts: one.facts, claim }, `Opened “${nameOf(one, at)}”.`), { class: "link" });
  const table = grid(file, ["Case", claim ? claimWords(claim).title : "Answer", ...columns.map(({ name }) => label(name))],
    cases.map((one, at) => [opener(one, at), "…", ...columns.map(() => "")]));
  for (const [at, column] of columns.entries()) table.querySelectorAll("th")[at + 2].title = titleOf(column);
  const rows = [...table.querySelector("tbody").rows];
  const progress = element("p", { class: "faint", role: "status" }, `Judging ${counted(cases.length, "case")}…`);
  const filters = element("div", { class: "chips", role: "radiogroup", "aria-label": "Show" });
  fill(byId("cases"), element("div", { class: "bar" }, element("div", {}, element("h2", {}, file), progress), filters), table);
  showView("cases");

  function show(row, { state, values = {}, trouble }) {
    const [, answer, ...cells] = row.cells;
    row.dataset.state = state;
    fill(answer, tag(WORDS[state] ?? ANSWERS.undecided, TONES[state] ?? "warn"));
    for (const [at, column] of columns.entries()) cells[at].append(Object.hasOwn(values, column.name) ? shown(values[column.name], column) : "–");
    if (!trouble) return;
    for (const cell of cells) cell.remove();
    answer.colSpan = cells.length + 1;
    answer.append(faint(trouble));
  }

  const queue = cases.entries();
  async function work() {
    for (const [at, { facts, error }] of queue) {
      const ask = (method, more) => query(policy, method, { facts, timeout: SECONDS, ...more }, signal);
      const failed = (problem) => ({ state: problem.status >= 500 ? "undecided" : "error", trouble: troubleOf(problem) });
      show(rows[at], error ? { state: "error", trouble: told({ message: error }) } : await judge(ask, claim, columns.length > 0).catch(failed));
    }
  }

  function filter(text, some) {
    const input = element("input", { type: "radio", name: "filter", checked: some === rows });
    input.addEventListener("input", () => rows.forEach((row) => (row.hidden = !some.includes(row))));
    return element("label", { class: "chip" }, input, `${text} · ${some.length}`);
  }

  Promise.all(Array.from({ length: AT_ONCE }, work)).then(() => {
    const alike = Map.groupBy(rows, (row) => row.cells[1].firstChild.textContent);
    progress.textContent = `${counted(cases.length, "case")}. Open one to see why.`;
    fill(filters, filter("All", rows), [...alike].map(([text, some]) => filter(text, some)));
  });
}
