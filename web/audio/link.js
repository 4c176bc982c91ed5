// The audio's way to the server: WebRTC, or a WebSocket while that does not connect. What breaks is made anew.

import { callUrl, finalRefusal } from "../address.js";
import { Fallback } from "./fallback.js";
import { takeAnswer } from "./ice.js";
import { watchPackets } from "./packet-watch.js";

/** @import { Phrase } from "../strings/index.js" */

/**
 * @typedef {"noAudioPath" | "unreachable" | "audioRefused"} Trouble
 *
 * @typedef {object} Listener
 * @property {(phase: "live" | "reconnecting") => void} changed
 * @property {(stream: MediaStream) => void} voice
 * @property {(why: Trouble, detail?: string) => void} troubled It goes on trying.
 * @property {(why: Phrase) => void} gone It has stopped.
 * @property {() => void} blocked The browser plays no sound until the page is tapped.
 * @property {() => boolean} quiet Whether nobody speaks.
 * @property {(time: number) => boolean} informedSince Whether the page has had news of the call since then.
 */

// Long enough for the socket to say that the call ended or moved, which also closes the connection.
const RETRY_MS = 500;
const CONNECT_MS = 8000;
// On a machine with no network, Chromium's first connections never start to look for a path. A later one does.
const START_MS = 400;
// "Disconnected" often heals by itself within this time.
const HEAL_MS = 1500;
const ASK_AGAIN_MS = 200;

export class AudioLink {
  /** @type {RTCPeerConnection | null} */
  #peer = null;
  #address = "";
  /** The server's names for the connections that this page has made. */
  #names = new Set();
  #confirmed = false;
  #brokeAt = 0;
  #timer = 0;
  #track;
  #listener;
  #fallback;

