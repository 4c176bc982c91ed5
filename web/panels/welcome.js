// The first screen, and what is said of a call that no agent has joined.

import { state } from "../call.js";
import { copyOnTap } from "../clipboard.js";
import { element, make, showList, withCommands, write } from "../dom.js";
import { history } from "../history.js";
import { tab } from "../memory.js";
import { inCall, listening, phase } from "../presence.js";
import { onRedraw } from "../redraw.js";
import { t } from "../strings/index.js";

/** @param {boolean} small */
function voicebotNote(small) {
  const label = state.voicebot;
  const who = make("p", "", make("b", "", t("answersForNow", { label })), small && ` ${t("smallModel")}`);
  const agent = t(state.home ? "getAgentHome" : "getAgent");
  return make("div", "", who, make("p", "", ...withCommands(small ? `${agent} ${t("getModel")}` : agent)));
}

onRedraw(() => {
  const talked = history.talked || tab.outbox.length > 0;
  const shown = state.cards.length + state.decisions.length + Object.keys({ ...state.boards, ...state.feeds }).length;
  document.body.classList.toggle("welcoming", phase === "idle" && !talked && !shown && !state.stage);
  const alone = phase === "live" && !listening && !state.agents.length;
  const note = element("voicebot-note", HTMLElement);
  note.hidden = !state.conversing || !inCall();
  showList(note, note.hidden ? [] : [state.small_model], (small) => [0, small], voicebotNote);
  element("no-agent", HTMLElement).hidden = !alone || state.conversing;
  element("nothing-yet", HTMLElement).hidden = !listening || talked;
  write(element("no-agent-text", HTMLElement), t(state.home ? "noAgentHome" : "noAgentYet"));
});

for (const id of ["invite", "invite-first"]) {
  copyOnTap(element(id, HTMLButtonElement), () => t("invite", { link: state.agent_link }));
}
