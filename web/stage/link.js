// A link from the stage to another site. The stage can only propose it: it opens by a tap outside the stage.

import { make } from "../dom.js";
import { closeButton, link, webAddress } from "../panels/cards.js";
import { t } from "../strings/index.js";

// A link that has only just come under a finger takes no tap for this long.
const SETTLE_MS = 600;

const dialog = document.body.appendChild(Object.assign(make("dialog"), { id: "stage-link" }));

/**
 * @param {unknown} address
 * @returns {boolean} False if it is not one that may be opened.
 */
export function offerLink(address) {
  const url = typeof address === "string" ? webAddress(address) : null;
  if (!url || url.origin === location.origin) return false;
  // What the person is reading is never swapped, and without their tap nothing comes up.
  if (dialog.open || !navigator.userActivation.isActive) return true;
  const shownAt = performance.now();
  const anchor = link(url.href);
  anchor.title = t("openLink");
  anchor.onclick = (event) => (event.timeStamp - shownAt < SETTLE_MS ? event.preventDefault() : dialog.close());
  dialog.ariaLabel = t("stageLink", { host: url.host });
  const head = make("div", "dialog-head", make("h2", "", dialog.ariaLabel), closeButton());
  dialog.replaceChildren(make("div", "", head, anchor));
  dialog.showModal();
  return true;
}
