// The box to type in. A message is kept until it comes back as a turn, and sent again if its socket dies first.
// One that outlasts its call is held: it stays on the page, and only the person can send it again.

import { listen, socket, state } from "../call.js";
import { copyOnTap } from "../clipboard.js";
import { element, make, showList } from "../dom.js";
import { icon } from "../icons.js";
import { tab } from "../memory.js";
import { inCall, over } from "../presence.js";
import { onRedraw, redraw } from "../redraw.js";
import { t } from "../strings/index.js";
import { decisionsOnShow } from "./decisions.js";
import { answerable } from "./permission.js";
import { clearWarning, warn } from "./problem.js";
import { revealTalk } from "./tabs.js";

/** @import { Message } from "../memory.js" */

const box = element("typed", HTMLTextAreaElement);
const form = element("typing", HTMLFormElement);

const MAX_CHARS = 4000;
// As a message's `after`: its turn would be in a visit that the page no longer gets to see.
const UNKNOWABLE = Number.MAX_SAFE_INTEGER;

/** The messages that have gone out on the present socket. @type {Set<Message>} */
const sent = new Set();
let lastTurnAt = 0;
let replayed = false;
/**
 * What was on show at the message's first letter. What came later is not what it answers.
 * @type {{decisions: string[], permission?: number} | null}
 */
let begunUnder = null;

/**
 * @param {(message: Message) => unknown} applies
 * @param {Partial<Message>} changes
 */
function amend(applies, changes) {
  if (tab.outbox.some(applies)) tab.outbox = tab.outbox.map((each) => Object.assign(each, applies(each) && changes));
}

/** @param {Message} message */
function remove(message) {
  tab.outbox = tab.outbox.filter((other) => other !== message);
  redraw();
}

/** Only after the replay, which shows what has arrived already. */
function flush() {
  if (!replayed || !inCall() || !tab.inCall || tab.hangUp) return;
  for (const message of tab.outbox) {
    const { id, text, permission, decisions, visit = state.visit, after = lastTurnAt } = message;
    if (message.held || sent.has(message)) continue;
    if (!socket.send({ type: "typed", id, text, permission, decisions, visit })) return;
    sent.add(message);
    amend((each) => each === message, { visit, after });
  }
}

/** @param {{at: number, by: string | null, text: string}} turn */
function takeEcho({ at, by, text: echo }) {
  lastTurnAt = at;
  // The server trims by its own idea of white space.
  const arrived = by === "typed" && tab.outbox.find((each) => wentBefore(each, at) && each.text.includes(echo));
  if (!arrived) return;
  remove(arrived);
  amend((each) => wentBefore(each, at), { after: at });
}

/**
 * @param {Message} message
 * @param {number} time
 */
function wentBefore({ after }, time) {
  return after !== undefined && after < time;
}

/** @param {Message} message */
function statusOf(message) {
  if (!message.held || (sent.has(message) && message.after !== undefined)) return "sending";
  return message.after === undefined ? "unsent" : "unconfirmed";
}

export function unsentMessages() {
  const unsent = tab.outbox.filter((message) => statusOf(message) !== "sending");
  return unsent.map((message) => ({ text: message.text, remark: t(statusOf(message)) }));
}

/** @param {Message} message */
function edit(message) {
  box.value = tab.draft = [message.text, box.value].join("\n").trim();
  begunUnder = { decisions: [] };
  remove(message);
  box.focus();
}

/** @param {Message} message */
function build(message) {
  const status = statusOf(message);
  const words = make("p", "words", message.text);
  if (status === "sending") return make("div", "person pending", words, make("small", "", t(status)));
  const copy = make("button", "quiet", icon("copy"), icon("check"), make("span", "", t("copy")));
  copyOnTap(copy, () => message.text);
  const again = inCall() && Object.assign(make("button", "quiet", t("editAgain")), { onclick: () => edit(message) });
  const discard = Object.assign(make("button", "quiet", t("discard")), { onclick: () => remove(message) });
  const remark = make("small", "caveat", icon("alert"), t(status));
  return make("div", "person unsent", words, remark, make("div", "remedies", again, copy, discard));
}

listen({
  news({ events, afresh, caughtUp }) {
    replayed = caughtUp;
    /** @type {(message: Message) => boolean} */
    const isOfEarlierVisit = ({ after, visit }) => after !== undefined && visit !== state.visit;
    if (afresh) amend(isOfEarlierVisit, { after: UNKNOWABLE });
    amend((each) => isOfEarlierVisit(each) && !each.held, { held: true });
    for (const event of events) {
      if (event.type === "turn" || event.type === "permission_closed") takeEcho(event);
      if (event.type !== "ended") continue;
      // The server takes none after the end of its visit.
      amend((each) => wentBefore(each, event.at) && (each.visit ?? 0) < event.seq, { held: true, after: undefined });
    }
    flush();
  },
  lost() {
    replayed = false;
    sent.clear();
  },
  refused(_, tap, id) {
    if (tap === "typed") amend((each) => each.id === id, { held: true, after: undefined });
  },
});

let unsentBefore = unsentMessages().length;

onRedraw(() => {
  // The box goes with the call, and this link starts no other.
  if (over && box.value.trim()) takeFromBox({ text: box.value.trim(), decisions: [], held: true });
  if (!tab.inCall || tab.listening) amend(({ held }) => !held, { held: true });
  const unsent = unsentMessages().length;
  if (unsent > unsentBefore) revealTalk();
  unsentBefore = unsent;
  showList(element("outbox", HTMLElement), tab.outbox, (each) => [each.id, statusOf(each), inCall()], build);
});

/** @param {Omit<Message, "id">} message */
function takeFromBox(message) {
  tab.outbox = [...tab.outbox, { id: crypto.getRandomValues(new Uint32Array(3)).join("-"), ...message }];
  box.value = tab.draft = "";
}

/** @param {string} text */
function isTooLong(text) {
  return Array.from(text).length > MAX_CHARS;
}

box.value = tab.draft;
box.oninput = () => {
  tab.draft = box.value;
  if (!isTooLong(box.value.trim())) clearWarning("tooLong");
  begunUnder = box.value
    ? (begunUnder ?? { decisions: decisionsOnShow().ids, permission: state.permission?.id })
    : null;
};
box.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
};
form.onsubmit = (event) => {
  event.preventDefault();
  const text = box.value.trim().toWellFormed();
  if (!/\P{White_Space}/u.test(text)) return;
  if (isTooLong(text)) return warn("tooLong");
  const { ids, settled } = decisionsOnShow();
  const decisions = settled ? ids.filter((id) => begunUnder?.decisions.includes(id)) : [];
  const permission = answerable() === begunUnder?.permission ? answerable() : undefined;
  begunUnder = null;
  takeFromBox({ text, permission, decisions });
  flush();
  redraw();
};
