// Talks to the server, and keeps the result in step with the form.

import { byId, element } from "./dom.js";
import { field } from "./fields.js";
import { showError, showPending, showResult } from "./results.js";

const PAUSE_MS = 120; // in typing, before the server is asked
const POLL_MS = 3000; // for a reloaded policy
const TIMEOUT = 10; // seconds

let token = null; // kept in memory alone
let policy = null;
let fields = [];
let turn = 0; // counts changes; a reply to an earlier one is dropped
let asking = null; // aborts the query under way, which the server then drops
let failed = false; // through no fault of the form, so it is worth asking again

// A whole number beyond 2^53 would be shown rounded.
const exactly = (_, value, context) =>
  typeof value === "number" && !Number.isSafeInteger(value) ? (context?.source ?? `about ${value}`) : value;

async function call(path, body, signal) {
  const headers = { ...(token && { Authorization: `Bearer ${token}` }), ...(body && { "Content-Type": "application/json" }) };
  let response, data;
  try {
    response = await fetch(path, { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body), signal });
    data = JSON.parse(await response.text(), exactly);
  } catch {
    throw { status: 503, diagnostics: [{ message: "The server does not answer." }] };
  }
  if (response.status === 401) askForToken();
  if (!response.ok) throw { status: response.status, diagnostics: data?.error?.diagnostics ?? [{ message: response.statusText }] };
  return data;
}

function askForToken() {
  byId("login-problem").textContent = token ? "That token is wrong." : "";
  byId("main").hidden = true;
  byId("login").hidden = false;
  byId("token").focus();
}

const pathOf = (name) => `v1/policies/${encodeURIComponent(name)}`;

function fail(problem) {
  failed = problem.status >= 500;
  showError(problem.diagnostics ?? [{ message: String(problem) }]);
}

function changed() {
  const mine = ++turn;
  asking?.abort();
  failed = false;
  showPending();
  setTimeout(() => mine === turn && ask(mine), PAUSE_MS);
}

async function ask(mine) {
  const claim = byId("claim").value.trim();
  const facts = Object.fromEntries(fields.map((one) => [one.declared.name, one.read()]));
  const body = { ...(claim && { claim }), facts, given: byId("given").value.trim() || null, timeout: TIMEOUT };
  asking = new AbortController();
  try {
    const result = await call(`${pathOf(policy.name)}/${claim ? "check" : "decide"}`, body, asking.signal);
    if (mine !== turn) return;
    if (result.policy.digest === policy.digest) showResult(result);
    else await open(policy.name);
  } catch (problem) {
    if (mine === turn) fail(problem);
  }
}

async function open(name) {
  const described = await call(pathOf(name));
  if (name !== byId("policy").value) return;
  const before = policy?.name === name ? fields : null;
  const focused = document.activeElement?.name;
  // After a reload, an input that asks the same keeps what was typed.
  const same = (declared) => before?.find((one) => JSON.stringify(one.declared) === JSON.stringify(declared));
  policy = described;
  fields = policy.inputs.map(field);
  for (const one of fields) one.write(same(one.declared)?.read());
  byId("fields").replaceChildren(element("div", {}, fields.map((one) => one.node), !fields.length && "This policy has no inputs."));
  document.title = `${policy.title ?? name} · asppolicy`;
  byId("title").textContent = policy.title ?? name;
  byId("about").textContent = policy.context ?? "";
  const claims = policy.claims.map((claim) => element("option", { value: claim }, claim));
  const typed = element("option", { value: " ", disabled: true }, "(as typed)");
  byId("pick").replaceChildren(...claims, element("option", { value: "" }, "(every output)"), typed);
  if (!before) {
    byId("claim").value = policy.claims[0] ?? "";
    byId("given").value = "";
  }
  followClaim();
  byId("main").hidden = false;
  if (before && focused) document.getElementsByName(focused)[0]?.focus();
  changed();
}

function followClaim() {
  const claim = byId("claim").value.trim();
  byId("pick").value = !claim || policy.claims.includes(claim) ? claim : " ";
}

async function start() {
  byId("trouble").hidden = true;
  try {
    const { policies } = await call("v1/policies");
    byId("login").hidden = true;
    byId("policy").replaceChildren(...policies.map(({ name }) => element("option", { value: name }, name)));
    byId("chooser").hidden = policies.length < 2;
    const wanted = new URLSearchParams(location.hash.slice(1)).get("policy");
    byId("policy").selectedIndex = Math.max(0, policies.findIndex(({ name }) => name === wanted));
    await open(byId("policy").value);
  } catch (problem) {
    byId("trouble").textContent = problem.diagnostics?.[0].message ?? String(problem);
    byId("trouble").hidden = problem.status === 401;
  }
}

async function poll() {
  if (!policy || byId("main").hidden || document.hidden) return;
  const name = byId("policy").value;
  try {
    const { policies } = await call("v1/policies");
    const now = policies.find((one) => one.name === name);
    if (now?.digest !== policy.digest || name !== policy.name) await open(name);
    else if (failed) changed();
  } catch (problem) {
    turn++;
    fail(problem);
  }
}

byId("pick").addEventListener("input", () => (byId("claim").value = byId("pick").value));
byId("claim").addEventListener("input", followClaim);
byId("case").addEventListener("input", changed);
byId("case").addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => {
  for (const one of fields) one.write(undefined);
  byId("given").value = "";
  changed();
});
byId("policy").addEventListener("input", () => {
  turn++;
  showPending();
  history.replaceState(null, "", `#${new URLSearchParams({ policy: byId("policy").value })}`);
  open(byId("policy").value).catch(fail);
});
byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  token = byId("token").value.trim();
  byId("token").value = "";
  if (/^[!-~]+$/.test(token)) start();
  else askForToken();
});
setInterval(poll, POLL_MS);
start();
