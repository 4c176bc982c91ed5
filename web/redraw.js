// Each part of the page draws itself from the present state, whenever anything has changed.

/** @type {(() => void)[]} */
const painters = [];
let due = false;

/** @param {() => void} paint */
export function onRedraw(paint) {
  painters.push(paint);
}

export function redraw() {
  if (due) return;
  due = true;
  queueMicrotask(() => {
    due = false;
    for (const paint of painters) paint();
  });
}
