// How long the last turn took to be answered, and where the time went.

import { state } from "./call.js";
import { element, make, showList, write } from "./dom.js";
import { onRedraw } from "./redraw.js";
import { language, t } from "./strings.js";

const button = element("latency", HTMLButtonElement);

const STAGES = /** @type {const} */ (["pause", "recognition", "patience", "agent", "synthesis", "queue"]);

/** @param {number} ms */
function seconds(ms) {
  return `${(ms / 1000).toLocaleString(language, { minimumFractionDigits: 2, maximumFractionDigits: 2 })} s`;
}

/** @param {NonNullable<typeof state.latency>} latency */
function build({ total_ms: totalMs, stages_ms: stagesMs }) {
  const bar = make("div", "bar");
  const rows = make("ul", "stages");
  STAGES.forEach((stage, index) => {
    const ms = stagesMs[stage];
    if (typeof ms !== "number") return;
    if (ms > 0) bar.appendChild(make("span", `seat-${index}`)).style.flexGrow = String(ms);
    rows.append(make("li", `seat-${index}`, t(`stage_${stage}`), make("b", "", `${ms.toLocaleString(language)} ms`)));
  });
  return make("div", "", make("p", "total", seconds(totalMs)), bar, rows);
}

onRedraw(() => {
  const { latency } = state;
  button.hidden = !latency;
  write(element("latency-figure", HTMLElement), latency ? seconds(latency.total_ms) : "");
  showList(element("stages", HTMLElement), latency ? [latency] : [], (shown) => [0, shown], build);
});
button.onclick = () => element("latency-dialog", HTMLDialogElement).showModal();
