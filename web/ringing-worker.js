// Brings the call's page to the front when its notification is tapped. It handles no request.

/** @type {any} */
const scope = self;

scope.addEventListener("notificationclick", (/** @type {any} */ event) => {
  event.notification.close();
  /** @param {{url: string}} page */
  const isTheCall = ({ url }) => new URL(url).pathname === event.notification.data;
  const pages = scope.clients.matchAll({ type: "window", includeUncontrolled: true });
  event.waitUntil(pages.then((/** @type {any[]} */ found) => found.find(isTheCall)?.focus()));
});
