// Paths through STUN and TURN. Both ends look for them after the answer, so a direct path never waits for them.

const LINK = /<([^>]+)>; rel="ice-server"(?:; username="([^"]*)"; credential="([^"]*)")?/g;
// An offer of the page has one section.
const SECTION = { sdpMLineIndex: 0 };

/**
 * The servers come with the answer, so their credentials are always fresh. A browser takes them only until it has
 * set its own offer.
 * @param {RTCPeerConnection} peer
 * @param {RTCSessionDescriptionInit} offer
 * @param {string} answer
 * @param {Headers} headers
 */
export async function takeAnswer(peer, offer, answer, headers) {
  const address = headers.get("Location");
  const links = [...(headers.get("Link") ?? "").matchAll(LINK)];
  const iceServers = links.map(([, urls, username, credential]) => ({ urls, username, credential }));
  if (links.length) {
    peer.setConfiguration({ ...peer.getConfiguration(), iceServers });
    peer.onicecandidate = ({ candidate }) => candidate && tell(`${address}`, candidate).catch(console.debug);
  }
  await peer.setLocalDescription(offer);
  await peer.setRemoteDescription({ type: "answer", sdp: answer });
  if (links.length) learn(`${address}`, peer).catch(console.debug);
}

/**
 * @param {string} address
 * @param {RTCIceCandidate} candidate
 */
async function tell(address, { candidate }) {
  // The server has no use for mDNS names or TCP.
  if (!/ udp /i.test(candidate) || candidate.includes(".local ")) return;
  const headers = { "Content-Type": "application/trickle-ice-sdpfrag" };
  await fetch(address, { method: "PATCH", headers, body: `a=${candidate}\r\n` });
}

/**
 * @param {string} address
 * @param {RTCPeerConnection} peer
 */
async function learn(address, peer) {
  let known = 0;
  while (peer.connectionState !== "connected" && peer.signalingState !== "closed") {
    const response = await fetch(`${address}/candidates?known=${known}`);
    const lines = await response.text();
    for (const [candidate] of lines.matchAll(/candidate:.*/g)) {
      known++;
      await peer.addIceCandidate({ candidate, ...SECTION });
    }
    if (!response.ok || lines.includes("a=end-of-candidates")) return;
  }
}
