// Loads the parts of the page. Each listens to the call and draws itself.

import "./presence.js";
import "./panels/tabs.js";
import "./stage/frame.js";
import "./panels/chips.js";
import "./panels/welcome.js";
import "./panels/transcript.js";
import "./panels/typing.js";
import "./panels/dock.js";
import "./panels/wave.js";
import "./panels/boards.js";
import "./panels/feed.js";
import "./panels/cards.js";
import "./panels/decisions.js";
import "./panels/permission.js";
import "./panels/latency.js";
import "./panels/settings.js";
import "./panels/voices.js";
import "./panels/vocabulary.js";
import "./panels/upgrade.js";
import "./panels/phone.js";
import "./socket-refusal.js";
import "./panels/download.js";
import "./panels/earlier.js";
import "./notices.js";
import "./ringing.js";
import "./audio/headset.js";
import "./audio/dead-microphone.js";
import "./panels/recording.js";
import { redraw } from "./redraw.js";

for (const dialog of document.querySelectorAll("dialog")) {
  // A dialog's content covers it, so only a click on its backdrop has it as the target.
  dialog.onclick = ({ target }) => {
    if (target === dialog || (target instanceof Element && target.closest(".close"))) dialog.close();
  };
}
redraw();
document.body.classList.remove("loading");
