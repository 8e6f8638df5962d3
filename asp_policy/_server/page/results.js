// Shows a result, an error, or that there is none yet. Each replaces all of the last.

import { button, byId, element, sentence, withCode } from "./dom.js";

const MEANINGS = {
  valid: "It holds, however anything left unknown turns out.",
  invalid: "It does not hold, however anything left unknown turns out.",
  open: "These facts do not settle it.",
  inconsistent: "The facts and the rules contradict each other, so nothing follows from them.",
  undecided: "No verdict was reached.",
  conditional: "The outputs hold only in the cases that the policy covers.",
};
const ROLES = {
  applies: "Rules that apply",
  defeated: "Defaults that an exception defeats",
  ruled_out: "Rules that these facts rule out",
  constrains: "Rules that it rests on",
};
const KINDS = { assume: "an assumption", domain: "a limit on cases" };
const MOST_LISTED = 50;

const code = (text) => element("code", {}, text);
const faint = (...parts) => element("p", { class: "faint" }, parts);
const placeOf = (name) => byId("fields").querySelector(`[data-fact="${CSS.escape(name)}"]`);
const controlOf = (name) => placeOf(name)?.querySelector("input[type=radio]:checked, input:not([type=radio]), select");

function shown(value) {
  if (value === null) return "no value";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return value.length ? value.map(shown).join(", ") : "none";
  if (typeof value !== "object") return value === "" ? '""' : String(value);
  return `(${Object.entries(value).map(([name, cell]) => `${name}: ${shown(cell)}`).join(", ")})`;
}

function cells(facts) {
  return Object.entries(facts).flatMap(([name, value]) => {
    if (!Array.isArray(value) || typeof value[0] !== "object") return [[name, value]];
    const within = value.flatMap((row, at) => Object.entries(row).map(([column, cell]) => [`${name}[${at + 1}].${column}`, cell]));
    return [[`rows of ${name}`, value.length], ...within];
  });
}

function section(heading, items, id = null) {
  const listed = items.slice(0, MOST_LISTED);
  if (items.length > listed.length) listed.push(faint(`and ${items.length - listed.length} more`));
  return listed.length > 0 &&
    element("section", { id }, element("h2", {}, heading), element("ul", {}, listed.map((item) => element("li", {}, item))));
}

const fact = ([name, value]) => [code(name), ": ", element("strong", {}, shown(value))];

function questions(missing, heading) {
  const links = missing.map(({ name, question }) => [button(question ?? name, () => controlOf(name)?.focus()), faint(code(name))]);
  return [section(heading, links.slice(0, 1), "next"), section("These may matter too", links.slice(1))];
}

function grounds({ facts, rules, steps, minimal, because = [] }) {
  const stepOf = (rule) => steps.find((step) => step.rule === rule.name) ?? { role: "constrains", details: [], defeated_by: [] };
  const others = rules.filter((rule) => !because.some((reason) => reason.rule === rule.name));
  const cited = (rule) => {
    const { details, defeated_by: by = [] } = because.find((reason) => reason.rule === rule.name) ?? stepOf(rule);
    const place = [rule.file ? `${rule.file}:${rule.line}` : `line ${rule.line}`, rule.source].filter(Boolean);
    return [
      element("p", {}, rule.text ?? rule.name, KINDS[rule.kind] && element("span", { class: "tag" }, KINDS[rule.kind])),
      faint(code(rule.name), `, ${place.join(", ")}`, by.length > 0 && `; defeated by ${by.join(", ")}`),
      details.map((detail) => faint(detail)),
    ];
  };
  return [
    section("What decides it", because.map((reason) => cited(rules.find((rule) => rule.name === reason.rule)))),
    section("Facts that decide it", cells(facts).map(fact)),
    Object.entries(ROLES).map(([role, heading]) => section(heading, others.filter((rule) => stepOf(rule).role === role).map(cited))),
    !minimal && rules.length > 0 && faint("All this is enough, but it could not be proved that all of it is needed."),
  ];
}

