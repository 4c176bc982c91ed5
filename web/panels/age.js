// How long ago something was, by the server's clock.

import { serverNow } from "../call.js";
import { make, write } from "../dom.js";
import { onRedraw } from "../redraw.js";
import { language, t } from "../strings/index.js";

/** @param {number} at */
function ageText(at) {
  const minutes = Math.floor((serverNow() - at) / 60);
  if (minutes < 1) return t("justNow");
  const format = new Intl.RelativeTimeFormat(language, { style: "short" });
  return minutes < 60 ? format.format(-minutes, "minute") : format.format(-Math.floor(minutes / 60), "hour");
}

/**
 * An element that keeps itself up to date.
 * @param {number} at
 */
export function age(at) {
  return Object.assign(make("time", "", ageText(at)), { dateTime: new Date(at * 1000).toISOString() });
}

onRedraw(() => {
  for (const time of document.querySelectorAll("time")) write(time, ageText(Date.parse(time.dateTime) / 1000));
});
