// What the server has told this page about the call, and the way to tell it things.

import { redraw } from "./redraw.js";
import { CallSocket } from "./socket.js";
import { setLanguage, t } from "./strings/index.js";

/** @import { CallEvent, State } from "./protocol.js" */

/**
 * @typedef {object} News
 * @property {CallEvent[]} events
 * @property {CallEvent[]} [preview] The newest events, ahead of a long replay.
 * @property {unknown[]} posts
 * @property {State} before
 * @property {boolean} first The socket is new.
 * @property {boolean} afresh Its events start from the beginning of the visit, not where the last socket's stopped.
 * @property {boolean} past It is part of the replay, so nothing in it has just happened.
 * @property {boolean} caughtUp
 *
 * @typedef {object} Listener
 * @property {(news: News) => void} [news]
 * @property {() => void} [lost] The socket has died, so who speaks is no longer known.
 * @property {(error: string, tap: string, id?: string) => void} [refused]
 * @property {(why: import("./strings/index.js").Phrase) => void} [gone]
 */

// As many as there are colours in theme.css.
const SEATS = 6;

/** @type {State} */
export let state = {
  home: false,
  visit: null,
  lang: document.documentElement.lang,
  langs: [],
  connection: null,
  hearing: null,
  failed_hearings: 0,
  storing: true,
  recording: false,
  vocabulary: { terms: [], fixed: [], lasting: false },
  upgrade: null,
  agent_link: "",
  voicebot: "",
  conversing: false,
  replying: false,
  small_model: false,
  paused: false,
  stage: null,
  speaking: null,
  agents: [],
  departed: [],
  boards: {},
  feeds: {},
  cards: [],
  decisions: [],
  pinned: null,
  permission: null,
  panel: null,
  ring: null,
  attention: { deaf: false, thinking: false, names_only: false },
  preferred: { speed: 1, voice: 0, everyone: false },
  knows_voice: false,
  asides: [],
  faint: 0,
  behind: false,
  latency: null,
};

/** @type {Listener[]} */
const listeners = [];
/** Those who have left are kept, since their words stay. @type {Map<string, {label: string, seat: number}>} */
const everJoined = new Map();
let clockOffsetS = 0;
let first = true;
let past = true;

export const socket = new CallSocket({
  opened() {
    first = past = true;
  },
  updated({ now, caught_up: caughtUp, state: changes, events, preview, posts, resumed }) {
    const before = state;
    state = { ...state, ...changes };
    clockOffsetS = now - Date.now() / 1000;
    for (const event of events.concat(preview ?? [])) if (event.type === "joined") everJoined.set(event.agent, event);
    for (const agent of [...state.departed, ...state.agents]) everJoined.set(agent.id, agent);
    setLanguage(state.lang);
    const news = { events, preview, posts, before, first, afresh: first && !resumed, past, caughtUp };
    for (const listener of listeners) listener.news?.(news);
    first = false;
    past = !caughtUp;
    redraw();
  },
  lost() {
    state = { ...state, speaking: null, hearing: null, permission: null };
    for (const listener of listeners) listener.lost?.();
    redraw();
  },
  refused(error, tap, id) {
    for (const listener of listeners) listener.refused?.(error, tap, id);
    redraw();
  },
  gone(why) {
    for (const listener of listeners) listener.gone?.(why);
    redraw();
  },
});

/** @param {Listener} listener */
export function listen(listener) {
  listeners.push(listener);
}

export function serverNow() {
  return Date.now() / 1000 + clockOffsetS;
}

/** @param {string} agent */
export function labelOf(agent) {
  return agent === "voicebot" ? state.voicebot : (everJoined.get(agent)?.label ?? t("agent"));
}

/**
 * The class that gives an element this agent's colour.
 * @param {string} agent
 */
export function colourOf(agent) {
  if (agent === "voicebot") return "seat-voicebot";
  const seat = everJoined.get(agent)?.seat;
  return seat === undefined ? "seat-none" : `seat-${seat % SEATS}`;
}
