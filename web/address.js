// Where this page's call is on the server.

const room = document.body.dataset.room ?? "";
const query = location.search;

// The home call has left a cookie by now, so its invite need not stay in the address bar.
if (location.pathname === "/") history.replaceState(null, "", "/");

/** @param {string} path */
export function callUrl(path) {
  return `/r/${room}${path}${query}`;
}

/**
 * Why the server will never let this page in again, if that is so.
 * @param {number} status
 */
export function finalRefusal(status) {
  if (status === 410) return "This call is over. Ask your agent for a new link.";
  if (status === 403) return "This link is no longer valid. Run `sayline open`, or ask your agent for a new one.";
  return null;
}
