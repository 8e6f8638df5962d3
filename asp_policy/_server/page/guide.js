// The guided view: one question at a time, and only those that can still change the answer.

import { byId } from "../../_web/dom.js";
import { focusOn, makeCurrent } from "./form.js";
import { placeOf } from "./policy.js";

let trail = []; // the inputs asked so far; the last is shown, and null stands for the end
let needed = []; // by the facts as they stand
let isComplete = false; // that list; until then, more may come
let isWaiting = false; // to move on

const isShown = () => byId("desk").dataset.view === "guide";
const firstUnasked = () => needed.find((name) => !trail.includes(placeOf(name).input));

// A question that has been left takes no more keys, or the next answer would be typed into it.
function setWaiting(is) {
  isWaiting = byId("fields").inert = is;
  byId("next").textContent = is ? "Working it out…" : "Next";
  if (is) byId("step").focus({ preventScroll: true });
}

function show(place = trail.at(-1)) {
  const isEnd = place === null;
  setWaiting(false);
  makeCurrent(null);
  byId("step").textContent = isEnd ? "No more questions" : `Question ${trail.length || 1}`;
  byId("back").disabled = trail.length < 2;
  byId("next").hidden = isEnd;
  byId("ending").textContent = !isEnd ? ""
    : needed.length ? "The answer still depends on what you left unknown." : "Nothing else could change the answer.";
  if (place) focusOn(place);
  else if (isEnd) byId("step").focus();
}

export function goOn() {
  const next = firstUnasked() ?? null;
  if (!next && !isComplete) return setWaiting(true);
  trail.push(next && placeOf(next).input);
  show(next);
}

export function goBack() {
  trail.pop();
  show();
}

export function restartGuide() {
  trail = [];
  setWaiting(false);
  if (!isShown()) return;
  show();
  goOn();
}

// Leads to a question in either view.
export function goTo(name) {
  if (!isShown()) return focusOn(name);
  const { input } = placeOf(name);
  trail = [...trail.filter((other) => other && other !== input), input];
  show(name);
}

export function tellGuide(names, areAll) {
  [needed, isComplete] = [names, areAll];
  if (isShown() && trail.at(-1) === null && firstUnasked()) {
    trail.pop();
    isWaiting = true;
  }
  if (isWaiting && isShown()) goOn();
}

// An answer that cannot be read is mended before the next is asked for.
export function haltGuide(name) {
  if (!isWaiting) return;
  if (name) goTo(name);
  else show();
}
