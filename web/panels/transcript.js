// The conversation as captions, which follow the spoken word and strike through what was cut off.

import { colourOf, labelOf, socket, state } from "../call.js";
import { element, make, write } from "../dom.js";
import { history, isCut, isMissed, isSpeech, isWhole, speakerOf, split } from "../history.js";
import { icon } from "../icons.js";
import { onRedraw } from "../redraw.js";
import { language, t } from "../strings/index.js";
import { age } from "./age.js";
import { correctButton } from "./correction.js";
import { optionsOf, verdictText } from "./decisions.js";
import { permissionText } from "./permission.js";
import { warn } from "./problem.js";
import { isUnread } from "./tabs.js";

/** @import { Entry, Say } from "../history.js" */

const scroller = element("scroller", HTMLElement);
const list = element("transcript", HTMLOListElement);
const partial = element("partial", HTMLElement);
const caption = element("caption", HTMLElement);
const earlier = element("earlier", HTMLButtonElement);
const latest = element("latest", HTMLButtonElement);

const NEAR_END_PX = 60;
// The paragraphs of one announcement are queued within this time.
const TOGETHER_S = 0.25;
const CAPTION_LINE_REM = 1.375;
// Only so many of the newest entries are on the page, and "Show earlier" adds as many.
const PAGE_ENTRIES = 200;

/** @type {Map<Entry, HTMLElement>} */
let items = new Map();
let drawn = { entries: history.entries, language };
/** The index of the first entry on the page. */
let top = 0;
let following = true;
let scrolledTo = 0;

/** @param {Say} say */
function wordsOf(say) {
  const { heard, word, rest } = split(say);
  return [
    heard,
    word && make("mark", "", word),
    rest && (isCut(say) ? make("s", "", rest) : make("span", "ahead", rest)),
  ];
}

/**
 * Paragraphs that came together, and fared alike, share one heading.
 * @param {Say} say
 * @param {Entry} [before]
 */
function announcement(say, before) {
  const together = before?.type === "say" && before.kind === say.kind && say.queuedAt - before.queuedAt < TOGETHER_S;
  const goesOn = together && isMissed(before) === isMissed(say);
  const heading = make("p", "speaker", icon("announcement"), make("b", "", speakerOf(say)));
  if (isMissed(say)) {
    heading.append(make("small", "", t(say.state === "failed" ? "voiceFailed" : "missed")), age(say.queuedAt));
  }
  const words = make("p", "words", ...wordsOf(say));
  const item = make("li", goesOn ? "announcement goes-on" : "announcement", !goesOn && heading, words);
  item.dataset.state = say.state;
  return item;
}

/**
 * What is to be said of a turn beyond its words.
 * @param {Extract<Entry, {type: "turn"}>} turn
 */
export function caveatsOf({ incomplete, takenBack, seq }) {
  if (takenBack) return [t("takenBack")];
  return [incomplete ? t("incomplete") : "", history.unclaimed.has(seq) ? t("unclaimed") : ""].filter(Boolean);
}

/** The home call only begins another visit. */
function isOver() {
  return !state.home && history.entries.at(-1)?.type === "ended";
}

/**
 * What becomes of the turns that no agent got.
 * @param {Extract<Entry, {type: "ended"}>} ended
 */
export function fateText({ unread: { length: count } }) {
  if (!count) return "";
  const unread = count === 1 ? t("oneUnclaimed") : t("manyUnclaimed", { count });
  return `${unread} ${t(state.home ? "unclaimedKept" : "unclaimedLost")}`;
}

/**
 * @param {Entry} entry
 * @param {Entry} [before] The one above it on the page.
 */
function build(entry, before) {
  switch (entry.type) {
    case "say": {
      if (entry.kind === "announcement") return announcement(entry, before);
      const remark = entry.state === "failed" ? t("voiceFailed") : isCut(entry) && t("cut");
      const speaker = make("p", "speaker", make("b", "", labelOf(entry.agent)), remark && make("small", "", remark));
      const item = make("li", `agent ${colourOf(entry.agent)}`, speaker, make("p", "words", ...wordsOf(entry)));
      item.dataset.state = entry.state;
      return item;
    }
    case "turn": {
      const to = entry.addressed_to.length > 0 && make("small", "", t("to", { labels: entry.addressed_to.join(", ") }));
      const verdict = entry.decided && make("small", "verdict", icon("check"), verdictText(entry.decided));
      const words = make("p", "words", entry.takenBack ? make("s", "", entry.text) : entry.text || "…");
      const caveats = caveatsOf(entry).map((text) => make("small", "caveat", icon("alert"), text));
      const mayCorrect = entry.by === "voice" && !entry.takenBack && entry.seq > (state.visit ?? 0) && !isOver();
      const bubble = mayCorrect ? make("div", "correctable", words, correctButton(entry)) : words;
      const terms = entry.learned?.join(", ");
      const corrected = entry.learned && make("small", "", terms ? t("learned", { terms }) : t("corrected"));
      return make("li", "person", make("b", "unseen", t("you")), bubble, to, verdict, corrected, ...caveats);
    }
    case "aside": {
      const send = make("button", "", make("span", "", entry.text), make("small", "", icon("send"), t("sendAside")));
      send.onclick = () => {
        send.disabled = socket.send({ type: "send_aside", id: entry.id });
        if (!send.disabled) warn("notSent");
      };
      return make("li", "aside", send);
    }
    case "tapped": {
      const answer = make("p", "words", icon("check"), optionsOf(entry)[entry.choice]);
      return make("li", "person tapped", answer, make("small", "", entry.question));
    }
    case "permission_asked":
      return make("li", "note", permissionText(entry));
    case "permission_closed": {
      if (!entry.by) return make("li", "note", permissionText(entry));
      const word = make("p", "words", entry.text || t(entry.outcome === "allowed" ? "allow" : "deny"));
      const verdict = make("small", "verdict", icon("shield"), permissionText(entry));
      return make("li", "person", make("b", "unseen", t("you")), word, verdict);
    }
    case "reset":
      return make("li", "note divider", t("reset", { label: labelOf("voicebot") }));
    case "ended": {
      const fate = fateText(entry);
      return make("li", "note", make("p", "divider", t("ended")), fate && make("p", "fate", fate));
    }
    default:
      return make("li", "note", t(entry.type, { label: labelOf(entry.agent) }));
  }
}

