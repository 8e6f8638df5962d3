// The result of `why`, as a worksheet that unfolds from the value down to the facts.

import { element, faint, tag, unfolding } from "./dom.js";
import { capital } from "./words.js";

const MOST_AT_ONCE = 12;
const LEFT_OUT = "not counted: ";

// `say` may put the names in a line into other words.
export function worksheet({ steps, roots, rules }, say = (text) => text) {
  const ruleOf = (step) => rules.find((rule) => rule.name === step.rule);
  const line = (text) => element("li", { class: text.startsWith(" ") ? "inner" : null }, capital(say(text.trim())));

  function way(step) {
    const rule = ruleOf(step);
    const madeUp = step.uses.some((at) => steps[at].made_up.length);
    const { true: leftOut, false: lines = [] } = Object.groupBy(step.working, (text) => text.trim().startsWith(LEFT_OUT));
    const aside = leftOut && element("li", { class: "inner" }, unfolding(`${leftOut.length} not counted`,
      () => element("ul", { class: "working" }, leftOut.map((text) => line(text.trim().slice(LEFT_OUT.length)))), { class: "more" }));
    return element("div", { class: step.holds ? "way" : "way failed" },
      element("p", {}, !step.holds && [tag("Does not apply"), " "], rule.text ?? `Rule ${rule.name}`,
        rule.kind === "assume" && [" ", tag("Assumption", "warn")], madeUp && [" ", tag("Example values", "info")]),
      rule.source && faint(rule.source),
      step.working.length > 0 && element("ul", { class: "working" }, lines.map(line), aside));
  }

  // All the rules that fail to give one atom stand under one heading.
  function blocks(places, open = false) {
    const alike = Map.groupBy(new Set(places), (at) => `${steps[at].holds} ${steps[at].atom}`);
    return listed([...alike.values()].map((group) => group.map((at) => steps[at])), open && alike.size === 1);
  }

  function listed(groups, open) {
    const rest = groups.slice(MOST_AT_ONCE);
    return [
      groups.slice(0, MOST_AT_ONCE).map((group) => block(group, open)),
      rest.length > 0 && unfolding(`${rest.length} more`, () => listed(rest, false), { class: "more" }),
    ];
  }

  function block(group, open) {
    const heading = capital(say(group[0].text));
    if (group[0].rule === null) return element("p", {}, heading);
    const below = group.flatMap((step) => step.uses).filter((at) => steps[at].rule !== null);
    return unfolding(heading, () => [group.map(way), blocks(below)], { open });
  }

  return element("div", { class: "worksheet" }, blocks(roots, true));
}
