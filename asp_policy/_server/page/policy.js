// The policy that is open, and its own words for the names that results use.

import { capital, instant, label, memberLabel, sentence } from "../../_web/words.js";

export let policy = null; // as the server describes it

// An instant is shown on the policy's clock.
export function usePolicy(described) {
  policy = described;
  const declared = [...policy.inputs, ...policy.outputs, ...(policy.data ?? [])].flatMap((one) => [one, ...one.columns]);
  for (const one of declared) if (one.kind === "datetime") one.timezone = policy.timezone;
}

const named = (list, name) => list.find((one) => one.name === name);
export const names = (list = []) => list.map(({ name }) => name);
export const outputOf = (name) => named(policy.outputs, name);
export const ruleOf = (name) => named(policy.rules, name);
export const ruleText = (rule) => rule.text ?? `The rule on line ${rule.line}.`;

// An input, or a cell such as `bags[2].weight`.
export function placeOf(name) {
  const [, input, row, column] = /^(.*?)(?:\[(\d+)\](?:\.(.*))?)?$/s.exec(name);
  const whole = named(policy.inputs, input);
  const declared = whole && column ? named(whole.columns, column) : whole;
  const short = row ? `${label(column ?? "row")} (${label(input).toLowerCase()}, row ${row})` : capital(spelt(input));
  return { input, declared, short, question: (!row && whole?.text) || short };
}

// An input or an output in running text. `cost_eur` is "cost", as its amounts carry the currency.
function spelt(name) {
  const currency = (named(policy.inputs, name) ?? outputOf(name))?.currency?.toLowerCase();
  const stem = currency && name.endsWith(`_${currency}`) ? name.slice(0, -currency.length - 1) : name;
  const hasTwin = stem !== name && [...policy.inputs, ...policy.outputs].some((one) => one.name !== name && one.name.startsWith(stem));
  return (hasTwin ? name : stem).replaceAll("_", " ");
}

// Only in the plainest of clauses is it safe to put "not" after the verb.
export function denied(clause) {
  const [, subject, verb, rest] = /^(the [a-z]+) (is|are|can be) ([a-z]+)$/.exec(clause) ?? [];
  return subject ? `${subject} ${verb === "can be" ? "cannot be" : `${verb} not`} ${rest}` : `it is not so that ${clause}`;
}

const QUOTED_OR_NAME = /"(?:[^"\\]|\\.)*"| \* |\b\d{4}-\d\d-\d\dT[\d:]+Z|\b([a-z]\w*(?:\[\d+\]\.\w+)?)(?: (is true|is false|holds|does not hold)(?=$|[,;:]| and | or ))?/g;

// A line of working, with its names spelt as words. Quoted text is the user's, and stays.
export function say(line) {
  return line.replace(QUOTED_OR_NAME, (found, name, truth) => {
    if (!name) return found === " * " ? " × " : found.startsWith('"') ? found : instant(found, policy.timezone);
    const words = name.includes("[") ? placeOf(name).short.toLowerCase() : spelt(name);
    const declared = name.includes("[") ? placeOf(name).declared : (named(policy.inputs, name) ?? outputOf(name));
    if (!truth || !(declared?.kind === "bool" || name.includes("_"))) return [words, truth].filter(Boolean).join(" ");
    const isSo = truth === "is true" || truth === "holds";
    const clause = outputOf(name) && claimWords(name).clause;
    return clause ? (isSo ? clause : denied(clause)) : `${words}: ${isSo ? "yes" : "no"}`;
  });
}

// An output by its own sentence. That of a yes-or-no is put as a question, since "No" may follow.
export const titleOf = ({ name, kind, text }) => (text ? text.replace(/\.$/, kind === "bool" ? "?" : "") : label(name));

// A message of the server's, which puts names between backticks.
export function told({ message, advice }) {
  const worded = (text) => sentence(text.replace(/`([^`]*)`/g, (_, name) => `“${placeOf(name).declared ? placeOf(name).short : name}”`));
  return [message, advice].filter(Boolean).map(worded).join(" ");
}

export const reasonOf = (result) => (result.reason ? told({ message: result.reason }) : "");

// The values of a yes-or-no, an enum or a set, each with the claim that the output has it.
export function optionsOf(output) {
  const { name, kind, members } = output;
  if (kind === "bool") return [{ claim: name, text: "Yes" }, { claim: `not ${name}`, text: "No" }];
  const claims = policy.claims.filter((claim) => claim.startsWith(kind === "enum" ? `${name} = ` : `${name}(`));
  return claims.map((claim, at) => ({ claim, text: memberLabel(members[at], output) }));
}

// A title for a claim, and a clause that can follow "whether" if the policy has a sentence for it.
export function claimWords(claim) {
  const flag = outputOf(claim);
  if (flag) {
    const text = flag.text?.replace(/\.$/, "");
    const isClause = /^(?:The|An?|Every\w*|No\w*|All|Each|Some|This|There|It) [^.?!]*$/.test(text);
    return { title: label(claim), text: flag.text, clause: isClause && text[0].toLowerCase() + text.slice(1) };
  }
  for (const output of policy.outputs) {
    const option = output.kind !== "bool" && optionsOf(output).find((one) => one.claim === claim);
    if (option) return { title: `${label(output.name)} ${output.kind === "enum" ? "is" : "includes"} ${option.text}` };
  }
  return { title: say(claim) };
}

// With no claim, the page works out every output or, where the policy leaves choices, searches.
export function firstClaim() {
  const flags = policy.outputs.filter((output) => output.kind === "bool");
  const isSearch = policy.choices && (policy.choices.costs?.length !== 0 || flags.length < policy.outputs.length);
  return isSearch ? "" : (flags[0]?.name ?? "");
}

export const isPlanning = () =>
  named(policy.inputs, "horizon")?.kind === "int" && policy.outputs.filter((one) => one.kind === "table").length === 1;
