// The stage: an agent's HTML file in a sandboxed frame, and what is posted to it.

import { listen, state } from "../call.js";
import { element, make } from "../dom.js";
import { clearWarning, warn, warnBriefly } from "../panels/problem.js";
import { over } from "../presence.js";
import { onRedraw } from "../redraw.js";
import { t } from "../strings/index.js";
import { offerLink } from "./link.js";
import { forward, newStage } from "./messages.js";

const holder = element("stage", HTMLElement);

// As in the server's header. With allow-same-origin, the stage could take its own sandbox off.
const SANDBOX = "allow-scripts allow-forms allow-pointer-lock";
const MAX_WAITING_POSTS = 100;
// How long after its load event a page of the stage may take to say that it is one.
const HERE_MS = 1000;
// One that leaves again so soon, with no tap, would do so for ever.
const AT_ONCE_MS = 5000;

/** @type {HTMLIFrameElement | null} */
let frame = null;
let loaded = false;
/** A page of the stage has reported itself since the last one was loaded. */
let here = false;
let checking = 0;
let broughtBackAt = Number.NEGATIVE_INFINITY;
/** @type {unknown[]} */
let waiting = [];

/**
 * A new frame each time, since loading into the old one would add to the tab's history.
 * @param {string} url
 * @param {string} sandbox
 */
function load(url, sandbox = SANDBOX) {
  const hadFocus = frame && document.activeElement === frame;
  const next = Object.assign(make("iframe"), { referrerPolicy: "no-referrer", title: t("stage") });
  next.setAttribute("sandbox", sandbox);
  next.src = url;
  next.onload = () => {
    // A later load is of whatever the stage went to, and the browser does not say whether that is an error page.
    stopChecking();
    if (!here) checking = setTimeout(loaded && sandbox ? bringBack : stopChecking, HERE_MS);
    here = false;
    loaded = true;
    deliver();
  };
  frame = next;
  loaded = here = false;
  stopChecking();
  holder.replaceChildren(next);
  if (hadFocus) next.focus();
}

function stopChecking() {
  clearTimeout(checking);
  checking = 0;
}

function bringBack() {
  if (!state.stage || !frame) return;
  const stop = performance.now() - broughtBackAt < AT_ONCE_MS;
  broughtBackAt = performance.now();
  load(state.stage.url, stop ? "" : SANDBOX);
  if (!stop) return warnBriefly("stageLeft");
  clearWarning("stageLeft");
  warn("stageStopped");
}

function forgetStage() {
  broughtBackAt = Number.NEGATIVE_INFINITY;
  clearWarning("stageLeft", "stageStopped", "stageRefused");
  newStage();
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
    if (stage.url !== before.stage?.url || stage.saves !== before.stage.saves) {
      forgetStage();
      load(stage.url);
    }
    if (stage.refused && stage.refused !== before.stage?.refused) warn("stageRefused", stage.refused);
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
  forgetStage();
});

addEventListener("message", ({ source, data }) => {
  if (!source || source !== frame?.contentWindow) return;
  if (data instanceof Map && data.has("sayline:here")) {
    // It comes before its page's load event as a rule, but may come after it.
    here = !checking;
    stopChecking();
  } else if (data instanceof Map && data.has("sayline:link")) {
    if (!offerLink(data.get("sayline:link"))) warnBriefly("stageLeft");
  } else {
    if (data instanceof Map && data.has("sayline:click")) broughtBackAt = Number.NEGATIVE_INFINITY;
    forward(data);
  }
});

// This page's own policy is what keeps the frame from other sites.
addEventListener("securitypolicyviolation", ({ effectiveDirective }) => {
  if (effectiveDirective === "frame-src") bringBack();
});
