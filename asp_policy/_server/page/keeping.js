// A case as it is kept: in the tab's own storage, in a link, in a file, and as a test.

import { policy } from "./policy.js";
import { parsed } from "./server.js";

const FORMAT = 1;

const isMapping = (value) => value?.constructor === Object;
const recordOf = (kept) => ({ format: FORMAT, policy: policy.name, digest: policy.digest, ...kept });
export const caseFile = (kept) => `${JSON.stringify(recordOf(kept), null, 2)}\n`;

// Null unless the text is a case that this page wrote.
export function caseIn(text) {
  try {
    const { format, policy: name, digest, facts, claim, given = "", picks = [] } = parsed(text);
    const isWhole = [name, digest, claim, given].every((one) => typeof one === "string") && isMapping(facts) && Array.isArray(picks);
    return format === FORMAT && isWhole ? { name, digest, facts, claim, given, picks } : null;
  } catch {
    return null;
  }
}

// The tab's storage ends with the tab, so no case stays behind on a shared computer.
function stored(use) {
  try {
    return use(sessionStorage, `case ${policy.name}`);
  } catch {
    return null; // a browser may deny it, and the page works without
  }
}

export const remember = (kept) => stored((storage, key) => storage.setItem(key, JSON.stringify(recordOf(kept))));
export const remembered = () => stored((storage, key) => caseIn(storage.getItem(key)));

// A browser sends no server the part after `#`.
export function linkTo(kept) {
  const fragment = new URLSearchParams({ policy: policy.name, case: base64(new TextEncoder().encode(JSON.stringify(recordOf(kept)))) });
  return `${location.origin}${location.pathname}#${fragment}`;
}

export const base64 = (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));

export function caseInLink(encoded) {
  try {
    return caseIn(new TextDecoder().decode(Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0))));
  } catch {
    return null;
  }
}

// JSON is YAML, but for the characters that YAML takes for line breaks or forbids.
const flow = (value) =>
  JSON.stringify(value).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);

export function testFile(name, { facts, given }, expected) {
  const entry = ([key, value]) => isMapping(value)
    ? Object.entries(value).filter(([, inner]) => inner !== undefined).map(([inner, one], at) => `${at ? "" : `  ${key}:\n`}    ${flow(inner)}: ${flow(one)}\n`)
    : `  ${key}: ${flow(value)}\n`;
  const entries = Object.entries({ facts, ...(given && { given }), ...expected }).flatMap(entry);
  const usage = "# Run it with `asppolicy test POLICY --cases FILE`, or copy the case into the policy's own case file.";
  return `${usage}\nformat: 1\ncases:\n- name: ${flow(name)}\n${entries.join("")}`;
}
