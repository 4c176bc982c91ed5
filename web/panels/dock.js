// The state of the call, and the buttons under the thumb.

import { setSilenced } from "../audio/speaker.js";
import { watchTalkKey } from "../audio/talk-key.js";
import { colourOf, labelOf, socket, state } from "../call.js";
import { element, write } from "../dom.js";
import { settings, tab } from "../memory.js";
import {
  applyMute,
  goOn,
  hangUp,
  inCall,
  lacksMicrophone,
  listening,
  over,
  overSocket,
  phase,
  pressTalkKey,
  start,
  startListening,
  startTyping,
  stopListening,
  talkKeyDown,
  typingOnly,
} from "../presence.js";
import { onRedraw } from "../redraw.js";
import { t } from "../strings/index.js";
import { waitingText } from "./chips.js";
import { warn } from "./problem.js";

const dock = element("dock", HTMLElement);
const startButton = element("start", HTMLButtonElement);
const soundButton = element("allow-sound", HTMLButtonElement);
const muteButton = element("mute", HTMLButtonElement);
const talkButton = element("talk-key", HTMLButtonElement);
const listenButton = element("listen", HTMLButtonElement);
const joinButton = element("join", HTMLButtonElement);
const resumeButton = element("resume", HTMLButtonElement);
const attendButton = element("attend", HTMLButtonElement);
const silenceButton = element("silence", HTMLButtonElement);
const silenceInCall = element("silence-call", HTMLButtonElement);
const microphoneButton = element("use-microphone", HTMLButtonElement);
const typingButton = element("start-typing", HTMLButtonElement);
const controls = element("controls", HTMLElement);

const DOUBLE_TAP_MS = 500;
const DOUBLE_TAP_PX = 20;

/** @type {{button: Element | null, x: number, y: number, at: number} | undefined} */
let lastTap;

/** @returns {{mood: string, text: string, agent?: string}} */
function situation() {
  if (phase === "ended" && tab.hangUp && !socket.isOpen) return { mood: phase, text: t("endedHere") };
  if (phase !== "live") return { mood: phase, text: t(phase) };
  if (state.paused) return { mood: "paused", text: t("paused") };
  if (inCall() && state.attention.deaf) return { mood: "muted", text: t("deaf") };
  if (inCall() && state.attention.thinking) return { mood: "hearing", text: t("youThink") };
  if (state.speaking) {
    const { agent } = state.speaking;
    return { mood: "speaking", text: t("isSpeaking", { label: labelOf(agent) }), agent };
  }
  if (listening) return { mood: tab.silenced ? "muted" : "listening", text: t("onlyListening") };
  if (state.behind) return { mood: "thinking", text: t("behind") };
  if (state.hearing !== null) return { mood: "hearing", text: t("youSpeak") };
  if (state.replying) return { mood: "thinking", text: t("isThinking", { label: state.voicebot }), agent: "voicebot" };
  const thinking = state.agents.find((agent) => agent.state === "thinking");
  if (thinking) return { mood: "thinking", text: t("isThinking", { label: thinking.label }), agent: thinking.id };
  const busy = state.agents.find((agent) => /busy|working/.test(agent.state) && agent.waiting);
  if (busy) {
    return { mood: "busy", text: t("isBusy", { label: busy.label, waiting: waitingText(busy) }), agent: busy.id };
  }
  if (typingOnly) return { mood: "muted", text: t("typingOnly") };
  if (settings.pushToTalk && !talkKeyDown) return { mood: "muted", text: t("holdHint") };
  if (isMuted()) return { mood: "muted", text: t("muted") };
  return { mood: "listening", text: t(state.attention.names_only ? "listeningForNames" : "listening") };
}

function isMuted() {
  return tab.muted && !settings.pushToTalk && !listening && !typingOnly;
}

function drawPath() {
  const path = element("audio-path", HTMLElement);
  path.hidden = phase !== "live";
  write(path, t(overSocket() ? "overSocketText" : "overWebRtcText"));
  element("over-socket", HTMLElement).hidden = !overSocket();
}

