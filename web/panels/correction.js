// The dialog in which the person mends a turn that was misheard.

import { listen, socket } from "../call.js";
import { element, make, write } from "../dom.js";
import { icon } from "../icons.js";
import { t } from "../strings/index.js";

const dialog = element("correction", HTMLDialogElement);
const form = element("correcting", HTMLFormElement);
const input = element("corrected", HTMLTextAreaElement);
const fault = element("correction-fault", HTMLElement);

/** It stays open, with what was typed, until the server has the correction. */
let turn = { seq: 0, text: "" };

/** @param {{seq: number, text: string}} misheard */
export function correctButton(misheard) {
  const button = make("button", "round bare correct", icon("pencil"));
  button.ariaLabel = button.title = t("correct");
  button.onclick = () => {
    // A permission request closes every dialog, and what had been typed is still wanted.
    if (turn.seq !== misheard.seq || turn.text !== misheard.text) input.value = misheard.text;
    turn = { seq: misheard.seq, text: misheard.text };
    write(fault, "");
    dialog.showModal();
    input.focus();
  };
  return button;
}

form.onsubmit = (event) => {
  event.preventDefault();
  const text = input.value.trim().split(/\s+/).join(" ");
  if (text === turn.text) dialog.close();
  else write(fault, socket.send({ type: "correct", turn: turn.seq, text }) ? "" : t("notSent"));
};
input.onkeydown = (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
};

listen({
  news({ events }) {
    if (events.some((event) => event.type === "corrected" && event.turn === turn.seq)) dialog.close();
  },
  refused(error, tap) {
    if (tap === "correct") write(fault, error);
  },
});
