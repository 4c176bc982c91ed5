// Push-to-talk: the button, or the space bar anywhere but in a field.

import { element } from "../dom.js";

/** @param {(down: boolean) => void} changed */
export function watchTalkKey(changed) {
  const button = element("talk-key", HTMLButtonElement);
  let isDown = false;
  // A button that was clicked keeps the focus, but only one that was reached by keyboard needs the space bar.
  let usesPointer = false;

  /** @param {boolean} down */
  function set(down) {
    if (down === isDown) return;
    isDown = down;
    button.ariaPressed = String(down);
    changed(down);
  }

  /** @param {KeyboardEvent} event */
  function key(event) {
    if (event.code === "Tab") usesPointer = false;
    const needsSpace = usesPointer ? "input, textarea, dialog *" : "input, textarea, dialog *, button";
    const busy = event.target instanceof Element && event.target !== button && event.target.matches(needsSpace);
    if (event.code !== "Space" || ((button.hidden || busy) && !isDown)) return;
    event.preventDefault();
    set(event.type === "keydown");
  }

  button.onpointerdown = (event) => {
    button.setPointerCapture(event.pointerId);
    set(true);
  };
  button.onlostpointercapture = () => set(false);
  button.oncontextmenu = (event) => event.preventDefault();
  addEventListener("pointerdown", () => {
    usesPointer = true;
  });
  addEventListener("keydown", key);
  addEventListener("keyup", key);
  // Also when the focus moves into the stage, which would keep the key's release to itself.
  addEventListener("blur", () => set(false));
}
