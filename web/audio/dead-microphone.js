// Says so when the microphone gives nothing at all.

import { clearWarning, warn } from "../panels/problem.js";
import { microphone, phase } from "../presence.js";

const LOOK_MS = 500;
const DEAD_AFTER_LOOKS = 10;
// Some headsets give nothing between words. One that has given something for so long is not of that kind.
const STEADY_LOOKS = 30;

/** @type {typeof microphone} */
let watched = null;
let run = 0;
let gave = false;
let isSteady = false;
let hasGiven = false;
let warned = false;

setInterval(() => {
  if (microphone !== watched) [watched, run, isSteady, hasGiven] = [microphone, 0, false, false];
  const isOpen = phase === "live" && microphone?.track.enabled;
  const gives = !isOpen || Boolean(microphone?.gives());
  run = isOpen && gives === gave ? run + 1 : 0;
  gave = gives;
  hasGiven ||= Boolean(isOpen) && gives;
  isSteady ||= gives && run >= STEADY_LOOKS;
  const isDead = !gives && run >= DEAD_AFTER_LOOKS && (isSteady || !hasGiven || Boolean(microphone?.track.muted));
  if (isDead && !warned) warn("microphoneDead");
  if (!isDead && warned) clearWarning("microphoneDead");
  warned = isDead;
}, LOOK_MS);
