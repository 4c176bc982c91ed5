// The dialog with the terms that the recogniser expects.

import { listen, socket, state } from "../call.js";
import { element, make, showList, write } from "../dom.js";
import { icon } from "../icons.js";
import { onRedraw, redraw } from "../redraw.js";
import { t } from "../strings/index.js";

const dialog = element("vocabulary", HTMLDialogElement);
const input = element("new-terms", HTMLTextAreaElement);
const fault = element("vocabulary-fault", HTMLElement);

// The socket takes no longer message.
const MAX_CHARS = 20_000;

/** It goes back into the field if it is refused. */
let sent = "";

/** @param {{add?: string, remove?: string}} change */
function send(change) {
  const isShort = (change.add ?? "").length <= MAX_CHARS;
  const isSent = isShort && socket.send({ type: "vocabulary", ...change });
  write(fault, isSent ? "" : t(isShort ? "notSent" : "tooManyTerms"));
  return isSent;
}

/** @param {{term: string, fixed: boolean}} entry */
function chip({ term, fixed }) {
  if (fixed) return Object.assign(make("li", "fixed", make("span", "", term)), { title: t("fixedTerm") });
  const remove = make("button", "round bare", icon("close"));
  remove.ariaLabel = t("removeTerm", { term });
  remove.onclick = () => send({ remove: term }) && dialog.focus();
  return make("li", "", make("span", "", term), remove);
}

onRedraw(() => {
  if (!dialog.open) return;
  const { terms, fixed, lasting } = state.vocabulary;
  write(element("vocabulary-text", HTMLElement), t(lasting ? "vocabularyLasts" : "vocabularyThisCall"));
  const entries = [...new Set([...terms, ...fixed])].map((term) => ({ term, fixed: !terms.includes(term) }));
  showList(element("terms", HTMLElement), entries, (entry) => [entry.term, entry.fixed], chip);
});

listen({
  refused(error, tap) {
    if (tap !== "vocabulary") return;
    write(fault, error);
    input.value ||= sent;
  },
});

const form = element("add-terms", HTMLFormElement);
form.onsubmit = (event) => {
  event.preventDefault();
  sent = input.value;
  if (sent.trim() && send({ add: sent })) input.value = "";
};
input.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
};
element("open-vocabulary", HTMLButtonElement).onclick = () => {
  element("settings", HTMLDialogElement).close();
  write(fault, "");
  dialog.showModal();
  redraw();
};
