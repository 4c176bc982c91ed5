// A permission request from an agent's client: its whole input, the time left, and Allow and Deny.

import { labelOf, serverNow, socket, state } from "../call.js";
import { element, make, showList, write } from "../dom.js";
import { onRedraw, redraw } from "../redraw.js";
import { t } from "../strings/index.js";
import { warn } from "./problem.js";
import { revealed } from "./reveal.js";

/** @import { Permission, PermissionEvent } from "../protocol.js" */

const sheet = element("permission", HTMLElement);
const scroller = element("permission-scroller", HTMLElement);
const allow = element("permission-allow", HTMLButtonElement);
const deny = element("permission-deny", HTMLButtonElement);

// A tap this soon after it appeared was meant for what was there before.
const SETTLE_MS = 1000;
// It stays this long after its end, so that a second tap does not land on what lies under it.
const LINGER_MS = 500;
const CLOCK_MS = 250;
// From the corner of the input to the foot of its first line.
const INSET_PX = 22;

/** @type {Permission | null} */
let shown = null;
/** @type {number | undefined} */
let openId;
let settled = false;
let timer = 0;
/** The start of its input has been on the screen. */
let seen = false;

/** The request that a tap or a typed word would answer now. */
export function answerable() {
  return settled && seen ? openId : undefined;
}

function inputIsInSight() {
  const { left, top } = (scroller.querySelector(".input dd") ?? scroller).getBoundingClientRect();
  return scroller.contains(document.elementFromPoint(left + INSET_PX, top + INSET_PX));
}

/** @param {PermissionEvent} event */
export function permissionText(event) {
  if (event.type === "permission_closed") return t(`permission_${event.outcome}`);
  return t("permissionAsked", { label: labelOf(event.agent), tool: event.tool });
}

/** @param {Permission} request */
function details({ tool, folder, fields }) {
  /** @type {(name: string, text: string) => HTMLElement} */
  const row = (name, text) => make("div", "", make("dt", "", ...revealed(name)), make("dd", "", ...revealed(text)));
  const where = make("dl", "where", row(t("tool"), tool), folder && row(t("folder"), folder));
  return make("div", "", where, make("dl", "input", ...fields.map(([name, text]) => row(name, text))));
}

function follow() {
  shown = state.permission ?? shown;
  if (state.permission?.id === openId) return;
  openId = state.permission?.id;
  settled = seen = false;
  clearTimeout(timer);
  timer = setTimeout(
    () => {
      shown = state.permission;
      settled = Boolean(shown);
      redraw();
    },
    openId ? SETTLE_MS : LINGER_MS,
  );
  if (!openId) return;
  scroller.scrollTop = 0;
  // A spoken word could grant it unseen behind one.
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

function drawClock() {
  if (!shown) return;
  const seconds = Math.max(0, Math.ceil(shown.expires_at - serverNow()));
  const behind = shown.behind ? `${t("moreRequests", { count: shown.behind })}\n` : "";
  write(element("permission-clock", HTMLElement), behind + t("secondsLeft", { seconds }));
  seen ||= inputIsInSight();
  // Not `disabled`, which would drop the keyboard's focus.
  allow.ariaDisabled = String(!answerable());
  deny.ariaDisabled = String(!settled);
  const unseenPx = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
  element("permission-more", HTMLElement).classList.toggle("due", unseenPx > 4);
}

onRedraw(() => {
  follow();
  sheet.hidden = !shown;
  showList(scroller, shown ? [shown] : [], ({ id }) => [id], details);
  if (!shown) return;
  write(element("permission-title", HTMLElement), t("permissionTitle", { label: shown.label }));
  const hint = shown.heard ? t(`heard_${shown.heard}`) : t(shown.by_voice ? "permissionHint" : "permissionHintStage");
  write(element("permission-hint", HTMLElement), hint);
  drawClock();
});

for (const button of [allow, deny]) {
  button.onclick = () => {
    if (button.ariaDisabled === "true") return;
    if (!socket.send({ type: "permit", id: openId, allow: button === allow })) warn("notSent");
  };
}
scroller.onscroll = drawClock;
setInterval(drawClock, CLOCK_MS);
