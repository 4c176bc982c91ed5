// Says why, when HTTPS works and the socket never opens: iOS does that under a certificate that was only accepted,
// and so does a proxy that passes no WebSockets on.

import { listen } from "./call.js";
import { clearWarning, warn } from "./panels/problem.js";

// One or two may be a server that has only just become ready.
const TELLING_FAILURES = 3;

let hasOpened = false;
let failures = 0;

/** @param {string} path */
function answers(path) {
  return fetch(path, { method: "HEAD" }).then(
    (response) => response.ok,
    () => false,
  );
}

listen({
  news() {
    if (!hasOpened) clearWarning("untrusted", "noSockets");
    hasOpened = true;
  },
  async lost() {
    if (hasOpened || location.protocol !== "https:") return;
    failures = (await answers("/healthz")) ? failures + 1 : 0;
    // The server does not answer at all, so the fault is not the socket's.
    if (!failures) clearWarning("untrusted", "noSockets");
    if (failures < TELLING_FAILURES) return;
    const cause = (await answers("/sayline.crt")) ? "untrusted" : "noSockets";
    if (!hasOpened) warn(cause);
  },
});
