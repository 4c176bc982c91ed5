// Holds the audio socket, so that no frame waits while the page draws.

/** @typedef {{connection?: string, error?: string, state?: "flowing" | "stalled" | "closed"}} Report */

const STALLED_MS = 2000;
// A little less than the server waits, so that a new socket may take over before agents are told.
const DEAD_MS = 6000;
const WATCH_MS = 250;

/** @param {Report} report */
function tell(report) {
  postMessage(report);
}

self.onmessage = ({ data: url, ports: [duplex] }) => {
  const socket = new WebSocket(url);
  socket.binaryType = "arraybuffer";
  let flowing = false;
  let heardAt = Date.now();
  socket.onmessage = ({ data }) => {
    heardAt = Date.now();
    if (typeof data === "string") return tell(JSON.parse(data));
    duplex.postMessage(data, [data]);
    if (!flowing) tell({ state: "flowing" });
    flowing = true;
  };
  socket.onclose = () => tell({ state: "closed" });
  duplex.onmessage = ({ data }) => socket.readyState === WebSocket.OPEN && socket.send(data);
  setInterval(() => {
    const silentMs = Date.now() - heardAt;
    if (silentMs > DEAD_MS) return tell({ state: "closed" });
    if (silentMs < STALLED_MS || !flowing) return;
    flowing = false;
    tell({ state: "stalled" });
  }, WATCH_MS);
};

export {};
