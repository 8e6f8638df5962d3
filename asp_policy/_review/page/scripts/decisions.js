// The questions that the owner must answer, and the progress through them.

import { byId, element, fill, tag } from "../../../_web/dom.js";
import { all, changed, draft, onChange } from "./draft.js";

export const questions = all("[data-question]");
const typedOf = (card) => card.querySelector("[data-answer]");
const noteOf = (card) => card.querySelector("[data-note]");
export const enteredIn = (card) => draft.answers[card.dataset.version] ?? {};
export const answerOf = (card) => typedOf(card)?.value.trim() || card.querySelector(":checked")?.value || null;
export const undecided = () => questions.filter((card) => !answerOf(card) && card.dataset.standing !== "settled");
export const rejected = () => questions.filter((card) => card.querySelector(":checked")?.value === "reject" && !typedOf(card));

export function enter(card, entry) {
  draft.answers[card.dataset.version] = { ...enteredIn(card), ...entry };
}

// A choice and a typed answer rule each other out, so that what is saved is what is shown.
function noteInput({ target, currentTarget: card }) {
  if (target === noteOf(card)) enter(card, { note: target.value });
  else enter(card, { answer: target.value, isTyped: target === typedOf(card) });
  changed();
}

function show(card) {
  const { answer, note, isTyped } = enteredIn(card);
  const put = (field, text) => field && field.value !== text && (field.value = text);
  if (note !== undefined) put(noteOf(card), note);
  if (answer === undefined) return;
  const choices = all("[type=radio]", card);
  for (const choice of choices) choice.checked = !isTyped && choice.value === answer;
  put(typedOf(card), choices.some((choice) => choice.checked) ? "" : answer);
  card.dataset.touched = "";
  fill(card.querySelector(".entered"), answerOf(card) ? tag("Answered", "info") : tag("Needs your answer", "warn"));
}

function showProgress() {
  const open = undecided();
  const done = questions.length - open.length;
  fill(byId("progress"), questions.length > 0 && [`${done} of ${questions.length}`, element("span", {}, " decided")]);
  Object.assign(byId("meter"), { max: questions.length || 1, value: done, hidden: !questions.length });
  byId("next").textContent = open.length ? "Next" : "Finish";
  byId("next").ariaLabel = open.length ? "Next decision" : null;
  for (const id of ["changes", "questions"]) {
    const left = open.filter((card) => card.closest("section").id === id).length;
    for (const badge of all(`#outline [href="#${id}"] .left`)) fill(badge, left > 0 && tag(left, "warn"));
  }
}

export function startDecisions(go) {
  for (const card of questions) {
    card.addEventListener("input", noteInput);
    card.querySelector(".title").append(element("span", { class: "entered" }));
  }
  byId("next").addEventListener("click", () => {
    const at = questions.findIndex((card) => card.matches(":target"));
    go((undecided().find((card) => questions.indexOf(card) > at) ?? undecided()[0])?.id ?? "sign");
  });
  onChange(() => {
    questions.forEach(show);
    showProgress();
  });
}
