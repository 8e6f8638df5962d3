// The panel that holds the answer: its banner, and the parts below.

import { button, byId, element, faint, fill, unfolding } from "../../_web/dom.js";
import { factBlamedBy, markProblems } from "./form.js";
import { goTo } from "./guide.js";
import { placeOf, told } from "./policy.js";

const PARTS = ["outcomes", "why", "needed", "changes"];
const MOST_NEEDED = 4; // that are shown unfolded

export const TONES = { valid: "good", optimal: "good", invalid: "bad", infeasible: "bad", inconsistent: "bad", ok: "info", feasible: "info", ready: "info", pending: "" };

const unfolded = new Map(); // what the reader opened or closed stays so when the answer changes

export const heading = (text) => element("h3", {}, text);
export const list = (items) => element("ul", { class: "items" }, items.map((item) => element("li", {}, item)));
export const troubleOf = (problem) => (problem.diagnostics ?? [{ message: String(problem) }]).map(told).join(" ");

export function fold(key, summary, contents, open = false) {
  const made = unfolding(summary, contents, { open: unfolded.get(key) ?? open, class: "fold", "data-fold": key });
  made.firstChild.addEventListener("click", () => unfolded.set(key, !made.open));
  return made;
}

// A place for what the server is yet to send.
export function awaited(promise) {
  const place = element("div", { "aria-busy": "true" }, faint("Working it out…"));
  promise.catch((problem) => faint(troubleOf(problem))).then((contents) => {
    fill(place, contents);
    place.removeAttribute("aria-busy");
  });
  return place;
}

export function showBanner(state, headline, meaning) {
  for (const node of [byId("banner"), byId("peek")]) {
    node.dataset.state = state;
    node.className = TONES[state] ?? "warn";
  }
  byId("headline").textContent = headline;
  fill(byId("peek"), element("strong", {}, headline), element("span", {}, meaning));
  byId("meaning").textContent = meaning;
  byId("banner").setAttribute("aria-busy", state === "pending");
}

export function showParts(parts) {
  for (const [id, contents] of Object.entries(parts)) {
    fill(byId(id), contents);
    byId(id).inert = false;
  }
}

// The earlier parts stay, faded and out of reach, so that the page does not jump while one types.
export function showPending() {
  showBanner("pending", "Working it out…", "");
  for (const id of PARTS) byId(id).inert = true;
}

export const clearParts = () => showParts(Object.fromEntries(PARTS.map((id) => [id, null])));

export function showError(problem) {
  const diagnostics = problem.diagnostics ?? [{ message: String(problem) }];
  const blamed = diagnostics.map(factBlamedBy);
  showBanner("error", "Not decided", blamed.some(Boolean) ? "Something in the form cannot be read." : "Something went wrong.");
  clearParts();
  const line = (one, at) => (blamed[at] ? button(placeOf(blamed[at]).question, () => goTo(blamed[at]), { class: "link" }) : told(one));
  showParts({ why: [heading(blamed.every(Boolean) ? "To be mended" : "What is wrong"), list(diagnostics.map(line))] });
  markProblems(diagnostics);
}

export function neededPart(names, title = "Still needed") {
  const links = (some) => list(some.map((name) => button(placeOf(name).question, () => goTo(name), { class: "link" })));
  const cut = names.length > MOST_NEEDED + 1 ? MOST_NEEDED : names.length;
  return names.length > 0 && [
    heading(title), links(names.slice(0, cut)),
    names.length > cut && fold("needed", `${names.length - cut} more`, () => links(names.slice(cut))),
  ];
}
