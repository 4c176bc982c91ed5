// What the page plays, and where. Both audio paths play through one element, which Safari's and Firefox's echo
// cancellers take as their reference.

import { element } from "../dom.js";
import { settings, tab } from "../memory.js";
import { clearWarning, warn } from "../panels/problem.js";
import { redraw } from "../redraw.js";
import { reportFailure } from "./report.js";

const voice = element("voice", HTMLAudioElement);

export const canChooseSpeaker = "setSinkId" in voice;

/** @type {AudioContext | undefined} */
let context;
/** @type {MediaStream | undefined} */
let silent;

/** Made on first use, since one that is made before any tap starts out suspended. */
export function audioContext() {
  context ??= new AudioContext();
  if (context.state !== "running") context.resume().catch(console.debug);
  return context;
}

export function silence() {
  if (!silent) {
    const source = new ConstantSourceNode(audioContext(), { offset: 0 });
    const destination = audioContext().createMediaStreamDestination();
    source.connect(destination);
    source.start();
    silent = destination.stream;
  }
  return silent;
}

/**
 * @param {MediaStream} stream
 * @returns {boolean} Whether the browser allows it. A refusal leaves the element paused at once.
 */
export function play(stream) {
  voice.srcObject = stream;
  voice.play().catch(console.debug);
  return !voice.paused;
}

/** @param {boolean} silenced The line plays on, unheard. */
export function setSilenced(silenced) {
  tab.silenced = silenced;
  voice.volume = silenced ? 0 : 1;
  // An iPhone lets no page set the volume.
  voice.muted = silenced;
  redraw();
}

export function stopPlaying() {
  voice.srcObject = null;
}

/** @param {() => void} paused The system has stopped the sound: for a phone call, say. */
export function watchPauses(paused) {
  voice.onpause = () => {
    if (voice.paused && !voice.ended && voice.srcObject instanceof MediaStream && !play(voice.srcObject)) paused();
  };
}

/** The chosen speaker while it is there, and the system's otherwise. */
export async function followSpeaker() {
  if (!canChooseSpeaker || !navigator.mediaDevices) return;
  const devices = await navigator.mediaDevices.enumerateDevices();
  const present = devices.some(({ kind, deviceId }) => kind === "audiooutput" && deviceId === settings.speaker);
  const sink = present ? settings.speaker : "";
  if (sink === voice.sinkId) return clearWarning("speakerFailed");
  try {
    await voice.setSinkId(sink);
    await /** @type {{setSinkId?: (id: string) => Promise<void>}} */ (audioContext()).setSinkId?.(sink);
    clearWarning("speakerFailed");
  } catch {
    warn("speakerFailed");
    reportFailure("speakerFailed");
  }
}

setSilenced(tab.silenced);
