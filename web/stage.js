// The stage: an agent's HTML file in a sandboxed frame, and what is posted to it.

import { listen, state } from "./call.js";
import { element, make } from "./dom.js";
import { over } from "./presence.js";
import { onRedraw } from "./redraw.js";
import { forward, newStage } from "./stage-messages.js";
import { t } from "./strings.js";

const holder = element("stage", HTMLElement);

// As in the server's header. With allow-same-origin, the stage could take its own sandbox off.
const SANDBOX = "allow-scripts allow-forms allow-pointer-lock";
const MAX_WAITING_POSTS = 100;

/** @type {HTMLIFrameElement | null} */
let frame = null;
let loaded = false;
/** @type {unknown[]} */
let waiting = [];

/**
 * A new frame each time, since loading into the old one would add to the tab's history.
 * @param {string} url
 */
function load(url) {
  const hadFocus = frame && document.activeElement === frame;
  const next = Object.assign(make("iframe"), { referrerPolicy: "no-referrer", title: t("stage") });
  next.setAttribute("sandbox", SANDBOX);
  next.src = url;
  next.onload = () => {
    loaded = true;
    deliver();
  };
  frame = next;
  loaded = false;
  newStage();
  holder.replaceChildren(next);
  if (hadFocus) next.focus();
}

function deliver() {
  // A sandboxed frame has no origin to name.
  if (loaded) for (const payload of waiting.splice(0)) frame?.contentWindow?.postMessage(payload, "*");
}

listen({
  news({ before, posts }) {
    const { stage } = state;
    if (stage?.url !== before.stage?.url) waiting = [];
    if (!stage) return;
    if (stage.url !== before.stage?.url || stage.saves !== before.stage.saves) load(stage.url);
    waiting = [...waiting, ...posts].slice(-MAX_WAITING_POSTS);
    deliver();
  },
});

onRedraw(() => {
  if (!frame) return;
  frame.title = t("stage");
  if (state.stage && !over) return;
  frame.remove();
  frame = null;
});

addEventListener("message", ({ source, data }) => {
  if (source && source === frame?.contentWindow) forward(data);
});
