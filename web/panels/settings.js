// The settings dialog.

import { canChooseSpeaker, takeSpeakerInTap } from "../audio/speaker.js";
import { listen, socket, state } from "../call.js";
import { element, showList } from "../dom.js";
import { settings } from "../memory.js";
import { applyMute, followDevices, sendSettings } from "../presence.js";
import { onRedraw, redraw } from "../redraw.js";
import { t } from "../strings/index.js";
import { clearWarning, warn } from "./problem.js";

const dialog = element("settings", HTMLDialogElement);
const languages = element("language", HTMLSelectElement);
const patience = element("patience", HTMLSelectElement);
const pushToTalk = element("push-to-talk", HTMLInputElement);
const chimes = element("chimes", HTMLInputElement);

const DEVICE_KINDS = /** @type {const} */ ([
  ["microphone", "audioinput"],
  ["speaker", "audiooutput"],
]);

/** @type {MediaDeviceInfo[]} */
let devices = [];
/** Shown while the server loads its voice. */
let askedLang = "";

async function findDevices() {
  const all = (await navigator.mediaDevices?.enumerateDevices()) ?? [];
  devices = all.filter(({ deviceId }) => deviceId && deviceId !== "default" && deviceId !== "communications");
  redraw();
}

/**
 * @param {HTMLSelectElement} select
 * @param {[value: string, text: string][]} choices
 * @param {string} value
 */
function showChoices(select, choices, value) {
  showList(
    select,
    choices,
    (choice) => choice,
    ([id, text]) => new Option(text, id),
  );
  const shown = choices.some(([id]) => id === value) ? value : "";
  if (select.value !== shown) select.value = shown;
}

/**
 * Each is named in itself, so that it can be found from a language that one cannot read.
 * @param {string} lang
 */
function nameOf(lang) {
  try {
    return new Intl.DisplayNames([lang], { type: "language" }).of(lang) ?? lang;
  } catch {
    return lang;
  }
}

onRedraw(() => {
  if (!dialog.open) return;
  showChoices(
    languages,
    state.langs.map((lang) => [lang, nameOf(lang)]),
    askedLang || state.lang,
  );
  for (const [name, kind] of DEVICE_KINDS) {
    /** @type {[string, string][]} */
    const found = devices
      .filter((device) => device.kind === kind)
      .map(({ deviceId, label }) => [deviceId, label || t(name)]);
    showChoices(element(name, HTMLSelectElement), [["", t("systemDevice")], ...found], settings[name]);
  }
});

listen({
  news({ first, before }) {
    if (state.lang !== before.lang) clearWarning("languageRefused");
    if (first || state.lang === askedLang) askedLang = "";
  },
  refused(error, tap) {
    if (tap !== "language") return;
    warn("languageRefused", error);
    askedLang = "";
    // The reason is shown behind it.
    dialog.close();
  },
});

element("open-settings", HTMLButtonElement).onclick = () => {
  dialog.showModal();
  redraw();
  findDevices();
};
navigator.mediaDevices?.addEventListener("devicechange", findDevices);
element("speaker-row", HTMLElement).hidden = !canChooseSpeaker;
for (const [name] of DEVICE_KINDS) {
  const select = element(name, HTMLSelectElement);
  select.onchange = () => {
    settings[name] = select.value;
    takeSpeakerInTap();
    followDevices();
  };
}
languages.onchange = () => {
  clearWarning("languageRefused");
  if (socket.send({ type: "language", lang: languages.value })) askedLang = languages.value;
  else {
    warn("notSent");
    dialog.close();
  }
};
patience.value = settings.patience;
patience.onchange = () => {
  settings.patience = patience.value;
  sendSettings();
};
pushToTalk.checked = settings.pushToTalk;
pushToTalk.onchange = () => {
  settings.pushToTalk = pushToTalk.checked;
  applyMute();
};
chimes.checked = settings.chimes;
chimes.onchange = () => {
  settings.chimes = chimes.checked;
};
