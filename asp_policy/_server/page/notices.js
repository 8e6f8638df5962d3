// What the page says in passing, and what it asks in a dialog.

import { button, byId, element, faint, fill } from "../../_web/dom.js";

export const dismissToast = () => fill(byId("toast"));

// It stays until it is dismissed or the case is edited, so that nobody has to hurry to undo.
export function toast(message, undo = null) {
  const undone = () => {
    dismissToast();
    undo();
    if (document.activeElement === document.body) (byId("toast").querySelector("button") ?? byId("answer")).focus({ preventScroll: true });
  };
  fill(byId("toast"), element("span", {}, message), undo && button("Undo", undone),
    button("×", dismissToast, { class: "quiet", "aria-label": "Dismiss" }));
}

// A dialog with one line of text, which `accept` is given.
export function prompt({ title, note, label, action, value = "", readonly = false }, accept) {
  const dialog = byId("dialog");
  const input = element("input", { id: "line", value, readonly, required: true, autocomplete: "off" });
  const form = element("form", {},
    element("h2", { id: "dialog-title" }, title), faint(note),
    element("label", { for: input.id, class: "question" }, label), input,
    element("div", { class: "bar" }, button("Cancel", () => dialog.close()), element("button", { class: "primary" }, action)));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    input.select();
    accept(input.value);
    dialog.close();
  });
  fill(dialog, form);
  dialog.showModal();
  input.select();
}
