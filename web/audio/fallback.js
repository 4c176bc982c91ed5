// When the audio goes over the WebSocket, and when WebRTC gets another try.

import { tab } from "../memory.js";
import { SocketAudio } from "./websocket.js";

/**
 * @typedef {object} Own
 * @property {(connection: string) => void} named
 * @property {() => void} lost The socket that carried the audio has closed.
 * @property {() => boolean} mayConnect
 *
 * @typedef {import("./link.js").Listener & Own} Listener
 */

// WebRTC's head start. It goes on trying afterwards, and takes over if a relay comes up late.
const HEAD_START_MS = 2500;
// After a break, the server is already counting the seconds until it tells the agents.
const HEAD_START_AGAIN_MS = 1000;
const RETRY_MS = 1500;
const ASK_AGAIN_MS = 200;
// WebRTC's tries come in rounds, with longer and longer rests between them.
const ROUND_MS = 4000;
const FIRST_REST_MS = 10_000;
const LONGEST_REST_MS = 600_000;
// A path that breaks sooner than this is not one to hurry back to.
const STEADY_MS = 60_000;
// The server closes a socket that was taken over. Closed from here first, it would look as if the person had left.
const HANDOVER_MS = 1000;

export class Fallback {
  carries = false;
  /** Whether audio has flowed by either path. */
  wasLive = false;
  /** @type {SocketAudio | null} */
  #socket = null;
  /** @type {SocketAudio | null} */
  #leaving = null;
  #played = false;
  #timer = 0;
  #roundEndsAt = 0;
  #restEndsAt = 0;
  #restMs = FIRST_REST_MS;
  /** When WebRTC took over from the socket, until the socket has taken over again. */
  #relievedAt = 0;
  #track;
  #listener;

  /**
   * @param {MediaStreamTrack | null} track
   * @param {Listener} listener
   */
  constructor(track, listener) {
    this.#track = track;
    this.#listener = listener;
  }

  /** WebRTC is about to be tried. */
  standBy() {
    const headStartMs = this.wasLive ? HEAD_START_AGAIN_MS : HEAD_START_MS;
    if (!this.#socket && !this.#timer) this.#openIn(tab.fellBack || !window.RTCPeerConnection ? 0 : headStartMs);
  }

  /**
   * WebRTC has connected.
   * @returns {boolean} Whether the audio element had been given the socket's voice.
   */
  standDown() {
    const socket = this.#socket;
    if (this.carries) this.#relievedAt = Date.now();
    if (socket?.started) {
      this.#socket = null;
      setTimeout(() => socket.close(), HANDOVER_MS);
    }
    const played = this.#played;
    this.close();
    this.#leaving = socket;
    this.wasLive = true;
    this.#played = tab.fellBack = false;
    return played;
  }

  /** How long WebRTC should wait before its next try. */
  restMs() {
    const now = Date.now();
    if (!this.carries || now < this.#roundEndsAt) return 0;
    if (!this.#restEndsAt) {
      this.#restEndsAt = now + this.#restMs;
      this.#restMs = Math.min(4 * this.#restMs, LONGEST_REST_MS);
    }
    if (now < this.#restEndsAt) return this.#restEndsAt - now;
    // A switch costs a few frames.
    if (!this.#listener.quiet()) return ASK_AGAIN_MS;
    this.#startRound();
    return 0;
  }

  /** @param {MediaStreamTrack} track */
  replaceTrack(track) {
    this.#track = track;
    this.#socket?.replaceTrack(track);
  }

  close() {
    clearTimeout(this.#timer);
    this.#socket?.close();
    this.#leaving?.close();
    this.#socket = this.#leaving = null;
    this.#timer = 0;
    this.carries = false;
  }

  #startRound() {
    this.#roundEndsAt = Date.now() + ROUND_MS;
    this.#restEndsAt = 0;
  }

  /** @param {number} delayMs */
  #openIn(delayMs) {
    this.#timer = setTimeout(() => {
      this.#timer = 0;
      if (this.#listener.mayConnect()) this.#open();
      else this.#openIn(ASK_AGAIN_MS);
    }, delayMs);
  }

  #open() {
    const listener = this.#listener;
    const socket = new SocketAudio(this.#track, {
      named: listener.named,
      blocked: listener.blocked,
      changed: (flowing) => {
        if (socket === this.#socket && !this.carries) this.#takeOver(socket);
        // The browser may have refused the sound, which closes everything.
        if (socket === this.#socket) listener.changed(flowing ? "live" : "reconnecting");
      },
      closed: (error) => {
        if (socket !== this.#socket) return;
        const carried = this.carries;
        this.close();
        if (error) listener.troubled("audioRefused", error);
        else if (!carried && !window.RTCPeerConnection) listener.troubled("noAudioPath");
        if (carried) listener.lost();
        else this.#openIn(RETRY_MS);
      },
    });
    this.#socket = socket;
  }

  /** @param {SocketAudio} socket */
  #takeOver(socket) {
    this.carries = this.wasLive = this.#played = tab.fellBack = true;
    this.#startRound();
    if (this.#relievedAt && Date.now() - this.#relievedAt < STEADY_MS) this.#roundEndsAt = 0;
    else if (this.#relievedAt) this.#restMs = FIRST_REST_MS;
    this.#relievedAt = 0;
    this.#listener.voice(socket.stream);
  }
}
