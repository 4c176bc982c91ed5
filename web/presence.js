// Whether the person is in the call through this tab, or only listens: starting, stopping, and coming back.

import { AudioLink } from "./audio/link.js";
import { Microphone } from "./audio/microphone.js";
import { findObstacle, OBSTACLES, obstacleOf, watchObstacles } from "./audio/obstacles.js";
import { forgetFailures, reportFailure, reportMicrophone } from "./audio/report.js";
import { followSpeaker, play, silence, stopPlaying, takeSpeakerInTap, watchPauses } from "./audio/speaker.js";
import { keepAwake } from "./audio/wake-lock.js";
import { listen, socket, state } from "./call.js";
import { followHangUp, sendHangUp } from "./hang-up.js";
import { settings, tab } from "./memory.js";
import { clearWarning, warn, warnBriefly, warnOnly } from "./panels/problem.js";
import { redraw } from "./redraw.js";

/** @typedef {"idle" | "connecting" | "blocked" | "live" | "reconnecting" | "ended"} Phase */

// Time for the server to close the audio. If we did, the agent would first be told of a lost connection.
const HANG_UP_MS = 200;
const LINK_TROUBLES = /** @type {const} */ (["noAudioPath", "unreachable", "audioRefused"]);

/** A tab that was in the call before a reload goes back in, once it knows that nobody else has the call. */
let returning = tab.inCall;
/** @type {Phase} */
export let phase = returning ? "connecting" : "idle";
/** The phase is that of a listener, who has no microphone and is not in the call. */
export let listening = returning && tab.listening;
/** The person is in the call, hears the voice and types. Silence goes out in the microphone's place. */
export let typingOnly = returning && tab.typingOnly;
/** The microphone is known not to open, or did not at the last try. */
export let lacksMicrophone = false;
/** The link cannot start another call. */
export let over = false;
/** @type {Microphone | null} */
export let microphone = null;
export let talkKeyDown = false;
/** @type {AudioLink | null} */
let link = null;
/** A listener who joins stays one until the call is live, or queued announcements would be dropped. @type {AudioLink | null} */
let outgoing = null;
/** The tab has started, and connects once its last hang-up is through. */
let waiting = false;
/** Counts starts and stops, so that a microphone that opens late can tell that it is no longer needed. */
let attempt = 0;
let following = Promise.resolve();

function onLine() {
  return phase === "connecting" || phase === "live" || phase === "reconnecting";
}

export function inCall() {
  return onLine() && !listening;
}

export function overSocket() {
  return phase === "live" && Boolean(link?.overSocket);
}

/**
 * @param {Exclude<import("./audio/report.js").Failure, "blocked">} failure
 * @param {string} [detail]
 */
function fail(failure, detail) {
  warn(failure, detail);
  reportFailure(failure, detail);
}

/** The advice of an earlier try no longer holds. */
function beginAnew() {
  clearWarning(...OBSTACLES, "moved");
  forgetFailures();
  takeSpeakerInTap();
  // With no word from the server so far, there is no telling which visit that hang-up would end.
  if (state.visit === null && tab.hangUp?.visit === null) tab.hangUp = null;
  return ++attempt;
}

/** With the microphone. A listener or a typist goes on as they are while the browser asks, and if the answer is no. */
export async function start() {
  const mine = beginAnew();
  const isOnLine = Boolean(link) || waiting;
  if (!isOnLine) {
    listening = typingOnly = false;
    setPhase("connecting");
    // Safari allows sound to an element that has played during a tap.
    play(silence());
  }
  let opened;
  try {
    opened = await Microphone.open();
  } catch (error) {
    if (mine !== attempt) return;
    lacksMicrophone = true;
    fail(obstacleOf(error));
    return isOnLine ? undefined : stop("idle");
  }
  if (mine !== attempt) return opened.close();
  if (typingOnly) tab.muted = false;
  adopt(opened);
  if (!typingOnly) return enter();
  typingOnly = false;
  setPhase(phase);
  sendSettings();
  await link?.replaceTrack(opened.track);
}

export function startTyping() {
  beginAnew();
  typingOnly = true;
  enter();
}

