// The guided view: one question at a time, and only those that can still change the answer.

import { byId } from "../../_web/dom.js";
import { focusOn, makeCurrent } from "./form.js";
import { placeOf } from "./policy.js";

let trail = []; // the inputs asked so far; the last is shown, and null stands for the end
let needed = null; // by the facts as they stand; null while that is being worked out
let isWaiting = false; // to move on

const isShown = () => byId("desk").dataset.view === "guide";

function show(place = trail.at(-1)) {
  const isEnd = place === null;
  makeCurrent(null);
  byId("step").textContent = isEnd ? "No more questions" : `Question ${trail.length || 1}`;
  byId("back").disabled = trail.length < 2;
  byId("next").hidden = isEnd;
  byId("ending").textContent = !isEnd ? ""
    : needed?.length ? "The answer still depends on what you left unknown." : "Nothing else could change the answer.";
  if (place) focusOn(place);
  else if (isEnd) byId("step").focus();
}

export function goOn() {
  isWaiting = needed === null;
  if (isWaiting) return;
  const next = needed.find((name) => !trail.includes(placeOf(name).input)) ?? null;
  trail.push(next && placeOf(next).input);
  show(next);
}

export function goBack() {
  trail.pop();
  show();
}

export function restartGuide() {
  trail = [];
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

export function tellGuide(names) {
  needed = names;
  if (names && isShown() && trail.at(-1) === null && names.some((name) => !trail.includes(placeOf(name).input))) {
    trail.pop();
    isWaiting = true;
  }
  if (isWaiting && isShown()) goOn();
}

// An answer that cannot be read is mended before the next is asked for.
export function haltGuide(name) {
  if (isWaiting && isShown() && name) goTo(name);
  isWaiting = false;
}
