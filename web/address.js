// Where this page's call is on the server.

import { inApp } from "./audio/obstacles.js";
import { make, withCommands } from "./dom.js";
import { t } from "./strings/index.js";

// Not in a cookie, which every other port of this host would get. Storage belongs to one origin, port and all.
const HOME_INVITE = "sayline-home-invite";

export const room = document.body.dataset.room ?? "";
const given = new URLSearchParams(location.search).get("invite");
const invite = location.pathname === "/" ? homeInvite() : given;
const query = `?${new URLSearchParams({ invite: invite ?? "" })}`;
/** The call's link, with its invite. */
export const pageLink = location.origin + location.pathname + query;

if (!invite) {
  document.body.replaceChildren(
    make("main", "notice", make("h1", "", "sayline"), make("p", "", ...withCommands(t("homeInviteMissing")))),
  );
  document.body.className = "";
  // The rest of the page waits for this module, and has nothing to do without an invite.
  await new Promise(() => {});
}

if (location.pathname === "/")
  document.head.append(Object.assign(make("link"), { rel: "manifest", href: `/app.webmanifest${query}` }));

/** The server has checked one that is in the address, so a wrong link never replaces the one that is kept. */
function homeInvite() {
  try {
    if (!given) return localStorage.getItem(HOME_INVITE);
    localStorage.setItem(HOME_INVITE, given);
    // An app's "Open in browser" passes on the address and not the storage.
    if (!inApp) history.replaceState(null, "", "/");
  } catch (error) {
    // Where a browser forbids storage, the invite stays in the address bar.
    console.debug(error);
  }
  return given;
}

/** @param {string} path */
export function callUrl(path) {
  return `/r/${room}${path}${query}`;
}

/**
 * Why the server will never let this page in again, if that is so.
 * @param {number} status
 */
export function finalRefusal(status) {
  if (status === 410) return "callOver";
  if (status === 403) return "linkInvalid";
  return null;
}
