// What has been said in the call, as the entries of its transcript. A say enters when it starts to be spoken.

import { labelOf, listen, state } from "./call.js";
import { listening, phase } from "./presence.js";
import { onRedraw } from "./redraw.js";
import { t } from "./strings.js";

/**
 * @typedef {object} Say
 * @property {"say"} type
 * @property {number} at
 * @property {number} queuedAt
 * @property {string} agent
 * @property {string} kind
 * @property {string} text
 * @property {string} state
 * @property {number} spokenChars
 * @property {number} earlierChars Of a reply, the sentences before its latest.
 */

/**
 * @typedef {Say | Exclude<import("./protocol.js").CallEvent, {type: "say" | "say_moved" | "reworded"}>} Entry
 */

/** @type {Entry[]} */
export let entries = [];
/** Entries that are new, changed or withdrawn since the transcript last drew them. @type {Set<Entry>} */
export const touched = new Set();
/** Those that have not finished. @type {Map<number, Say>} */
const says = new Map();

function clear() {
  entries = [];
  touched.clear();
  // An announcement outlasts the visit, and enters anew when it next moves.
  for (const [seq, say] of says) {
    if (say.kind === "announcement") say.state = "queued";
    else says.delete(seq);
  }
}

/** @param {Entry} entry */
function add(entry) {
  entries.push(entry);
  touched.add(entry);
}

/** @param {import("./protocol.js").CallEvent} event */
function record(event) {
  if (event.type === "say") {
    says.set(event.seq, { ...event, queuedAt: event.at, state: "queued", spokenChars: 0, earlierChars: 0 });
  } else if (event.type === "reworded") {
    const say = says.get(event.seq);
    if (say) say.text = event.text;
  } else if (event.type === "say_moved") {
    move(event);
  } else if (event.type !== "ended" || !listening) {
    const replaced = event.type === "turn" && event.continues && entries.findLast(({ type }) => type === "turn");
    if (replaced) {
      entries.splice(entries.lastIndexOf(replaced), 1);
      touched.add(replaced);
    }
    add(event);
  }
}

/** @param {{seq: number, state: string, spoken_chars: number, at: number}} moved */
function move({ seq, state: next, spoken_chars: spokenChars, at }) {
  let say = says.get(seq);
  if (!say || next === "queued") return;
  says.delete(seq);
  if (say.state === "queued") {
    if ((next === "dropped" || next === "replaced") && say.kind !== "announcement") return;
    say = enter(Object.assign(say, { at }));
  }
  if (next === "speaking" || next === "paused") says.set(seq, say);
  touched.add(Object.assign(say, { state: next, spokenChars: say.earlierChars + spokenChars }));
}

/**
 * The voicebot's reply comes sentence by sentence, and makes one entry.
 * @param {Say} say
 */
function enter(say) {
  const last = entries.at(-1);
  if (say.kind === "reply" && last?.type === "say" && last.kind === "reply" && last.state === "spoken") {
    return Object.assign(last, { text: `${last.text} ${say.text}`, earlierChars: Array.from(last.text).length + 1 });
  }
  add(say);
  return say;
}

/**
 * An announcement that was not heard to its end. It still holds, so it is shown in full.
 * @param {Entry | undefined} entry
 */
export function isMissed(entry) {
  return entry?.type === "say" && entry.kind === "announcement" && !/^(speaking|paused|spoken)$/.test(entry.state);
}

/**
 * A say's text as what has been heard, the word now sounding, and the rest.
 * @param {Say} say
 */
export function split(say) {
  const { text, state: sayState, spokenChars } = say;
  if (sayState === "spoken" || isMissed(say)) return { heard: text, word: "", rest: "" };
  const heard = Array.from(text).slice(0, spokenChars).join("");
  const rest = text.slice(heard.length);
  const next = sayState === "speaking" && /^([^\p{L}\p{N}]*)(\S+)/u.exec(rest);
  return next ? { heard: heard + next[1], word: next[2], rest: rest.slice(next[0].length) } : { heard, word: "", rest };
}

/** @param {Say} say */
export function speakerOf(say) {
  return say.kind === "announcement" ? t("announcement") : labelOf(say.agent);
}

/** @param {Say} say */
export function isCut(say) {
  return say.state !== "speaking" && say.state !== "paused" && split(say).rest.trim() !== "";
}

listen({
  news({ events, first }) {
    // The home call forgets a visit that has ended, but its transcript stays until the next begins.
    const ended = entries.at(-1)?.type === "ended";
    if (ended ? events.length : first) clear();
    if (first) says.clear();
    events.forEach(record);
    const say = state.speaking && says.get(state.speaking.seq);
    if (!state.speaking || say?.state !== "speaking") return;
    const spokenChars = say.earlierChars + state.speaking.spoken_chars;
    if (say.spokenChars !== spokenChars) touched.add(Object.assign(say, { spokenChars }));
  },
  lost() {
    for (const say of says.values()) if (say.state === "speaking") touched.add(Object.assign(say, { state: "paused" }));
  },
});

onRedraw(() => phase === "connecting" && entries.at(-1)?.type === "ended" && clear());
