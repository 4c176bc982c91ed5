// Push-to-talk: the button, or the space bar anywhere but in a field.

import { element } from "./dom.js";

/** @param {(down: boolean) => void} changed */
export function watchTalkKey(changed) {
  const button = element("talk-key", HTMLButtonElement);
  let isDown = false;

  /** @param {boolean} down */
  function set(down) {
    if (down === isDown) return;
    isDown = down;
    button.ariaPressed = String(down);
    changed(down);
  }

  /** @param {KeyboardEvent} event */
  function key(event) {
    const busy =
      event.target instanceof Element &&
      event.target !== button &&
      event.target.matches("input, select, button, dialog *");
    if (event.code !== "Space" || button.hidden || (busy && !isDown)) return;
    event.preventDefault();
    set(event.type === "keydown");
  }

  button.onpointerdown = (event) => {
    button.setPointerCapture(event.pointerId);
    set(true);
  };
  button.onlostpointercapture = () => set(false);
  button.oncontextmenu = (event) => event.preventDefault();
  addEventListener("keydown", key);
  addEventListener("keyup", key);
  addEventListener("blur", () => set(false));
}
