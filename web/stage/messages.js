// Passes on the stage's messages and clicks, within the server's limits. Nothing about them is trusted.

import { listen, socket } from "../call.js";
import { clearWarning, warn, warnBriefly } from "../panels/problem.js";

/** @import { Phrase } from "../strings/index.js" */

const MAX_BYTES = 64 * 1024;
// Well within what the server's parser takes.
const MAX_DEPTH = 64;
const MAX_PER_S = 20;
const MAX_CLICK_CHARS = 200;

/** @type {Set<Phrase>} */
const told = new Set();
/** @type {number[]} */
let sentAt = [];

export function newStage() {
  told.clear();
  clearWarning("stageUnfit", "stageTooFast");
}

/** @param {Phrase} phrase */
function tellOnce(phrase) {
  if (!told.has(phrase)) (phrase === "stageTooFast" ? warnBriefly : warn)(phrase);
  told.add(phrase);
}

/** @param {unknown} payload */
function fits(payload) {
  // Each value takes a byte at least. Counting them ends the walk through one that is shared over and over.
  let left = MAX_BYTES;
  /** @type {(value: unknown, depth: number) => boolean} */
  const isJson = (value, depth) => {
    left -= typeof value === "string" ? value.length + 1 : 1;
    if (left < 0 || depth > MAX_DEPTH) return false;
    if (typeof value === "string") return value.isWellFormed();
    if (typeof value === "number") return Number.isFinite(value);
    if (value === null || typeof value === "boolean" || value instanceof Date) return true;
    if (Array.isArray(value)) return value.length <= left && [...value].every((item) => isJson(item, depth + 1));
    if (value === undefined || Object.getPrototypeOf(value) !== Object.prototype) return false;
    return Object.entries(value).every(([key, item]) => key.isWellFormed() && isJson(item ?? null, depth + 1));
  };
  return isJson(payload, 0) && new TextEncoder().encode(JSON.stringify(payload)).length <= MAX_BYTES;
}

/** @param {unknown} text */
function clipped(text) {
  return typeof text === "string" ? text.slice(0, MAX_CLICK_CHARS).toWellFormed() : "";
}

/** @param {unknown} data */
export function forward(data) {
  const now = performance.now();
  sentAt = sentAt.filter((at) => now - at < 1000);
  if (sentAt.length >= MAX_PER_S) return tellOnce("stageTooFast");
  sentAt.push(now);
  const click = data instanceof Map && data.get("sayline:click");
  if (!click && !fits(data)) return tellOnce("stageUnfit");
  const tap = click
    ? { type: "stage_click", tag: clipped(click.tag), id: clipped(click.id), text: clipped(click.text) }
    : { type: "stage_message", payload: data };
  if (!socket.send(tap)) tellOnce("notSent");
}

listen({
  refused: (_, tap) => tap.startsWith("stage_") && tellOnce("stageTooFast"),
});
