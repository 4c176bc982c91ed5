// A notification from a page in the background, when an agent has something for a person who is not listening.

import { listen, state } from "./call.js";
import { element } from "./dom.js";
import { settings, tab } from "./memory.js";
import { inCall, stepAway } from "./presence.js";
import { onRedraw, redraw } from "./redraw.js";
import { t } from "./strings/index.js";

const toggle = element("notifications", HTMLInputElement);
const away = element("step-away", HTMLButtonElement);
// Phones show a notification only through a service worker.
const isPossible = "Notification" in window && "serviceWorker" in navigator;

function isOn() {
  return isPossible && settings.notifications && Notification.permission === "granted";
}

async function worker() {
  const registration = await navigator.serviceWorker.register("/static/ringing-worker.js");
  const starting = registration.installing ?? registration.waiting;
  while (starting && !registration.active) {
    await new Promise((resolve) => starting.addEventListener("statechange", resolve, { once: true }));
  }
  return registration;
}

/**
 * It has none of the call's words, since a locked screen shows it to anyone.
 * @param {"news" | "done" | "blocked"} reason
 * @param {string} label
 */
async function ring(reason, label) {
  if (!isOn() || (!document.hidden && document.hasFocus())) return;
  const body = t(`ring_${reason}`, { label: label || t("agent") });
  const options = { body, tag: document.body.dataset.room, renotify: true, icon: "/static/icon.svg" };
  await (await worker()).showNotification("sayline", { ...options, data: location.pathname });
}

async function ask() {
  if (isPossible && settings.notifications) await Notification.requestPermission();
  redraw();
}

listen({
  news({ before, past }) {
    if (past) return;
    if (state.ring && state.ring.at !== before.ring?.at) ring(state.ring.reason, state.ring.label);
    // With the sound off, the server takes the person to be listening.
    if (!inCall() || !tab.silenced) return;
    for (const { id, label, state: now } of state.agents) {
      if (now === "resting" && before.agents.find((agent) => agent.id === id)?.state === "working") ring("done", label);
    }
    const decision = state.decisions.find(({ id }) => !before.decisions.some((known) => known.id === id));
    const blocked = state.permission?.id === before.permission?.id ? decision : (state.permission ?? decision);
    if (blocked) ring("blocked", blocked.label);
  },
});

onRedraw(() => {
  toggle.checked = isOn();
  toggle.disabled = !isPossible || Notification.permission === "denied";
  away.hidden = !inCall();
});
toggle.onchange = () => {
  settings.notifications = toggle.checked;
  ask();
};
away.onclick = () => {
  element("settings", HTMLDialogElement).close();
  stepAway();
  ask();
};
