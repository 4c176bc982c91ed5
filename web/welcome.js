// The first screen, and the invite for a call that no agent has joined.

import { state } from "./call.js";
import { copyOnTap } from "./clipboard.js";
import { element, write } from "./dom.js";
import { entries } from "./history.js";
import { phase } from "./presence.js";
import { onRedraw } from "./redraw.js";
import { t } from "./strings.js";

onRedraw(() => {
  const talked = entries.some(({ type }) => type === "say" || type === "turn");
  const shown = state.cards.length + state.decisions.length + Object.keys({ ...state.boards, ...state.feeds }).length;
  document.body.classList.toggle("welcoming", phase === "idle" && !talked && !shown);
  element("no-agent", HTMLElement).hidden = phase !== "live" || state.agents.length > 0;
  write(element("no-agent-text", HTMLElement), t(state.home ? "noAgentHome" : "noAgentYet"));
});

for (const id of ["invite", "invite-first"]) {
  copyOnTap(element(id, HTMLButtonElement), () => t("invite", { link: state.agent_link }));
}
