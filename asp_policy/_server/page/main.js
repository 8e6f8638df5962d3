// Starts the page, and follows the server: its token, its policies, and new versions of them.

import { byId, element, fill } from "../../_web/dom.js";
import { forgetCases } from "./cases.js";
import { buildDesk, changed, fail, isInterrupted, readCase, showView, stop, writeCase } from "./desk.js";
import { goBack, goOn } from "./guide.js";
import { caseInLink, remembered } from "./keeping.js";
import { dismissToast, toast } from "./notices.js";
import { policy, usePolicy } from "./policy.js";
import { call, server, useToken } from "./server.js";
import { caveats, connectTools, openCase } from "./tools.js";

const POLL_MS = 3000; // for a new version of the policy or its data

// In a new version, only an input that asks the same keeps its answer.
function carriedOver(kept, before) {
  const same = (name) => new Set([before, policy].map(({ inputs }) => JSON.stringify(inputs.find((one) => one.name === name)))).size === 1;
  return { ...kept, facts: Object.fromEntries(Object.entries(kept.facts).filter(([name]) => same(name))) };
}

async function open(name) {
  const next = await call(`/${encodeURIComponent(name)}`);
  if (name !== byId("policy").value) return;
  const isSame = policy?.name === name;
  if (isSame && policy.digest === next.digest) {
    if (policy.data_version !== next.data_version) forgetCases();
    usePolicy(next);
    byId("desk").hidden = false;
    return changed();
  }
  const [before, focused] = [policy, document.activeElement?.name];
  usePolicy(next);
  const carried = isSame && carriedOver(readCase(), before);
  forgetCases();
  dismissToast();
  buildDesk();
  const kept = carried || remembered();
  writeCase(kept ?? {});
  if (carried) document.getElementsByName(focused)[0]?.focus();
  const caveat = carried ? "The policy has changed, and the answer follows the new version." : kept && caveats(kept);
  if (caveat) toast(caveat);
}

// The case in a link is taken out of the address, where it would go stale and be passed on by accident.
async function followLink(policies) {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const wanted = fragment.get("policy") ?? policies[0].name;
  const isServed = policies.some(({ name }) => name === wanted);
  const name = (byId("policy").value = isServed ? wanted : policies[0].name);
  await open(name);
  history.replaceState(null, "", `#${new URLSearchParams({ policy: name })}`);
  const kept = fragment.has("case") && caseInLink(fragment.get("case"));
  if (!isServed) toast(`This server has no policy called “${wanted}”.`);
  else if (kept?.name === policy.name) openCase(kept, `Opened the case in the link. ${caveats(kept)}`);
  else if (fragment.has("case")) openCase({}, "The link is damaged or cut short, so its case was not opened.");
}

async function start() {
  if (policy) stop();
  try {
    const { policies } = await call("");
    byId("login").hidden = true;
    byId("trouble").textContent = "";
    fill(byId("policy"), policies.map(({ name, title }) => element("option", { value: name }, title ?? name)));
    byId("policy").hidden = policies.length < 2;
    await followLink(policies);
  } catch (problem) {
    byId("desk").hidden = true;
    if (problem.status !== 401) byId("trouble").textContent = problem.diagnostics?.[0].message ?? String(problem);
  }
}

function askForToken(wasWrong) {
  byId("login-problem").textContent = wasWrong ? "That token is wrong." : "";
  byId("desk").hidden = true;
  byId("login").hidden = false;
  byId("token").focus();
}

async function poll() {
  if (byId("desk").hidden || document.hidden) return;
  const { name } = policy;
  try {
    const now = (await call("")).policies.find((one) => one.name === name);
    if (name !== byId("policy").value) return;
    if (now?.digest !== policy.digest || now.data_version !== policy.data_version) await open(name);
    else if (isInterrupted) changed();
  } catch (problem) {
    fail(problem);
  }
}

const on = (id, type, action) => byId(id).addEventListener(type, action);

on("pick", "input", () => (byId("claim").value = byId("pick").value));
on("case", "input", (event) => {
  if (event.detail?.undo) toast(event.detail.message, event.detail.undo);
  else dismissToast();
  changed(event);
});
on("case", "submit", (event) => {
  event.preventDefault();
  if (byId("desk").dataset.view !== "guide") return;
  if (byId("banner").dataset.state === "error") changed();
  goOn();
});
on("back", "click", goBack);
on("views", "input", ({ target }) => {
  showView(target.value);
  if (byId("banner").dataset.state === "error") changed(); // which leads the guide to the answer at fault
});
on("peek", "click", () => {
  byId("answer").scrollIntoView();
  byId("answer").focus({ preventScroll: true });
});
on("policy", "input", () => (location.hash = new URLSearchParams({ policy: byId("policy").value })));
on("login", "submit", (event) => {
  event.preventDefault();
  const token = byId("token").value.trim();
  byId("token").value = "";
  if (!/^[!-~]+$/.test(token)) return askForToken(true);
  useToken(token);
  start();
});
new IntersectionObserver((seen) => (byId("peek").hidden = seen.at(-1).intersectionRatio > 0.9), { threshold: 0.9 }).observe(byId("banner"));
server.addEventListener("unauthorized", ({ detail }) => askForToken(detail));
server.addEventListener("outdated", poll);
addEventListener("hashchange", start);
connectTools();
setInterval(poll, POLL_MS);
start();
