// Keeps the screen on during a call, since a phone that locks takes the microphone away.

/** @type {Promise<WakeLockSentinel | void> | undefined} */
let lock;
let wanted = false;

/** @param {boolean} awake */
export function keepAwake(awake) {
  if (awake === wanted) return;
  wanted = awake;
  renew();
}

function renew() {
  lock?.then((held) => held?.release());
  // A phone that is saving power refuses, and the call goes on without.
  lock = wanted && !document.hidden ? navigator.wakeLock?.request("screen").catch(console.debug) : undefined;
}

// The browser lets go of the lock whenever the page is hidden.
document.addEventListener("visibilitychange", renew);