/** If not, it has stopped, or something else has begun meanwhile. */
async function maySound() {
  const mine = attempt;
  const allowed = await play(silence());
  if (mine !== attempt) return false;
  if (!allowed) stop("blocked");
  return allowed;
}

async function enter() {
  outgoing = link;
  link = null;
  listening = false;
  setPhase("connecting");
  // The server speaks as soon as the audio connects, so it must not connect while nothing can be heard.
  if (!(await maySound())) return;
  waiting = true;
  connectWhenFree();
}

function connectWhenFree() {
  if (!waiting || tab.hangUp) return;
  waiting = false;
  link = connect(outgoingTrack());
  sendSettings();
  followDevices();
}

/** With no microphone, silence keeps the connection alive. */
function outgoingTrack() {
  return microphone?.track ?? silence().getAudioTracks()[0];
}

export async function startListening() {
  beginAnew();
  listening = true;
  setPhase("connecting");
  if (!(await maySound())) return;
  link = connect(null);
  followDevices();
}

/** Out of the call without ending it. What agents say is kept. */
export function stepAway() {
  leave("idle");
}

export function stopListening() {
  leave("idle");
  showObstacle();
}

/** Back onto the line, in the way that this tab was on it. */
export function goOn() {
  if (listening) return startListening();
  return typingOnly ? startTyping() : start();
}

function closeOutgoing() {
  outgoing?.close(true);
  outgoing = null;
}

/** @param {MediaStreamTrack | null} track */
function connect(track) {
  const isOutgoing = () => !track && !listening;
  return new AudioLink(track, {
    changed(next) {
      if (isOutgoing()) return closeOutgoing();
      if (next === "live") {
        clearWarning(...LINK_TROUBLES);
        forgetFailures();
        closeOutgoing();
      }
      setPhase(next);
    },
    voice: async (stream) => isOutgoing() || (await play(stream)) || leave("blocked"),
    troubled: fail,
    blocked: () => leave("blocked"),
    quiet: () => !state.speaking && state.hearing === null,
    gone(why) {
      if (why !== "moved") return finish(why);
      warn(why);
      stop("idle");
    },
    informedSince: (time) => socket.heardSince(time),
  });
}

export function hangUp() {
  const mine = ++attempt;
  tab.inCall = waiting = false;
  redraw();
  if (sendHangUp([tab.connection, ...(link?.connections ?? [])])) {
    setTimeout(() => mine === attempt && stop("ended"), HANG_UP_MS);
  } else {
    stop("ended");
  }
}

/** @param {import("./strings/index.js").Phrase} [why] The link cannot start another call. */
function finish(why) {
  over = true;
  tab.hangUp = null;
  stop("ended");
  warnOnly(why);
}

/** @param {Phase} next */
function leave(next) {
  link?.close(true);
  stop(next);
}

/** @param {Phase} next */
function stop(next) {
  attempt++;
  returning = waiting = false;
  link?.close(listening);
  closeOutgoing();
  clearWarning(...LINK_TROUBLES, "microphoneLost", "speakerFailed", "notRecognised", "tooFaint", "tooLong");
  if (next === "blocked") reportFailure("blocked");
  else listening = typingOnly = false;
  if (next !== "blocked") tab.visit = null;
  microphone?.close();
  link = microphone = null;
  stopPlaying();
  setPhase(next);
}

/** @param {Phase} next */
function setPhase(next) {
  phase = next;
  tab.inCall = onLine() || phase === "blocked";
  tab.listening = listening;
  tab.typingOnly = typingOnly;
  keepAwake(inCall());
  redraw();
}

/** @param {Microphone} opened */
function adopt(opened) {
  microphone = opened;
  lacksMicrophone = false;
  clearWarning(...OBSTACLES, "microphoneLost");
  opened.track.onended = followDevices;
  reportMicrophone();
  nameMicrophone();
  applyMute();
}

export function applyMute() {
  if (microphone) microphone.track.enabled = !tab.paused && (settings.pushToTalk ? talkKeyDown : !tab.muted);
  redraw();
}

