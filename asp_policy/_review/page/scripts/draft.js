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
// `unfinished` is an objection that is still being typed, and `trial` has the facts of the owner's own case.
export const draft = {
  policy: null, versions: {}, before: null, answers: {}, objections: [], unfinished: null, trial: {}, read: [], signer: "", ...stored(),
};

let isKept = true;
export const onChange = (listener) => listeners.push(listener);

export function keep() {
  try {
    localStorage.setItem(KEY, JSON.stringify(draft));
  } catch {
    isKept = false;
  }
}

export function changed() {
  keep();
  for (const listener of listeners) listener();
}

export const isAtRisk = () => !isKept && (draft.unfinished !== null || draft.objections.length > 0 || Object.keys(draft.answers).length > 0);

// Or two tabs would each write over the other's work, even if one still shows an older version.
addEventListener("storage", ({ key }) => {
  const other = key === KEY && stored();
  if (!other) return;
  const { policy, versions, before } = draft;
  Object.assign(draft, other, { policy, versions, before });
  for (const listener of listeners) listener();
});
