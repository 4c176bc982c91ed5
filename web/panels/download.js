// The transcript as a text file. It is made here, so it can still be had when the call is over.
// A line that begins with "You" has only the person's words. What an agent wrote, its name included, never begins one.

import { labelOf } from "../call.js";
import { element, make } from "../dom.js";
import { allEntries, isMissed, isWhole, speakerOf, split } from "../history.js";
import { phase } from "../presence.js";
import { onRedraw } from "../redraw.js";
import { language, t } from "../strings/index.js";
import { optionsOf, verdictText } from "./decisions.js";
import { permissionText } from "./permission.js";
import { caveatsOf, fateText } from "./transcript.js";
import { unsentMessages } from "./typing.js";

/** @import { Entry } from "../history.js" */

const inSettings = element("download", HTMLButtonElement);
const afterCall = element("download-after", HTMLButtonElement);

const KEEP_FILE_MS = 60_000;
// All that one viewer or another takes for the end of a line.
const LINE_END = /\r\n|[\n\v\f\r\x85\u2028\u2029]/g;
// These could move the cursor of a terminal, or turn a line around.
const CONTROL = /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu;
const MARGIN = " ".repeat("00:00:00  ".length);

/** @param {string} agent */
function titled(agent) {
  return t(agent === "voicebot" ? "voicebotNamed" : "agentNamed", { label: labelOf(agent) });
}

/**
 * @param {string} text
 * @param {string[]} remarks The page's own.
 */
function yours(text, ...remarks) {
  return [`${t("you")}:`, text, ...remarks.map((remark) => `[${remark}]`)].filter(Boolean).join(" ");
}

/**
 * @param {Entry} entry
 * @returns {string[]}
 */
function describe(entry) {
  switch (entry.type) {
    case "say": {
      if (isMissed(entry)) return [`${t("announcement")} [${t("missed")}]: ${entry.text}`];
      const { heard, word, rest } = split(entry);
      const unheard = (word + rest).trim();
      const speaker = entry.kind === "announcement" ? speakerOf(entry) : titled(entry.agent);
      return [`${speaker}: ${heard.trim()}${unheard && ` [${t("notSpoken")}: ${unheard}]`}`];
    }
    case "turn":
      return [yours(entry.text, ...caveatsOf(entry)), ...(entry.decided ? [`(${verdictText(entry.decided)})`] : [])];
    case "tapped": {
      const decision = t("decision", { number: entry.number });
      return [`(${decision}: ${entry.question})`, `(${t("by_tap")}: ${optionsOf(entry)[entry.choice]})`];
    }
    case "permission_asked":
      return [`(${t("permissionAsked", { label: titled(entry.agent), tool: entry.tool })})`];
    case "permission_closed":
      return [entry.text ? yours(entry.text, permissionText(entry)) : `(${permissionText(entry)})`];
    case "aside":
      return [];
    case "reset":
      return [`(${t("reset", { label: titled("voicebot") })})`];
    case "ended":
      return [t("ended"), fateText(entry)].filter(Boolean).map((note) => `(${note})`);
    default:
      return [`(${t(entry.type, { label: titled(entry.agent) })})`];
  }
}

/** @param {string} line Its further lines are marked, so that none can pass for another speaker's. */
function contained(line) {
  return line.replace(LINE_END, `\n${MARGIN}| `).replace(CONTROL, "\ufffd");
}

function download() {
  const entries = allEntries();
  const began = entries.length ? new Date(entries[0].at * 1000) : new Date();
  const clock = new Intl.DateTimeFormat(language, { timeStyle: "medium", hourCycle: "h23" });
  const calendar = new Intl.DateTimeFormat(language, { dateStyle: "long" });
  const lines = [`sayline, ${calendar.format(began)}`, ""];
  let today = began.toDateString();
  for (const entry of entries) {
    const at = new Date(entry.at * 1000);
    if (at.toDateString() !== today) lines.push("", calendar.format(at), "");
    today = at.toDateString();
    for (const line of describe(entry)) lines.push(`${clock.format(at)}  ${contained(line)}`);
  }
  for (const { text, remark } of unsentMessages()) lines.push(`--:--:--  ${contained(yours(text, remark))}`);
  const href = URL.createObjectURL(new Blob([lines.join("\n"), "\n"], { type: "text/plain;charset=utf-8" }));
  const day = [began.getFullYear(), began.getMonth() + 1, began.getDate()].map((part) => `${part}`.padStart(2, "0"));
  Object.assign(make("a"), { href, download: `sayline-${day.join("-")}.txt` }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_FILE_MS);
}

inSettings.onclick = afterCall.onclick = download;
onRedraw(() => {
  const isEmpty = !allEntries().length && !unsentMessages().length;
  inSettings.disabled = afterCall.disabled = isEmpty || !isWhole();
  afterCall.hidden = phase !== "ended" || isEmpty;
});
