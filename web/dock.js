// The state of the call, and the buttons under the thumb.

import { colourOf, labelOf, state } from "./call.js";
import { waitingText } from "./chips.js";
import { element, write } from "./dom.js";
import { settings, tab } from "./memory.js";
import { applyMute, hangUp, inCall, over, phase, pressTalkKey, start, talkKeyDown } from "./presence.js";
import { onRedraw } from "./redraw.js";
import { t } from "./strings.js";
import { watchTalkKey } from "./talk-key.js";

const dock = element("dock", HTMLElement);
const startButton = element("start", HTMLButtonElement);
const soundButton = element("allow-sound", HTMLButtonElement);
const muteButton = element("mute", HTMLButtonElement);
const talkButton = element("talk-key", HTMLButtonElement);
const controls = element("controls", HTMLElement);

/** @returns {{mood: string, text: string, agent?: string}} */
function situation() {
  if (phase !== "live") return { mood: phase, text: t(phase) };
  if (state.speaking) {
    const { agent } = state.speaking;
    return { mood: "speaking", text: t("isSpeaking", { label: labelOf(agent) }), agent };
  }
  if (state.hearing !== null) return { mood: "hearing", text: t("youSpeak") };
  const thinking = state.agents.find((agent) => agent.state === "thinking");
  if (thinking) return { mood: "thinking", text: t("isThinking", { label: thinking.label }), agent: thinking.id };
  const busy = state.agents.find((agent) => agent.state === "busy" && agent.waiting);
  if (busy) {
    return { mood: "busy", text: t("isBusy", { label: busy.label, waiting: waitingText(busy) }), agent: busy.id };
  }
  if (settings.pushToTalk && !talkKeyDown) return { mood: "muted", text: t("holdHint") };
  return isMuted() ? { mood: "muted", text: t("muted") } : { mood: "listening", text: t("listening") };
}

function isMuted() {
  return tab.muted && !settings.pushToTalk;
}

onRedraw(() => {
  const { mood, text, agent } = situation();
  const focused = document.activeElement;
  document.body.dataset.phase = phase;
  dock.dataset.mood = mood;
  dock.className = agent ? colourOf(agent) : "";
  write(element("status", HTMLElement), agent && isMuted() ? `${t("muted")} · ${text}` : text);
  write(element("start-text", HTMLElement), t(state.connection && phase === "idle" ? "startHere" : "start"));
  startButton.hidden = inCall() || over || phase === "blocked";
  startButton.disabled = !isSecureContext;
  soundButton.hidden = phase !== "blocked";
  controls.hidden = !inCall();
  muteButton.hidden = settings.pushToTalk;
  muteButton.ariaPressed = String(tab.muted);
  talkButton.hidden = !inCall() || !settings.pushToTalk;
  element("call-over", HTMLElement).hidden = !over;
  // The keyboard's place is not lost with the button that was pressed.
  if (inCall() && (focused === startButton || focused === soundButton)) {
    (settings.pushToTalk ? talkButton : muteButton).focus({ preventScroll: true });
  } else if (!inCall() && controls.contains(focused)) {
    dock.focus({ preventScroll: true });
  }
});

startButton.onclick = soundButton.onclick = start;
muteButton.onclick = () => {
  tab.muted = !tab.muted;
  applyMute();
};
element("hang-up", HTMLButtonElement).onclick = hangUp;
watchTalkKey(pressTalkKey);
