// Buttons that copy, and say that they have.

import { announce } from "./announcer.js";
import { make } from "./dom.js";
import { t } from "./strings/index.js";

const FEEDBACK_MS = 2000;

/**
 * @param {HTMLButtonElement} button Its `span` holds its text.
 * @param {() => string} text
 */
export function copyOnTap(button, text) {
  button.onclick = async () => {
    const outcome = (await copy(text(), button)) ? "copied" : "copyFailed";
    announce(t(outcome));
    if (button.dataset.outcome) return;
    const feedback = button.appendChild(make("span", "feedback", t(outcome)));
    button.dataset.outcome = outcome;
    setTimeout(() => {
      feedback.remove();
      delete button.dataset.outcome;
    }, FEEDBACK_MS);
  };
}

/**
 * @param {string} text
 * @param {HTMLElement} button
 */
async function copy(text, button) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Plain http and in-app browsers have only the old way.
    const field = Object.assign(make("textarea", "unseen"), { value: text, readOnly: true });
    button.after(field);
    field.select();
    const copied = document.execCommand("copy");
    field.remove();
    button.focus();
    return copied;
  }
}
