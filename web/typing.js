// The box to type in. A message is kept until it comes back as a turn, and sent again if its socket dies first.

import { listen, socket } from "./call.js";
import { decisionsOnShow } from "./decisions.js";
import { element, make, showList } from "./dom.js";
import { tab } from "./memory.js";
import { answerable } from "./permission.js";
import { inCall } from "./presence.js";
import { clearWarning, warn } from "./problem.js";
import { onRedraw, redraw } from "./redraw.js";
import { t } from "./strings.js";

const box = element("typed", HTMLTextAreaElement);
const form = element("typing", HTMLFormElement);

const MAX_CHARS = 4000;

/** The messages that have gone out on the present socket. @type {Set<object>} */
const sent = new Set();
let lastTurnAt = 0;
let replayed = false;
/** The decisions on show at the message's first letter. One that came later is not what it answers. */
let begunUnder = /** @type {string[] | null} */ (null);

function flush() {
  for (const message of tab.outbox) {
    const { text, permission, decisions } = message;
    if (!replayed || sent.has(message)) continue;
    if (socket.send({ type: "typed", text, permission, decisions })) sent.add(message);
  }
}

/**
 * The server trims by its own idea of white space.
 * @param {{by: string | null, text: string}} turn
 * @param {string} text
 */
function isEcho(turn, text) {
  return turn.by === "typed" && text.includes(turn.text);
}

/** What cannot be sent goes back into the box. */
function takeBack() {
  box.value = tab.draft = [...tab.outbox.map(({ text }) => text), box.value].join("\n").trim();
  tab.outbox = [];
}

listen({
  news({ events, first, caughtUp }) {
    if (first) sent.clear();
    replayed = caughtUp;
    for (const event of events) {
      if (event.type !== "turn" && event.type !== "permission_closed") continue;
      lastTurnAt = event.at;
      const arrived = tab.outbox.find(({ text, after }) => event.at > after && isEcho(event, text));
      if (!arrived) continue;
      tab.outbox = tab.outbox
        .filter((message) => message !== arrived)
        .map((message) => Object.assign(message, { after: event.at }));
    }
    if (!caughtUp || !tab.outbox.length) return;
    if (inCall()) flush();
    else takeBack();
  },
  refused: (_, tap) => tap === "typed" && takeBack(),
});

onRedraw(() => {
  showList(
    element("outbox", HTMLElement),
    tab.outbox.map(({ text }, index) => ({ text, index })),
    ({ text, index }) => [index, text],
    ({ text }) => make("div", "person pending", make("p", "words", text), make("small", "", t("sending"))),
  );
});

box.value = tab.draft;
box.oninput = () => {
  tab.draft = box.value;
  begunUnder = box.value ? (begunUnder ?? decisionsOnShow().ids) : null;
};
box.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
};
form.onsubmit = (event) => {
  event.preventDefault();
  const text = box.value.trim().toWellFormed();
  if (!text) return;
  if (Array.from(text).length > MAX_CHARS) return warn("tooLong");
  clearWarning("tooLong");
  const { ids, settled } = decisionsOnShow();
  const decisions = settled ? ids.filter((id) => begunUnder?.includes(id) ?? true) : [];
  begunUnder = null;
  tab.outbox = [...tab.outbox, { text, after: lastTurnAt, permission: answerable(), decisions }];
  box.value = tab.draft = "";
  flush();
  redraw();
};
