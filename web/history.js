// What has been said in the call, as the entries of its transcript. A say enters when it starts to be spoken.
// When the home call ends, its entries stay, and those of the next visit follow them.

import { labelOf, listen, state } from "./call.js";
import { t } from "./strings/index.js";

/** @import { CallEvent } from "./protocol.js" */

/**
 * @typedef {object} Say
 * @property {"say"} type
 * @property {number} seq
 * @property {number} at
 * @property {number} queuedAt
 * @property {string} agent
 * @property {string} kind
 * @property {string} text
 * @property {string} state
 * @property {number} spokenChars
 * @property {number} earlierChars Of a reply, the sentences before its latest.
 */

/** @typedef {{type: "aside", id: number, seq: number, at: number, text: string}} Aside */

/**
 * @typedef {Say | Aside
 *   | Exclude<CallEvent, {type: "say" | "say_moved" | "reworded" | "corrected" | "scratched" | "forgot"}>} Entry
 */

class History {
  /** It is replaced when its beginning changes. @type {Entry[]} */
  entries = [];
  /** Entries that have changed since the transcript last drew them. @type {Set<Entry>} */
  touched = new Set();
  /** @type {Say[]} */
  missed = [];
  /** The turns that no agent had got when their call ended. @type {Set<number>} */
  unclaimed = new Set();
  /** Whether anything was said or typed. */
  talked = false;
  /** Those that have not finished. @type {Map<number, Say>} */
  #says = new Map();
  /** @type {Map<number, Aside>} */
  #asides = new Map();
  /** The say that was sounding when the socket died. @type {Say | undefined} */
  #stalled;

  get speaking() {
    const say = state.speaking && this.#says.get(state.speaking.seq);
    return say?.state === "speaking" ? say : undefined;
  }

  /** @param {CallEvent[]} events */
  take(events) {
    if (this.#stalled) this.#change(this.#stalled, { state: "speaking" });
    this.#stalled = undefined;
    for (const event of events) this.#record(event);
    const say = this.speaking;
    if (!say || !state.speaking) return;
    const spokenChars = say.earlierChars + state.speaking.spoken_chars;
    if (say.spokenChars !== spokenChars) this.#change(say, { spokenChars });
  }

  /** They are no events, so each finds its place by its time. */
  placeAsides() {
    for (const [id, entry] of this.#asides) {
      if (state.asides.some((aside) => aside.id === id)) continue;
      const index = this.entries.lastIndexOf(entry);
      if (index >= 0) this.entries.splice(index, 1);
      this.#asides.delete(id);
    }
    for (const aside of state.asides.filter(({ id }) => !this.#asides.has(id))) {
      const index = this.entries.findLastIndex(({ at }) => at <= aside.at);
      const entry = /** @type {const} */ ({ type: "aside", seq: this.entries[index]?.seq ?? 0, ...aside });
      this.entries.splice(index + 1, 0, entry);
      this.#asides.set(aside.id, entry);
    }
  }

  stall() {
    this.#stalled ??= [...this.#says.values()].find((say) => say.state === "speaking");
    if (this.#stalled) this.#change(this.#stalled, { state: "paused" });
  }

  /** @param {CallEvent} event */
  #record(event) {
    if (event.type === "say") {
      this.#says.set(event.seq, { ...event, queuedAt: event.at, state: "queued", spokenChars: 0, earlierChars: 0 });
    } else if (event.type === "reworded") {
      const say = this.#says.get(event.seq);
      if (say) say.text = event.text;
    } else if (event.type === "say_moved") {
      this.#move(event);
    } else if (event.type === "corrected") {
      const turn = this.entries.findLast(({ seq, type }) => type === "turn" && seq === event.turn);
      if (turn) this.touched.add(Object.assign(turn, { text: event.text, learned: event.learned }));
      if (turn && event.reopened) Object.assign(turn, { decided: undefined });
    } else if (event.type === "scratched") {
      const turn = this.entries.findLast(({ seq, type }) => type === "turn" && seq === event.turn);
      if (turn) this.touched.add(Object.assign(turn, { takenBack: true, decided: undefined }));
    } else if (event.type === "forgot") {
      this.#forget(event.through);
    } else {
      if (event.type === "turn" && event.continues) this.#withdrawLastTurn();
      if (event.type === "ended") this.#markUnclaimed(event.unread);
      this.#add(event);
    }
  }

  /** @param {Entry} entry */
  #add(entry) {
    this.entries.push(entry);
    this.talked ||= isSpeech(entry);
  }

  /**
   * @param {Say} say
   * @param {Partial<Say>} changes
   */
  #change(say, changes) {
    this.touched.add(Object.assign(say, changes));
  }

  #withdrawLastTurn() {
    const index = this.entries.findLastIndex(({ type }) => type === "turn" || type === "ended");
    if (this.entries[index]?.type === "turn") this.entries.splice(index, 1);
  }

  /** @param {number[]} unread */
  #markUnclaimed(unread) {
    for (const seq of unread) this.unclaimed.add(seq);
    const visit = this.entries.slice(this.entries.findLastIndex(({ type }) => type === "ended") + 1);
    // None of them can be corrected any more.
    for (const entry of visit) if (entry.type === "turn") this.touched.add(entry);
  }

  /** @param {number} through What the server has deleted does not stay on the page. */
  #forget(through) {
    this.entries = this.entries.filter(({ seq }) => seq > through);
    this.missed = this.missed.filter(({ seq }) => seq > through);
    this.talked = this.entries.some(isSpeech);
  }

  /** @param {{seq: number, state: string, spoken_chars: number, at: number}} moved */
  #move({ seq, state: next, spoken_chars: spokenChars, at }) {
    let say = this.#says.get(seq);
    if (!say || next === "queued") return;
    this.#says.delete(seq);
    if (say.state === "queued") {
      if ((next === "dropped" || next === "replaced") && say.kind !== "announcement") return;
      say = this.#enter(Object.assign(say, { at }));
    }
    if (next === "speaking" || next === "paused") this.#says.set(seq, say);
    this.#change(say, { state: next, spokenChars: say.earlierChars + spokenChars });
    if (isMissed(say)) this.missed.push(say);
  }

  /**
   * The voicebot's reply comes sentence by sentence, and makes one entry.
   * @param {Say} say
   */
  #enter(say) {
    const last = this.entries.at(-1);
    if (say.kind === "reply" && last?.type === "say" && last.kind === "reply" && last.state === "spoken") {
      return Object.assign(last, { text: `${last.text} ${say.text}`, earlierChars: Array.from(last.text).length + 1 });
    }
    this.#add(say);
    return say;
  }
}

let whole = new History();
/** The one on show. During a long replay it has only the newest entries. */
export let history = whole;

export function isWhole() {
  return history === whole;
}

/** All that has been replayed so far. */
export function allEntries() {
  return whole.entries;
}

/** @param {Entry} entry */
export function isSpeech({ type }) {
  return type === "say" || type === "turn";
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
  news({ events, preview, first, afresh, caughtUp }) {
    if (afresh) whole = new History();
    whole.take(events);
    if (caughtUp || (first && !preview)) history = whole;
    else if (first) history = new History();
    if (!isWhole()) history.take(preview ?? []);
    if (caughtUp) whole.placeAsides();
  },
  lost() {
    history.stall();
  },
});
