// The case in hand: reads it from the page, writes it there, and keeps the answer in step with it.

import { byId, element, fill } from "../../_web/dom.js";
import { label } from "../../_web/words.js";
import { buildChoices, greyNothing, readPicks, writePicks } from "./choices.js";
import { decideCase } from "./deciding.js";
import { buildForm, countAnswers, factBlamedBy, readFacts, writeFacts } from "./form.js";
import { haltGuide, restartGuide, tellGuide } from "./guide.js";
import { remember } from "./keeping.js";
import { toast } from "./notices.js";
import { clearParts, showError, showPending } from "./panel.js";
import { claimWords, firstClaim, outputOf, policy } from "./policy.js";
import { searchCase } from "./searching.js";
import { query } from "./server.js";

const PAUSE_MS = 150; // in typing, before the server is asked
const SECONDS = 10;
const TYPED = " "; // the menu's value for a claim that it does not list

let replaced = null; // the last replacement of the case: {message, before, after, earlier}
let asking = new AbortController();
export let expected = null; // of a test of this case; null until there is an answer
export let isInterrupted = false; // through no fault of the form, so it is worth asking again

export const readCase = () =>
  ({ facts: readFacts(), claim: byId("claim").value.trim(), given: byId("given").value.trim(), picks: readPicks() });

export function writeCase({ facts = {}, claim = firstClaim(), given = "", picks = [] }) {
  writeFacts(facts);
  writePicks(picks);
  byId("claim").value = claim;
  byId("given").value = given;
  byId("other").open = Boolean(given) || claim !== firstClaim();
  changed();
  restartGuide();
}

const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

function offerUndo(replacement) {
  replaced = replacement;
  if (!replacement) return;
  toast(replacement.message, () => {
    writeCase(replacement.before);
    offerUndo(replacement.earlier);
  });
}

// Whatever takes the place of the case in hand can be undone, step by step, back to the case that was last edited.
export function replaceCase(next, message) {
  const before = readCase();
  const earlier = isSame(replaced?.after, before) ? replaced : null;
  writeCase(next);
  const after = readCase();
  offerUndo(earlier && isSame(before, after) ? { ...earlier, message } : { message, before, after, earlier });
}

export function showView(view) {
  byId("desk").dataset.view = view;
  byId("views").querySelector(`[value=${view}]`).checked = true;
  restartGuide();
}

export function buildDesk() {
  const title = (byId("title").textContent = policy.title ?? label(policy.name));
  document.title = `${title} · asppolicy`;
  byId("about").textContent = policy.context ?? "";
  replaced = null;
  buildForm();
  buildChoices();
  clearParts();
  const option = (value, text) => element("option", { value }, text);
  fill(byId("pick"),
    policy.claims.map((claim) => option(claim, outputOf(claim)?.text ?? claimWords(claim).title)),
    option("", policy.choices ? "The best way to choose" : "Every outcome"),
    element("option", { value: TYPED, disabled: true }, "The condition below"));
  byId("desk").hidden = byId("tools").hidden = false;
}

export function stop() {
  asking.abort();
  expected = null;
  isInterrupted = false;
  tellGuide([], false);
  fill(byId("search"));
  showPending();
}

export function fail(problem) {
  stop();
  isInterrupted = problem.status >= 500;
  showError(problem);
  greyNothing();
  haltGuide(problem.diagnostics?.map(factBlamedBy).find(Boolean));
}

export function changed(event) {
  stop();
  const { signal } = (asking = new AbortController());
  const now = readCase();
  const isSearch = Boolean(policy.choices) && !now.claim;
  remember(now);
  countAnswers();
  byId("pick").value = !now.claim || policy.claims.includes(now.claim) ? now.claim : TYPED;
  byId("choices").hidden = !isSearch || !byId("choices").firstChild;

  const ask = (method, more) => query(policy, method, { facts: now.facts, given: now.given || null, timeout: SECONDS, ...more }, signal);
  const tryFacts = (facts) => {
    replaceCase({ ...now, facts }, "The answers were changed.");
    byId("answer").focus({ preventScroll: true });
  };
  async function answer() {
    if (signal.aborted) return;
    const expect = (some) => (expected = some);
    tellGuide(await (isSearch ? searchCase(ask, now, expect) : decideCase(ask, now.claim, tryFacts, expect)), true);
  }
  setTimeout(() => answer().catch(fail), event?.inputType ? PAUSE_MS : 0);
}
