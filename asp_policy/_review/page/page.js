// Gathers the owner's answers into one file. The page can be read without this.
"use strict";

const page = document.body.dataset;
const byId = (id) => document.getElementById(id);
const questions = [...document.querySelectorAll("[data-question]")];
const touched = new Set();
let isUnsaved = false;

function answerOf(card) {
  const typed = card.querySelector("[data-answer]")?.value.trim();
  return typed || card.querySelector("input:checked")?.value || null;
}

// An answer that the page came with is not given again: the owner may have changed it elsewhere since.
function isGivenHere(card) {
  const isChanged = (field) => field.checked !== field.defaultChecked || field.value !== field.defaultValue;
  return touched.has(card) || [...card.querySelectorAll("[type=radio], [data-answer]")].some(isChanged);
}

function gathered() {
  const answers = questions.filter(isGivenHere).map((card) => [card.dataset.question, answerOf(card)]);
  const notes = questions
    .map((card) => [card.dataset.question, card.querySelector("[data-note]")])
    .filter(([, field]) => field && field.value !== field.defaultValue)
    .map(([id, field]) => [id, field.value.trim()]);
  const objections = [...document.querySelectorAll("[data-objection]")].map((field) => [
    field.dataset.objection,
    field.value.trim(),
  ]);
  const filled = (pairs) => Object.fromEntries(pairs.filter(([, text]) => text));
  return {
    format: 1,
    policy: page.policy,
    document: page.document ? { path: page.document, digest: page.documentDigest } : null,
    answers: filled(answers),
    notes: Object.fromEntries(notes),
    objections: filled(objections),
    signed_by: byId("signing").checked ? byId("signer").value.trim() : null,
    last_signed: page.lastSigned,
    saved: new Date().toISOString(),
  };
}

function whyUnsigned(file) {
  const open = questions.filter((card) => !answerOf(card)).length;
  const isRejected = questions.some((card) => card.querySelector("input:checked")?.value === "reject");
  if (!file.signed_by) return "To sign, enter your name.";
  if (open) return `To sign, first answer every question and assumption. Still open: ${open}.`;
  if (isRejected || Object.keys(file.objections).length) return "You cannot sign while you object to a rule.";
  return null;
}

function tell(text, colour) {
  byId("message").textContent = text;
  byId("message").className = `tag ${colour}`;
}

function save() {
  const file = gathered();
  const obstacle = file.signed_by === null ? null : whyUnsigned(file);
  if (obstacle) {
    tell(`Not saved. ${obstacle} Or untick the box, to save without signing.`, "red");
    return;
  }
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(file, null, 2) + "\n"], { type: "application/json" }));
  link.download = `${page.name}.answers.json`;
  link.click();
  isUnsaved = false;
  tell(`Saved as ${link.download}, ${file.signed_by ? "with" : "without"} your sign-off.`, "green");
}

// A choice and a typed answer rule each other out, so that what is saved is what is shown.
function noteInput({ target }) {
  const card = target.closest("[data-question]");
  if (card && target.type === "radio") {
    card.querySelectorAll("[data-answer]").forEach((field) => (field.value = ""));
  } else if (card && target.matches("[data-answer]")) {
    card.querySelectorAll("input:checked").forEach((choice) => (choice.checked = false));
  }
  if (card && !target.matches("[data-note]")) touched.add(card);
  if (target.closest(".zoom")) return;
  isUnsaved = true;
  tell("You have changes that are not in a file yet.", "amber");
}

document.addEventListener("input", noteInput);
window.addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
byId("save").addEventListener("click", save);
byId("save").hidden = false;
