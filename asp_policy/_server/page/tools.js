// What can be done with a whole case: start anew, open, save, share, print, and save as a test.

import { byId, download, element, faint, fill } from "../../_web/dom.js";
import { counted } from "../../_web/words.js";
import { showCases } from "./cases.js";
import { pickedOptions } from "./choices.js";
import { expected, readCase, replaceCase, showView } from "./desk.js";
import { base64, caseFile, caseIn, linkTo, testFile } from "./keeping.js";
import { prompt, toast } from "./notices.js";
import { heading, troubleOf } from "./panel.js";
import { placeOf, policy, say } from "./policy.js";
import { factsList, picksList } from "./reasons.js";
import { problemOf, query } from "./server.js";

const MOST_BYTES = 2 ** 24; // the server has a limit of its own, which is usually less

// What the reader should know of a case that was kept earlier.
export function caveats({ digest, facts }) {
  const lost = Object.keys(facts).filter((name) => placeOf(name).declared?.name !== name);
  return [
    digest !== policy.digest && "The policy has changed since this case was entered, so check the answers.",
    lost.length > 0 && `It no longer asks for: ${lost.map(say).join(", ")}.`,
  ].filter(Boolean).join(" ");
}

export function openCase(kept, message) {
  if (byId("desk").dataset.view === "cases") {
    showView("form");
    byId("answer").focus();
  }
  replaceCase(kept, message);
}

async function openFile(file) {
  if (file.size > MOST_BYTES) throw problemOf("It is too large for this page. Judge it with `asppolicy batch`");
  const bytes = new Uint8Array(await file.arrayBuffer());
  const kept = caseIn(new TextDecoder().decode(bytes));
  if (kept && kept.name !== policy.name) throw problemOf(`It is a case for another policy, “${kept.name}”`);
  if (kept) return openCase(kept, `Opened ${file.name}. ${caveats(kept)}`);
  const { digest } = policy;
  const { cases } = await query(policy, "read", { name: file.name, content: base64(bytes) });
  if (digest !== policy.digest) return;
  if (!cases.length) throw problemOf("It holds no case");
  if (cases.length > 1 || byId("desk").dataset.view === "cases") return showCases(file.name, cases, openCase);
  if (cases[0].error) throw problemOf(cases[0].error);
  openCase({ facts: cases[0].facts, claim: readCase().claim }, `Opened ${file.name}.`);
}

function open(files) {
  const [file] = files;
  if (files.length > 1) toast("Open one file at a time.");
  else if (file) openFile(file).catch((problem) => toast(`${file.name} was not opened. ${troubleOf(problem)}`));
}

function share() {
  const note = "The link holds all the answers, so whoever has it can read them. They stand after the #, which no server is sent.";
  prompt({ title: "Share this case", note, label: "Link", action: "Copy", value: linkTo(readCase()), readonly: true }, () => {
    // The newer interface to the clipboard is missing on a page that is served without TLS.
    toast(document.execCommand("copy") ? "The link was copied." : "The browser did not let the link be copied.");
  });
}

function saveTest() {
  if (!expected) return toast("A test expects an answer, and there is none yet.");
  const [kept, wanted] = [readCase(), expected];
  const note = "The test will expect the answer that is shown now, and fail if a change to the policy alters it.";
  prompt({ title: "Save as a test", note, label: "What does this case show?", action: "Save" }, (name) =>
    download(`${policy.name}.test.yaml`, testFile(name, kept, wanted), "application/yaml"));
}

// On paper, a list of the answers takes the place of the form.
function writeRecord() {
  const { facts, given } = readCase();
  const blanks = policy.inputs.length - Object.keys(facts).length;
  const picks = byId("choices").hidden ? [] : pickedOptions();
  const rules = byId("why").querySelector("[data-fold=rules]");
  rules?.setAttribute("open", "");
  rules?.dispatchEvent(new Event("toggle")); // the browser's own comes too late for the printer
  fill(byId("record"),
    element("h2", {}, "The case"), factsList(facts),
    given && element("p", {}, `Known in part: ${say(given)}`),
    blanks > 0 && faint(`Left unknown: ${counted(blanks, "question")}.`),
    picks.length > 0 && [heading("Choices"), picksList(picks)],
    faint(`Printed on ${new Date().toLocaleString()}. Policy ${policy.name}, ${policy.digest}.`, policy.data_version && ` Data ${policy.data_version}.`));
}

export function connectTools() {
  const on = (id, action) => byId(id).addEventListener("click", action);
  on("new", () => openCase({}, "Started a new case."));
  on("open", () => byId("file").click());
  on("save", () => download(`${policy.name}.case.json`, caseFile(readCase()), "application/json"));
  on("share", share);
  on("print", () => print());
  on("test", saveTest);
  byId("file").addEventListener("change", ({ target }) => {
    open([...target.files]);
    target.value = "";
  });
  addEventListener("beforeprint", () => policy && writeRecord());
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (byId("desk").hidden || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") open(event.dataTransfer.files);
    });
  }
}