  /**
   * @param {MediaStreamTrack | null} track With none, it only listens.
   * @param {Listener} listener
   */
  constructor(track, listener) {
    this.#track = track;
    this.#listener = listener;
    this.#fallback = new Fallback(track, {
      ...listener,
      named: (connection) => this.#names.add(connection),
      lost: () => this.#broken(RETRY_MS),
      mayConnect: () => this.#mayConnect(),
    });
    this.#connect();
  }

  get overSocket() {
    return this.#fallback.carries;
  }

  /** @returns {string[]} */
  get connections() {
    return [...this.#names];
  }

  /** @param {string | null} connection */
  made(connection) {
    return this.#names.has(connection);
  }

  /** @param {MediaStreamTrack} track */
  async replaceTrack(track) {
    this.#track = track;
    this.#fallback.replaceTrack(track);
    // It fails only on a connection that has closed, and the next one starts with this track.
    await this.#peer?.getSenders()[0]?.replaceTrack(track).catch(console.debug);
  }

  /** @param {string | null} connection The one that the server takes the person's audio from. */
  follow(connection) {
    if (this.made(connection)) {
      this.#confirmed = true;
    } else if (this.#confirmed && connection) {
      this.#listener.gone("moved");
    }
  }

  /** @param {boolean} tell Whether the server must be told that the person has gone. */
  close(tell) {
    this.#fallback.close();
    this.#closePeer(tell);
  }

  /** @param {boolean} tell */
  #closePeer(tell) {
    clearTimeout(this.#timer);
    const peer = this.#peer;
    if (peer) peer.ontrack = peer.onconnectionstatechange = null;
    if (tell && this.#address && peer?.getSenders()[0]?.transport?.state !== "closed") {
      // Closed first, the connection might be gone from the server by the time that it is told.
      fetch(this.#address, { method: "DELETE", keepalive: true })
        .catch(console.debug)
        .finally(() => peer?.close());
    } else {
      peer?.close();
    }
    this.#peer = null;
    this.#address = "";
  }

  async #connect() {
    this.#fallback.standBy();
    if (!window.RTCPeerConnection) return;
    // The pool makes it look for its addresses now, and not only once the answer has come.
    const peer = new RTCPeerConnection({ iceCandidatePoolSize: 1 });
    this.#peer = peer;
    this.#retryIn(CONNECT_MS, "noAudioPath");
    if (this.#track) peer.addTrack(this.#track);
    else peer.addTransceiver("audio", { direction: "recvonly" });
    peer.ontrack = ({ track, receiver }) => {
      // As short as the network allows.
      receiver.jitterBufferTarget = 0;
      if (!this.overSocket) this.#listener.voice(new MediaStream([track]));
    };
    peer.onconnectionstatechange = () => this.#stateChanged(peer);
    watchPackets(peer, (flowing) => {
      if (peer === this.#peer) flowing ? this.#stateChanged(peer) : this.#broken(HEAL_MS);
    });
    try {
      // No wait for candidates: the server learns our address from our first packet.
      const offer = await peer.createOffer();
      const response = await fetch(callUrl("/whip"), {
        method: "POST",
        headers: { "Content-Type": "application/sdp" },
        body: offer.sdp,
      });
      const text = await response.text();
      if (peer !== this.#peer) return;
      const refusal = finalRefusal(response.status);
      if (refusal) return this.#listener.gone(refusal);
      if (!response.ok) throw new Error(text.replace(/^\d+ /, ""));
      this.#address = response.headers.get("Location") ?? "";
      this.#names.add(this.#address.split("/").pop());
      await takeAnswer(peer, offer, text, response.headers);
      const retryIfIdle = () => peer === this.#peer && peer.connectionState === "new" && this.#retryIn(0);
      setTimeout(retryIfIdle, START_MS * this.#names.size);
      // The server closing its end shows here at once, and in the connection's state only much later.
      const transport = peer.getSenders()[0].transport;
      transport?.addEventListener("statechange", () => {
        if (transport.state === "closed" && peer === this.#peer) this.#broken(RETRY_MS);
      });
    } catch (error) {
      if (peer !== this.#peer) return;
      const unreachable = error instanceof TypeError || !(error instanceof Error);
      if (unreachable) this.#troubled("unreachable");
      else this.#troubled("audioRefused", error.message);
      this.#retryIn(2 * RETRY_MS);
    }
  }

  /** @param {RTCPeerConnection} peer */
  #stateChanged(peer) {
    if (peer.connectionState === "connected") {
      clearTimeout(this.#timer);
      if (this.#fallback.standDown()) this.#listener.voice(new MediaStream([peer.getReceivers()[0].track]));
      this.#listener.changed("live");
    } else if (peer.connectionState === "disconnected") {
      this.#broken(HEAL_MS);
    } else if (peer.connectionState === "failed") {
      this.#broken(RETRY_MS);
    }
  }

  /** @param {number} delayMs */
  #broken(delayMs) {
    this.#retryIn(delayMs);
    if (this.overSocket) return;
    this.#brokeAt = Date.now();
    if (this.#fallback.wasLive) this.#listener.changed("reconnecting");
  }

  /**
   * @param {Trouble} why
   * @param {string} [detail]
   */
  #troubled(why, detail) {
    if (!this.overSocket) this.#listener.troubled(why, detail);
  }

  /** A phone that wakes up must not take the call back from the device that it has moved to. */
  #mayConnect() {
    return !this.#confirmed || this.#listener.informedSince(this.#brokeAt);
  }

  /**
   * @param {number} delayMs
   * @param {Trouble} [trouble]
   */
  #retryIn(delayMs, trouble) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      if (trouble) this.#troubled(trouble);
      if (!this.#mayConnect()) return this.#retryIn(ASK_AGAIN_MS);
      // A connection that once worked is left for the new one to take over, so that agents notice nothing.
      // A listener's is not taken over, and would count twice.
      this.#closePeer(!this.#track || this.#peer?.connectionState === "new");
      const restMs = this.#fallback.restMs();
      if (restMs) this.#retryIn(restMs);
      else this.#connect();
    }, delayMs);
  }
}
