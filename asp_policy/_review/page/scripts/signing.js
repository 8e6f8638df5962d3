// The last step: what is still in the way of a sign-off, and the answers as `amend` reads them.

import { byId, element, faint, fill, tag } from "../../../_web/dom.js";
import { counted } from "../../../_web/words.js";
import { enter, enteredIn, questions, rejected, undecided } from "./decisions.js";
import { changed, draft, isAtRisk, onChange, page } from "./draft.js";
import { objectionList, reopenUnfinished, restored } from "./objections.js";
import { isRead, rules } from "./reading.js";

let isHandedIn = false;

export function tell(text, tone) {
  byId("message").textContent = text;
  byId("message").className = `notice ${tone}`;
  byId("message").scrollIntoView({ block: "nearest" });
}

// An answer that the page came with is not given again: the owner may have changed it elsewhere since.
function gathered() {
  const entered = (key) => questions.map((card) => [card.dataset.question, enteredIn(card)[key]?.trim()]);
  const disputes = draft.objections.filter(({ rule }) => !rule).map(({ what, reason, rules: names, sentences }) => ({ what, reason, rules: names, sentences }));
  return {
    format: 1,
    policy: page.policy,
    document: page.document ? { path: page.document, digest: page.documentDigest } : null,
    answers: Object.fromEntries(entered("answer").filter(([, text]) => text)),
    notes: Object.fromEntries(entered("note").filter(([, text]) => text !== undefined)),
    objections: Object.fromEntries(draft.objections.filter(({ rule }) => rule).map(({ rule, reason }) => [rule, reason])),
    disputes: disputes.length ? disputes : undefined,
    signed_by: byId("signing").checked ? byId("signer").value.trim() : null,
    last_signed: page.lastSigned,
    saved: new Date().toISOString(),
  };
}

function whyUnsigned(file) {
  if (!file.signed_by) return "To sign, enter your name.";
  if (undecided().length) return `To sign, first answer every question and assumption. Still open: ${undecided().length}.`;
  return rejected().length + draft.objections.length ? "You cannot sign while an objection stands." : null;
}

async function resume([file]) {
  try {
    const saved = JSON.parse(await file.text());
    if (saved.format !== 1 || saved.policy !== page.policy || (saved.document?.digest ?? undefined) !== page.documentDigest) {
      return tell("That file was not saved from this version of the policy, so nothing was taken from it.", "bad");
    }
    const toRules = Object.entries(saved.objections ?? {}).map(([name, reason]) => ({ what: `the rule ${name}`, reason }));
    const objections = [...toRules, ...(saved.disputes ?? [])].map((one) => restored({ ...one, what: one.what.trim(), reason: one.reason.trim() }));
    for (const card of questions) {
      const [answer, note] = [saved.answers, saved.notes].map((some) => some?.[card.dataset.question]);
      if (typeof answer === "string") enter(card, { answer, isTyped: false });
      if (typeof note === "string") enter(card, { note });
    }
    draft.objections = [...new Map([...draft.objections, ...objections].map((one) => [one.what, one])).values()];
  } catch {
    return tell("That is not a file of answers from a review page.", "bad");
  }
  changed();
  tell(`Your answers in ${file.name} are filled in.`, "good");
}

function showSummary() {
  const linked = (cards) => element("ul", {}, cards.map((card) =>
    element("li", {}, element("a", { href: `#${card.id}` }, card.querySelector(".title > span").textContent))));
  const [open, refused] = [undecided(), rejected()];
  const against = refused.length + draft.objections.length;
  fill(byId("summary"),
    open.length > 0 && [element("h3", {}, `${counted(open.length, "decision")} still to make`), linked(open)],
    against > 0 && [element("h3", {}, `${counted(against, "objection")} in the way of a sign-off`), refused.length > 0 && linked(refused), objectionList(draft.objections)],
    open.length + against === 0 && element("h3", {}, "Everything is decided, and you object to nothing"),
    faint(`You have marked ${rules.filter(isRead).length} of ${counted(rules.length, "rule")} as right. The marks are only for your own use.`));
  fill(byId("outline").querySelector("[href='#sign'] .left"), against > 0 && tag(against, "bad"));
}

// `handIn` takes the answers, and says what became of them.
export function startSigning(handIn) {
  byId("signer").value = draft.signer;
  byId("signer").addEventListener("input", () => {
    draft.signer = byId("signer").value;
    changed();
  });
  byId("signing").addEventListener("input", changed);
  byId("resume").addEventListener("click", () => byId("saved").click());
  byId("saved").addEventListener("change", ({ target }) => target.files.length && resume(target.files).then(() => (target.value = "")));
  byId("save").addEventListener("click", () => {
    if (reopenUnfinished()) return; // it was begun in another tab
    const file = gathered();
    const obstacle = file.signed_by === null ? null : whyUnsigned(file);
    if (obstacle) return tell(`${obstacle} Or untick the box, to go on without signing.`, "bad");
    isHandedIn = true;
    handIn(file);
  });
  addEventListener("beforeunload", (event) => isAtRisk() && !isHandedIn && event.preventDefault());
  onChange(() => {
    if (isHandedIn) tell("You have changes that are not handed in yet.", "warn");
    isHandedIn = false;
    showSummary();
  });
}
