"""Calls from Chromium across the world of world.py."""

import asyncio
import os
import re
import time
from contextlib import asynccontextmanager

import pytest
from aioice import stun, turn

from sayline.benchmarks.caller import until
from sayline.cli.doctor import ice
from sayline.cli.settings import Settings
from sayline.media.webrtc.ice import credentials
from tests.e2e.rig import browser, plain, serving, silence, speech
from tests.e2e.visit import PUPPET, SPY, Visit, next_of
from tests.network.world import PHONE_ON_MOBILE, PHONE_ON_WIFI, ROUTER, SECRET, SERVER, TURN, World

FLAGS = ["--host=0.0.0.0", "--llm=false", "--bridging=false"]
UDP, TCP, TLS = f"turn:{TURN}", f"turn:{TURN}?transport=tcp", f"turns:{TURN}"
CREDENTIALS_S = 8

WHIP_SPY = """
const realFetch = fetch;
window.fetch = async (...given) => {
    const response = await realFetch(...given);
    if (response.status === 201) spied.whip = response.headers.get("Location").split("/").pop();
    return response;
};
"""

# What Chromium says of its newest connection, but only while the server takes the person's audio from that one.
PATH = """async () => {
    const [peer, {state}] = [spied.peers.at(-1), await import("/static/call.js")];
    if (peer?.connectionState !== "connected" || state.connection !== spied.whip) return null;
    const stats = await peer.getStats();
    const of = (type) => [...stats.values()].find((entry) => entry.type === type);
    const pair = stats.get(of("transport").selectedCandidatePairId);
    const [near, far] = [stats.get(pair.localCandidateId), stats.get(pair.remoteCandidateId)];
    return {
        relay: near.relayProtocol ?? null, near: near.address, far: far.address, port: far.port,
        sent: of("outbound-rtp")?.bytesSent ?? 0, received: of("inbound-rtp")?.bytesReceived ?? 0,
        peers: spied.peers.length, offer: peer.localDescription.sdp, servers: peer.getConfiguration().iceServers,
    };
}"""


@asynccontextmanager
async def on_a_call(context, tools):
    created = await tools.call("create_call")
    page = await context.new_page()
    await page.add_init_script(PUPPET + SPY + WHIP_SPY)
    await page.goto(created["human_url"])
    visit = Visit(page, tools, created, [])
    await visit.start()
    yield visit, await visit.join()
    await visit.button("Hang up").click()
    await page.close()


async def path_of(visit, wanted=lambda path: True):
    for _ in range(300):
        if (path := await visit.page.evaluate(PATH)) and wanted(path):
            return path
        await asyncio.sleep(0.1)
    raise AssertionError(f"The path is still {path}")


async def talk(visit, agent):
    """Both ways, and on one WebRTC connection: silence takes a fraction of these bytes."""
    before = await path_of(visit)
    await visit.speak(speech("Can you start the server again?"))
    # After a change of address, news of the gap may come first.
    while "the server again" not in plain((await next_of(agent, "user"))["text"]):
        pass
    assert (await agent.receipt(await agent.say("It is running.")))["state"] == "spoken"
    after = await path_of(visit, lambda path: all(path[way] > before[way] + 2000 for way in ("sent", "received")))
    assert after["peers"] == before["peers"]
    return after


async def through_coturn(folder):
    world = World(folder)
    # With these, relays are renewed and logged into again within seconds.
    world.start_coturn("max-allocate-lifetime=12", "stale-nonce=4")
    await asyncio.to_thread(doctor_tells_what_coturn_makes_of_us, folder)
    await coturn_relays_to_no_private_address()

    flags = [
        f"--turn-url={UDP}",
        f"--turn-url={TCP}",
        f"--turn-secret={SECRET}",
        f"--turn-credentials-s={CREDENTIALS_S}",
    ]
    with serving(folder, *FLAGS, *flags, media_address="") as server:
        async with browser(folder, silence(1)) as context, server.tools() as tools:
            print("With UDP blocked at the phone, it takes a relay over TCP.")
            with world.phone.without_udp():
                async with on_a_call(context, tools) as (visit, agent):
                    path = await talk(visit, agent)
                    assert (path["relay"], path["near"]) == ("tcp", TURN), path

            print("With UDP blocked at both ends, each takes one, and the call outlives its credentials.")
            with world.phone.without_udp(), world.server.without_udp():
                async with on_a_call(context, tools) as (visit, agent):
                    first = await path_of(visit)
                    expiry = int(first["servers"][0]["username"].partition(":")[0])
                    await asyncio.sleep(expiry + 1 - time.time())
                    seen = len(world.coturn_log)
                    assert await until(lambda: re.search("REFRESH processed, success", world.coturn_log[seen:]), 30)
                    path = await talk(visit, agent)
                    assert (path["relay"], path["far"], path["peers"]) == ("tcp", TURN, first["peers"]), path

            print("With UDP open, STUN finds a way through the NAT that needs no relay.")
            async with on_a_call(context, tools) as (visit, agent):
                await path_of(visit, lambda path: (path["relay"], path["far"]) == (None, ROUTER) and path["received"])
    assert "Traceback" not in server.log and SECRET not in server.log, server.log


