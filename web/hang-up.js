// Sees a hang-up through: it is sent again on each new socket, also after a reload, until the visit has ended.
// The tab starts no call before then, so a hang-up can never end the call that follows it.

import { socket, state } from "./call.js";
import { tab } from "./memory.js";

/** @param {string[]} connections Those that have carried this tab's audio. */
export function sendHangUp(connections) {
  tab.hangUp ??= { visit: tab.visit ?? state.visit, connections };
  return socket.send({ type: "hang_up", visit: tab.hangUp.visit });
}

/** @param {boolean} isNewSocket */
export function followHangUp(isNewSocket) {
  if (!tab.hangUp) return;
  const { connections } = tab.hangUp;
  const visit = tab.hangUp.visit ?? state.visit;
  // The person has gone on with the call on another device, while this one was cut off.
  const overtaken = isNewSocket && state.connection && !connections.includes(state.connection);
  if (visit !== state.visit || overtaken) {
    tab.hangUp = null;
  } else if (isNewSocket) {
    tab.hangUp = { visit, connections };
    socket.send({ type: "hang_up", visit });
  }
}
