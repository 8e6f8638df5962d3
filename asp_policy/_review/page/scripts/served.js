// The page under `review --serve`, which has its answers applied at once.

import { byId, element } from "../../../_web/dom.js";
import { sentence } from "../../../_web/words.js";
import { changed, draft, page } from "./draft.js";
import { tell } from "./signing.js";
import { start } from "./start.js";
import { startTrying } from "./trying.js";

async function ask(action, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ policy: page.policy, ...body }) };
  const reply = await fetch(action, request).then((response) => response.json()).catch(() => {
    throw new Error("The review is no longer being served at this address. What you entered is kept in this browser.");
  });
  if (!reply.problems) return reply;
  throw new Error(reply.problems.map(({ message, advice }) => [message, advice].filter(Boolean).map(sentence).join(" ")).join("\n").replaceAll("`", ""));
}

function outcomeOf(result, file) {
  if (file.signed_by && result.signed_by && result.status === "ok") return [`Signed off by ${result.signed_by}.`, "good"];
  const lines = ["Your answers are recorded."];
  if (result.policy.digest !== page.policy) lines.push("They changed the policy, so please read the new version before you sign it.");
  else if (file.signed_by) lines.push("The policy is not signed off.");
  if (result.unresolved.length) lines.push("\nFor whoever looks after the policy:", ...result.unresolved.map((text) => sentence(text.replaceAll("`", ""))));
  return [lines.join("\n"), result.status === "ok" ? "good" : "warn"];
}

async function apply(file) {
  byId("save").disabled = true;
  tell("Applying your answers…", "info");
  const sent = structuredClone(draft); // what is entered during the wait must stay
  const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);
  try {
    const result = await ask("answers", file);
    draft.answers = Object.fromEntries(Object.entries(draft.answers).filter(([version, one]) => !isSame(one, sent.answers[version])));
    draft.objections = draft.objections.filter((one) => !sent.objections.some((other) => isSame(one, other)));
    changed();
    history.replaceState({ told: outcomeOf(result, file) }, "");
    location.reload();
  } catch (problem) {
    tell(`Nothing was applied. ${problem.message}`, "bad");
    byId("save").disabled = false;
  }
}

const told = history.state?.told;
history.replaceState(null, "");
start(apply);
startTrying(ask);
if (told) tell(...told);
if (told && location.hash === "#changes") byId("changes").querySelector("h2").after(element("p", { class: `notice ${told[1]}` }, told[0]));
