// The microphone and its level.

const FLOOR_DB = -60;

/** @type {Record<string, string>} */
const ADVICE = {
  NotAllowedError: "The microphone is blocked. Allow it for this site, next to the address bar, and press Start again.",
  NotFoundError: "No microphone was found. Connect one and press Start again.",
  NotReadableError: "The microphone cannot be opened. Close any other program that uses it and press Start again.",
};

export class Microphone {
  #context = new AudioContext();
  #analyser = this.#context.createAnalyser();
  #samples = new Float32Array(this.#analyser.fftSize);

  /** Rejects with an error whose message says what to do. */
  static async open() {
    if (!navigator.mediaDevices) {
      throw new Error("Browsers allow the microphone only on HTTPS or localhost. Open the link that way.");
    }
    try {
      // Noise suppression is made for human ears, and costs the recogniser words.
      const audio = { channelCount: 1, echoCancellation: true, noiseSuppression: false, autoGainControl: true };
      return new Microphone(await navigator.mediaDevices.getUserMedia({ audio }));
    } catch (error) {
      throw new Error((error instanceof Error && ADVICE[error.name]) || `The microphone failed: ${error}`);
    }
  }

  /** @param {MediaStream} stream */
  constructor(stream) {
    this.track = stream.getAudioTracks()[0];
    this.#context.createMediaStreamSource(stream).connect(this.#analyser);
  }

  /** From 0 to 1. */
  level() {
    this.#analyser.getFloatTimeDomainData(this.#samples);
    const power = this.#samples.reduce((sum, sample) => sum + sample * sample, 0) / this.#samples.length;
    return Math.max(0, 1 - (10 * Math.log10(power + 1e-12)) / FLOOR_DB);
  }

  close() {
    this.track.stop();
    this.#context.close();
  }
}
