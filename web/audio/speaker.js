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
let taking = Promise.resolve();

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
 * @returns {Promise<boolean>} Whether the browser allows it.
 */
export async function play(stream) {
  voice.srcObject = stream;
  const allowed = voice.play().then(
    () => true,
    (error) => error.name !== "NotAllowedError",
  );
  // The promise waits for the stream's first sound. But Safari may leave the element paused for a moment.
  return !voice.paused || allowed;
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
  voice.onpause = async () => {
    const stream = voice.srcObject;
    if (voice.paused && !voice.ended && stream instanceof MediaStream && !(await play(stream))) paused();
  };
}

/** Safari changes the speaker only during a tap, and so before anything has been awaited. */
export function takeSpeakerInTap() {
  if (canChooseSpeaker && settings.speaker !== voice.sinkId)
    taking = voice.setSinkId(settings.speaker).catch(console.debug);
}

/** The chosen speaker while it is there, and the system's otherwise. */
export async function followSpeaker() {
  if (!canChooseSpeaker || !navigator.mediaDevices) return;
  await taking;
  const devices = await navigator.mediaDevices.enumerateDevices();
  const present = devices.some(({ kind, deviceId }) => kind === "audiooutput" && deviceId === settings.speaker);
  const sink = present ? settings.speaker : "";
  const graph = /** @type {{sinkId?: string, setSinkId?: (id: string) => Promise<void>}} */ (audioContext());
  try {
    if (sink !== voice.sinkId) await voice.setSinkId(sink);
    if (sink !== graph.sinkId) await graph.setSinkId?.(sink);
    clearWarning("speakerFailed");
  } catch {
    warn("speakerFailed");
    reportFailure("speakerFailed");
  }
}

setSilenced(tab.silenced);
