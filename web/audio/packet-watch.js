// Notices that a WebRTC connection has gone silent. The browser takes so long to say so that agents would be told.

// The server sends 50 packets a second, also in silence.
const LOOK_MS = 500;
const SILENT_LOOKS = 3;

/**
 * @param {RTCPeerConnection} peer
 * @param {(flowing: boolean) => void} changed
 */
export function watchPackets(peer, changed) {
  let packets = 0;
  let silentLooks = 0;
  const timer = setInterval(async () => {
    if (peer.signalingState === "closed") return clearInterval(timer);
    if (peer.connectionState !== "connected") return;
    const before = packets;
    const stats = await peer.getReceivers()[0].getStats().catch(console.debug);
    stats?.forEach((report) => {
      if (report.type === "inbound-rtp") packets = report.packetsReceived;
    });
    if (packets === before) {
      if (++silentLooks === SILENT_LOOKS) changed(false);
    } else {
      if (silentLooks >= SILENT_LOOKS) changed(true);
      silentLooks = 0;
    }
  }, LOOK_MS);
}
