// Configures and plans: what the choices so far leave possible and, at a click, the best way to complete them.

import { button, byId, fill } from "../../_web/dom.js";
import { counted, shown } from "../../_web/words.js";
import { goalOf, greyNothing, greyOptions, pickedOptions } from "./choices.js";
import { markProblems } from "./form.js";
import { outcomesList } from "./outcomes.js";
import { awaited, clearParts, heading, list, neededPart, showBanner, showError, showParts, showPending } from "./panel.js";
import { isPlanning, names, optionsOf, outputOf, policy, reasonOf, ruleOf, ruleText } from "./policy.js";
import { clash, pair } from "./reasons.js";

const SEARCHING_SECONDS = 30;
const GLANCE_SECONDS = 1;

let known = { of: null, results: new Map() }; // of `configure`, by goal, for one state of the facts

const isWhole = ({ status, conflict, ruled_out }) => (status === "ok" ? ruled_out.every((one) => one.minimal) : conflict?.minimal);

function showFailure(result) {
  const { status, conflict, missing } = result;
  clearParts();
  if (status === "infeasible") showBanner(status, "Nothing fits", "There is no way to meet every requirement.");
  else if (status === "incomplete") showBanner("open", "Not settled", "It depends on answers that are still missing.");
  else showBanner("undecided", "Cannot tell", reasonOf(result) || "There is no best: the cost can fall without end.");
  showParts({ why: conflict && clash(conflict, pickedOptions()), needed: neededPart(names(missing)) });
}

function costPart(cost) {
  const levels = policy.choices.costs?.length === cost.length ? policy.choices.costs : [];
  const aim = (at) => levels[at]?.map((name) => ruleText(ruleOf(name))).join(" ") || `Priority ${at + 1}`;
  return cost.length > 0 && [heading("Cost"), list(cost.map((amount, at) => pair(aim(at), shown(amount, { kind: "rational" }))))];
}

function showSolution(result, solution) {
  const isBest = result.status === "optimal";
  const hasCost = solution.cost.length > 0;
  const headline = isPlanning() ? `A plan in ${counted(result.length, "step")}` : !hasCost ? "A way that fits" : isBest ? "The best that fits" : "The best found so far";
  const proof = !isBest ? "Time ran out, so there may be a better one." : isPlanning() ? "None is shorter." : hasCost ? "None costs less." : "";
  const outputs = Object.entries(solution.outputs).map(([name, value]) => [name, { settled: true, value }]);
  showBanner(result.status, headline, `It meets every requirement. ${proof}`);
  clearParts();
  showParts({ outcomes: outcomesList(Object.fromEntries(outputs)), why: costPart(solution.cost) });
}

function showReady(_, blanks) {
  if (blanks.length) showBanner("open", "Not settled", "Some questions are not answered yet.");
  else showBanner("ready", "Ready to search", "Whether anything fits is not known yet.");
  clearParts();
  showParts({ needed: neededPart(blanks, "Not answered yet") });
}

function showExtent(result, needed) {
  const outputs = Object.entries(result.outputs);
  const isChosen = outputs.every(([, one]) => one.settled);
  const meaning = needed.length ? "The answers that are still missing may rule out more." : "There is a way to meet every requirement.";
  const isTelling = ([name, one]) => one.settled || !(optionsOf(outputOf(name)).length || one.certain);
  showBanner("ok", isChosen ? "Everything is chosen" : "There are choices left", meaning);
  clearParts();
  showParts({ outcomes: outcomesList(Object.fromEntries(outputs.filter(isTelling))), needed: neededPart(needed) });
}

// Gives the names that are still needed. `expect` is told what a test of this case would expect.
export async function searchCase(ask, { facts, given, picks }, expect) {
  const goal = goalOf(picks);
  const method = isPlanning() ? "plan" : "solve";
  let isSearched = false;

  async function search() {
    isSearched = true;
    showPending();
    byId("answer").focus({ preventScroll: true });
    fill(byId("search"));
    const result = await ask(method, { goal, timeout: SEARCHING_SECONDS });
    const solution = result.solution ?? result.solutions?.[0];
    if (solution) showSolution(result, solution);
    else showFailure(result);
    if (["optimal", "infeasible", "incomplete"].includes(result.status)) {
      const { status, length } = result;
      expect({ [method]: { ...(goal && { goal }), status, ...(solution && { length, cost: solution.cost }) } });
    }
  }

  const action = isPlanning() ? "Find the shortest plan" : policy.choices.costs?.length === 0 ? "Find a way that fits" : "Find the best";
  fill(byId("search"), button(action, () => search().catch(showError), { class: "primary" }));

  // With a table or the horizon left out, there is seldom an end to the options.
  const isHorizon = (name) => isPlanning() && name === "horizon";
  const blanks = policy.inputs.filter(({ name }) => !Object.hasOwn(facts, name));
  const isEndless = blanks.some(({ name, kind }) => kind === "table" || isHorizon(name));
  const neededBy = (result) => names(result.status === "undecided" ? blanks : result.missing).filter((name) => !isHorizon(name));
  const state = JSON.stringify([policy.digest, policy.data_version, facts, given]);
  if (known.of !== state) known = { of: state, results: new Map() };

  async function configure(some, timeout = isEndless ? GLANCE_SECONDS : SEARCHING_SECONDS) {
    const result = known.results.get(goalOf(some)) ?? (await ask("configure", { goal: goalOf(some), timeout }));
    if (isWhole(result) || timeout === SEARCHING_SECONDS) known.results.set(goalOf(some), result);
    return result;
  }

  function show(result) {
    markProblems([]);
    if (!isSearched) ({ ok: showExtent, infeasible: showFailure, undecided: showReady })[result.status](result, neededBy(result));
  }

  // To narrow a clash down can take much longer than to find that there is one, so that is told first.
  let result = await configure(picks, GLANCE_SECONDS);
  if (!isWhole(result) && (result.conflict || !isEndless)) {
    const whole = configure(picks, SEARCHING_SECONDS);
    if (result.status !== "undecided") show(result);
    if (result.conflict && !isSearched) showParts({ why: [heading("What clashes"), awaited(whole.then(() => null))] });
    result = await whole;
  }
  show(result);
  if (result.status === "infeasible") {
    fill(byId("search"));
    expect({ [method]: { ...(goal && { goal }), status: "infeasible" } });
  }
  if (result.status === "undecided") greyNothing();
  else await greyOptions(configure);
  return neededBy(result);
}
