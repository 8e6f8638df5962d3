// The outline, which shows one section at a time, and the search through all of them.

import { byId } from "../../../_web/dom.js";
import { counted } from "../../../_web/words.js";
import { all } from "./draft.js";

const sections = all("main > section");
const items = all(".item");
const isPhone = matchMedia("(max-width: 46rem)").matches;

function show(id) {
  const target = byId(id);
  const section = target?.closest("section:not([hidden]), aside");
  if (!section) return show("overview");
  byId("search").value = "";
  filter([]);
  // On a wide screen the document stands beside the rules.
  for (const other of sections) other.classList.toggle("away", other.id !== (section.id === "document" ? "rules" : section.id));
  const entries = all("#outline > ul > li:not([hidden]) > a");
  for (const entry of entries) entry.ariaCurrent = entry.hash === `#${section.id}` ? "page" : null;
  const next = entries.slice(entries.findIndex((entry) => entry.ariaCurrent) + 1).find((entry) => entry.hash !== "#document");
  Object.assign(byId("onward"), { hidden: !next, href: next?.hash ?? "#overview", textContent: `${next?.firstChild.data.trim()} →` });
  byId("menu").ariaExpanded = false;
  if (target.matches("details")) target.open = true;
  if (target === section) scrollTo(0, 0);
  else target.scrollIntoView();
  if (!target.hasAttribute("tabindex")) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

export function go(id) {
  location.hash = id;
  show(id);
}

function rangesIn(item, words) {
  const ranges = [];
  const walker = document.createTreeWalker(item, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const text = walker.currentNode.data.toLowerCase();
    for (const word of words) {
      for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + word.length)) {
        ranges.push(new StaticRange({ startContainer: walker.currentNode, startOffset: at, endContainer: walker.currentNode, endOffset: at + word.length }));
      }
    }
  }
  return ranges;
}

// What a card says, without its buttons and its code.
const texts = new Map(items.map((item) => [item, [...item.children].filter((part) => !part.matches(".more, .actions"))
  .map((part) => part.textContent).join(" ").toLowerCase().replace(/(?<=\d),(?=\d{3})/g, "")]));

function filter(words) {
  const bare = words.map((word) => word.replace(/(?<=\d),(?=\d{3})/g, ""));
  const found = new Set(items.filter((item) => bare.every((word) => texts.get(item).includes(word))));
  for (const item of items) item.classList.toggle("unmatched", !found.has(item));
  document.body.classList.toggle("searching", words.length > 0);
  byId("found").textContent = words.length ? (found.size ? counted(found.size, "result") : "Nothing in this policy has all of those words.") : "";
  if (!CSS.highlights) return;
  const marks = new Highlight();
  for (const range of words.length ? [...found].flatMap((item) => rangesIn(item, words)) : []) marks.add(range);
  CSS.highlights.set("found", marks);
}

function search() {
  const words = byId("search").value.toLowerCase().split(/[\s_]+/).filter(Boolean);
  if (!words.length) {
    show(location.hash.slice(1));
    return byId("search").focus();
  }
  filter(words);
  for (const section of sections) section.classList.remove("away");
  byId("onward").hidden = true;
  byId("menu").ariaExpanded = false;
  scrollTo(0, 0);
}

export function startNavigation(first) {
  document.body.classList.add("live");
  const cards = all("details.card");
  if (isPhone) for (const card of cards) card.open = card.matches(".wanted");
  byId("search").addEventListener("input", search);
  byId("menu").addEventListener("click", () => (byId("menu").ariaExpanded = byId("menu").ariaExpanded === "false"));
  addEventListener("hashchange", () => show(location.hash.slice(1)));
  // A link to where one already is changes no address, but must still end a search.
  document.addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && location.hash && show(location.hash.slice(1)));
  addEventListener("beforeprint", () => cards.forEach((card) => (card.open = true)));
  if (first) history.replaceState(null, "", `#${first}`);
  show(location.hash.slice(1));
}
