// The agents' feeds as one timeline, newest first.

import { colourOf, labelOf, state } from "../call.js";
import { element, make, showList } from "../dom.js";
import { onRedraw } from "../redraw.js";
import { t } from "../strings/index.js";
import { age } from "./age.js";

/** @param {string} agent */
function hasLeft(agent) {
  return state.departed.some(({ id }) => id === agent);
}

/** @param {{agent: string, text: string, at: number}} line */
function build({ agent, text, at }) {
  const left = hasLeft(agent) && make("span", "has-left", t("hasLeft"));
  const byline = make("p", "byline", make("b", "", labelOf(agent)), left, age(at));
  return make("li", colourOf(agent), byline, make("p", "words", text));
}

onRedraw(() => {
  const lines = Object.entries(state.feeds).flatMap(([agent, feed]) => feed.map((line) => ({ agent, ...line })));
  lines.reverse().sort((one, other) => other.at - one.at);
  showList(element("feed-list", HTMLElement), lines, (line) => [JSON.stringify(line), hasLeft(line.agent)], build);
});
