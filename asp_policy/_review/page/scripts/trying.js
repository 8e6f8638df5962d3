// A case of the owner's own, decided by the policy that the page shows.

import { field } from "../../../_web/controls.js";
import { button, byId, element, faint, fill, unfolding } from "../../../_web/dom.js";
import { label, shown } from "../../../_web/words.js";
import { worksheet } from "../../../_web/worksheet.js";
import { draft, keep } from "./draft.js";
import { askObjection } from "./objections.js";

const PAUSE = 250; // milliseconds after the last key
const MOST_NEEDED = 4;
const TROUBLES = {
  conditional: "Some ways to fill in the blanks give no result at all.",
  inconsistent: "There is no result: this case cannot occur, or the rules do not allow it.",
  undecided: "This cannot be worked out from these facts alone.",
};

export function startTrying(ask) {
  const { inputs, outputs, timezone } = JSON.parse(byId("try").dataset.declarations);
  const fields = inputs.map((declared) => field(declared, { timezone }));
  const said = (declared, value) => shown(value, { ...declared, timezone });
  const trouble = (problem) => element("p", { class: "notice bad" }, problem.message);
  let latest = 0;
  let timer;

  function working(name, facts) {
    const place = element("div", {}, faint("Working it out…"));
    ask("why", { name, facts }).then((result) => fill(place,
      result.steps.some((step) => step.made_up.length) && faint("This working fills the blanks with example values."),
      result.steps.length ? worksheet(result) : faint(result.reason)), (problem) => fill(place, trouble(problem)));
    return place;
  }

  function outcome(declared, output, facts) {
    const needed = output.missing?.slice(0, MOST_NEEDED).map(({ name, question }) => element("li", {}, question ?? label(name))) ?? [];
    return element("div", { class: "outcome", "data-output": declared.name },
      faint(declared.text ?? label(declared.name)),
      element("strong", {}, output.settled ? said(declared, output.value) : "Not settled"),
      output.settled ? unfolding("Why", () => working(declared.name, facts), { class: "more" })
        : needed.length > 0 && element("ul", { class: "faint" }, needed));
  }

  function objectTo(facts, result) {
    const given = inputs.filter(({ name }) => facts[name] !== undefined).map((one) => `${one.name}: ${said(one, facts[one.name])}`);
    const got = Object.entries(result.outputs).map(([name, { settled, value }]) =>
      `${name}: ${settled ? said(outputs.find((one) => one.name === name), value) : "not settled"}`);
    askObjection([{ what: `the case (${given.join("; ") || "no facts"}), which gives ${got.join("; ") || "no result"}`, rules: [], sentences: [] }]);
  }

  async function decide() {
    const turn = latest;
    const facts = Object.fromEntries(fields.map((one) => [one.declared.name, one.read()]));
    const parts = await ask("decide", { facts }).then((result) => [
      result.status !== "ok" && element("p", { class: "notice warn" }, TROUBLES[result.status]),
      outputs.filter(({ name }) => result.outputs[name]).map((declared) => outcome(declared, result.outputs[declared.name], facts)),
      element("footer", { class: "actions" }, button("Object to this result", () => objectTo(facts, result), { class: "quiet" })),
    ], trouble);
    if (turn === latest) fill(byId("result"), element("h3", {}, "The rules give"), parts);
  }

  fill(byId("facts"), fields.map((one) => one.node), !fields.length && faint("This policy asks for no facts."));
  fill(byId("result"), element("h3", {}, "The rules give"), faint("Enter a fact, and the results appear here."), button("Decide with no facts", decide));
  // A result is never shown beside other facts than its own.
  byId("facts").addEventListener("input", () => {
    latest += 1;
    draft.trial = Object.fromEntries(fields.map((one) => [JSON.stringify(one.declared), one.read()]));
    keep();
    fill(byId("result"), element("h3", {}, "The rules give"), faint("Working it out…"));
    clearTimeout(timer);
    timer = setTimeout(decide, PAUSE);
  });
  // A fact is kept under its whole declaration, so it does not outlive a change to that.
  const kept = fields.filter((one) => draft.trial[JSON.stringify(one.declared)] !== undefined);
  for (const one of kept) one.write(draft.trial[JSON.stringify(one.declared)]);
  if (kept.length) decide();
}
