// The agents' feeds as one timeline, newest first.

import { age } from "./age.js";
import { colourOf, labelOf, state } from "./call.js";
import { element, make, showList } from "./dom.js";
import { onRedraw } from "./redraw.js";

/** @param {{agent: string, text: string, at: number}} line */
function build({ agent, text, at }) {
  const byline = make("p", "byline", make("b", "", labelOf(agent)), age(at));
  return make("li", colourOf(agent), byline, make("p", "words", text));
}

onRedraw(() => {
  const lines = Object.entries(state.feeds).flatMap(([agent, feed]) => feed.map((line) => ({ agent, ...line })));
  lines.reverse().sort((one, other) => other.at - one.at);
  showList(element("feed-list", HTMLElement), lines, (line) => [JSON.stringify(line)], build);
});
