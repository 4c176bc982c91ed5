// The problems that last, of which the newest is on show with what to do about it.

import { pageLink } from "../address.js";
import { copyOnTap } from "../clipboard.js";
import { element, make, showList, withCommands } from "../dom.js";
import { onRedraw, redraw } from "../redraw.js";
import { t } from "../strings/index.js";

/** @import { Phrase } from "../strings/index.js" */

const banner = element("problem", HTMLElement);
const copyLink = element("copy-link", HTMLButtonElement);
const getCertificate = element("get-certificate", HTMLButtonElement);

const BRIEF_MS = 10_000;

/** Oldest first. @type {{phrase: Phrase, detail: string}[]} */
let problems = [];

/**
 * Whoever warns must also clear the warning, when it stops being true.
 * @param {Phrase} phrase
 * @param {string} [detail] The server's own words, which are English.
 */
export function warn(phrase, detail = "") {
  clearWarning(phrase);
  problems.push({ phrase, detail });
}

/**
 * For what has happened once, and so has no end of its own.
 * @param {Phrase} phrase
 * @param {string} [detail]
 */
export function warnBriefly(phrase, detail) {
  warn(phrase, detail);
  const mine = problems.at(-1);
  setTimeout(() => mine && problems.includes(mine) && clearWarning(phrase), BRIEF_MS);
}

/**
 * Once the call is over for good, no other advice is of use.
 * @param {Phrase} [phrase]
 */
export function warnOnly(phrase) {
  problems = phrase ? [{ phrase, detail: "" }] : [];
  redraw();
}

/** @param {Phrase[]} phrases */
export function clearWarning(...phrases) {
  problems = problems.filter(({ phrase }) => !phrases.includes(phrase));
  redraw();
}

/** @param {{phrase: Phrase, detail: string}} shown */
function advice({ phrase, detail }) {
  const cause = detail && Object.assign(make("small", "", detail), { lang: "en" });
  return make("p", "", ...withCommands(t(phrase)), cause);
}

onRedraw(() => {
  const problem = problems.at(-1);
  banner.hidden = !problem;
  copyLink.hidden = problem?.phrase !== "inApp" && problem?.phrase !== "unsupported";
  getCertificate.hidden = problem?.phrase !== "untrusted";
  showList(element("advice", HTMLElement), problem ? [problem] : [], (shown) => [shown.phrase, shown.detail], advice);
});
copyOnTap(copyLink, () => pageLink);
getCertificate.onclick = () => location.assign("/sayline.crt");
element("dismiss-problem", HTMLButtonElement).onclick = () => {
  problems.pop();
  redraw();
};
