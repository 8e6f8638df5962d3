// Every element is made here, and text is only ever appended as text.

export const byId = (id) => document.getElementById(id);

// Children may be nested in lists. Null, undefined, false and "" are left out.
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== null && value !== undefined && value !== false) made.setAttribute(name, value === true ? "" : value);
  }
  for (const child of present(children)) made.append(child);
  return made;
}

export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of present(children)) node.append(child);
}

export function button(label, action, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, label);
  made.addEventListener("click", action);
  return made;
}

export const faint = (...parts) => element("p", { class: "faint" }, parts);

// The tone is "good", "bad", "warn" or "info".
export const tag = (text, tone = "") => element("span", { class: `tag ${tone}` }, text);

// Its contents are made when it is first opened.
export function unfolding(summary, contents, { open = false, ...attributes } = {}) {
  const made = element("details", { open, ...attributes }, element("summary", {}, summary));
  const build = () => made.append(element("div", {}, contents()));
  if (open) build();
  else made.addEventListener("toggle", build, { once: true });
  return made;
}

// It scrolls sideways within itself, so that no word is broken.
export function grid(label, heads, rows) {
  const row = (cells) => element("tr", {}, cells.map((cell) => element("td", {}, cell)));
  const head = element("tr", {}, heads.map((text) => element("th", { scope: "col" }, text)));
  return element("div", { class: "scrolls", role: "group", "aria-label": label, tabindex: 0 },
    element("table", {}, element("thead", {}, head), element("tbody", {}, rows.map(row))));
}

// Messages put names between backticks.
export const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? element("code", {}, part) : part));

export function download(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
