// Reading the rules: which are checked, which have changed since the last visit, and where each stands in the document.

import { button, byId, element, fill, tag } from "../../../_web/dom.js";
import { label } from "../../../_web/words.js";
import { all, changed, draft, onChange, page, rulesOf } from "./draft.js";

export const rules = all("[data-rule]");
export const isRead = (card) => draft.read.includes(`${card.dataset.rule} ${card.dataset.version}`);

function toggleRead(card) {
  const mark = `${card.dataset.rule} ${card.dataset.version}`;
  draft.read = isRead(card) ? draft.read.filter((other) => other !== mark) : [...draft.read, mark];
  changed();
}

function showRead() {
  for (const card of rules) {
    const entry = byId("outline").querySelector(`[href="#${card.id}"]`);
    card.querySelector("[aria-pressed]").ariaPressed = isRead(card);
    for (const node of [card, entry]) node.classList.toggle("read", isRead(card));
    entry.classList.toggle("disputed", Boolean(card.querySelector(".objected")));
  }
  const count = rules.filter(isRead).length;
  fill(byId("outline").querySelector("[href='#rules'] .left"), count > 0 && `${count} of `, rules.length);
}

// Returns whether the policy is another version than at the last visit.
function noteRevision() {
  const isNew = draft.policy !== page.policy;
  if (isNew) {
    const isSamePolicy = rules.some((card) => Object.hasOwn(draft.versions, card.dataset.rule));
    draft.before = isSamePolicy ? draft.versions : null;
    draft.versions = Object.fromEntries(rules.map(({ dataset }) => [dataset.rule, dataset.version]));
    draft.policy = page.policy;
  }
  const revised = draft.before ? rules.filter(({ dataset }) => draft.before[dataset.rule] !== dataset.version) : [];
  const gone = Object.keys(draft.before ?? {}).filter((name) => !Object.hasOwn(draft.versions, name));
  if (revised.length + gone.length === 0) return false;
  const word = (card) => (Object.hasOwn(draft.before, card.dataset.rule) ? "Changed" : "New");
  for (const card of revised) card.querySelector(".title").append(tag(word(card), "info"));
  byId("changes").append(element("div", { class: "card", id: "revised" },
    element("h3", {}, "Since the version that you last opened here"),
    element("ul", { class: "plain terms" },
      revised.map((card) => element("li", {}, tag(word(card), "info"), " ",
        element("a", { href: `#${card.id}` }, label(card.dataset.rule)), `: ${card.querySelector(".says").textContent}`)),
      gone.map((name) => element("li", {}, tag("Removed"), ` ${label(name)}`)))));
  byId("changes").hidden = byId("outline").querySelector("[href='#changes']").parentElement.hidden = false;
  return isNew;
}

// A card lights up its sentences and brings them into view, and a sentence lights up its cards.
function linkToDocument(pane) {
  const sentences = all("a", pane);
  const cards = all(".beside .card.item");
  const isTied = (sentence, card) => sentence.hash === `#${card.id}` || rulesOf(sentence).some((name) => rulesOf(card).includes(name));
  function light(nodes) {
    for (const old of all(".lit")) old.classList.remove("lit");
    for (const node of nodes) node.classList.add("lit");
  }
  function fromCard({ currentTarget: card }) {
    const tied = sentences.filter((sentence) => isTied(sentence, card));
    light(tied.length ? [card, ...tied] : []);
    const isInView = (one) => one.offsetTop >= pane.scrollTop && one.offsetTop + one.offsetHeight <= pane.scrollTop + pane.clientHeight;
    if (tied.length && !tied.some(isInView)) pane.scrollTop = tied[0].offsetTop - pane.clientHeight / 3;
  }
  const fromSentence = ({ currentTarget: sentence }) => light([sentence, ...cards.filter((card) => isTied(sentence, card))]);
  for (const event of ["pointerenter", "focusin"]) {
    for (const card of cards) card.addEventListener(event, fromCard);
    for (const sentence of sentences) sentence.addEventListener(event, fromSentence);
  }
}

export function startReading() {
  for (const card of rules) card.querySelector(".actions").append(button("Looks right", () => toggleRead(card), { "aria-pressed": "false" }));
  if (byId("document")) linkToDocument(byId("document"));
  onChange(showRead);
  return noteRevision();
}
