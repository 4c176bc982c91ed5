// Says how far the better recogniser is, while a smaller one stands in for it.

import { state } from "../call.js";
import { element, write } from "../dom.js";
import { onRedraw } from "../redraw.js";
import { t } from "../strings/index.js";

onRedraw(() => {
  const { upgrade } = state;
  const note = element("upgrade", HTMLElement);
  note.hidden = !upgrade;
  if (upgrade) write(note, t(`upgrade_${upgrade.state}`, { percent: upgrade.percent }));
});
