// The home page's dialog of earlier calls: a list to search, and one call's transcript.

import { callUrl } from "../address.js";
import { state } from "../call.js";
import { element, make, write } from "../dom.js";
import { onRedraw } from "../redraw.js";
import { language, t } from "../strings/index.js";

/**
 * @typedef {{room: string, after: number, began_at: number, turns: number, line: string}} Visit
 * @typedef {object} Line
 * @property {number} at
 * @property {string} who
 * @property {string} speaker
 * @property {string} text
 * @property {string} unspoken
 * @property {boolean} taken_back
 * @property {{tool?: string, verdict: string, question?: string} | null} decision
 */

const dialog = element("earlier-calls", HTMLDialogElement);
const search = element("earlier-search", HTMLInputElement);
const list = element("earlier-list", HTMLElement);
const note = element("earlier-note", HTMLElement);
const more = element("earlier-more", HTMLButtonElement);
const back = element("earlier-back", HTMLButtonElement);

const TYPING_MS = 250;

/** The one being read. @type {Visit | null} */
let opened = null;
let loading = new AbortController();
let typing = 0;

/** @param {Visit} visit */
function dateOf({ began_at: at }) {
  return new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "short" }).format(at * 1000);
}

/** @param {string} text */
function marked(text) {
  const words = search.value.normalize().match(/[\p{L}\p{N}_]+/gu);
  if (!words) return [text];
  const parts = text.split(new RegExp(`(${words.join("|")})`, "giu"));
  return parts.map((part, index) => (index % 2 ? make("mark", "", part) : part));
}

/** @param {Visit} visit */
function visitRow(visit) {
  const turns = visit.turns === 1 ? t("oneTurn") : t("manyTurns", { count: visit.turns });
  const head = make("span", "earlier-head", make("b", "", dateOf(visit)), make("small", "", turns));
  const button = make("button", "", head, make("span", "", ...marked(visit.line)));
  button.onclick = () => show(visit);
  return make("li", "", button);
}

/** @param {Line} line */
function remarkOn({ decision, taken_back: takenBack }) {
  if (takenBack) return t("takenBack");
  if (!decision?.tool) return decision?.question;
  const outcome = /** @type {"allowed" | "denied" | "expired" | "withdrawn"} */ (decision.verdict);
  return `${decision.tool}: ${t(`permission_${outcome}`)}`;
}

/** @param {Line} line */
function lineRow(line) {
  const name = { person: t("you"), announcement: t("announcement") }[line.who] ?? line.speaker;
  const time = new Intl.DateTimeFormat(language, { timeStyle: "short" }).format(line.at * 1000);
  const head = make("span", "earlier-head", make("b", "", name), make("small", "", time));
  const unspoken = line.unspoken && make("span", "faint", ` [${t("notSpoken")}: `, ...marked(line.unspoken), "]");
  const remark = remarkOn(line);
  const text = make("p", "", ...marked(line.text), unspoken, remark && make("span", "faint", ` (${remark})`));
  return make("li", line.who === "person" ? "said yours" : "said", head, text);
}

/** @param {number} from */
async function load(from) {
  loading.abort();
  loading = new AbortController();
  const { signal } = loading;
  const path = opened ? `/earlier/${encodeURIComponent(opened.room)}` : "/earlier";
  const query = new URLSearchParams({
    from: `${from}`,
    ...(opened ? { after: `${opened.after}` } : { q: search.value }),
  });
  const found = await fetch(`${callUrl(path)}&${query}`, { signal })
    .then((response) => (response.ok ? response.json() : null))
    .catch(() => null);
  if (signal.aborted) return;
  if (!from) list.replaceChildren();
  list.append(...(found?.lines?.map(lineRow) ?? found?.visits.map(visitRow) ?? []));
  more.hidden = !found?.more;
  const empty = t(search.value.trim() && !opened ? "nothingFound" : "noEarlierCalls");
  write(note, found ? (list.children.length ? "" : empty) : t("earlierFailed"));
  if (opened && !from) list.querySelector("mark")?.scrollIntoView({ block: "center" });
}

/** @param {Visit | null} visit */
function show(visit) {
  opened = visit;
  search.hidden = Boolean(visit);
  back.hidden = !visit;
  more.hidden = true;
  list.replaceChildren();
  write(element("earlier-title", HTMLElement), visit ? dateOf(visit) : t("earlierCalls"));
  (visit ? back : dialog).focus();
  load(0);
}

for (const button of document.querySelectorAll("button.open-earlier")) {
  button.addEventListener("click", () => {
    element("settings", HTMLDialogElement).close();
    dialog.showModal();
    show(null);
  });
  onRedraw(() => button.toggleAttribute("hidden", !state.home));
}
search.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => load(0), TYPING_MS);
};
more.onclick = () => load(list.children.length);
back.onclick = () => show(null);
