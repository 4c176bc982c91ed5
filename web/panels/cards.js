// What agents have shown, newest first, and the newest as a preview above the dock.

import { colourOf, state } from "../call.js";
import { copyOnTap } from "../clipboard.js";
import { element, make, showList } from "../dom.js";
import { icon } from "../icons.js";
import { tab } from "../memory.js";
import { onRedraw, redraw } from "../redraw.js";
import { t } from "../strings/index.js";
import { age } from "./age.js";
import { openPanel } from "./tabs.js";

/** @import { Card } from "../protocol.js" */

const viewer = document.body.appendChild(Object.assign(make("dialog"), { id: "picture" }));

/** @param {Card} card */
export function titleOf(card) {
  return card.title || t(card.kind);
}

/** @param {string} text */
export function webAddress(text) {
  const url = URL.canParse(text) ? new URL(text) : null;
  return url?.protocol === "http:" || url?.protocol === "https:" ? url : null;
}

/**
 * The host is as the browser reads it, so an address cannot pass itself off as another.
 * @param {string} text
 */
export function link(text) {
  const url = webAddress(text);
  if (!url) return make("p", "words", text);
  const address = make("span", "", make("b", "", url.host), make("small", "", url.href));
  const anchor = make("a", "address", address, make("span", "unseen", t("newTab")), icon("link"));
  return Object.assign(anchor, { href: url.href, target: "_blank", rel: "noopener noreferrer" });
}

/**
 * In an `img`, an SVG runs no script and loads nothing.
 * @param {Card} card
 * @param {string} alt
 */
function picture(card, alt) {
  return card.image && Object.assign(make("img", "picture"), { src: card.image, alt });
}

export function closeButton() {
  return Object.assign(make("button", "round bare close", icon("close")), { ariaLabel: t("close") });
}

/** @param {Card} card */
function saveLink(card) {
  const anchor = make("a", "save", icon("download"));
  return Object.assign(anchor, {
    href: `${card.image}?save`,
    download: "",
    title: t("savePicture"),
    ariaLabel: t("savePicture"),
  });
}

/**
 * Over the whole window. A tap on the picture makes it larger still, to be scrolled.
 * @param {Card} card
 */
function enlarge(card) {
  const zoom = make("button", "zoom", picture(card, titleOf(card)));
  Object.assign(zoom, { ariaLabel: t("enlarge"), ariaPressed: "false" });
  const view = make("div", "view", zoom);
  zoom.onclick = ({ offsetX, offsetY }) => {
    const [across, down] = [offsetX / zoom.clientWidth, offsetY / zoom.clientHeight];
    zoom.ariaPressed = String(zoom.ariaPressed !== "true");
    view.scrollTo(across * view.scrollWidth - view.clientWidth / 2, down * view.scrollHeight - view.clientHeight / 2);
  };
  const head = make("div", "dialog-head", make("h2", "", titleOf(card)), saveLink(card), closeButton());
  viewer.ariaLabel = titleOf(card);
  viewer.replaceChildren(make("div", "", head, view));
  viewer.showModal();
}

/** @param {Card} card */
function figure(card) {
  const open = Object.assign(make("button", "zoom", picture(card, titleOf(card))), { title: t("enlarge") });
  open.onclick = () => enlarge(card);
  return make("figure", "", open, card.text && make("figcaption", "words", card.text));
}

/** @param {Card} card */
function content(card) {
  switch (card.kind) {
    case "code":
      // It scrolls sideways, which a keyboard can do only with the focus in it.
      return Object.assign(make("pre", "", make("code", "", card.text)), { tabIndex: 0 });
    case "link":
      return link(card.text);
    case "image":
      return figure(card);
    default:
      return make("p", "words", card.text);
  }
}

/** @param {Card} card */
function build(card) {
  const byline = make("p", "byline", make("b", "", card.label), age(card.at));
  const head = make("div", "card-head", make("div", "", make("h3", "", titleOf(card)), byline));
  if (card.kind === "image") {
    head.append(saveLink(card));
  } else {
    const copy = make("button", "quiet", icon("copy"), icon("check"), make("span", "", t("copy")));
    copyOnTap(head.appendChild(copy), () => card.text);
  }
  const sheet = make("article", `sheet card ${colourOf(card.agent)}`, head, content(card));
  return Object.assign(sheet, { id: `card-${card.seq}`, tabIndex: -1 });
}

/** @param {Card} card */
function preview(card) {
  const gist = (card.kind === "link" && webAddress(card.text)?.host) || card.text.trim().split("\n")[0];
  const text = make(
    "span",
    "strip-text",
    make("b", "", titleOf(card)),
    make("small", "", [card.label, gist].filter(Boolean).join(" · ")),
  );
  const open = make("button", "strip", make("span", "thumb", picture(card, "") || icon(card.kind)), text);
  open.onclick = () => openPanel("cards", `card-${card.seq}`);
  const dismiss = Object.assign(make("button", "round bare", icon("close")), { ariaLabel: t("dismissCard") });
  dismiss.onclick = () => {
    tab.dismissedCard = card.seq;
    redraw();
  };
  return make("div", `preview ${colourOf(card.agent)}`, open, dismiss);
}

onRedraw(() => {
  const newest = state.cards.slice(-1).filter(({ seq }) => seq !== tab.dismissedCard);
  /** @type {(card: Card) => [number, string]} */
  const describe = (card) => [card.seq, colourOf(card.agent)];
  showList(element("card-list", HTMLElement), state.cards.toReversed(), describe, build);
  showList(element("pinned-card", HTMLElement), newest, describe, preview);
});
