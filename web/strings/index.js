// The page speaks the call's language if that has a file here, and English otherwise.

import found from "./found.js";

/** @typedef {keyof typeof import("./en.js").strings} Phrase */

export let language = "";

/**
 * @param {Phrase} phrase
 * @param {Record<string, string | number>} [values]
 */
export function t(phrase, values = {}) {
  return found[language][phrase].replace(/\{(\w+)\}/g, (_, name) => String(values[name]));
}

/** @param {string} lang The call's. */
export function setLanguage(lang) {
  const next = Object.hasOwn(found, lang) ? lang : "en";
  if (next === language) return;
  language = document.documentElement.lang = next;
  for (const target of document.querySelectorAll("[data-text]")) {
    target.textContent = t(/** @type {Phrase} */ (target.getAttribute("data-text")));
  }
  for (const name of ["aria-label", "placeholder", "title"]) {
    for (const target of document.querySelectorAll(`[data-${name}]`)) {
      target.setAttribute(name, t(/** @type {Phrase} */ (target.getAttribute(`data-${name}`))));
    }
  }
}

setLanguage(document.documentElement.lang);
