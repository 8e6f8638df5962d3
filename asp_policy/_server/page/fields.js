// The form. A control is {node, read, write}, and reads null while its fact is unknown.
// That of an optional fact reads undefined then, which JSON leaves out, and null if there is none.
// Numbers and dates go to the server as they are typed, so that none passes through a float.

import { button, element, withCode } from "./dom.js";

const PLACEHOLDERS = { date: "unknown (YYYY-MM-DD)", datetime: "unknown (YYYY-MM-DDThh:mm:ssZ)" };
const BOOLS = [["Unknown", null], ["Yes", true], ["No", false]];

// What `--set` and a cell of a spreadsheet take for "no value".
const NO_VALUE = new RegExp(`^(?:${[
  String.raw`null|Null|NULL|[(\[<](?:null|NULL)[)\]>]|\\N|#{3,}|Err:[0-9]{3}`,
  String.raw`#[¡¿]?[A-ZÀ-ÞĀ-žА-Я][A-ZÀ-ÞĀ-žА-Я0-9/._ ]*[!?]`,
  String.raw`#(?:N/A(?: .*)?|Error|Deleted|NV|N/D|N/B|N\.A\.|I/T|Н/Д|SAKNAS|PUUTTUU|YOK|HIÁNYZIK|NENÍ_K_DISPOZICI|GETTING_DATA)`,
].join("|")})?$`);
const NO_TEXT = /^(?:N\/A|n\/a|NaN|nan|NaT|<NA>)$/;
const PADDING = /^[\s\u200b\u200e\u200f\u2060]+|[\s\u200b\u200e\u200f\u2060]+$/g;

function typed(input, isText) {
  const value = input.value.replace(PADDING, "");
  return NO_VALUE.test(value) || (isText && NO_TEXT.test(value)) ? null : value;
}

const option = (label, input) => element("label", {}, input, label);
const changed = (node) => node.dispatchEvent(new Event("input", { bubbles: true }));

function radios(name, choices) {
  const inputs = choices.map(([label], at) =>
    element("input", { type: "radio", name, value: label.toLowerCase(), checked: at === 0 }));
  return {
    node: element("div", { class: "choices" }, choices.map(([label], at) => option(label, inputs[at]))),
    read: () => choices[inputs.findIndex((input) => input.checked)][1],
    write: (value) => (inputs[Math.max(0, choices.findIndex((choice) => choice[1] === value))].checked = true),
  };
}

function menu(attributes, choices) {
  const node = element("select", attributes, choices.map(([label]) => element("option", {}, label)));
  return {
    node,
    read: () => choices[node.selectedIndex][1],
    write: (value) => (node.selectedIndex = Math.max(0, choices.findIndex((choice) => choice[1] === value))),
  };
}

function text(attributes) {
  const input = element("input", { placeholder: "unknown", ...attributes });
  const empty = element("input", { type: "checkbox", "aria-label": `${attributes.name} is empty text` });
  const hint = () => (input.placeholder = empty.checked ? "empty text" : "unknown");
  input.addEventListener("input", () => { empty.checked = false; hint(); });
  empty.addEventListener("input", () => { input.value = ""; hint(); });
  return {
    node: element("div", { class: "text" }, input, option("empty", empty)),
    read: () => (empty.checked ? "" : typed(input, true)),
    write(value) {
      input.value = value ?? "";
      empty.checked = value === "";
      hint();
    },
  };
}

function orNone(control, name) {
  const none = element("input", { type: "checkbox", "aria-label": `${name}: there is none` });
  control.node.addEventListener("input", () => (none.checked = false));
  none.addEventListener("input", () => control.write(null));
  return {
    node: element("div", { class: "text" }, control.node, option("none", none)),
    read: () => (none.checked ? null : (control.read() ?? undefined)),
    write(value) {
      control.write(value ?? null);
      none.checked = value === null;
    },
  };
}

function scalar(declared, attributes) {
  if (declared.optional) return orNone(scalar({ ...declared, optional: false }, attributes), attributes.name);
  if (declared.kind === "bool") return menu(attributes, BOOLS);
  if (declared.kind === "enum") return menu(attributes, [["(unknown)", null], ...declared.members.map((one) => [one, one])]);
  if (declared.kind === "string") return text(attributes);
  const placeholder = (!attributes["aria-label"] && PLACEHOLDERS[declared.kind]) || "unknown";
  const node = element("input", { placeholder, spellcheck: "false", ...attributes });
  return { node, read: () => typed(node, false), write: (value) => (node.value = value ?? "") };
}

function set(declared) {
  const state = radios(declared.name, [["Unknown", null], ["None", "none"], ["These", "some"]]);
  const boxes = declared.members.map((member) => element("input", { type: "checkbox", name: `${declared.name}[]`, value: member }));
  const members = element("div", { class: "choices" }, boxes.map((box) => option(box.value, box)));
  const ticked = () => boxes.filter((box) => box.checked).map((box) => box.value);
  const write = (value) => {
    state.write(value && (value.length ? "some" : "none"));
    for (const box of boxes) box.checked = Boolean(value?.includes(box.value));
  };
  members.addEventListener("input", () => write(ticked()));
  state.node.addEventListener("input", () => state.read() === "some" || write(state.read() && []));
  // "These" with nothing ticked is an answer that has only been begun.
  const read = () => (state.read() === "none" ? [] : ticked().length ? ticked() : null);
  return { node: element("div", {}, state.node, members), read, write };
}

function openSet(declared) {
  const state = radios(declared.name, [["Unknown", null], ["None", "none"], ["These", "some"]]);
  const label = `${declared.name}, one on each line`;
  const lines = element("textarea", { name: `${declared.name}[]`, placeholder: "one on each line", "aria-label": label });
  let written = [];
  // A pasted list is read if it is JSON. Any other is sent as text, which the server refuses.
  const members = () => {
    const typed = lines.value.split("\n").map((line) => line.trim()).filter(Boolean);
    const isPasted = (line) => /^[[({"'“‘„]|[\]}"”]$|['"],|\w\(/.test(line) && !written.includes(line);
    if (!typed.some(isPasted)) return typed;
    try {
      const list = JSON.parse(lines.value);
      return Array.isArray(list) && list.every((member) => typeof member === "string") ? list : lines.value;
    } catch {
      return lines.value;
    }
  };
  const write = (value) => {
    state.write(value && (value.length ? "some" : "none"));
    written = Array.isArray(value) ? value : [];
    lines.value = [value ?? []].flat().join("\n");
  };
  lines.addEventListener("input", () => state.write("some"));
  const read = () => (state.read() === "some" ? (members().length ? members() : null) : state.read() && []);
  return { node: element("div", {}, state.node, lines), read, write };
}

function table(declared) {
  const { name, columns } = declared;
  const state = radios(name, [["Unknown", null], ["No rows", "none"], ["These rows", "some"]]);
  const body = element("tbody");
  const heads = columns.map((column) => element("th", { scope: "col", title: column.expects }, column.name));
  const unseen = (label) => element("th", { scope: "col" }, element("span", { class: "unseen" }, label));
  const grid = element("div", { class: "rows", hidden: true },
    element("table", {}, element("thead", {}, element("tr", {}, unseen("row"), heads, unseen("remove"))), body));
  let rows = [];
  const values = () => rows.map((cells) => Object.fromEntries(cells.map((cell, at) => [columns[at].name, cell.read()])));

  function row(value, at) {
    const places = columns.map((column) => `${name}[${at + 1}].${column.name}`);
    const cells = columns.map((column, place) => {
      const cell = scalar(column, { name: places[place], "aria-label": `${name}, row ${at + 1}, ${column.name}` });
      cell.write(Object.hasOwn(value, column.name) ? value[column.name] : undefined);
      return cell;
    });
    const remove = () => { write(values().filter((_, other) => other !== at)); add.focus(); changed(grid); };
    body.append(element("tr", {},
      element("th", { scope: "row" }, String(at + 1)),
      cells.map((cell, place) => element("td", { "data-fact": places[place] }, cell.node)),
      element("td", {}, button("×", remove, { "aria-label": `Remove row ${at + 1} of ${name}` }))));
    return cells;
  }

  function write(value) {
    body.replaceChildren();
    rows = (value ?? []).map(row);
    state.write(value && (value.length ? "some" : "none"));
    grid.hidden = !rows.length;
  }

  const add = button("Add a row", () => {
    write([...(state.read() === "some" ? values() : []), {}]);
    body.lastChild.querySelector("input, select").focus();
    changed(grid);
  }, { "aria-label": `Add a row to ${name}` });
  // The rows are only hidden, so that passing over "Unknown" with an arrow key loses none.
  state.node.addEventListener("input", () => {
    if (state.read() === "some" && !rows.length) write([{}]);
    grid.hidden = state.read() !== "some";
  });
  state.node.append(add);
  const read = () => (state.read() === "some" ? values() : state.read() && []);
  return { node: element("div", {}, state.node, grid), read, write };
}

export function field(declared, at) {
  const { name, kind } = declared;
  const id = `fact-${at}`;
  const hint = element("p", { class: "faint", id: `${id}-hint` },
    element("code", {}, name),
    !["bool", "enum", "set", "table"].includes(kind) && [" · ", withCode(declared.expects)],
    declared.context && [" · ", declared.context]);
  const problem = element("p", { class: "problem", id: `${id}-problem` });
  const described = { "aria-describedby": `${hint.id} ${problem.id}` };
  const bool = () => (declared.optional ? orNone(radios(name, BOOLS), name) : radios(name, BOOLS));
  const group = { bool, set: () => (declared.members.length ? set : openSet)(declared), table: () => table(declared) }[kind];
  const control = group ? group() : scalar(declared, { id, name, ...described });
  const question = declared.text ?? name;
  const parts = group
    ? element("fieldset", described, element("legend", {}, question), hint, control.node)
    : [element("label", { for: id }, question), hint, control.node];
  return { ...control, declared, node: element("div", { class: "field", "data-fact": name }, parts, problem) };
}
