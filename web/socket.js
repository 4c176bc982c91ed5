// The socket that carries the transcript and the person's taps. It reconnects by itself.

import { callUrl, finalRefusal } from "./address.js";

/**
 * @typedef {object} Listener
 * @property {() => void} opened The events that the page lacks follow.
 * @property {(message: import("./protocol.js").Message) => void} updated
 * @property {() => void} lost
 * @property {(error: string, tap: string, id?: string) => void} refused A typed message has an id.
 * @property {(why: import("./strings/index.js").Phrase) => void} gone
 */

const RETRY_MS = 700;
// The server sends something every two seconds.
const LATE_MS = 3000;
const DEAD_MS = 7000;

export class CallSocket {
  /** @type {WebSocket | null} */
  #socket = null;
  #watchdog = 0;
  // By the wall clock, which runs on while a phone sleeps.
  #heardAt = 0;
  /** How far the sockets so far have brought the log. @type {number | undefined} */
  #through;
  #listener;

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
    this.#open();
  }

  get isOpen() {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  /**
   * @param {object} tap
   * @returns {boolean} Whether it was sent.
   */
  send(tap) {
    if (!this.isOpen) return false;
    this.#socket?.send(JSON.stringify(tap));
    return true;
  }

  /**
   * A socket that has fallen silent is replaced without further waiting.
   * @param {number} time As from `Date.now`.
   */
  heardSince(time) {
    if (!this.isOpen || !this.#heardAt) return false;
    if (Date.now() - this.#heardAt < LATE_MS) return this.#heardAt >= time;
    this.#retry();
    return false;
  }

  close() {
    clearTimeout(this.#watchdog);
    if (this.#socket) {
      this.#socket.onclose = this.#socket.onmessage = null;
      this.#socket.close();
      this.#socket = null;
    }
  }

  #open() {
    const url = new URL(callUrl("/socket"), location.origin.replace(/^http/, "ws"));
    if (this.#through !== undefined) url.searchParams.set("after", String(this.#through));
    const socket = new WebSocket(url);
    this.#socket = socket;
    this.#heardAt = 0;
    this.#expectNews();
    socket.onopen = () => this.#listener.opened();
    socket.onclose = () => this.#retry();
    socket.onmessage = ({ data }) => {
      this.#heardAt = Date.now();
      this.#expectNews();
      const message = JSON.parse(data);
      if (message.error) return this.#listener.refused(message.error, message.tap, message.id);
      this.#through = message.through;
      this.#listener.updated(message);
    };
  }

  #expectNews() {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.#retry(), DEAD_MS);
  }

  async #retry() {
    this.close();
    this.#listener.lost();
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    // A refused socket does not say why, but the page's own address does.
    const status = await fetch(callUrl(""), { signal: AbortSignal.timeout(DEAD_MS) }).then(
      (response) => response.status,
      () => 0,
    );
    const refusal = finalRefusal(status);
    if (refusal) this.#listener.gone(refusal);
    else if (status) this.#open();
    else this.#retry();
  }
}
