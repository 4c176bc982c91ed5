// The page's signal processing, which needs no browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Duplex } from "../../web/audio/duplex.js";
import { Playout } from "../../web/audio/playout.js";
import { Resampler } from "../../web/audio/resampler.js";

/** The level of a tone after resampling, and of everything else that comes out, in dB. */
function resampled(toneHz, fromHz, toHz) {
  const resampler = new Resampler(fromHz, toHz);
  const out = [];
  for (let index = 0; index < fromHz / 2; index++) {
    resampler.write(Math.sin((2 * Math.PI * toneHz * index) / fromHz));
    while (resampler.ready) out.push(resampler.read());
  }
  const samples = out.slice(-toHz / 10);
  const mean = (term) =>
    samples.reduce((sum, x, index) => sum + term(x, (2 * Math.PI * toneHz * index) / toHz), 0) / samples.length;
  const [a, b] = [2 * mean((x, phase) => x * Math.sin(phase)), 2 * mean((x, phase) => x * Math.cos(phase))];
  const rest = 2 * mean((x, phase) => (x - a * Math.sin(phase) - b * Math.cos(phase)) ** 2);
  return { tone: 10 * Math.log10(a * a + b * b), rest: 10 * Math.log10(rest) };
}

test("speech passes the resampler cleanly at any sound card's rate, and nothing aliases", () => {
  for (const cardHz of [16000, 44100, 48000, 192000]) {
    for (const toneHz of [200, 6000]) {
      for (const { tone, rest } of [resampled(toneHz, cardHz, 16000), resampled(toneHz, 24000, cardHz)]) {
        assert(Math.abs(tone) < 0.1 && rest < -70, `${cardHz} ${toneHz}: ${tone} ${rest}`);
      }
    }
  }
  assert(resampled(8500, 44100, 16000).tone < -70);
});

/** Plays 600 frame times. Gives, for each sounding frame that was played, how many frame times late that was. */
function delays(arrivalOf, sounds) {
  const playout = new Playout();
  const played = new Map();
  let slot = 0;
  for (let now = 0; now < 600; now++) {
    for (; arrivalOf(slot) <= now; slot++) {
      playout.add(slot, new Float32Array(sounds(slot) ? 480 : 0).fill(0.1 + slot / 1000), now * 20);
    }
    const level = playout.next(now * 20).at(-1);
    const from = Math.round((level - 0.1) * 1000);
    if (level) played.set(from, now - from);
  }
  return played;
}

const stalled = (from, to) => (slot) => (slot >= from && slot < to ? to : slot);

test("on an even network the voice waits one frame", () => {
  assert.deepEqual(new Set(delays(stalled(0, 0), () => true).values()), new Set([1]));
});

test("jitter is learnt in silence, so that speech has no gap", () => {
  const bunched = (slot) => Math.ceil(slot / 6) * 6;
  const played = delays(bunched, (slot) => slot >= 200 && slot < 500);
  assert.equal(played.size, 300);
  assert.equal(new Set(played.values()).size, 1);
});

test("a short stall loses no speech, and its delay goes in the next pause", () => {
  const played = delays(stalled(100, 115), (slot) => slot < 250 || (slot >= 275 && slot < 500));
  assert.equal(played.size, 475);
  assert.deepEqual([played.get(249), played.get(275)], [15, 1]);
});

test("what was held up for long is not played", () => {
  const played = delays(stalled(100, 300), (slot) => slot < 115 || slot >= 400);
  assert.deepEqual([played.has(99), played.has(100), played.has(114), played.get(420)], [true, false, false, 1]);
});

test("every frame is counted, even a last one alone, or the server would wait for ever", () => {
  const posted = [];
  const port = { postMessage: (message) => posted.push(message) };
  const duplex = new Duplex(48000, true, port);
  duplex.process(undefined, new Float32Array(128));
  port.onmessage({ data: new ArrayBuffer(4) });
  for (let block = 0; block < 100; block++) duplex.process(undefined, new Float32Array(128));
  assert.deepEqual(posted, ["0", "1"]);
});
