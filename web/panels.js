// Which panel is open, and how much is new in the others. "Talk" is the conversation with no panel.

import { listen, state } from "./call.js";
import { element, write } from "./dom.js";
import { tab } from "./memory.js";
import { onRedraw, redraw } from "./redraw.js";
import { t } from "./strings.js";

const NAMES = /** @type {const} */ (["talk", "boards", "feed", "cards", "decisions"]);
const ASKED_FOR = /** @type {const} */ ({
  none: "talk",
  board: "boards",
  log: "feed",
  cards: "cards",
  decisions: "decisions",
});

/** @typedef {typeof NAMES[number]} Panel */

// As in layout.css: here a panel goes beside the conversation.
const wide = matchMedia("(min-width: 56rem) and (min-height: 32rem)");

/** @returns {Panel} */
export function currentPanel() {
  return NAMES.find((name) => name === tab.panel) ?? (wide.matches ? "boards" : "talk");
}

/**
 * @param {Panel} name
 * @param {string} [id] What the person asked to see in it.
 */
export function openPanel(name, id) {
  tab.panel = name;
  redraw();
  if (!id) return;
  // Once it has been drawn.
  queueMicrotask(() => {
    const target = document.getElementById(id);
    target?.scrollIntoView({ block: "nearest" });
    target?.focus({ preventScroll: true });
  });
}

/** @param {Panel} name */
function timesIn(name) {
  if (name === "boards") return Object.values(state.boards).map(({ at }) => at);
  if (name === "feed") return Object.values(state.feeds).flatMap((lines) => lines.map(({ at }) => at));
  return name === "cards" ? state.cards.map(({ at }) => at) : [];
}

/**
 * A decision counts for as long as it is open, seen or not.
 * @param {Panel} name
 */
function countFor(name) {
  if (name === "decisions") return state.decisions.filter((decision) => decision.state === "open").length;
  const unseen = timesIn(name).filter((at) => at > (tab.seen[name] ?? 0));
  if (name !== currentPanel()) return unseen.length;
  if (unseen.length) tab.seen = { ...tab.seen, [name]: Math.max(...unseen) };
  return 0;
}

listen({
  news() {
    if (!state.panel || state.panel.seq === tab.panelSeq) return;
    tab.panelSeq = state.panel.seq;
    // Nothing is pulled away from under the keyboard.
    const inUse = document.querySelector(".panel :focus-visible, .panel:focus-visible");
    if (!inUse) openPanel(ASKED_FOR[state.panel.name]);
  },
});

onRedraw(() => {
  document.body.dataset.panel = currentPanel();
  for (const name of NAMES) {
    const button = element(`tab-${name}`, HTMLButtonElement);
    const count = countFor(name);
    button.ariaCurrent = String(name === currentPanel());
    button.ariaLabel = count ? t(name === "decisions" ? "unanswered" : "unseen", { name: t(name), count }) : null;
    if (name === "talk") continue;
    write(element(`count-${name}`, HTMLElement), count ? String(count) : "");
    element(name, HTMLElement).hidden = name !== currentPanel();
  }
});

for (const name of NAMES) element(`tab-${name}`, HTMLButtonElement).onclick = () => openPanel(name);
wide.onchange = redraw;