function drawWaysIn() {
  // The address tells before the server does.
  const home = state.home || location.pathname === "/";
  const isShut = inCall() || over || phase === "blocked" || (!home && Boolean(tab.hangUp));
  element("ways-in", HTMLElement).hidden = isShut || listening;
  typingButton.hidden = isShut || !lacksMicrophone;
  write(element("start-text", HTMLElement), t(state.connection && phase === "idle" ? "startHere" : "start"));
  write(element("start-hint", HTMLElement), t(home ? "startHintHome" : "startHint"));
  startButton.disabled = joinButton.disabled = !isSecureContext;
  listenButton.hidden = !home;
  soundButton.hidden = phase !== "blocked";
}

/** @param {Element | null} focused The keyboard's place is not lost with the button that was pressed. */
function keepFocus(focused) {
  if (!dock.contains(focused) || !focused?.closest("[hidden]")) return;
  const next = [resumeButton, talkButton, muteButton, microphoneButton, soundButton, silenceButton].find(
    (button) => !button.closest("[hidden]"),
  );
  // A space bar that is held for talking must not land on Resume.
  (next && focused !== talkButton ? next : dock).focus({ preventScroll: true });
}

/**
 * Start and Hang up each put the other under the finger, where the second half of a double tap would land on it.
 * @param {MouseEvent} event
 */
function ignoreSecondTap(event) {
  const { target, clientX: x, clientY: y, timeStamp: at, detail } = event;
  // A key has no place.
  if (!detail || !(target instanceof Element)) return;
  const button = target.closest("button");
  const isSecond =
    lastTap && at - lastTap.at < DOUBLE_TAP_MS && Math.hypot(x - lastTap.x, y - lastTap.y) < DOUBLE_TAP_PX;
  if (isSecond && lastTap?.button && button !== lastTap.button) event.stopPropagation();
  else lastTap = { button, x, y, at };
}

/** @param {() => void} enter */
function withSound(enter) {
  return () => {
    setSilenced(false);
    enter();
  };
}

onRedraw(() => {
  const { mood, text, agent } = situation();
  const focused = document.activeElement;
  document.body.dataset.phase = phase;
  dock.dataset.mood = mood;
  dock.className = agent ? colourOf(agent) : "";
  const silenced = tab.silenced && phase === "live" && !state.paused;
  const parts = [agent && isMuted() && t("muted"), silenced && t("soundOff"), text];
  write(element("status", HTMLElement), parts.filter(Boolean).join(" · "));
  drawPath();
  drawWaysIn();
  document.body.classList.toggle("typing-only", typingOnly);
  element("listener-controls", HTMLElement).hidden = !listening;
  silenceInCall.hidden = !inCall() || state.paused;
  silenceButton.ariaPressed = silenceInCall.ariaPressed = String(tab.silenced);
  resumeButton.hidden = !inCall() || !state.paused;
  attendButton.hidden = !inCall() || !(state.attention.deaf || state.attention.thinking);
  write(attendButton, t(state.attention.deaf ? "startListening" : "goAhead"));
  controls.hidden = !inCall();
  muteButton.hidden = settings.pushToTalk || state.paused || typingOnly;
  microphoneButton.hidden = !typingOnly || state.paused;
  muteButton.ariaPressed = String(tab.muted);
  talkButton.hidden = !inCall() || !settings.pushToTalk || state.paused || typingOnly;
  element("call-over", HTMLElement).hidden = !over;
  keepFocus(focused);
});

startButton.onclick = joinButton.onclick = withSound(start);
microphoneButton.onclick = start;
typingButton.onclick = withSound(() => {
  startTyping();
  // Once it has been drawn.
  queueMicrotask(() => element("typed", HTMLElement).focus());
});
listenButton.onclick = withSound(startListening);
soundButton.onclick = withSound(goOn);
silenceButton.onclick = silenceInCall.onclick = () => setSilenced(!tab.silenced);
resumeButton.onclick = () => socket.send({ type: "resume" }) || warn("notSent");
attendButton.onclick = () => socket.send({ type: "attend", deaf: false, thinking: false }) || warn("notSent");
element("stop-listening", HTMLButtonElement).onclick = stopListening;
muteButton.onclick = () => {
  tab.muted = !tab.muted;
  applyMute();
};
element("hang-up", HTMLButtonElement).onclick = hangUp;
dock.addEventListener("click", ignoreSecondTap, { capture: true });
watchTalkKey(pressTalkKey);
