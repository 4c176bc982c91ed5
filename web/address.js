// Where this page's call is on the server.

import { inApp } from "./obstacles.js";

export const room = document.body.dataset.room ?? "";
/** The link as it was opened, with its invite. */
export const pageLink = location.href;
const query = location.search;

// The home call has left a cookie by now, so its invite need not stay in the address bar.
// An app's "Open in browser" passes on the address and not the cookie.
if (location.pathname === "/" && !inApp) history.replaceState(null, "", "/");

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
