// Evens out the pace of the voice's frames. Running dry adds delay, and delay that proves needless goes in a silence.

export const VOICE_HZ = 24000;
export const FRAME_MS = 20;
const FRAME_SAMPLES = (VOICE_HZ * FRAME_MS) / 1000;
const SILENCE = new Float32Array(FRAME_SAMPLES);

// Frames that wait beside the one that plays, at the worst moment of the last two seconds.
const SPARE = 1;
const MEMORY = 100;
// More is left over from a stall, and goes without waiting to see whether it is needed.
const MOST_KEPT = 10;
// The conversation has moved on from sound that is this late.
const STALE_MS = 1000;
// -50 dB: the pauses between words, and no consonant.
const QUIET = 0.003;
// 4 ms, so that a cut does not click.
const RAMP = 96;

/**
 * @param {number[]} values
 * @param {number} value
 * @returns {number} The least of the recent ones.
 */
function note(values, value) {
  if (values.push(value) > MEMORY) values.shift();
  return Math.min(...values);
}

export class Playout {
  /** @type {{samples: Float32Array, quiet: boolean, dueAt: number}[]} */
  #waiting = [];
  /** @type {number[]} */
  #transits = [];
  /** @type {number[]} */
  #depths = [];
  #dry = true;
  #last = 0;

  /**
   * @param {number} slot When it left, in frame times on the server's clock.
   * @param {Float32Array} samples None for silence.
   * @param {number} nowMs
   */
  add(slot, samples, nowMs) {
    const dueAt = slot * FRAME_MS + note(this.#transits, nowMs - slot * FRAME_MS);
    const quiet = samples.every((sample) => Math.abs(sample) < QUIET);
    this.#waiting.push({ samples: samples.length ? samples : SILENCE, quiet, dueAt });
  }

  /** @param {number} nowMs */
  next(nowMs) {
    const waiting = this.#waiting;
    let cut = this.#dry;
    while (waiting.length && nowMs - waiting[0].dueAt > STALE_MS) {
      waiting.shift();
      cut = true;
    }
    this.#shed();
    this.#dry = waiting.length <= (this.#dry ? SPARE : 0);
    let frame = (this.#dry ? null : waiting.shift()?.samples) ?? SILENCE;
    if (cut ? frame !== SILENCE || this.#last : this.#dry) {
      frame = frame.map((sample, index) => sample + (this.#last - sample) * Math.max(0, 1 - index / RAMP));
    }
    this.#last = frame[FRAME_SAMPLES - 1];
    return frame;
  }

  #shed() {
    const waiting = this.#waiting;
    const needless = Math.max(note(this.#depths, waiting.length) - 1 - SPARE, waiting.length - MOST_KEPT);
    let shed = 0;
    // One frame of each pause stays, so that words do not run together.
    for (; shed < needless && waiting[0].quiet && waiting[1].quiet; shed++) waiting.shift();
    if (shed) this.#depths = this.#depths.map((depth) => depth - shed);
  }
}
