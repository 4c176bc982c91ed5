// The line along the top of the dock. It ripples with the microphone, and with the voice while that speaks.

import { state } from "../call.js";
import { element } from "../dom.js";
import { microphone, phase } from "../presence.js";

const path = element("wave", SVGPathElement);
const meter = element("level", HTMLMeterElement);
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

const FRAME_MS = 40;
const POINTS = 120;
// The path's own units, as in its viewBox.
const WIDTH = 600;
const PEAK = 13;
// A quiet room reads about this much, and leaves the line flat.
const ROOM_LEVEL = 0.2;

let height = 0;

/** @param {number} timeS */
function shape(timeS) {
  const points = Array.from({ length: POINTS + 1 }, (_, index) => {
    const x = index / POINTS;
    const ripple = 0.65 * Math.sin(x * 52 - timeS * 7) + 0.35 * Math.sin(x * 83 + timeS * 4);
    return `${(x * WIDTH).toFixed(1)} ${(height * PEAK * Math.sin(Math.PI * x) ** 4 * ripple).toFixed(1)}`;
  });
  return `M${points.join("L")}`;
}

setInterval(() => {
  if (document.hidden) return;
  const level = microphone?.level() ?? 0;
  meter.value = level;
  const timeS = stillness.matches ? 0 : performance.now() / 1000;
  const voice = 0.75 + 0.25 * Math.sin(timeS * 9) * Math.sin(timeS * 2.3);
  const heard = stillness.matches ? Number(state.hearing !== null) : (level - ROOM_LEVEL) / 0.6;
  const target = phase === "live" && state.speaking ? voice : Math.min(1, Math.max(0, heard));
  if (Math.abs(target - height) < 0.002 && (!target || stillness.matches)) return;
  height += (target - height) * (stillness.matches ? 1 : 0.35);
  path.setAttribute("d", shape(timeS));
}, FRAME_MS);
