// Each agent's board.

import { colourOf, socket, state } from "../call.js";
import { element, make, showList } from "../dom.js";
import { icon } from "../icons.js";
import { onRedraw, redraw } from "../redraw.js";
import { t } from "../strings/index.js";
import { age } from "./age.js";
import { avatar } from "./chips.js";
import { warn } from "./problem.js";

/** @import { Member } from "../protocol.js" */

// The server lets one request through in this time.
const ASK_AGAIN_MS = 8000;

/** @type {Set<string>} */
const asked = new Set();

/** @param {string} agent */
function askForUpdate(agent) {
  if (asked.has(agent)) return;
  if (!socket.send({ type: "status_request", agent })) return warn("notSent");
  asked.add(agent);
  redraw();
  setTimeout(() => {
    asked.delete(agent);
    redraw();
  }, ASK_AGAIN_MS);
}

/**
 * @param {"open" | "done"} name
 * @param {string[]} items
 */
function checklist(name, items) {
  const rows = items.map((item) => make("li", "", icon(name === "done" ? "check" : "circle"), make("span", "", item)));
  return items.length > 0 && make("div", `checklist ${name}`, make("h4", "", t(name)), make("ul", "", ...rows));
}

/** @param {{q: string, a: string}[]} faq */
function questions(faq) {
  const rows = faq.flatMap(({ q, a }) => [make("dt", "", q), make("dd", "", a)]);
  return faq.length > 0 && make("div", "faq", make("h4", "", t("faq")), make("dl", "", ...rows));
}

/** @param {Member} agent */
function askButton(agent) {
  const waiting = asked.has(agent.id);
  const ask = make(
    "button",
    "quiet",
    icon(waiting ? "check" : "refresh"),
    make("span", "", t(waiting ? "asked" : "askUpdate")),
  );
  ask.ariaDisabled = String(waiting);
  ask.onclick = () => askForUpdate(agent.id);
  return ask;
}

/** @param {Member} agent */
function hasLeft(agent) {
  return state.departed.includes(agent);
}

/** @param {Member} agent */
function build(agent) {
  const board = state.boards[agent.id];
  const corner = hasLeft(agent) ? make("p", "has-left", t("hasLeft")) : askButton(agent);
  const name = make("div", "board-name", make("h3", "", agent.label), board && age(board.at));
  const sheet = make(
    "article",
    `sheet board ${colourOf(agent.id)}`,
    make("div", "board-head", avatar(agent), name, corner),
  );
  if (board) {
    const lists = make("div", "checklists", checklist("open", board.open), checklist("done", board.done));
    sheet.append(
      make("div", "board-body", board.doing && make("p", "doing", board.doing), lists, questions(board.faq)),
    );
  } else {
    sheet.append(make("p", "faint", t("emptyBoard")));
  }
  return Object.assign(sheet, { id: `board-${agent.id}`, tabIndex: -1 });
}

onRedraw(() => {
  const list = element("board-list", HTMLElement);
  const owners = [...state.agents, ...state.departed.filter(({ id }) => state.boards[id])];
  /** @type {(agent: Member) => [string, ...unknown[]]} */
  const describe = (agent) => [agent.id, agent.label, state.boards[agent.id], asked.has(agent.id), hasLeft(agent)];
  showList(list, owners, describe, build);
});
