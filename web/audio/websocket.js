// One connection that carries the audio over a WebSocket.

import { callUrl } from "../address.js";
import { Duplex } from "./duplex.js";
import { audioContext } from "./speaker.js";

/**
 * @typedef {object} Listener
 * @property {(connection: string) => void} named
 * @property {(flowing: boolean) => void} changed
 * @property {() => void} blocked The browser plays no sound until the page is tapped.
 * @property {(error: string) => void} closed With the server's reason, if it gave one.
 */

// How long a suspended sound card is given to start.
const RESUME_MS = 2000;
const BLOCK_SAMPLES = 1024;

export class SocketAudio {
  #context = audioContext();
  #destination = this.#context.createMediaStreamDestination();
  #input = new GainNode(this.#context, { channelCount: 1, channelCountMode: "explicit" });
  #worker = new Worker("/static/audio/worker.js", { type: "module" });
  #closing = new AbortController();
  /** @type {MediaStreamAudioSourceNode | null} */
  #source = null;
  #error = "";
  /** From then on, the server may be using it. */
  started = false;
  /** The voice, for the audio element. */
  stream = this.#destination.stream;

  /**
   * @param {MediaStreamTrack | null} track With none, it only listens.
   * @param {Listener} listener
   */
  constructor(track, listener) {
    const { signal } = this.#closing;
    const url = new URL(callUrl("/audio"), location.origin.replace(/^http/, "ws"));
    if (track) this.replaceTrack(track);
    else url.searchParams.set("listen", "");
    const { port1, port2 } = new MessageChannel();
    const closed = () => signal.aborted || listener.closed(this.#error);
    /** @param {MessageEvent<import("./worker.js").Report>} message */
    const follow = ({ data: { connection, error, state } }) => {
      if (connection) {
        listener.named(connection);
        this.started = true;
        // Its first message makes the server switch over, so the name must be known by then.
        this.#start(!track, port2).catch(closed);
      } else if (error) this.#error = error;
      else if (state === "closed") closed();
      else listener.changed(state === "flowing");
    };
    this.#worker.addEventListener("message", follow, { signal });
    this.#worker.addEventListener("error", closed, { signal });
    this.#worker.postMessage(url.href, [port1]);

    const expectSound = () => {
      if (audioContext().state === "running") return;
      setTimeout(() => signal.aborted || this.#context.state === "running" || listener.blocked(), RESUME_MS);
    };
    this.#context.addEventListener("statechange", expectSound, { signal });
    expectSound();
  }

  /** @param {MediaStreamTrack} track */
  replaceTrack(track) {
    this.#source?.disconnect();
    this.#source = this.#context.createMediaStreamSource(new MediaStream([track]));
    this.#source.connect(this.#input);
  }

  close() {
    this.#closing.abort();
    this.#worker.terminate();
    this.#source?.disconnect();
  }

  /**
   * @param {boolean} onlyListens
   * @param {MessagePort} port
   */
  async #start(onlyListens, port) {
    const context = this.#context;
    const { signal } = this.#closing;
    await context.audioWorklet?.addModule("/static/audio/duplex-worklet.js");
    if (signal.aborted) return;
    let node;
    if (context.audioWorklet) {
      const worklet = new AudioWorkletNode(context, "duplex", { outputChannelCount: [1] });
      worklet.port.postMessage({ onlyListens }, [port]);
      signal.addEventListener("abort", () => worklet.port.postMessage(null));
      node = worklet;
    } else {
      // A page that came over plain http can listen, but has no worklets.
      const duplex = new Duplex(context.sampleRate, onlyListens, port);
      node = context.createScriptProcessor(BLOCK_SAMPLES, 1, 1);
      node.onaudioprocess = ({ inputBuffer, outputBuffer }) =>
        duplex.process(inputBuffer.getChannelData(0), outputBuffer.getChannelData(0));
    }
    this.#input.connect(node).connect(this.#destination);
    signal.addEventListener("abort", () => {
      this.#input.disconnect();
      node.disconnect();
    });
  }
}
