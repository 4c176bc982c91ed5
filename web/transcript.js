// What has been said. A say appears when it starts to be spoken, with what was cut off struck through.

import { element, textNode } from "./dom.js";

const scroller = element("scroller", HTMLElement);
const list = element("transcript", HTMLOListElement);
const partial = element("partial", HTMLElement);

/** @type {Map<string, string>} */
const labels = new Map();
/** @type {Map<number, {agent: string, text: string, item?: HTMLElement}>} */
const says = new Map();
/** @type {HTMLElement | null} */
let lastTurn = null;

export function clear() {
  list.replaceChildren();
  says.clear();
  lastTurn = null;
}

/** @param {string} agent */
export function labelOf(agent) {
  return labels.get(agent) ?? "Agent";
}

/**
 * @param {import("./socket.js").CallEvent[]} events
 * @param {string | null} hearing
 */
export function update(events, hearing) {
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 80;
  events.forEach(show);
  partial.hidden = !hearing;
  partial.textContent = `${hearing} …`;
  if (atEnd) scroller.scrollTop = scroller.scrollHeight;
}

/** @param {import("./socket.js").CallEvent} event */
function show(event) {
  switch (event.type) {
    case "turn":
      if (event.continues) lastTurn?.remove();
      lastTurn = list.appendChild(textNode("li", event.text, "person"));
      break;
    case "joined":
      labels.set(event.agent, event.label);
      list.append(textNode("li", `${event.label} joined`, "note"));
      break;
    case "left":
      list.append(textNode("li", `${labelOf(event.agent)} left`, "note"));
      break;
    case "say":
      says.set(event.seq, { agent: event.agent, text: event.text });
      break;
    case "say_moved":
      showSay(event.seq, event.state, event.spoken_chars);
      break;
    case "ended":
      list.append(textNode("li", "Call ended", "note"));
  }
}

/**
 * @param {number} seq
 * @param {string} state
 * @param {number} spokenChars
 */
function showSay(seq, state, spokenChars) {
  const say = says.get(seq);
  if (state !== "speaking" && state !== "paused") says.delete(seq);
  if (!say || state === "dropped" || state === "replaced") return;
  say.item ??= list.appendChild(textNode("li", "", "agent"));
  say.item.dataset.state = state;
  const speaker = labelOf(say.agent) + (state === "failed" ? " (the voice failed)" : "");
  // The server counts code points.
  const characters = Array.from(say.text);
  const cut = state === "interrupted" ? spokenChars : characters.length;
  say.item.replaceChildren(textNode("b", speaker), characters.slice(0, cut).join(""));
  if (cut < characters.length) say.item.append(textNode("s", characters.slice(cut).join("")));
}