def doctor_tells_what_coturn_makes_of_us(folder):
    def report(check, **settings):
        return [
            f"{finding.verdict} {finding.text}" for finding in check(Settings(**settings)) if finding.verdict != "note"
        ]

    assert report(ice.check_stun, stun_url=TURN) == [f"ok stun:{TURN}:3478 sees this machine as {ROUTER}."]
    assert "not trusted" in report(ice.check_turn, turn_url=TLS, turn_secret=SECRET)[0]
    os.environ["SSL_CERT_FILE"] = str(folder / "fullchain.pem")
    found = report(ice.check_turn, turn_url=[UDP, TCP, TLS], turn_secret=SECRET)
    assert [line.startswith("ok") and f"relays at {TURN}" in line for line in found] == [True] * 3, found
    assert re.match("FAIL .* refuses our credentials", report(ice.check_turn, turn_url=UDP, turn_secret="wrong")[0])
    closed = f"turn:{TURN}:3999?transport=tcp"
    assert re.match("FAIL .* TCP port 3999", report(ice.check_turn, turn_url=closed, turn_secret=SECRET)[0])


async def coturn_relays_to_no_private_address():
    class Relay(asyncio.DatagramProtocol):
        def error_received(self, exc):
            errors.put_nowait(exc)

    errors, login = asyncio.Queue(), Settings(turn_url=UDP, turn_secret=SECRET).reach.credentials()
    relay, _ = await turn.create_turn_endpoint(Relay, (TURN, 3478), login.username, login.password)
    relay.sendto(b"hello", (SERVER, 9))
    assert (await asyncio.wait_for(errors.get(), 30)).response.error_code == 403
    relay.close()

    stale = credentials(SECRET, time.time() - 5)
    with pytest.raises(stun.TransactionFailed, match="401"):
        await turn.create_turn_endpoint(Relay, (TURN, 3478), stale.username, stale.password)


async def through_forwarded_ports(folder):
    world = World(folder)
    world.forward_udp("50000-50001")
    world.internet.sh(f"ip route add blackhole {TURN}")
    # Many interfaces, none of which leads anywhere.
    for n in range(8):
        world.server.sh(f"ip tuntap add dev idle{n} mode tun; ip address add 172.16.{n}.1/24 dev idle{n}")
        world.server.sh(f"ip link set dev idle{n} up")
    flags = ["--udp-ports=50000-50001", f"--public-address={ROUTER}", f"--turn-url={UDP}", f"--turn-secret={SECRET}"]
    with serving(folder, *FLAGS, *flags, media_address="") as server:
        # With no right to the microphone, Chromium hides its addresses. The puppet needs none.
        async with (
            browser(folder, silence(1), prompt="deny") as context,
            server.tools() as tools,
            on_a_call(context, tools) as (visit, agent),
        ):
            print("Behind mDNS, and with the TURN server dead, it connects to the public address.")
            path = await path_of(visit, lambda path: path["received"])
            assert (path["relay"], path["far"]) == (None, ROUTER) and path["port"] in (50000, 50001), path
            assert ".local " in path["offer"] and PHONE_ON_WIFI not in path["offer"], path["offer"]

            print("Its socket is bound to no address, so it just sends from the new one, and the server follows.")
            world.leave_wifi()
            left = await path_of(visit)
            await path_of(visit, lambda new: new["received"] > left["received"] + 200 or new["peers"] > left["peers"])
            await talk(visit, agent)

        async with browser(folder, silence(1)) as context, server.tools() as tools:
            await context.grant_permissions(["microphone"])
            async with on_a_call(context, tools) as (visit, agent):
                print("A socket that is bound to its address dies with it, and the page reconnects to the same call.")
                await path_of(visit, lambda path: f" {PHONE_ON_MOBILE} " in path["offer"])
                await visit.type("Before the change.")
                await agent.hears("before the change")
                world.leave_mobile()
                await path_of(visit, lambda path: f" {PHONE_ON_WIFI} " in path["offer"])
                await talk(visit, agent)
                assert await visit.page.locator("li.person", has_text="Before the change").count() == 1
    assert "Traceback" not in server.log, server.log
