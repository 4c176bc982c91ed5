// What outlasts a reload. Where a browser forbids storage, the page works and forgets.

import { room } from "./address.js";

/**
 * An object that is stored whenever one of its properties is set.
 * @template {object} T
 * @param {() => Storage} storage
 * @param {string} key
 * @param {T} defaults
 * @returns {T}
 */
function remembered(storage, key, defaults) {
  try {
    Object.assign(defaults, JSON.parse(storage().getItem(key) ?? "{}"));
  } catch (error) {
    console.debug(error);
  }
  return new Proxy(defaults, {
    set(values, name, value) {
      if (Reflect.get(values, name) === value) return true;
      Reflect.set(values, name, value);
      try {
        storage().setItem(key, JSON.stringify(values));
      } catch (error) {
        console.debug(error);
      }
      return true;
    },
  });
}

/** For every call in this browser. */
export const settings = remembered(() => localStorage, "sayline", {
  patience: "1",
  pushToTalk: false,
  chimes: true,
  notifications: true,
  preferred: /** @type {import("./protocol.js").State["preferred"] | null} */ (null),
  microphone: "",
  speaker: "",
});

/**
 * A typed message that has not come back as a turn.
 * @typedef {object} Message
 * @property {string} id
 * @property {string} text
 * @property {number} [permission]
 * @property {string[]} decisions
 * @property {number} [after] While it may have arrived: the time of the last turn before it went out.
 * @property {number | null} [visit] The one that it went out in.
 * @property {boolean} [held] Only the person can send it again.
 */

/** For this call in this tab. */
export const tab = remembered(() => sessionStorage, `sayline:${room}`, {
  inCall: false,
  listening: false,
  /** In the call with the microphone off. */
  typingOnly: false,
  connection: "",
  /** The one that this tab's audio is part of. */
  visit: /** @type {number | null} */ (null),
  /** The person has hung up, and the server has not yet said that the call is over. */
  hangUp: /** @type {{visit: number | null, connections: string[]} | null} */ (null),
  /** The audio last went over the WebSocket. */
  fellBack: false,
  muted: false,
  /** As last heard from the server. */
  paused: false,
  silenced: false,
  draft: "",
  outbox: /** @type {Message[]} */ ([]),
  panel: "",
  panelSeq: 0,
  /** The address of the last stage that was brought to the front. */
  stage: "",
  dismissedCard: 0,
  /** For each panel, the time of the newest thing that was on show in it. */
  seen: /** @type {Record<string, number>} */ ({}),
});
