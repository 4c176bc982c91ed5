// The settings for the voice that is heard, and for whose words count.

import { listen, socket, state } from "../call.js";
import { element, write } from "../dom.js";
import { settings } from "../memory.js";
import { inCall } from "../presence.js";
import { onRedraw, redraw } from "../redraw.js";
import { language, t } from "../strings/index.js";
import { warn } from "./problem.js";

const voice = element("agent-voice", HTMLSelectElement);
const speed = element("speed", HTMLInputElement);
const onlyMe = element("only-me", HTMLInputElement);
const namesOnly = element("names-only", HTMLInputElement);
const forget = element("forget-voice", HTMLButtonElement);

let isSliding = false;

/** @param {object} tap */
function send(tap) {
  if (socket.send(tap)) return;
  warn("notSent");
  element("settings", HTMLDialogElement).close();
}

listen({
  news({ first, before }) {
    // The server keeps them for its owner. Anyone else's are kept here.
    if (state.vocabulary.lasting) return;
    const differs = (/** @type {object} */ other) => JSON.stringify(other) !== JSON.stringify(state.preferred);
    if (first && settings.preferred && differs(settings.preferred))
      socket.send({ type: "choose", ...settings.preferred });
    else if (!first && differs(before.preferred)) settings.preferred = state.preferred;
  },
});

onRedraw(() => {
  const { preferred } = state;
  for (const [place, option] of [...voice.options].entries()) write(option, t("voiceNumber", { number: place + 1 }));
  if (document.activeElement !== voice) voice.selectedIndex = preferred.voice;
  if (!isSliding && document.activeElement !== speed) speed.value = String(preferred.speed);
  const figure = `${new Intl.NumberFormat(language, { maximumFractionDigits: 2 }).format(speed.valueAsNumber)}×`;
  write(element("speed-figure", HTMLElement), figure);
  element("sample-hint", HTMLElement).hidden = inCall();
  onlyMe.checked = !preferred.everyone;
  namesOnly.checked = state.attention.names_only;
  write(
    element("voice-known", HTMLElement),
    preferred.everyone ? "" : t(state.knows_voice ? "voiceKnown" : "voiceUnknown"),
  );
  forget.hidden = preferred.everyone;
});

voice.onchange = () => send({ type: "choose", voice: voice.selectedIndex, sample: true });
speed.oninput = () => {
  isSliding = true;
  redraw();
};
speed.onchange = () => {
  isSliding = false;
  send({ type: "choose", speed: speed.valueAsNumber, sample: true });
};
onlyMe.onchange = () => send({ type: "choose", everyone: !onlyMe.checked });
namesOnly.onchange = () => send({ type: "attend", names_only: namesOnly.checked });
forget.onclick = () => send({ type: "forget_voice" });
