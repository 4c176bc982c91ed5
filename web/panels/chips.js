// A chip in the header for each agent. A tap on it opens its board. With no agent, the voicebot has one.

import { colourOf, state } from "../call.js";
import { element, make, showList } from "../dom.js";
import { icon } from "../icons.js";
import { inCall } from "../presence.js";
import { onRedraw } from "../redraw.js";
import { t } from "../strings/index.js";
import { openPanel } from "./tabs.js";

/** @import { Agent } from "../protocol.js" */

/** @param {Agent} agent */
export function waitingText({ waiting }) {
  return waiting === 1 ? t("oneWaiting") : t("manyWaiting", { count: waiting });
}

/**
 * Its board's emoji, or else the first letter of its label.
 * @param {import("../protocol.js").Member} agent
 */
export function avatar({ id, label }) {
  const face = make("span", "avatar", state.boards[id]?.emoji || Array.from(label)[0]?.toUpperCase());
  face.ariaHidden = "true";
  return face;
}

/** @param {Agent} agent */
function activityOf(agent) {
  return state.speaking?.agent === agent.id ? "speaking" : agent.state;
}

/** @param {Agent} agent */
function build(agent) {
  const activity = activityOf(agent);
  const text = make("span", "chip-text", make("b", "", agent.label), make("small", "", t(`agent_${activity}`)));
  const chip = make("button", `chip ${colourOf(agent.id)}`, avatar(agent), text);
  chip.dataset.state = activity;
  if (agent.waiting) {
    const count = Object.assign(make("span", "badge", String(agent.waiting)), { ariaHidden: "true" });
    chip.append(count, make("span", "unseen", waitingText(agent)));
  }
  chip.onclick = () => openPanel("boards", `board-${agent.id}`);
  return make("li", "", chip);
}

function voicebotActivity() {
  if (state.paused) return "paused";
  if (state.speaking) return "speaking";
  return state.replying ? "thinking" : "listening";
}

/** @param {ReturnType<typeof voicebotActivity>} activity */
function buildVoicebot(activity) {
  const text = make("span", "chip-text", make("b", "", state.voicebot), make("small", "", t(`agent_${activity}`)));
  const chip = make("div", `chip ${colourOf("voicebot")}`, make("span", "avatar", icon("voicebot")), text);
  chip.dataset.state = activity;
  return make("li", "", chip);
}

onRedraw(() => {
  const chips = element("chips", HTMLElement);
  const conversing = state.conversing && inCall();
  chips.hidden = !state.agents.length && !conversing;
  if (conversing) return showList(chips, [voicebotActivity()], (activity) => ["voicebot", activity], buildVoicebot);
  showList(chips, state.agents, (agent) => [agent.id, agent, activityOf(agent), state.boards[agent.id]?.emoji], build);
});
