// Decisions: all of them in their panel, and the one that was last read aloud pinned above the dock.
// An answer must land on what the person has read, so a decision that has only just come into place takes none.

import { colourOf, listen, socket, state } from "../call.js";
import { element, make, showList } from "../dom.js";
import { icon } from "../icons.js";
import { onRedraw, redraw } from "../redraw.js";
import { t } from "../strings/index.js";
import { warn } from "./problem.js";
import { currentPanel, openPanel } from "./tabs.js";

/** @import { Decision } from "../protocol.js" */

// Buttons that have only just come under a finger take no tap for this long.
const SETTLE_MS = 600;

/** @type {Decision | undefined} */
let pinned;
/** When an agent last put another decision in the place of the pinned one. */
let swappedAt = Number.NEGATIVE_INFINITY;
let panelWasOpen = false;
let settling = 0;

/** @param {import("../protocol.js").Decided} decided What a spoken or typed turn was taken to decide. */
export function verdictText({ number, choice, option }) {
  return `${t("decision", { number })}: ${option ?? optionsOf({ options: [] })[choice]}`;
}

/** @param {{options: string[]}} decision */
export function optionsOf({ options }) {
  return options.length ? options : [t("yes"), t("no")];
}

/** The open decisions that the person can see, and whether they have had the time to. */
export function decisionsOnShow() {
  const cards = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".decision[data-state=open]"));
  const ids = [...cards].filter(isInSight).map((card) => card.dataset.id ?? "");
  return { ids, settled: performance.now() - swappedAt >= SETTLE_MS };
}

/** @param {HTMLElement} card Its question must be. Hidden, covered and scrolled away all come out the same. */
function isInSight(card) {
  const question = card.querySelector(".question") ?? card;
  const { left, top, width, height } = question.getBoundingClientRect();
  return question.contains(document.elementFromPoint(left + width / 2, top + height / 2));
}

function settle() {
  clearTimeout(settling);
  settling = setTimeout(() => {
    settling = 0;
    redraw();
  }, SETTLE_MS);
}

/**
 * @param {Decision} decision
 * @param {string} text
 * @param {number} choice
 */
function option(decision, text, choice) {
  const chosen = decision.state === "answered" && decision.choice === choice;
  const recommended = decision.recommend === choice;
  const label = make("span", "", text, recommended && make("small", "", t("recommended")));
  const button = make("button", recommended ? "option recommended" : "option", label);
  if (decision.state === "answered") button.ariaPressed = String(chosen);
  // Not `disabled`, which would drop the keyboard's focus.
  button.ariaDisabled = String(decision.state !== "open" || settling > 0);
  button.onclick = () => {
    if (button.ariaDisabled === "true") return;
    if (socket.send({ type: "decide", id: decision.id, choice })) settle();
    else warn("notSent");
  };
  return button;
}

/** @param {Decision} decision */
function outcome({ state: stage, by }) {
  if (stage === "open") return t("waitsForYou");
  return stage === "withdrawn" ? t("withdrawn") : t(`by_${by ?? "tap"}`);
}

/** @param {Decision} decision */
function build(decision) {
  const number = make("span", "", t("decision", { number: decision.number }));
  const byline = make("p", "byline", make("b", "", decision.label), number, make("span", "outcome", outcome(decision)));
  const options = make("div", "options", ...optionsOf(decision).map((text, index) => option(decision, text, index)));
  const sheet = make(
    "article",
    `sheet decision ${colourOf(decision.agent)}`,
    byline,
    make("p", "question", decision.question),
    options,
  );
  Object.assign(sheet.dataset, { state: decision.state, id: decision.id });
  return sheet;
}

/**
 * @param {Decision} newest
 * @param {number} count
 */
function others(newest, count) {
  const detail = make("small", "", `${newest.label} · ${t("moreDecisions", { count })}`);
  const text = make("span", "strip-text", make("b", "", newest.question), detail);
  const open = make("button", "strip", make("span", "thumb", icon("decisions")), text);
  open.onclick = () => openPanel("decisions", `decision-${newest.id}`);
  return make("div", `preview ${colourOf(newest.agent)}`, open);
}

listen({
  news({ before }) {
    // An agent has changed the panel, or the server has dropped the oldest decision from the top of the list.
    if (state.panel?.seq !== before.panel?.seq || state.decisions[0]?.id !== before.decisions[0]?.id) settle();
  },
});

onRedraw(() => {
  const open = state.decisions.filter((decision) => decision.state === "open");
  const next = open.find(({ id }) => id === state.pinned);
  if (next && next.id !== pinned?.id) {
    settle();
    const before = state.decisions.find(({ id }) => id === pinned?.id);
    if (before && before.state !== "answered") swappedAt = performance.now();
  }
  pinned = next;
  const rest = open.filter((decision) => decision !== pinned);
  /** @type {(decision: Decision) => [string, ...unknown[]]} */
  const describe = (decision) => [decision.id, decision, colourOf(decision.agent), settling > 0];
  const list = element("decision-list", HTMLElement);
  showList(list, state.decisions, describe, (decision) =>
    Object.assign(build(decision), { id: `decision-${decision.id}`, tabIndex: -1 }),
  );
  showList(element("pinned-decision", HTMLElement), pinned ? [pinned] : [], describe, build);
  showList(
    element("pinned-others", HTMLElement),
    rest.slice(-1),
    ({ id }) => [id, rest.length],
    (newest) => others(newest, rest.length),
  );

  const panelIsOpen = currentPanel() === "decisions";
  if (panelIsOpen && !panelWasOpen) {
    queueMicrotask(() => list.querySelector("[data-state=open]")?.scrollIntoView({ block: "nearest" }));
  }
  panelWasOpen = panelIsOpen;
});
