// The headset's button and the lock screen mute and unmute.

import { make } from "../dom.js";
import { settings, tab } from "../memory.js";
import { chime } from "../notices.js";
import { applyMute, inCall, typingOnly } from "../presence.js";
import { onRedraw } from "../redraw.js";
import { t } from "../strings/index.js";

// Phones give their media controls to a file that plays, and not to a call's stream.
const quiet = Object.assign(make("audio"), { loop: true, preload: "none", src: "/quiet.wav" });
/** @type {any} Browsers know different parts of it. */
const session = navigator.mediaSession;

let shown = "";

function mayMute() {
  return inCall() && !typingOnly && !settings.pushToTalk;
}

/** @param {boolean} muted */
function setMuted(muted) {
  if (!mayMute() || muted === tab.muted) return;
  tab.muted = muted;
  chime(muted ? "muted" : "unmuted", true);
  applyMute();
}

// A headset sends one or the other, by what it takes the state to be. A pause is also sent for a telephone call or a
// pulled plug, so it never opens the microphone.
const ACTIONS = {
  togglemicrophone: () => setMuted(!tab.muted),
  pause: () => setMuted(true),
  play: () => setMuted(false),
};
for (const [action, handler] of Object.entries(session ? ACTIONS : {})) {
  try {
    session.setActionHandler(action, handler);
  } catch (error) {
    console.debug(error);
  }
}

onRedraw(() => {
  const title = mayMute() ? t(tab.muted ? "muted" : "listening") : "";
  if (!session || title === shown) return;
  shown = title;
  session.metadata = title ? new MediaMetadata({ title, artist: "sayline", artwork: [{ src: "/icon.png" }] }) : null;
  session.playbackState = title ? (tab.muted ? "paused" : "playing") : "none";
  if (title && !tab.muted) quiet.play().catch(console.debug);
  else quiet.pause();
  session.setMicrophoneActive?.(Boolean(title) && !tab.muted)?.catch(console.debug);
});
