"""The server's port, and UDP for the audio. Packets go only to this machine's own addresses."""

import errno
import socket
from collections.abc import Iterator
from ipaddress import ip_address
from urllib.parse import urlsplit

import httpx2

from ...media.webrtc.aiortc_internals import host_addresses
from ...media.webrtc.udp_ports import SPARE_PORTS, free_ports
from ...signaling.storage.data_dir import is_running, server_file
from ..settings import Settings
from .finding import Finding, failure, note, ok

WAIT_S = 5


def check_port(settings: Settings) -> Iterator[Finding]:
    if is_running(settings):
        yield _running(server_file(settings).local_url, settings)
        return
    host, port = settings.host, settings.port
    try:
        socket.create_server((host, port), family=_family(host)).close()
    except OSError as error:
        reachable = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        if error.errno != errno.EADDRINUSE:
            yield failure(f"Cannot listen on {host} port {port}: {error.strerror}. Check --host and --port.")
        elif _status(f"http://{reachable}:{port}"):
            yield failure(
                f"Port {port} on {host} has a sayline server with another data dir. "
                "Give the --data-dir that it uses, or choose another --port."
            )
        else:
            yield failure(f"Another program uses port {port} on {host}. Stop it, or choose another --port.")
    else:
        yield ok(f"Port {port} on {host} is free." if port else f"A free port on {host} will be picked.")


def _running(url: str, settings: Settings) -> Finding:
    status = _status(url)
    if not status:
        return failure(
            f"A server holds {settings.data_dir}, but does not answer at {url}. Run `sayline stop`, and start it again."
        )
    if status != "ok":
        return note(f"sayline is still starting at {url}. Its log says what it is loading.")
    if "port" in settings.model_fields_set and settings.port not in (0, urlsplit(url).port):
        return note(f"sayline is running at {url}, not on port {settings.port}. Restart it to move it there.")
    return ok(f"sayline is running at {url}.")


def _status(url: str) -> str | None:
    """None if no sayline answers there."""
    try:
        answer = httpx2.get(f"{url}/healthz", timeout=WAIT_S, trust_env=False)
        # Many programs have such a route.
        is_sayline = "form-action 'none'" in answer.headers.get("Content-Security-Policy", "")
        return str(answer.json()["status"]) if is_sayline else None
    except (httpx2.HTTPError, ValueError, LookupError, TypeError):
        return None


def check_udp(settings: Settings) -> Iterator[Finding]:
    chosen = [str(address) for address in settings.media_address]
    working: list[str] = []
    for address in chosen or host_addresses():
        try:
            _send_to_self(address)
            working.append(address)
        except OSError as error:
            # Of the addresses that nobody chose, a call needs only one.
            yield (failure if chosen or ip_address(address).is_loopback else note)(
                f"UDP does not work on {address} ({error.strerror or error}). "
                "Allow UDP in the firewall, or give one of this machine's addresses as --media-address."
            )
    if working:
        yield ok(f"UDP works on {', '.join(working)}, as seen from this machine.")
        if (settings.public_url or settings.lan) and all(ip_address(address).is_loopback for address in working):
            yield note("Other devices get no audio from a loopback address. Add one they can reach: --media-address.")
        yield from _check_range(settings, working)


def _check_range(settings: Settings, addresses: list[str]) -> Iterator[Finding]:
    if (ports := settings.reach.udp_ports) is None:
        if settings.public_address:
            yield note("--public-address needs every UDP port forwarded. To forward only a few, set --udp-ports.")
        return
    free = sum(1 for _ in free_ports(addresses, ports))
    counted = f"{free} of the UDP ports {settings.udp_ports} are free"
    if free > SPARE_PORTS:
        yield ok(f"{counted}: room for {free - SPARE_PORTS} more on the line, and a spare for reconnecting.")
    else:
        yield failure(
            f"{counted}, and a call needs {SPARE_PORTS + 1}. "
            "The others are in use or not allowed to this user. Choose a wider or another --udp-ports."
        )


def _send_to_self(address: str) -> None:
    with socket.socket(_family(address), socket.SOCK_DGRAM) as udp:
        udp.settimeout(WAIT_S)
        udp.bind((address, 0))
        udp.sendto(b"sayline", udp.getsockname())
        udp.recv(16)


def _family(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET
