// Whether the person is in the call through this tab: starting, stopping, and coming back.

import { AudioLink } from "./audio-link.js";
import { listen, socket, state } from "./call.js";
import { settings, tab } from "./memory.js";
import { Microphone } from "./microphone.js";
import { findObstacle, obstacleOf, watchObstacles } from "./obstacles.js";
import { clearWarning, warn } from "./problem.js";
import { redraw } from "./redraw.js";
import { followSpeaker, play, silence, stopPlaying, watchPauses } from "./speaker.js";
import { keepAwake } from "./wake-lock.js";

/** @typedef {"idle" | "connecting" | "blocked" | "live" | "reconnecting" | "ended"} Phase */

// Time for the server to close the audio. If we did, the agent would first be told of a lost connection.
const HANG_UP_MS = 200;

/** A tab that was in the call before a reload goes back in, once it knows that nobody else has the call. */
let returning = tab.inCall;
/** @type {Phase} */
export let phase = returning ? "connecting" : "idle";
/** The link cannot start another call. */
export let over = false;
/** @type {Microphone | null} */
export let microphone = null;
export let talkKeyDown = false;
/** @type {AudioLink | null} */
let link = null;
let hangingUp = false;
/** Counts starts and stops, so that a microphone that opens late can tell that it is no longer needed. */
let attempt = 0;
let following = Promise.resolve();

export function inCall() {
  return phase === "connecting" || phase === "live" || phase === "reconnecting";
}

export async function start() {
  const mine = ++attempt;
  clearWarning();
  hangingUp = false;
  setPhase("connecting");
  // Safari allows sound to an element that has played during a tap.
  play(silence());
  try {
    const opened = await Microphone.open();
    if (mine !== attempt) return opened.close();
    adopt(opened);
    // The server speaks as soon as the audio connects, so it must not connect while nothing can be heard.
    if (!play(silence())) return stop("blocked");
    link = connect(opened.track);
  } catch (error) {
    if (mine !== attempt) return;
    warn(obstacleOf(error));
    return stop("idle");
  }
  sendSettings();
  followDevices();
}

/** @param {MediaStreamTrack} track */
function connect(track) {
  return new AudioLink(track, {
    changed(next) {
      if (next === "live") clearWarning("noAudioPath", "unreachable", "audioRefused");
      setPhase(next);
    },
    voice: (stream) => play(stream) || leave("blocked"),
    troubled: warn,
    gone(why) {
      warn(why);
      stop("idle");
    },
    informedSince: (time) => socket.heardSince(time),
  });
}

export function hangUp() {
  hangingUp = true;
  tab.inCall = false;
  if (socket.send({ type: "hang_up" })) setTimeout(() => hangingUp && stop("ended"), HANG_UP_MS);
  else stop("ended");
}

/** @param {Phase} next */
function leave(next) {
  link?.close(true);
  stop(next);
}

/** @param {Phase} next */
function stop(next) {
  attempt++;
  returning = false;
  link?.close(false);
  microphone?.close();
  link = microphone = null;
  stopPlaying();
  setPhase(next);
}

/** @param {Phase} next */
function setPhase(next) {
  phase = next;
  tab.inCall = inCall() || phase === "blocked";
  keepAwake(inCall());
  redraw();
}

/** @param {Microphone} opened */
function adopt(opened) {
  microphone = opened;
  opened.track.onended = followDevices;
  applyMute();
}

export function applyMute() {
  if (microphone) microphone.track.enabled = settings.pushToTalk ? talkKeyDown : !tab.muted;
  redraw();
}

/** @param {boolean} down */
export function pressTalkKey(down) {
  talkKeyDown = down;
  socket.send({ type: "talk_key", down });
  applyMute();
}

/** Only the tab that has the call speaks for the person. */
export function sendSettings() {
  if (!link) return;
  socket.send({ type: "patience", patience: Number(settings.patience) });
  if (settings.pushToTalk) socket.send({ type: "talk_key", down: talkKeyDown });
}

/** One at a time, since a headset brings several changes at once. */
export function followDevices() {
  following = following
    .then(() => link && Promise.all([followMicrophone(), followSpeaker()]))
    .then(redraw, console.error);
}

async function followMicrophone() {
  const mine = attempt;
  if ((await microphone?.isStillWanted()) || mine !== attempt) return;
  // Phones open only one microphone at a time.
  microphone?.close();
  microphone = null;
  const opened = await Microphone.open().catch(() => null);
  if (mine !== attempt) return opened?.close();
  if (opened) {
    adopt(opened);
    clearWarning("microphoneLost");
  } else {
    warn("microphoneLost");
  }
  // With no microphone, silence keeps the connection alive.
  await link?.replaceTrack(opened?.track ?? silence().getAudioTracks()[0]);
}

async function showObstacle() {
  const obstacle = await findObstacle();
  if (phase !== "idle") return;
  if (obstacle) warn(obstacle);
  else clearWarning("microphoneDenied", "noMicrophone");
}

function comeBack() {
  returning = false;
  if (!state.connection || state.connection === tab.connection) return start();
  warn("moved");
  stop("idle");
}

listen({
  news({ events, before, first, past }) {
    if (first) sendSettings();
    if (first && hangingUp) socket.send({ type: "hang_up" });
    if (!past && link && state.failed_hearings > before.failed_hearings) warn("notRecognised");
    if (!past && events.some((event) => event.type === "turn")) clearWarning("notRecognised");
    if (events.some((event) => event.type === "ended")) {
      hangingUp = false;
      over = !state.home;
      if (over) socket.close();
      stop("ended");
    }
    if (returning) comeBack();
    if (state.connection && link?.made(state.connection)) tab.connection = state.connection;
    link?.follow(state.connection);
  },
  refused: (error, tap) => warn(tap === "language" ? "languageRefused" : "refused", error),
  gone(why) {
    warn(why);
    over = true;
    stop("ended");
  },
});

addEventListener("pagehide", () => {
  const wasInCall = tab.inCall;
  leave("idle");
  tab.inCall = wasInCall;
});
addEventListener("pageshow", ({ persisted }) => {
  returning ||= persisted && tab.inCall;
});
// A phone that was locked may have ended the microphone's track.
document.addEventListener("visibilitychange", () => document.hidden || followDevices());
navigator.mediaDevices?.addEventListener("devicechange", followDevices);
watchPauses(() => leave("blocked"));
watchObstacles(showObstacle);
showObstacle();
