// How long the last turn took to be answered, and where the time went.

import { state } from "../call.js";
import { element, make, showList, write } from "../dom.js";
import { onRedraw } from "../redraw.js";
import { language, t } from "../strings/index.js";

const button = element("latency", HTMLButtonElement);

/** In their order, each with a colour that stands out from its neighbours'. */
const STAGES = /** @type {const} */ ([
  ["pause", "seat-5"],
  ["recognition", "seat-2"],
  ["patience", "seat-4"],
  ["agent", "seat-0"],
  ["synthesis", "seat-1"],
  ["queue", "seat-none"],
]);

/** @param {number} ms */
function seconds(ms) {
  return `${(ms / 1000).toLocaleString(language, { minimumFractionDigits: 2, maximumFractionDigits: 2 })} s`;
}

/** @param {NonNullable<typeof state.latency>} latency */
function build({ total_ms: totalMs, stages_ms: stagesMs }) {
  const bar = make("div", "bar");
  const rows = make("ul", "stages");
  for (const [stage, colour] of STAGES) {
    const ms = stagesMs[stage];
    if (typeof ms !== "number") continue;
    if (ms > 0) bar.appendChild(make("span", colour)).style.flexGrow = String(ms);
    rows.append(make("li", colour, t(`stage_${stage}`), make("b", "", `${ms.toLocaleString(language)} ms`)));
  }
  return make("div", "", make("p", "total", seconds(totalMs)), bar, rows);
}

onRedraw(() => {
  const { latency } = state;
  button.hidden = !latency;
  write(element("latency-figure", HTMLElement), latency ? seconds(latency.total_ms) : "");
  showList(element("stages", HTMLElement), latency ? [latency] : [], (shown) => [0, shown], build);
});
button.onclick = () => element("latency-dialog", HTMLDialogElement).showModal();
