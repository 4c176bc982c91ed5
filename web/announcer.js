// Tells a screen reader what has appeared without a sound.

import { element, make } from "./dom.js";

const KEEP_MS = 5000;

/** @param {string} text */
export function announce(text) {
  const line = element("announcer", HTMLElement).appendChild(make("p", "", text));
  setTimeout(() => line.remove(), KEEP_MS);
}
