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
  microphone: "",
  speaker: "",
});

/** For this call in this tab. */
export const tab = remembered(() => sessionStorage, `sayline:${room}`, {
  inCall: false,
  listening: false,
  connection: "",
  /** The audio last went over the WebSocket. */
  fellBack: false,
  muted: false,
  silenced: false,
  draft: "",
  /** Typed, and not yet back as a turn. `after` is the time of the last turn before it. */
  outbox: /** @type {{text: string, after: number, permission?: number, decisions: string[]}[]} */ ([]),
  panel: "",
  panelSeq: 0,
  /** The address of the last stage that was brought to the front. */
  stage: "",
  dismissedCard: 0,
  /** For each panel, the time of the newest thing that was on show in it. */
  seen: /** @type {Record<string, number>} */ ({}),
});
