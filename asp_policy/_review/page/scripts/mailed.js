// The page as a single file, which hands its answers in as a download.

import { download } from "../../../_web/dom.js";
import { page } from "./draft.js";
import { tell } from "./signing.js";
import { start } from "./start.js";

start((file) => {
  const name = `${page.name}.answers.json`;
  download(name, `${JSON.stringify(file, null, 2)}\n`, "application/json");
  tell(`Saved as ${name}, ${file.signed_by ? "with" : "without"} your sign-off.`, "good");
});
