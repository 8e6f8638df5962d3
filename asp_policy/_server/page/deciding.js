// Decides the case: the answer first, then why, what is still needed, and what would change it.

import { button, byId, element, faint } from "../../_web/dom.js";
import { sentence, shown } from "../../_web/words.js";
import { worksheet } from "../../_web/worksheet.js";
import { markProblems } from "./form.js";
import { tellGuide } from "./guide.js";
import { outcomesList } from "./outcomes.js";
import { awaited, fold, heading, list, neededPart, showBanner, showParts, troubleOf } from "./panel.js";
import { claimWords, denied, names, outputOf, placeOf, reasonOf, say } from "./policy.js";
import { grounds } from "./reasons.js";

const SUGGESTING_SECONDS = 5;
const MOST_VARIED = 8; // facts, for which changes are sought unasked

export const ANSWERS = { valid: "Yes", invalid: "No", open: "Not settled", undecided: "Cannot tell", inconsistent: "Contradictory", error: "Unreadable" };
const CONTRADICTION = "The answers and the rules contradict each other, so nothing follows from them.";

function meaningOf(result) {
  const { title, text, clause } = claimWords(result.claim);
  const quoted = `“${text?.replace(/\.$/, "") ?? title}”`;
  switch (result.verdict) {
    case "valid": return text ?? `${quoted} is true.`;
    case "invalid": return clause ? sentence(denied(clause)) : `${quoted} is not true.`;
    case "inconsistent": return CONTRADICTION;
    case "undecided": return result.missing.length ? "More answers are needed before this can be worked out." : reasonOf(result);
    default: {
      const subject = `Whether ${clause || `${quoted} is true`}`;
      return result.missing.length ? `${subject} depends on answers that are still missing.` : reasonOf(result) || "The policy leaves this open, and no further answer would settle it.";
    }
  }
}

async function working(ask, name) {
  const result = await ask("why", { name });
  if (!result.steps.length) return faint(reasonOf(result));
  const isExample = result.status !== "ok" || result.steps.some((step) => step.made_up.length);
  return [isExample && faint("This working fills the blanks with example values."), worksheet(result, say)];
}

async function suggestions(ask, result, vary, tryFacts) {
  const claim = result.verdict === "valid" ? `not (${result.claim})` : result.claim;
  const found = await ask("suggest", { claim, vary, timeout: SUGGESTING_SECONDS });
  const change = ({ name, old, new: value }) => {
    const { declared, question } = placeOf(name);
    return element("p", {}, question, element("br"), element("strong", {}, shown(value, declared)),
      old !== null && element("span", { class: "faint" }, ` instead of ${shown(old, declared)}`));
  };
  const way = ({ changes, facts }) =>
    element("div", { class: "way-out" }, element("div", {}, changes.map(change)), button("Try it", () => tryFacts(facts)));
  if (found.suggestions.length) return list(found.suggestions.map(way));
  return faint(found.status === "infeasible" ? "No change to the answers that decide it would be enough." : `Nothing was found. ${reasonOf(found)}`);
}

function changesPart(ask, result, tryFacts) {
  const isOpenSet = ({ kind, members }) => kind === "set" && !members.length;
  const vary = Object.keys(result.facts).filter((name) => !isOpenSet(placeOf(name).declared));
  const isUnasked = result.verdict === "invalid" && vary.length <= MOST_VARIED;
  return ["valid", "invalid"].includes(result.verdict) && vary.length > 0 &&
    fold(`changes ${isUnasked}`, heading("What would change it"), () => awaited(suggestions(ask, result, vary, tryFacts)), isUnasked);
}

function showCheck(ask, result, tryFacts) {
  const { verdict, claim } = result;
  showBanner(verdict, ANSWERS[verdict], meaningOf(result));
  const isSettled = verdict === "valid" || verdict === "invalid";
  // Until there is an answer, what to ask next matters more than the ranges of the other outcomes.
  byId(isSettled ? "changes" : "outcomes").before(byId("needed"));
  showParts({
    why: (isSettled || verdict === "inconsistent") && [
      heading("Why"),
      result.no_value.map((name) => faint(`There is no ${say(name)} in this case, so no comparison with it holds.`)),
      grounds(result),
      isSettled && outputOf(claim) && fold("working", "Step by step", () => awaited(working(ask, claim))),
    ],
    needed: [
      neededPart(names(result.missing)),
      result.valid_if && faint(`The answer is yes if ${say(result.valid_if)}.`),
      verdict === "open" && result.missing.length > 0 && faint(reasonOf(result)),
    ],
    changes: changesPart(ask, result, tryFacts),
  });
}

function showStatus(decided, needed) {
  const { status, outputs } = decided;
  if (status === "inconsistent") showBanner(status, ANSWERS[status], CONTRADICTION);
  else if (status === "ok" && Object.values(outputs).every((one) => one.settled)) showBanner("ok", "Settled", "These answers settle every outcome.");
  else if (needed.length) showBanner("open", ANSWERS.open, "Some outcomes depend on answers that are still missing.");
  else showBanner(status === "ok" ? "open" : status, status === "ok" ? ANSWERS.open : ANSWERS.undecided, reasonOf(decided) || "The policy leaves some outcomes open.");
  showParts({ why: null, changes: null });
}

// Gives the names that are still needed. `expect` is told what a test of this case would expect.
export async function decideCase(ask, claim, tryFacts, expect) {
  const checked = claim && (await ask("check", { claim }));
  markProblems([]);
  if (checked) showCheck(ask, checked, tryFacts);
  const first = names(checked?.missing);
  tellGuide(first, false);
  const expected = checked && checked.verdict !== "undecided" && { claim, verdict: checked.verdict };
  if (expected) expect(expected);
  let decided;
  try {
    decided = await ask("decide");
  } catch (problem) {
    if (!checked) throw problem;
    showParts({ outcomes: faint(`The other outcomes could not be worked out. ${troubleOf(problem)}`) });
    return first;
  }
  const outputs = Object.entries(decided.outputs);
  const needed = [...new Set([...first, ...names(decided.missing), ...outputs.flatMap(([, one]) => names(one.missing))])];
  if (!checked) showStatus(decided, needed);
  const others = Object.fromEntries(outputs.filter(([name]) => name !== claim));
  const caveat = decided.status === "conditional" && faint("These hold only if the blanks are filled in a way that the policy covers.");
  showParts({
    outcomes: [outcomesList(others, (name) => awaited(working(ask, name))), caveat],
    ...(!first.length && { needed: neededPart(needed, checked ? "Still needed for the other outcomes" : undefined) }),
  });
  const settled = outputs.filter(([, one]) => one.settled).map(([name, one]) => [name, one.value]);
  if (decided.status !== "undecided") expect({ ...expected, status: decided.status, outputs: Object.fromEntries(settled) });
  return needed;
}
