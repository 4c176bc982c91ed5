// Which panel is open, and how much is new in the others. "Talk" is the conversation with no panel.
// The stage counts as one, which fills the window.

import { listen, state } from "../call.js";
import { element, write } from "../dom.js";
import { history, isMissed } from "../history.js";
import { tab } from "../memory.js";
import { over } from "../presence.js";
import { onRedraw, redraw } from "../redraw.js";
import { t } from "../strings/index.js";

const NAMES = /** @type {const} */ (["stage", "talk", "boards", "feed", "cards", "decisions"]);
const ASKED_FOR = /** @type {const} */ ({
  none: "talk",
  board: "boards",
  log: "feed",
  cards: "cards",
  decisions: "decisions",
});

/** @typedef {typeof NAMES[number]} Panel */

const stageTab = element("tab-stage", HTMLButtonElement);
const leaveStage = element("leave-stage", HTMLButtonElement);

// As in layout.css: here a panel goes beside the conversation.
const wide = matchMedia("(min-width: 56rem) and (min-height: 32rem)");

/** @returns {Panel} */
export function currentPanel() {
  const chosen = NAMES.find((name) => name === tab.panel && (name !== "stage" || hasStage()));
  return chosen ?? (wide.matches ? "boards" : "talk");
}

function hasStage() {
  return Boolean(state.stage) && !over;
}

/**
 * A missed announcement that the conversation has not been on show for.
 * @param {import("../history.js").Entry} entry
 */
export function isUnread(entry) {
  return isMissed(entry) && entry.at > (tab.seen.talk ?? 0);
}

/** @param {Panel} name */
function isOnShow(name) {
  return name === currentPanel() || (name === "talk" && wide.matches && currentPanel() !== "stage");
}

/** For words of the person's that went nowhere, which must not stay behind a panel. */
export function revealTalk() {
  if (!isOnShow("talk")) openPanel("talk");
}

/** @param {Panel} name An agent's wish. Nothing is pulled away from under the keyboard. */
function offer(name) {
  const inUse = document.querySelector(".panel :focus-visible, .panel:focus-visible");
  const typing = name === "stage" && document.querySelector("#typed:focus:not(:placeholder-shown)");
  if (!inUse && !typing) openPanel(name);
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
  if (name === "talk") return history.missed.map(({ at }) => at);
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
  if (!isOnShow(name)) return unseen.length;
  if (unseen.length) tab.seen = { ...tab.seen, [name]: unseen.reduce((one, other) => Math.max(one, other)) };
  return 0;
}

listen({
  news({ events, afresh }) {
    if (!afresh && events.some((event) => event.type === "ended" && event.unread.length)) revealTalk();
    if (state.panel && state.panel.seq !== tab.panelSeq) {
      tab.panelSeq = state.panel.seq;
      offer(state.panel.name === "none" && state.stage ? "stage" : ASKED_FOR[state.panel.name]);
    }
    if (state.stage && state.stage.url !== tab.stage) {
      tab.stage = state.stage.url;
      offer("stage");
    }
  },
});

onRedraw(() => {
  document.body.dataset.panel = currentPanel();
  let behind = 0;
  for (const name of NAMES) {
    const button = element(`tab-${name}`, HTMLButtonElement);
    const count = countFor(name);
    button.ariaCurrent = String(name === currentPanel());
    button.ariaLabel = count ? t(name === "decisions" ? "unanswered" : "unseen", { name: t(name), count }) : null;
    if (name === "stage") continue;
    // Boards and the feed change all the time, and would keep the badge lit.
    if (name !== "boards" && name !== "feed") behind += count;
    write(element(`count-${name}`, HTMLElement), count ? String(count) : "");
    if (name !== "talk") element(name, HTMLElement).hidden = name !== currentPanel();
  }
  stageTab.hidden = !hasStage();
  write(element("count-behind", HTMLElement), behind ? String(behind) : "");
  leaveStage.ariaLabel = behind ? t("unseen", { name: t("leaveStage"), count: behind }) : t("leaveStage");
});

for (const name of NAMES) element(`tab-${name}`, HTMLButtonElement).onclick = () => openPanel(name);
// Each of these two goes when it is pressed, and hands the keyboard's place on.
stageTab.onclick = () => openPanel("stage", "leave-stage");
leaveStage.onclick = () => openPanel("talk", "tab-talk");
wide.onchange = redraw;
