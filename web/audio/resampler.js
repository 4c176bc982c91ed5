// Changes the rate of a stream of samples, with a windowed sinc. It delays them by about a millisecond.

// On each side, counted at the lower rate. With the window below, what would alias is about 70 dB down.
const ZERO_CROSSINGS = 24;
// Of the lower rate's Nyquist frequency, so that the filter has closed by then.
const CUTOFF = 0.9;
const STEPS = 256;

const KERNEL = Float32Array.from({ length: ZERO_CROSSINGS * STEPS + 2 }, (_, index) => {
  const x = (Math.PI * index) / STEPS;
  const blackman = 0.42 + 0.5 * Math.cos(x / ZERO_CROSSINGS) + 0.08 * Math.cos((2 * x) / ZERO_CROSSINGS);
  return index ? (blackman * Math.sin(x)) / x : 1;
});
// A power of two, and longer than the filter at any sound card's rate.
const RING = 2048;

export class Resampler {
  #ring = new Float32Array(RING);
  #written = 0;
  /** How far the next output lies behind the newest input, in input samples. */
  #behind = 0;
  #step;
  #scale;
  #reach;

  /**
   * @param {number} fromHz
   * @param {number} toHz
   */
  constructor(fromHz, toHz) {
    this.#step = fromHz / toHz;
    this.#scale = CUTOFF * Math.min(1, toHz / fromHz);
    this.#reach = ZERO_CROSSINGS / this.#scale;
  }

  /** Whether there is enough input for `read`. */
  get ready() {
    return this.#behind >= this.#reach;
  }

  /** @param {number} sample */
  write(sample) {
    this.#written = (this.#written + 1) % RING;
    this.#ring[this.#written] = sample;
    this.#behind++;
  }

  read() {
    let sum = 0;
    for (let age = Math.ceil(this.#behind - this.#reach); age <= this.#behind + this.#reach; age++) {
      const place = Math.abs(age - this.#behind) * this.#scale * STEPS;
      const index = Math.floor(place);
      const weight = KERNEL[index] + (KERNEL[index + 1] - KERNEL[index]) * (place - index);
      sum += weight * this.#ring[(this.#written - age) & (RING - 1)];
    }
    this.#behind -= this.#step;
    return sum * this.#scale;
  }
}
