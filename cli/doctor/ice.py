"""The STUN and TURN servers that are set, asked as a call would ask them."""

import asyncio
import ssl
from collections.abc import Iterator
from ipaddress import ip_address

from aioice import Connection, stun, turn

from ...media.webrtc.aiortc_internals import gathering_on
from ...media.webrtc.ice import IceServer
from ..process import run_with_udp
from ..settings import Settings
from .finding import Finding, failure, note, ok

WAIT_S = 5


def check_stun(settings: Settings) -> Iterator[Finding]:
    for server in settings.reach.stun:
        with gathering_on([str(address) for address in settings.media_address]):
            seen = run_with_udp(_seen_by(server))
        if seen:
            yield ok(f"{server} sees this machine as {', '.join(seen)}.")
        else:
            yield failure(f"{server} does not answer over IPv4. Check --stun-url, and that UDP may leave this machine.")


async def _seen_by(server: IceServer) -> list[str]:
    connection = Connection(ice_controlling=True, stun_server=(server.host, server.port))
    try:
        await connection.gather_candidates()
        return sorted({candidate.host for candidate in connection.local_candidates if candidate.type == "srflx"})
    finally:
        await connection.close()


def check_turn(settings: Settings) -> Iterator[Finding]:
    for server in settings.reach.turn:
        try:
            address = run_with_udp(_relay_address(server, settings))
        except stun.TransactionFailed as error:
            if error.response.error_code == 401:
                yield failure(
                    f"{server} refuses our credentials. --turn-secret must be its static-auth-secret, "
                    "it needs use-auth-secret and a realm, and both clocks must be right."
                )
            else:
                yield failure(f"{server} gives no relay: {error}. Check its quotas, its relay ports and its log.")
        except ssl.SSLCertVerificationError as error:
            yield failure(
                f"{server} has a certificate that is not trusted ({error.verify_message}). Give it one that is."
            )
        except (OSError, stun.TransactionError) as error:
            yield failure(
                f"{server} does not answer ({str(error) or 'timed out'}). "
                f"Check --turn-url, and that {server.transport.upper()} port {server.port} is open there."
            )
        else:
            yield ok(f"{server} accepts our credentials, and relays at {address}.")
            if not ip_address(address).is_global:
                yield note(f"{address} is not a public address. If coturn is behind NAT, set its external-ip.")


class _Relay(asyncio.DatagramProtocol):
    def __init__(self) -> None:
        self.given_back = asyncio.Event()

    def connection_lost(self, exc: Exception | None) -> None:
        self.given_back.set()


async def _relay_address(server: IceServer, settings: Settings) -> str:
    login = settings.reach.credentials()
    async with asyncio.timeout(WAIT_S):
        transport, relay = await turn.create_turn_endpoint(
            _Relay,
            (server.host, server.port),
            login.username,
            login.password,
            ssl=server.scheme == "turns" or None,
            transport=server.transport,
        )
        transport.close()
        await relay.given_back.wait()
    return transport.get_extra_info("sockname")[0]
