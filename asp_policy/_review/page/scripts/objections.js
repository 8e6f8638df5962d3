// Objections, to anything that has `data-what` and to each cell of its tables.

import { button, byId, element, fill, tag } from "../../../_web/dom.js";
import { capital } from "../../../_web/words.js";
import { questions } from "./decisions.js";
import { all, changed, draft, keep, onChange, page, rulesOf } from "./draft.js";

const items = all("[data-what]");
let subjects = [];

// An objection is {what, reason, rules, sentences, item}, and has `rule` if it is to a whole rule.
function subjectOf(item, what = item.dataset.what) {
  const { rule, sentence } = item.dataset;
  return { what, item: item.dataset.what, rules: rulesOf(item), sentences: sentence ? [sentence] : [], rule: what === item.dataset.what ? rule : undefined };
}

function cellsOf(item) {
  const cells = all(".grid td", item).filter((cell) => !cell.closest(".folded"));
  for (const cell of cells) {
    const { tHead, dataset } = cell.closest("table");
    const said = (one) => {
      const head = tHead.rows[0].cells[one.cellIndex].textContent;
      return dataset.table ? `${head} ${one.textContent}` : head.replace("…", () => one.textContent);
    };
    const others = [...cell.parentElement.cells].filter((other) => other !== cell).map(said).join(", ");
    const place = dataset.table ? `the table ${dataset.table}` : item.dataset.what;
    cell.dataset.cell ??= `“${said(cell)}”${others && ` (${others})`} in ${place}`;
  }
  return cells;
}

const standing = (what) => draft.objections.find((objection) => objection.what === what);
const chosen = () => subjects[byId("subject").selectedIndex];

function showChosen() {
  byId("subject-text").textContent = capital(chosen().what);
  byId("withdraw").hidden = !standing(chosen().what);
  byId("reason").value ||= standing(chosen().what)?.reason ?? "";
  byId("object").disabled = !byId("reason").value.trim();
}

function noteTyping() {
  const reason = byId("reason").value;
  draft.unfinished = reason.trim() ? { what: chosen().what, reason } : null;
  byId("object").disabled = !draft.unfinished;
  keep();
}

function dismiss() {
  draft.unfinished = null;
  byId("objecting").close();
  changed();
}

// Returns whether there is one. The owner must then confirm or cancel it.
export function reopenUnfinished() {
  if (!draft.unfinished) return false;
  const subject = restored(draft.unfinished);
  askObjection([subject], subject.what, subject.reason);
  return true;
}

export function askObjection(offered, what = offered[0].what, reason = "") {
  subjects = offered;
  fill(byId("subject"), subjects.map((one) => element("option", { selected: one.what === what }, one.what)));
  byId("subject").parentElement.hidden = subjects.length === 1;
  byId("reason").value = reason;
  showChosen();
  byId("objecting").showModal();
  byId("reason").focus();
}

function askAbout(item, what) {
  askObjection([subjectOf(item), ...cellsOf(item).map((cell) => subjectOf(item, cell.dataset.cell))], what);
}

function settle(reason) {
  const subject = chosen();
  draft.objections = draft.objections.filter(({ what }) => what !== subject.what);
  if (reason) draft.objections.push({ ...subject, reason });
  dismiss();
}

export function objectionList(objections, here = null) {
  const line = (objection) => element("li", { class: "notice bad" },
    element("span", {}, objection.what === here ? "You object: " : `You object to ${objection.what}: `, element("b", {}, objection.reason)),
    button("Change", () => askObjection([objection]), { class: "link" }));
  return element("ul", { class: "plain objections" }, objections.map(line));
}

// One from a saved file is tied again to what it is about.
export function restored({ what, reason, rules = [], sentences = [] }) {
  const item = items.find((one) => one.dataset.what === what || cellsOf(one).some((cell) => cell.dataset.cell === what));
  return { ...(item ? subjectOf(item, what) : { what, rules, sentences }), reason };
}

// An objection that has been recorded is a question now. Any other stands until it is withdrawn, even if its
// subject has gone, as that may only have a new name.
function isPending({ what, reason }) {
  const plain = (text) => text.split(/\s+/).join(" ");
  const isRecorded = questions.some((card) => card.dataset.kind === "objection" && card.dataset.standing === "rejected"
    && card.querySelector(".asked").textContent.includes(`to ${plain(what)}. `)
    && card.querySelector("[data-note]").defaultValue.includes(plain(reason)));
  return !isRecorded;
}

function show() {
  for (const old of all(".item > .objections, .title > .objected")) old.remove();
  for (const old of all("td.disputed")) old.classList.remove("disputed");
  const byItem = Map.groupBy(draft.objections, (objection) => objection.item);
  const recorded = questions.filter((card) => card.dataset.kind === "objection" && card.querySelector("[value=reject]:checked")).flatMap(rulesOf);
  for (const item of items) {
    const own = byItem.get(item.dataset.what);
    if (own || recorded.includes(item.dataset.rule)) item.querySelector(".title")?.append(tag("Objection", "bad objected"));
    if (!own) continue;
    item.append(objectionList(own, item.dataset.what));
    for (const cell of cellsOf(item)) cell.classList.toggle("disputed", Boolean(standing(cell.dataset.cell)));
  }
}

export function startObjections() {
  draft.objections = draft.objections.filter(isPending);
  if (draft.policy !== page.policy) draft.objections = draft.objections.map(({ what, reason }) => restored({ what, reason }));
  for (const item of items) {
    const named = { class: "quiet", "data-objects": true, "aria-label": `Object to ${item.dataset.what.slice(0, 80)}` };
    item.querySelector(":scope > .actions").append(button("Object", () => askAbout(item), named));
    item.addEventListener("pointerover", () => cellsOf(item), { once: true });
    item.addEventListener("click", ({ target }) => {
      const cell = target.closest("td");
      if (cell && cellsOf(item).includes(cell) && getSelection().isCollapsed) askAbout(item, cell.dataset.cell);
    });
  }
  byId("subject").addEventListener("change", () => {
    if (!draft.unfinished) byId("reason").value = ""; // it was the last subject's
    showChosen();
    if (draft.unfinished) noteTyping();
  });
  byId("reason").addEventListener("input", noteTyping);
  byId("object").addEventListener("click", () => settle(byId("reason").value.trim()));
  byId("withdraw").addEventListener("click", () => settle(null));
  byId("cancel").addEventListener("click", dismiss);
  byId("objecting").addEventListener("cancel", dismiss);
  onChange(show);
}
