// A text with nothing hidden in it: what has no shape, and blank stretches that push the rest away, become labels.

import { make } from "../dom.js";
import { t } from "../strings/index.js";

const HIDDEN = new RegExp(
  [
    String.raw`(?<lines>\n(?:[ \t]*\n){3,})`,
    String.raw`(?<spaces>[ \t]{40,})`,
    // Controls, direction marks, other spaces than the plain one, the blank Braille cell, and piles of accents.
    String.raw`(?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]|(?<=\p{M}{3})\p{M}`,
  ].join("|"),
  "gu",
);

/** @param {string} text */
export function revealed(text) {
  /** @type {(string | HTMLElement)[]} */
  const parts = [];
  let from = 0;
  for (const { 0: found, index, groups } of text.matchAll(HIDDEN)) {
    parts.push(text.slice(from, index));
    from = index + found.length;
    if (groups?.lines) parts.push("\n", label(t("blankLines", { count: found.split("\n").length - 2 })), "\n");
    else if (groups?.spaces) parts.push(label(t("blanks", { count: found.length })));
    else parts.push(label(`U+${found.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`));
  }
  return [...parts, text.slice(from)];
}

/** @param {string} text */
function label(text) {
  return make("span", "revealed", text);
}
