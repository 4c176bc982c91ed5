// Between the sound card's blocks and the audio socket's messages, in both directions.

import { FRAME_MS, Playout, VOICE_HZ } from "./playout.js";
import { Resampler } from "./resampler.js";

const HEARD_HZ = 16000;
const FULL_SCALE = 32767;
const SLOT_BYTES = 4;
const COUNT_EVERY_S = 0.06;

export class Duplex {
  #playout = new Playout();
  /** @type {Float32Array} */
  #playing = new Float32Array(0);
  #played = 0;
  #received = 0;
  #counted = -1;
  #sinceCountS = COUNT_EVERY_S;
  #heard = new Int16Array((HEARD_HZ * FRAME_MS) / 1000);
  #filled = 0;
  #up;
  #down;
  #port;
  #rateHz;

  /**
   * @param {number} rateHz
   * @param {boolean} onlyListens
   * @param {MessagePort} port Its messages are the socket's.
   */
  constructor(rateHz, onlyListens, port) {
    this.#up = onlyListens ? null : new Resampler(rateHz, HEARD_HZ);
    this.#down = new Resampler(VOICE_HZ, rateHz);
    this.#port = port;
    this.#rateHz = rateHz;
    port.onmessage = ({ data }) => {
      const samples = Float32Array.from(new Int16Array(data, SLOT_BYTES), (sample) => sample / FULL_SCALE);
      this.#playout.add(new DataView(data).getUint32(0, true), samples, Date.now());
      this.#received++;
    };
  }

  /**
   * @param {Float32Array | undefined} input
   * @param {Float32Array} output
   */
  process(input, output) {
    // Counted here, so that the server speaks only while the sound card runs.
    this.#sinceCountS += output.length / this.#rateHz;
    if (this.#received > this.#counted && this.#sinceCountS >= COUNT_EVERY_S) {
      this.#sinceCountS = 0;
      this.#counted = this.#received;
      this.#port.postMessage(String(this.#received));
    }
    for (let index = 0; index < output.length; index++) {
      this.#capture(input?.[index] ?? 0);
      output[index] = this.#play();
    }
  }

  /** @param {number} sample */
  #capture(sample) {
    this.#up?.write(sample);
    while (this.#up?.ready) {
      this.#heard[this.#filled++] = Math.round(FULL_SCALE * Math.max(-1, Math.min(1, this.#up.read())));
      if (this.#filled < this.#heard.length) continue;
      this.#filled = 0;
      this.#port.postMessage(this.#heard.some(Boolean) ? this.#heard.buffer : new ArrayBuffer(0));
    }
  }

  #play() {
    while (!this.#down.ready) {
      if (this.#played === this.#playing.length) {
        this.#playing = this.#playout.next(Date.now());
        this.#played = 0;
      }
      this.#down.write(this.#playing[this.#played++]);
    }
    return this.#down.read();
  }
}
