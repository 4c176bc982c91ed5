// Tells the server how this browser's audio is doing, for the agent that steers the call.

import { listen, socket } from "../call.js";
import { countMicrophones, microphonePermission, watchObstacles } from "./obstacles.js";

const MAX_ERROR_CHARS = 500;
// The person is given advice in their language. An agent needs the fact, in English.
const ERRORS = {
  needsHttps: "The microphone needs HTTPS, and the page came over plain http.",
  inApp: "The microphone did not open in an app's built-in browser.",
  unsupported: "The browser cannot make calls.",
  microphoneDenied: "The permission for the microphone was denied.",
  noMicrophone: "No microphone was found.",
  microphoneBusy: "The microphone could not be opened.",
  microphoneLost: "The microphone is gone.",
  speakerFailed: "The chosen speaker cannot be used.",
  blocked: "The browser blocks the sound until the page is tapped.",
  noAudioPath: "The audio does not connect, by WebRTC or by WebSocket.",
  unreachable: "The server could not be reached for the audio connection.",
  audioRefused: "The server refused the audio connection.",
};

/** @typedef {keyof typeof ERRORS} Failure */

/** Those that still last. A retry that meets one again is no news. @type {Set<Failure>} */
const failures = new Set();
/** @type {string[]} */
const unsent = [];
/** What the last try showed, for browsers that will not say. @type {PermissionState | undefined} */
let lastAnswer;
let reported = "";

async function report() {
  const [told, devices] = await Promise.all([microphonePermission(), countMicrophones()]);
  const permission = told === "granted" || told === "denied" ? told : (lastAnswer ?? told);
  const tap = { type: "audio", permission, devices };
  if (reported === JSON.stringify(tap) && !unsent.length) return;
  do {
    if (!socket.send({ ...tap, error: unsent[0] })) return;
    unsent.shift();
  } while (unsent.length);
  reported = JSON.stringify(tap);
}

/**
 * @param {Failure} failure
 * @param {string} [detail]
 */
export function reportFailure(failure, detail = "") {
  if (failures.has(failure)) return;
  failures.add(failure);
  if (failure === "microphoneDenied") lastAnswer = "denied";
  unsent.push(`${ERRORS[failure]} ${detail}`.trim().slice(0, MAX_ERROR_CHARS).toWellFormed());
  report();
}

export function reportMicrophone() {
  lastAnswer = "granted";
  failures.delete("microphoneLost");
  report();
}

/** The audio works, or the person tries anew. */
export function forgetFailures() {
  failures.clear();
}

listen({
  news({ first }) {
    if (!first) return;
    reported = "";
    report();
  },
});
watchObstacles((event) => {
  if (event.type === "change") lastAnswer = undefined;
  report();
});
