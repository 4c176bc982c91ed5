// The dialog that takes this call to a phone.

import { callUrl, finalRefusal } from "../address.js";
import { copyOnTap } from "../clipboard.js";
import { element, make, showList, withCommands, write } from "../dom.js";
import { onRedraw, redraw } from "../redraw.js";
import { t } from "../strings/index.js";

/** @import { Phrase } from "../strings/index.js" */

const dialog = element("phone", HTMLDialogElement);

/** @type {{link: string, qr: string[], notes: Phrase[]}} */
let shown = { link: "", qr: [], notes: [] };

/** @returns {Promise<typeof shown>} */
async function ask() {
  const response = await fetch(callUrl("/phone"), { method: "POST" }).catch(() => null);
  if (!response?.ok) return { link: "", qr: [], notes: [finalRefusal(response?.status ?? 0) ?? "phoneFailed"] };
  const { link, qr, lan, self_made: selfMade } = await response.json();
  if (!link) return { link: "", qr: [], notes: ["phoneLocal", "phoneLocalCure"] };
  /** @type {Phrase[]} */
  const notes = ["phoneScan"];
  if (lan) notes.push(selfMade ? "phoneWarns" : "phoneSameNetwork");
  return { link, qr, notes };
}

async function open() {
  shown = await ask();
  element("settings", HTMLDialogElement).close();
  dialog.showModal();
  redraw();
}

/** @param {string[]} rows */
function outline(rows) {
  return rows
    .flatMap((row, y) =>
      [...row.matchAll(/1+/g)].map(({ 0: run, index }) => `M${index} ${y}h${run.length}v1H${index}z`),
    )
    .join("");
}

onRedraw(() => {
  if (!dialog.open) return;
  const { link, qr, notes } = shown;
  element("phone-code", HTMLElement).hidden = element("phone-copy", HTMLElement).hidden = !link;
  element("phone-qr", SVGElement).setAttribute("viewBox", `0 0 ${qr.length} ${qr.length}`);
  element("phone-modules", SVGElement).setAttribute("d", outline(qr));
  write(element("phone-link", HTMLElement), link);
  showList(
    element("phone-notes", HTMLElement),
    notes,
    (note) => [note],
    (note) => make("p", "", ...withCommands(t(note))),
  );
});

element("open-phone", HTMLButtonElement).onclick = element("to-phone", HTMLButtonElement).onclick = open;
copyOnTap(element("phone-copy", HTMLButtonElement), () => shown.link);
