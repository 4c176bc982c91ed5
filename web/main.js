// Puts the page together: the controls, and the state that they show.

import { AudioLink } from "./audio-link.js";
import { element } from "./dom.js";
import { Microphone } from "./microphone.js";
import { CallSocket } from "./socket.js";
import { watchTalkKey } from "./talk-key.js";
import * as transcript from "./transcript.js";

const startButton = element("start", HTMLButtonElement);
const muteButton = element("mute", HTMLButtonElement);
const talkButton = element("talk", HTMLButtonElement);
const hangUpButton = element("hang-up", HTMLButtonElement);
const language = element("language", HTMLSelectElement);
const patience = element("patience", HTMLSelectElement);
const pushToTalk = element("push-to-talk", HTMLInputElement);
const typing = element("typing", HTMLFormElement);
const typed = element("typed", HTMLInputElement);
const voice = element("voice", HTMLAudioElement);
const level = element("level", HTMLMeterElement);
const problem = element("problem", HTMLElement);
const hint = element("hint", HTMLElement);

const MAX_TYPED_CHARS = 4000;
const STATUS = { idle: "Not connected", connecting: "Connecting…", reconnecting: "Reconnecting…", ended: "Call ended" };

/** @type {"idle" | "connecting" | "live" | "reconnecting" | "ended"} */
let phase = "idle";
/** @type {import("./socket.js").State | null} */
let state = null;
/** @type {Microphone | null} */
let microphone = null;
/** @type {AudioLink | null} */
let link = null;
let muted = false;
let talking = false;
let hangingUp = false;
let over = false;

const socket = new CallSocket({
  opened() {
    transcript.clear();
    sendPatience();
    if (link && pushToTalk.checked) socket.send({ type: "talk_key", down: talking });
    if (hangingUp) socket.send({ type: "hang_up" });
  },
  updated(next, events) {
    if (state && next.failed_hearings > state.failed_hearings) warn("That could not be recognised. Please say it again.");
    if (next.lang !== state?.lang) showLanguages(next);
    state = next;
    transcript.update(events, next.hearing);
    if (events.some((event) => event.type === "ended")) {
      hangingUp = false;
      over = !next.home;
      stop("ended");
    }
    link?.follow(next.connection);
    render();
  },
  refused(message) {
    warn(message);
    if (state) showLanguages(state);
  },
  gone(message) {
    if (!over) warn(message);
    over = true;
    stop("ended");
  },
});

async function start() {
  if (phase === "ended") transcript.clear();
  warn("");
  hangingUp = false;
  setPhase("connecting");
  try {
    microphone = await Microphone.open();
  } catch (error) {
    warn(error instanceof Error ? error.message : String(error));
    return setPhase("idle");
  }
  if (phase !== "connecting") return stop(phase);
  microphone.track.onended = () => {
    warn("The microphone was disconnected. Press Start to go on.");
    link?.close(true);
    stop("idle");
  };
  link = new AudioLink(microphone.track, {
    changed(next) {
      if (next === "live") warn("");
      setPhase(next);
    },
    voice(stream) {
      voice.srcObject = stream;
    },
    troubled: warn,
    gone(message) {
      warn(message);
      stop("idle");
    },
  });
  render();
}

/** @param {typeof phase} next */
function stop(next) {
  link?.close(false);
  microphone?.close();
  link = microphone = null;
  setPhase(next);
}

/** @param {typeof phase} next */
function setPhase(next) {
  phase = next;
  render();
}

/** @param {string} message */
function warn(message) {
  problem.textContent = message;
  problem.hidden = !message;
}

function sendPatience() {
  socket.send({ type: "patience", patience: Number(patience.value) });
}

/** @param {import("./socket.js").State} from */
function showLanguages(from) {
  const names = new Intl.DisplayNames(["en"], { type: "language" });
  language.replaceChildren(...from.langs.map((lang) => new Option(names.of(lang), lang)));
  language.value = from.lang;
}

function liveStatus() {
  if (state?.speaking) return `${transcript.labelOf(state.speaking)} is speaking`;
  if (state?.hearing != null) return "You are speaking";
  if (pushToTalk.checked) return "Hold the button or the space bar to talk";
  return muted ? "Muted" : "Listening";
}

function hintText() {
  if (phase === "idle") return "Press Start and allow the microphone.";
  if (phase !== "live" || !state || state.agents.length) return "";
  const ask = state.home ? "“Join my sayline call.”" : `“Join this sayline call: ${state.agent_link}”`;
  return `No agent is here yet. What you say is kept for the first one. Tell yours:\n${ask}`;
}

/**
 * Only a change is written, because a screen reader reads out every write.
 * @param {HTMLElement} target
 * @param {string} text
 */
function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

function render() {
  const inCall = phase !== "idle" && phase !== "ended";
  document.body.dataset.phase = phase;
  document.body.dataset.speaker = state?.speaking ? "agent" : state?.hearing != null ? "person" : "nobody";
  write(element("status", HTMLElement), phase === "live" ? liveStatus() : STATUS[phase]);
  write(element("agents", HTMLElement), state?.agents.length ? `with ${state.agents.join(", ")}` : "");
  write(hint, hintText());
  hint.hidden = !hint.textContent;
  startButton.hidden = inCall || over;
  hangUpButton.hidden = level.hidden = typing.hidden = !inCall;
  muteButton.hidden = !inCall || pushToTalk.checked;
  talkButton.hidden = !inCall || !pushToTalk.checked;
  muteButton.ariaPressed = String(muted);
  if (microphone) microphone.track.enabled = pushToTalk.checked ? talking : !muted;
}

startButton.onclick = start;
muteButton.onclick = () => {
  muted = !muted;
  render();
};
hangUpButton.onclick = () => {
  hangingUp = true;
  // The server closes the audio. If we did, the agent would first be told of a lost connection.
  if (socket.send({ type: "hang_up" })) setTimeout(() => hangingUp && stop("ended"), 200);
  else stop("ended");
};
typing.onsubmit = (event) => {
  event.preventDefault();
  if (!typed.value.trim()) return;
  if (Array.from(typed.value).length > MAX_TYPED_CHARS) return warn(`That is over ${MAX_TYPED_CHARS} characters.`);
  if (!socket.send({ type: "typed", text: typed.value.toWellFormed() })) return warn("Not sent: there is no connection.");
  typed.value = "";
  warn("");
};
language.onchange = () => {
  warn("");
  socket.send({ type: "language", lang: language.value });
};
patience.onchange = sendPatience;
pushToTalk.onchange = () => {
  render();
  talkButton.focus();
};
watchTalkKey((down) => {
  talking = down;
  socket.send({ type: "talk_key", down });
  render();
});
addEventListener("pagehide", () => {
  link?.close(true);
  stop("idle");
});
setInterval(() => (level.value = microphone?.level() ?? 0), 60);
render();