/** Someone who has scrolled up is reading, so nothing is taken from above them. */
function moveTop() {
  const { entries } = history;
  if (following) {
    top = Math.max(0, entries.length - PAGE_ENTRIES);
  } else if (drawn.entries !== entries) {
    const [first] = items.keys();
    const same = entries.findLastIndex(({ seq }) => seq === first?.seq);
    top = same < 0 ? Math.max(0, entries.length - PAGE_ENTRIES) : same;
  }
}

function drawEntries() {
  const { entries, touched } = history;
  const reusable = drawn.language === language ? items : new Map();
  const shown = entries.slice(top);
  // The top entry needs its heading, and the one that was there may have to give its own up.
  const [oldTop] = items.keys();
  if (oldTop !== shown[0]) touched.add(oldTop).add(shown[0]);
  const next = new Map(
    shown.map((entry, index) => [
      entry,
      (!touched.has(entry) && reusable.get(entry)) || build(entry, shown[index - 1]),
    ]),
  );
  for (const [entry, item] of items) if (next.get(entry) !== item) item.remove();
  let place = list.firstElementChild;
  for (const item of next.values()) {
    if (item === place) place = item.nextElementSibling;
    else list.insertBefore(item, place);
  }
  items = next;
  drawn = { entries, language };
  touched.clear();
  const loading = !top && !isWhole();
  earlier.hidden = !top && !loading;
  earlier.ariaDisabled = String(loading);
  write(earlier, t(loading ? "loadingEarlier" : "showEarlier"));
}

/** The two lines that stay in sight while a panel or the stage covers the conversation. */
function drawCaption() {
  if (!caption.offsetParent) return;
  const { speaking } = history;
  const last = speaking ?? history.entries.slice(-PAGE_ENTRIES).findLast(isSpeech);
  if (last?.type === "say" && !state.hearing) {
    const speaker = make("b", colourOf(last.agent), speakerOf(last));
    caption.replaceChildren(make("p", colourOf(last.agent), speaker, ...wordsOf(last)));
  } else {
    const text = state.hearing || (last?.type === "turn" && last.text);
    caption.replaceChildren(make("p", "", text && make("b", "", t("you")), text));
  }
  caption.classList.toggle("live", Boolean(speaking || state.hearing || (last && isUnread(last))));
  const line = CAPTION_LINE_REM * Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
  const word = caption.querySelector("mark");
  caption.scrollTop = word ? (Math.round(word.offsetTop / line) - 1) * line : isMissed(last) ? 0 : caption.scrollHeight;
}

/** To the end, unless a long say would push the word now sounding out at the top. */
function follow() {
  latest.hidden = following;
  if (!following) return;
  const word = list.querySelector("mark");
  scroller.scrollTop = word ? word.offsetTop - scroller.clientHeight / 4 : scroller.scrollHeight;
  scrolledTo = scroller.scrollTop;
}

onRedraw(() => {
  moveTop();
  drawEntries();
  partial.hidden = !state.hearing;
  write(partial, `${state.hearing ?? ""} …`);
  // After the other parts have taken their room.
  queueMicrotask(() => {
    drawCaption();
    follow();
  });
});

scroller.onscroll = () => {
  if (scroller.scrollTop === scrolledTo) return;
  following = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PX;
  latest.hidden = following;
};
earlier.onclick = () => {
  if (earlier.ariaDisabled === "true") return;
  const fromEndPx = scroller.scrollHeight - scroller.scrollTop;
  following = latest.hidden = false;
  top = Math.max(0, top - PAGE_ENTRIES);
  drawEntries();
  if (earlier.hidden) scroller.focus({ preventScroll: true });
  scroller.scrollTop = scroller.scrollHeight - fromEndPx;
};
latest.onclick = () => {
  following = true;
  scroller.focus({ preventScroll: true });
  follow();
};
new ResizeObserver(follow).observe(scroller);
