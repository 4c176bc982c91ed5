// Runs a Duplex on the audio thread.

import { Duplex } from "./duplex.js";

/**
 * TypeScript has no library for this scope.
 * @type {{
 *   AudioWorkletProcessor: new () => {port: MessagePort},
 *   registerProcessor: (name: string, processor: unknown) => void,
 *   sampleRate: number,
 * }}
 */
const scope = /** @type {never} */ (globalThis);

class DuplexProcessor extends scope.AudioWorkletProcessor {
  /** @type {Duplex | null} */
  #duplex = null;
  #open = true;

  constructor() {
    super();
    this.port.onmessage = ({ data, ports }) => {
      if (data) this.#duplex = new Duplex(scope.sampleRate, data.onlyListens, ports[0]);
      else this.#open = false;
    };
  }

  /**
   * @param {Float32Array[][]} inputs
   * @param {Float32Array[][]} outputs
   */
  process(inputs, outputs) {
    if (this.#open) this.#duplex?.process(inputs[0][0], outputs[0][0]);
    return this.#open;
  }
}

scope.registerProcessor("duplex", DuplexProcessor);
