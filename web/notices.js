// A soft chime and a line for screen readers when something new appears.

import { announce } from "./announcer.js";
import { audioContext } from "./audio/speaker.js";
import { labelOf, listen, state } from "./call.js";
import { settings, tab } from "./memory.js";
import { titleOf } from "./panels/cards.js";
import { phase, talkKeyDown } from "./presence.js";
import { t } from "./strings/index.js";

const NOTES_HZ = {
  joined: [523, 784],
  left: [659, 440],
  card: [880],
  decision: [659, 784, 988],
  muted: [523, 392],
  unmuted: [392, 523],
};
const NOTE_GAP_S = 0.11;
const RING_S = 0.45;
// Well under the voice, which peaks near 1.
const VOLUME = 0.05;

/**
 * @param {keyof typeof NOTES_HZ} tune
 * @param {boolean} [confirms] It answers something that the person has done, and so always sounds.
 */
export function chime(tune, confirms = false) {
  const isUnwanted = !settings.chimes || state.hearing !== null || talkKeyDown;
  if (tab.silenced || phase !== "live" || (isUnwanted && !confirms)) return;
  const context = audioContext();
  NOTES_HZ[tune].forEach((frequency, index) => {
    const at = context.currentTime + index * NOTE_GAP_S;
    const note = new OscillatorNode(context, { frequency });
    const envelope = new GainNode(context, { gain: 0 });
    envelope.gain.setValueAtTime(0, at).linearRampToValueAtTime(VOLUME, at + 0.015);
    envelope.gain.exponentialRampToValueAtTime(0.0001, at + RING_S);
    note.connect(envelope).connect(context.destination);
    note.start(at);
    note.stop(at + RING_S);
  });
}

listen({
  news({ events, before, past }) {
    if (past) return;
    /** @type {[keyof typeof NOTES_HZ, string][]} */
    const notices = [];
    for (const event of events) {
      if (event.type !== "joined" && event.type !== "left") continue;
      notices.push([event.type, t(event.type, { label: labelOf(event.agent) })]);
    }
    for (const card of state.cards) {
      if (before.cards.some(({ seq }) => seq === card.seq)) continue;
      notices.push(["card", t("newCard", { label: card.label, title: titleOf(card) })]);
    }
    for (const { id, label, question } of state.decisions) {
      if (before.decisions.some((known) => known.id === id)) continue;
      notices.push(["decision", t("newDecision", { label, question })]);
    }
    if (state.permission && state.permission.id !== before.permission?.id) {
      notices.push(["decision", t("permissionAsked", { label: state.permission.label, tool: state.permission.tool })]);
    }
    for (const [, text] of notices) announce(text);
    const last = notices.at(-1);
    if (last) chime(last[0]);
  },
});
