// The options of a policy that leaves choices. One that is ruled out is greyed, with the reason.

import { button, byId, element, fill } from "../../_web/dom.js";
import { label } from "../../_web/words.js";
import { optionsOf, policy, ruleText, titleOf } from "./policy.js";

let groups = [];

const everyOption = () => groups.flatMap((group) => group.options);
export const pickedOptions = () => everyOption().filter((option) => option.isPicked);
export const readPicks = () => pickedOptions().map((option) => option.claim);
export const goalOf = (picks) => picks.join(" and ") || null;

export function writePicks(picks) {
  for (const option of everyOption()) option.input.checked = option.isPicked = picks.includes(option.claim);
  for (const { any, options } of groups) if (any) any.checked = !options.some((option) => option.isPicked);
}

function group(output) {
  const id = `choice-${output.name}`;
  const input = (value) => element("input", { type: output.kind === "set" ? "checkbox" : "radio", name: id, value });
  const options = optionsOf(output).map((option) => ({ ...option, output, input: input(option.claim), isPicked: false }));
  const any = output.kind !== "set" && input("");
  const reasons = element("ul", { class: "plain reasons", id: `${id}-reasons` });
  const node = element("div", { class: "field set", role: "group", "aria-labelledby": id, "aria-describedby": reasons.id },
    element("span", { id, class: "question" }, output.kind === "bool" ? titleOf(output) : label(output.name)),
    element("div", { class: "chips" },
      options.map((option) => element("label", { class: "chip" }, option.input, element("span", {}, option.text))),
      any && element("label", { class: "chip unknown" }, any, "Any")),
    reasons);
  // A member that the rules force is ticked too, but it is no choice of the reader's.
  node.addEventListener("input", () => {
    for (const option of options) option.isPicked = option.input.checked && !option.input.disabled;
  });
  return { output, options, any, reasons, node };
}

export function buildChoices() {
  groups = policy.choices ? policy.outputs.filter((output) => optionsOf(output).length).map(group) : [];
  const clear = button("Clear", () => {
    writePicks([]);
    clear.dispatchEvent(new Event("input", { bubbles: true }));
  }, { class: "quiet", "aria-label": "Clear your choices" });
  fill(byId("choices"), groups.length > 0 && [
    element("div", { class: "bar" }, element("h2", {}, "Your choices"), clear), groups.map((one) => one.node)]);
}

function grey({ output, options, reasons }, ruledOut) {
  const against = (claim) => ruledOut.find((conflict) => conflict.choice === claim);
  fill(reasons, options.map((option) => {
    const forced = output.kind === "set" && against(`not ${option.claim}`);
    const conflict = against(option.claim) || (!option.isPicked && forced);
    option.input.disabled = Boolean(conflict) && !option.isPicked;
    option.input.checked = option.isPicked || Boolean(forced);
    return conflict && element("li", { class: "faint" },
      element("strong", {}, `${option.text}: ${forced ? "required" : "ruled out"}. `),
      conflict.rules.map(ruleText).join(" ") || "It does not go with your other choices.");
  }));
}

export function greyNothing() {
  for (const one of groups) grey(one, []);
}

// An option that would replace a choice is judged without that choice.
export async function greyOptions(configure) {
  const picks = readPicks();
  const isOpen = (one) => !one.any || one.any.checked;
  for (const one of groups.toSorted((one, other) => isOpen(other) - isOpen(one))) {
    const isReplaced = (pick) => one.any && one.options.some((option) => option.claim === pick);
    grey(one, (await configure(picks.filter((pick) => !isReplaced(pick)))).ruled_out);
  }
}
