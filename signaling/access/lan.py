"""`--lan`: which of this machine's addresses a phone can reach, and the HTTPS that is served there."""

import asyncio
import errno
import logging
import re
import socket
import ssl
from collections.abc import AsyncGenerator, Collection, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import Protocol

import psutil
from aiohttp import web
from cryptography.hazmat.primitives.serialization import Encoding

from . import certificates
from .certificates import Certificate, LanError

log = logging.getLogger(__name__)


REFRESH_EVERY_S = 3600.0

# These lead only to containers and virtual machines. Docker's own bridges end in an id, unlike a router's br-lan.
_INWARD = re.compile(
    r"docker|br-[0-9a-f]{12}|veth(?!ernet)|virbr|vmnet|vboxnet|podman|cni|flannel|cali|lx[cd]br|incusbr|bridge\d{3}"
    r"|vethernet \((wsl|default)|vmware|virtualbox",
    re.IGNORECASE,
)
_TUNNEL = re.compile(r"u?tun|tap|wg|tailscale|zt|ppp|ipsec|nordlynx|proton", re.IGNORECASE)
_LINUX_ROUTES = Path("/proc/net/route")


class LanOptions(Protocol):
    data_dir: Path
    port: int
    media_address: list[IPv4Address | IPv6Address]
    lan_address: str
    lan_port: int | None
    lan_name: str
    tls_cert: str
    tls_key: str


@dataclass(frozen=True)
class Plan:
    address: str
    port: int
    host: str
    """In links."""
    own: Certificate | None
    """The user's."""


def plan(settings: LanOptions) -> Plan:
    """Changes nothing, so `doctor` can ask too."""
    port = settings.lan_port if settings.lan_port is not None else settings.port and settings.port + 1
    if port > 65535:
        raise LanError(f"There is no port after {settings.port} for --lan. Choose one with --lan-port.")
    own = _own(settings)
    listen_on = settings.lan_address or _picked(settings)
    host = settings.lan_name or (_picked(settings) if ip_address(listen_on).is_unspecified else listen_on)
    if own and not own.covers(host):
        names = [name for name in own.names if name != "localhost" and name[0] != "*" and not _is_address(name)]
        if settings.lan_name or not names:
            raise LanError(
                f"--tls-cert: {own.file} is for {', '.join(own.names) or 'no subject alternative name'}, not for "
                f"{host}. Give a name that it covers as --lan-name, or get a certificate for {host}."
            )
        host = names[0]
    return Plan(listen_on, port, host, own)


def _is_address(name: str) -> bool:
    return ":" in name or name.replace(".", "").isdecimal()


def _picked(settings: LanOptions) -> str:
    return pick(candidates(), default_routes(), settings.media_address)


def _own(settings: LanOptions) -> Certificate | None:
    if not settings.tls_cert:
        if settings.tls_key:
            raise LanError("--tls-key needs its certificate. Give that as --tls-cert.")
        return None
    own = certificates.read(Path(settings.tls_cert), Path(settings.tls_key or settings.tls_cert))
    certificates.require_valid(own)
    # A context that has refused a certificate is spoilt, so the one that serves gets only those that passed here.
    own.load_into(ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
    return own


def listen(where: Plan) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in where.address else socket.AF_INET
        return socket.create_server((where.address, where.port), family=family)
    except OSError as error:
        cause = {
            errno.EADDRINUSE: "it is already in use. Choose another with --lan-port",
            errno.EADDRNOTAVAIL: "this machine has no such address. Correct --lan-address, or leave it out",
        }.get(error.errno or 0, f"{error.strerror}. Check --lan-address and --lan-port")
        raise LanError(f"--lan cannot listen on {where.address} port {where.port}: {cause}.") from None


class LanSite:
    def __init__(self, settings: LanOptions) -> None:
        """For the server that holds the data dir."""
        self._settings = settings
        self._plan = plan(settings)
        self.certificate = self._plan.own or certificates.current(settings.data_dir, self._plan.host)
        self._context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.certificate.load_into(self._context)
        self._listener = listen(self._plan)
        host, port = self._plan.host, self._listener.getsockname()[1]
        # As a browser writes it in `Origin`.
        self.url = f"https://{f'[{host}]' if ':' in host else host}:{port}".removesuffix(":443")

    def close(self) -> None:
        self._listener.close()

    def authority(self) -> bytes | None:
        """What a device installs to trust the certificate, if sayline made that."""
        return None if self._plan.own else self.certificate.chain[1].public_bytes(Encoding.DER)

    @asynccontextmanager
    async def serving(self, runner: web.AppRunner) -> AsyncGenerator[None]:
        await web.SockSite(runner, self._listener, ssl_context=self._context).start()
        refreshing = asyncio.create_task(self._keep_fresh())
        try:
            yield
        finally:
            refreshing.cancel()
            await asyncio.wait([refreshing])

    async def _keep_fresh(self) -> None:
        """A server may outlive its certificate, and the user's own is renewed on disk."""
        while True:
            await asyncio.sleep(REFRESH_EVERY_S)
            try:
                fresh = await asyncio.to_thread(self._fresh)
                if fresh.chain != self.certificate.chain:
                    fresh.load_into(self._context)
                    self.certificate = fresh
                    log.info("The certificate is now %s.", certificates.fingerprint(fresh.chain[0]))
            except OSError as error:
                log.warning("The certificate stays as it was. %s", error)

    def _fresh(self) -> Certificate:
        return _own(self._settings) or certificates.current(self._settings.data_dir, self._plan.host)


@dataclass(frozen=True)
class Candidate:
    interface: str
    address: IPv4Address | IPv6Address


def candidates() -> list[Candidate]:
    """Nothing is sent to find them."""
    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    return [
        Candidate(name, ip_address(entry.address))
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name.partition(":")[0] in up and entry.family in (socket.AF_INET, socket.AF_INET6)
    ]


def default_routes() -> list[str]:
    """The interfaces that have one. Only Linux lists them in a file."""
    rows = [line.split() for line in _LINUX_ROUTES.read_text().splitlines()] if _LINUX_ROUTES.exists() else []
    return [row[0] for row in rows if row[1] == row[7] == "00000000"]


def pick(found: Iterable[Candidate], routes: Collection[str], media_addresses: Collection[object] = ()) -> str:
    """An address that the user chose for the audio comes first, since a phone must reach that one too."""

    def rank(each: Candidate) -> tuple[bool, ...]:
        return (
            each.address not in media_addresses,
            bool(_INWARD.match(each.interface)),
            bool(_TUNNEL.match(each.interface)),
            each.address.version == 6,
            not each.address.is_private,
            each.interface not in routes,
            not str(each.address).startswith("192.168."),
        )

    outward = [
        each
        for each in found
        if not (each.address.is_loopback or each.address.is_link_local)
        and (each.address in media_addresses or not _INWARD.match(each.interface))
    ]
    if not outward:
        raise LanError(
            "--lan found no address that another device could reach. Connect this machine to a network, "
            "give the address as --lan-address, or start with `--lan false`."
        )
    return str(min(outward, key=rank).address)
