// What has been said in the call, as the entries of its transcript. A say enters when it starts to be spoken.

import { listen, state } from "./call.js";
import { phase } from "./presence.js";
import { onRedraw } from "./redraw.js";

/**
 * @typedef {{type: "say", at: number, agent: string, text: string, state: string, spokenChars: number}} Say
 * @typedef {Say | Exclude<import("./protocol.js").CallEvent, {type: "say" | "say_moved"}>} Entry
 */

/** @type {Entry[]} */
export let entries = [];
/** Entries that are new, changed or withdrawn since the transcript last drew them. @type {Set<Entry>} */
export const touched = new Set();
/** Those that have not finished. @type {Map<number, Say>} */
const says = new Map();

function clear() {
  entries = [];
  says.clear();
  touched.clear();
}

/** @param {Entry} entry */
function add(entry) {
  entries.push(entry);
  touched.add(entry);
}

/** @param {import("./protocol.js").CallEvent} event */
function record(event) {
  if (event.type === "say") {
    says.set(event.seq, { ...event, state: "queued", spokenChars: 0 });
  } else if (event.type === "say_moved") {
    move(event);
  } else {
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
  const say = says.get(seq);
  if (!say || next === "queued") return;
  if (next !== "speaking" && next !== "paused") says.delete(seq);
  if (say.state === "queued") {
    if (next === "dropped" || next === "replaced") return;
    add(Object.assign(say, { at }));
  }
  touched.add(Object.assign(say, { state: next, spokenChars }));
}

/**
 * A say's text as what has been heard, the word now sounding, and the rest.
 * @param {Say} say
 */
export function split({ text, state: sayState, spokenChars }) {
  if (sayState === "spoken") return { heard: text, word: "", rest: "" };
  const heard = Array.from(text).slice(0, spokenChars).join("");
  const rest = text.slice(heard.length);
  const next = sayState === "speaking" && /^([^\p{L}\p{N}]*)(\S+)/u.exec(rest);
  return next ? { heard: heard + next[1], word: next[2], rest: rest.slice(next[0].length) } : { heard, word: "", rest };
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
    events.forEach(record);
    const say = state.speaking && says.get(state.speaking.seq);
    if (state.speaking && say?.state === "speaking" && say.spokenChars !== state.speaking.spoken_chars) {
      touched.add(Object.assign(say, { spokenChars: state.speaking.spoken_chars }));
    }
  },
});

onRedraw(() => phase === "connecting" && entries.at(-1)?.type === "ended" && clear());