/** @param {boolean} down */
export function pressTalkKey(down) {
  talkKeyDown = down;
  socket.send({ type: "talk_key", down });
  applyMute();
}

function nameMicrophone() {
  if (microphone) socket.send({ type: "microphone", name: microphone.track.label.slice(0, 200).toWellFormed() });
}

/** Only the tab that has the call speaks for the person. */
export function sendSettings() {
  if (!link || listening) return;
  nameMicrophone();
  socket.send({ type: "patience", patience: Number(settings.patience) });
  if (settings.pushToTalk && !typingOnly) socket.send({ type: "talk_key", down: talkKeyDown });
}

/** One at a time, since a headset brings several changes at once. */
export function followDevices() {
  following = following
    .then(() => link && Promise.all([listening || typingOnly || followMicrophone(), followSpeaker()]))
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
  if (opened) adopt(opened);
  else fail("microphoneLost");
  await link?.replaceTrack(outgoingTrack());
}

async function showObstacle() {
  const obstacle = await findObstacle();
  lacksMicrophone = Boolean(obstacle);
  clearWarning(...OBSTACLES.filter((other) => other !== obstacle));
  if (obstacle && phase === "idle") warn(obstacle);
}

function comeBack() {
  returning = false;
  if (listening || !state.connection || state.connection === tab.connection) return goOn();
  warn("moved");
  stop("idle");
}

/** @param {boolean} isNewSocket */
function followPause(isNewSocket) {
  if (state.paused === tab.paused) return;
  tab.paused = state.paused;
  // The person last saw that the microphone was off, and may not have been there to hear the pause end.
  const wasCutOff = isNewSocket || phase !== "live" || !link?.made(state.connection);
  if (!state.paused && wasCutOff && tab.inCall && tab.visit === state.visit) tab.muted = true;
  applyMute();
}

/** @param {import("./call.js").News} news */
function followWarnings({ events, before, first, past }) {
  if (first) clearWarning("notSent");
  if (first && waiting) clearWarning("unreachable");
  if (!past && inCall() && state.failed_hearings > before.failed_hearings) warn("notRecognised");
  if (events.some((event) => event.type === "turn" && !event.incomplete)) clearWarning("notRecognised", "tooFaint");
  if (!past && inCall() && state.faint > before.faint) warn("tooFaint");
  if (!state.storing && before.storing) warn("diskFull");
  if (state.storing && !before.storing) clearWarning("diskFull");
  if (!state.connection && before.connection) clearWarning("moved");
}

listen({
  news(news) {
    const { events, before, first } = news;
    if (!state.home && events.some((event) => event.type === "ended")) {
      socket.close();
      return finish();
    }
    // The server lets go of the talk key when the audio takes another path.
    if (first || (talkKeyDown && state.connection !== before.connection)) sendSettings();
    followWarnings(news);
    followPause(first);
    followHangUp(first);
    // By the visit and not by its `ended`, which may come late, or not at all after a reload.
    if (tab.visit !== null && tab.visit !== state.visit) stop("ended");
    if (returning) comeBack();
    connectWhenFree();
    if (state.connection && link?.made(state.connection)) {
      tab.connection = state.connection;
      tab.visit = state.visit;
    }
    link?.follow(state.connection);
  },
  lost() {
    if (waiting) warn("unreachable");
  },
  refused(error, tap) {
    // These two say it in their own words.
    if (!tap.startsWith("stage_") && tap !== "language") warnBriefly("refused", error);
  },
  gone: finish,
});

addEventListener("pagehide", () => {
  const was = { inCall: tab.inCall, listening, typingOnly, visit: tab.visit };
  leave("idle");
  Object.assign(tab, was);
});
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted || !tab.inCall) return;
  returning = true;
  listening = tab.listening;
  typingOnly = tab.typingOnly;
});
// A phone that was locked may have ended the microphone's track.
document.addEventListener("visibilitychange", () => document.hidden || followDevices());
navigator.mediaDevices?.addEventListener("devicechange", followDevices);
watchPauses(() => leave("blocked"));
watchObstacles(showObstacle);
showObstacle();
