// One open microphone, and its level.

import { settings } from "../memory.js";
import { audioContext } from "./speaker.js";

const FLOOR_DB = -60;

async function listed() {
  return (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "audioinput");
}

/** The chosen microphone while it is there. Otherwise the system's, which browsers list first. */
async function wanted() {
  const devices = await listed();
  return devices.find(({ deviceId }) => deviceId === settings.microphone) ?? devices.at(0);
}

export class Microphone {
  #analyser = audioContext().createAnalyser();
  #samples = new Float32Array(this.#analyser.fftSize);
  #source;

  static async open() {
    // Noise suppression is made for human ears, and costs the recogniser words.
    const audio = { channelCount: 1, echoCancellation: true, noiseSuppression: false, autoGainControl: true };
    const deviceId = (await wanted())?.deviceId;
    // Until the person has allowed the microphone, devices have no ids.
    const choice = deviceId ? { deviceId: { exact: deviceId } } : {};
    const opened = new Microphone(await navigator.mediaDevices.getUserMedia({ audio: { ...audio, ...choice } }));
    // Until the caller has looked whether the person is muted.
    opened.track.enabled = false;
    // Firefox's prompt has a picker, and what the person picks there is their choice.
    const picked = deviceId ? undefined : opened.device.deviceId;
    const first = (await listed().catch(() => [])).at(0)?.deviceId;
    if (picked && first && picked !== first) settings.microphone = picked;
    return opened;
  }

  /** @param {MediaStream} stream */
  constructor(stream) {
    this.track = stream.getAudioTracks()[0];
    this.#source = audioContext().createMediaStreamSource(stream);
    this.#source.connect(this.#analyser);
    // Noted now: the "default" device keeps its id when it comes to mean another, and only its group changes.
    this.device = this.track.getSettings();
  }

  async isStillWanted() {
    const device = await wanted();
    const same = device?.deviceId === this.device.deviceId && device?.groupId === this.device.groupId;
    return same && this.track.readyState === "live";
  }

  /** From 0 to 1. */
  level() {
    this.#analyser.getFloatTimeDomainData(this.#samples);
    const power = this.#samples.reduce((sum, sample) => sum + sample * sample, 0) / this.#samples.length;
    return Math.max(0, 1 - (10 * Math.log10(power + 1e-12)) / FLOOR_DB);
  }

  /** Anything but zeros. It cannot be told while the browser holds the page's audio back. */
  gives() {
    this.#analyser.getFloatTimeDomainData(this.#samples);
    return this.#analyser.context.state !== "running" || this.#samples.some((sample) => sample !== 0);
  }

  close() {
    this.track.stop();
    this.#source.disconnect();
  }
}