function examples({ holds_when: holds, fails_when: fails, missing }) {
  if (!holds || !fails) return null;
  const sides = [holds, fails].map((side) => new Map(cells(side.facts)));
  const differs = (name) => shown(sides[0].get(name) ?? null) !== shown(sides[1].get(name) ?? null);
  const names = [...new Set([...[...sides[0].keys(), ...sides[1].keys()].filter(differs), ...missing.map((one) => one.name)])];
  const listed = (side) => names.filter((name) => side.has(name)).slice(0, 8).map((name, at) => [at > 0 && "; ", fact([name, side.get(name)])]);
  const failing = fails.outputs ? "It fails with " : "The policy breaks with ";
  return names.length > 0 && section("For example", [["It holds with ", listed(sides[0])], [failing, listed(sides[1])]]);
}

function explained(result) {
  const open = result.verdict === "open";
  return [
    result.no_value.map((name) => element("p", {}, code(name), " has no value here, so no comparison with it holds.")),
    questions(result.missing, open ? "Next question" : "This would allow a verdict"),
    open && !result.missing.length && element("p", {}, "No further fact would settle it."),
    result.valid_if && section("It is valid if", [code(result.valid_if)]),
    grounds(result),
    examples(result),
  ];
}

function extent(output) {
  const more = output.more ? ", among others" : "";
  if (output.certain) {
    const others = output.possible.filter((one) => !output.certain.some((sure) => shown(sure) === shown(one)));
    return `${output.certain.length ? `it has ${shown(output.certain)}, and` : "it"} may have ${shown(others)}${more}`;
  }
  if (output.possible) return output.possible.map(shown).join(" or ") + more;
  const ends = [output.min != null && `at least ${output.min}`, output.max != null && `at most ${output.max}`];
  return (ends.filter(Boolean).join(" and ") || "anything") + (output.may_be_null ? ", or no value" : "");
}

function decided(result) {
  const outputs = Object.entries(result.outputs).map(([name, output]) =>
    output.settled ? fact([name, output.value]) : [code(name), ": not settled", faint(extent(output))]);
  const [next, others] = questions(result.missing, "Next question");
  return [next, section("Outputs", outputs), others];
}

function show(state, headline, meaning, parts = []) {
  byId("banner").dataset.state = state;
  byId("verdict").textContent = headline;
  byId("meaning").textContent = meaning;
  byId("explanation").replaceChildren(element("div", {}, parts));
  byId("result").setAttribute("aria-busy", state === "pending");
  if (state === "pending") return; // the marks in the form stay, so that it does not jump while one types
  for (const marked of byId("fields").querySelectorAll(".next")) marked.classList.remove("next");
  for (const marked of byId("fields").querySelectorAll("[aria-invalid]")) marked.removeAttribute("aria-invalid");
  for (const problem of byId("fields").querySelectorAll(".problem")) problem.replaceChildren();
}

export const showPending = () => show("pending", "…", "");

export function showResult(result) {
  const settled = result.outputs && Object.values(result.outputs).every((output) => output.settled);
  const state = result.verdict ?? (result.status === "ok" && !settled ? "open" : result.status);
  const [headline, meaning] =
    state === "ok" ? ["settled", "These facts settle every output."]
    : state === "open" && !result.verdict ? ["not settled", "These facts leave some outputs open."]
    : [state, MEANINGS[state]];
  show(state, headline, meaning, [
    result.claim && section("Claim", [[code(result.claim), result.given && [", given ", code(result.given)]]]),
    result.reason && element("p", {}, withCode(sentence(result.reason))),
    result.verdict ? explained(result) : decided(result),
    element("p", { id: "digest", class: "faint", title: result.policy.digest }, `${result.policy.name}, ${result.policy.digest.slice(0, 19)}…`),
  ]);
  if (result.missing.length) placeOf(result.missing[0].name)?.classList.add("next");
}

export function showError(diagnostics) {
  const items = diagnostics.map(({ message, advice }) => [element("p", {}, withCode(message)), advice && faint(withCode(advice))]);
  show("error", "no verdict", "This could not be checked.", section("What is wrong", items));
  for (const { code: kind, message, advice } of diagnostics) {
    const name = kind === "bad-fact" && /^`([^`]+)`/.exec(message)?.[1];
    const control = name && controlOf(name);
    control?.setAttribute?.("aria-invalid", "true");
    control?.closest?.(".field").querySelector(".problem").append(element("span", {}, withCode(message), ". ", advice && [withCode(advice), ". "]));
  }
}
