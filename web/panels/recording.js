// Says that the server keeps the audio, before the call starts and all through it.

import { state } from "../call.js";
import { element } from "../dom.js";
import { onRedraw } from "../redraw.js";

onRedraw(() => {
  element("recording", HTMLElement).hidden = !state.recording;
});
