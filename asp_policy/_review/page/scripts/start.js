// Puts the parts of the page to work. It can be read without them.

import { byId } from "../../../_web/dom.js";
import { startDecisions } from "./decisions.js";
import { changed } from "./draft.js";
import { go, startNavigation } from "./navigation.js";
import { reopenUnfinished, startObjections } from "./objections.js";
import { startReading } from "./reading.js";
import { startSigning } from "./signing.js";

export function start(handIn) {
  const hasChanges = !byId("changes").hidden;
  startDecisions(go);
  startObjections();
  const isRevised = startReading();
  startSigning(handIn);
  changed();
  startNavigation(isRevised || (hasChanges && !location.hash) ? "changes" : null);
  reopenUnfinished();
}
