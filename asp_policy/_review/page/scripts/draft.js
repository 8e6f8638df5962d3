// What the owner has entered and not yet handed in. The browser keeps it between visits.

export const page = document.body.dataset;
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];
export const rulesOf = (node) => node.dataset.rules?.split(" ").filter(Boolean) ?? [];

const KEY = `asppolicy review ${page.name}`;
const listeners = [];

function stored() {
  try {
    return JSON.parse(localStorage.getItem(KEY));
  } catch {
    return null; // storage is switched off
  }
}

// `answers` are by the version of a question, and `read` lists versions of rules, so neither outlives a change.
// `versions` has those of the rules in `policy`, and `before` those in the policy that was opened before it.
export const draft = { policy: null, versions: {}, before: null, answers: {}, objections: [], read: [], signer: "", ...stored() };

let isKept = true;
export const onChange = (listener) => listeners.push(listener);

export function changed() {
  try {
    localStorage.setItem(KEY, JSON.stringify(draft));
  } catch {
    isKept = false;
  }
  for (const listener of listeners) listener();
}

export const isAtRisk = () => !isKept && (draft.objections.length > 0 || Object.keys(draft.answers).length > 0);

// Or two tabs would each write over the other's work.
addEventListener("storage", ({ key }) => {
  const other = key === KEY && stored();
  if (other?.policy !== page.policy) return;
  Object.assign(draft, other);
  for (const listener of listeners) listener();
});
