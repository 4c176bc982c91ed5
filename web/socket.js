// The socket that carries the transcript and the person's taps. It reconnects by itself.

import { callUrl, finalRefusal } from "./address.js";

/**
 * @typedef {object} State
 * @property {boolean} home
 * @property {string} lang
 * @property {string[]} langs
 * @property {string | null} connection The one that carries the person's audio.
 * @property {string | null} hearing The person's words so far, while they speak.
 * @property {number} failed_hearings
 * @property {string[]} agents
 * @property {string | null} speaking An agent's id.
 * @property {string} agent_link
 *
 * @typedef {{type: "turn", text: string, continues: boolean}
 *   | {type: "joined", agent: string, label: string}
 *   | {type: "left", agent: string}
 *   | {type: "say", seq: number, agent: string, text: string}
 *   | {type: "say_moved", seq: number, state: string, spoken_chars: number}
 *   | {type: "ended"}} CallEvent
 *
 * @typedef {object} Listener
 * @property {() => void} opened Every event of the call follows, from its start.
 * @property {(state: State, events: CallEvent[]) => void} updated
 * @property {(message: string) => void} refused
 * @property {(message: string) => void} gone
 */

const RETRY_MS = 700;
// The server sends something every two seconds.
const DEAD_MS = 7000;

export class CallSocket {
  /** @type {WebSocket | null} */
  #socket = null;
  #watchdog = 0;
  #listener;

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
    this.#open();
  }

  /**
   * @param {object} tap
   * @returns {boolean} Whether it was sent.
   */
  send(tap) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return false;
    this.#socket.send(JSON.stringify(tap));
    return true;
  }

  #open() {
    const socket = new WebSocket(location.origin.replace(/^http/, "ws") + callUrl("/socket"));
    this.#socket = socket;
    this.#expectNews();
    socket.onopen = () => this.#listener.opened();
    socket.onclose = () => this.#retry();
    socket.onmessage = ({ data }) => {
      this.#expectNews();
      const message = JSON.parse(data);
      if (message.error) this.#listener.refused(message.error);
      else this.#listener.updated(message.state, message.events);
    };
  }

  #expectNews() {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => this.#retry(), DEAD_MS);
  }

  async #retry() {
    clearTimeout(this.#watchdog);
    if (this.#socket) {
      this.#socket.onclose = this.#socket.onmessage = null;
      this.#socket.close();
    }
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
