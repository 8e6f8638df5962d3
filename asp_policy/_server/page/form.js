// The questions, in sections.

import { field, UNFINISHED } from "../../_web/controls.js";
import { button, byId, element, faint, fill } from "../../_web/dom.js";
import { placeOf, policy, told } from "./policy.js";

const LONG = 16; // questions, from which a form is cut into parts if its policy names none
const VERY_LONG = 36; // from which only the first part starts open
const PART = 10;

let fields = [];
let counters = [];

function parts() {
  const isCut = fields.length >= LONG && !fields.some((one) => one.declared.section);
  const found = [];
  for (const [at, one] of fields.entries()) {
    const numbered = isCut && at % PART === 0 && `Questions ${at + 1} to ${Math.min(at + PART, fields.length)}`;
    const heading = one.declared.section ?? numbered;
    if (heading || at === 0) found.push({ heading, within: [] });
    found.at(-1).within.push(one);
  }
  return found;
}

function section({ heading, within }, at) {
  const nodes = within.map((one) => one.node);
  if (!heading) return element("div", { class: "section" }, nodes);
  const blanks = () => within.filter(({ declared, read }) => declared.currency && Number(declared.min ?? 0) <= 0 && read() === undefined);
  const zero = button("Set the blank amounts to 0", () => {
    for (const one of blanks()) one.write("0");
    made.firstChild.focus();
    made.dispatchEvent(new Event("input", { bubbles: true }));
  }, { class: "link zero" });
  const count = element("span", { class: "faint" });
  const made = element("details", { class: "section", open: at === 0 || fields.length < VERY_LONG },
    element("summary", {}, element("h2", {}, heading), count), nodes, zero);
  counters.push(() => {
    count.textContent = `${within.filter((one) => one.read() !== undefined).length} of ${within.length}`;
    zero.hidden = blanks().length < 3;
  });
  return made;
}

export function buildForm() {
  fields = policy.inputs.map((declared) => field(declared, { timezone: policy.timezone }));
  counters = [];
  const note = fields.length ? "Leave out what you do not know. A blank is never taken for no, or for zero." : "This policy asks no questions.";
  fill(byId("fields"), faint(note), parts().map(section));
}

export const readFacts = () =>
  JSON.parse(JSON.stringify(Object.fromEntries(fields.map((one) => [one.declared.name, one.read()]))));

export function writeFacts(facts) {
  for (const { declared, write } of fields) write(Object.hasOwn(facts, declared.name) ? facts[declared.name] : undefined);
}

export function countAnswers() {
  for (const count of counters) count();
}

const nodeOf = (name) => byId("fields").querySelector(`[data-fact="${CSS.escape(name)}"]`);
const controlOf = (name) => nodeOf(name)?.querySelector("[type=radio]:checked, input:not([type=radio]), select, textarea, button");

// Marks the one question that the guided view shows.
export function makeCurrent(name) {
  for (const { declared, node } of fields) node.classList.toggle("current", declared.name === name);
  if (name) nodeOf(name).closest("details")?.setAttribute("open", "");
}

export function focusOn(name) {
  makeCurrent(placeOf(name).input);
  controlOf(name)?.focus({ preventScroll: true });
  nodeOf(name)?.scrollIntoView({ block: byId("desk").dataset.view === "guide" ? "nearest" : "center" });
}

export function factBlamedBy({ code, message }) {
  const name = code === "bad-fact" && /^`([^`]+)`/.exec(message)?.[1];
  return name && nodeOf(name) ? name : null;
}

// Beneath its control, a message need not repeat the question or what was typed, and leads with the cause.
function beneath(diagnostic, control) {
  const [, value, wanted, cause] = /^`[^`]+` is (.*), but must be (.*?)(?:: (.*))?$/s.exec(diagnostic.message) ?? [];
  if (control.type.startsWith("date")) {
    if (value === `"${UNFINISHED}"`) return "This date is not complete, or there is no such day.";
    if (control.value < "1000") return "Write the year in full.";
  }
  if (!wanted) return told(diagnostic);
  const cell = control.closest(".cell") ? `${placeOf(control.name).short}: ` : "";
  return told({ ...diagnostic, message: cell + (cause ?? `this must be ${wanted}`) });
}

export function markProblems(diagnostics) {
  for (const marked of byId("fields").querySelectorAll("[aria-invalid]")) marked.removeAttribute("aria-invalid");
  for (const problem of byId("fields").querySelectorAll(".problem")) problem.replaceChildren();
  for (const diagnostic of diagnostics.filter(factBlamedBy)) {
    const name = factBlamedBy(diagnostic);
    controlOf(name).setAttribute("aria-invalid", "true");
    nodeOf(name).closest(".field").querySelector(".problem").append(`${beneath(diagnostic, controlOf(name))} `);
  }
}
