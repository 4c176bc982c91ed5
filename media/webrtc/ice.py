"""STUN and TURN servers: their addresses (RFC 7064, RFC 7065) and short-lived credentials for them."""

import base64
import hmac
import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

_URL = re.compile(
    r"(?:(?P<scheme>stuns?|turns?):(?://)?)?(?P<host>[a-z0-9][a-z0-9.-]*|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]{1,5}))?/?"
    r"(?:\?transport=(?P<transport>udp|tcp))?"
)


@dataclass(frozen=True)
class IceServer:
    scheme: str
    host: str
    port: int
    transport: str

    @classmethod
    def parse(cls, url: str, kind: str) -> "IceServer":
        """`kind` is "stun" or "turn". No message quotes the address, since it may hold a password."""
        if "@" in url:
            raise ValueError("write it with no user or password; sayline makes those from --turn-secret")
        forms = (
            "stun:HOST:PORT" if kind == "stun" else "turn:HOST:PORT, turn:HOST:PORT?transport=tcp or turns:HOST:PORT"
        )
        if not (parts := _URL.fullmatch(url.strip().lower())):
            raise ValueError(f"write it as {forms}")
        scheme = parts["scheme"] or kind
        if not scheme.startswith(kind):
            raise ValueError(f"write it as {forms}; a {scheme}: address belongs in --{scheme[:4]}-url")
        usual = "tcp" if scheme == "turns" else "udp"
        transport = parts["transport"] or usual
        if scheme == "stuns" or (scheme != "turn" and transport != usual):
            raise ValueError(f"browsers cannot use that transport; write it as {forms}")
        port = int(parts["port"] or (5349 if scheme == "turns" else 3478))
        if not 0 < port < 65536:
            raise ValueError("its port must be from 1 to 65535")
        if not all(0 < len(label) < 64 for label in parts["host"].removesuffix(".").split(".")):
            raise ValueError("its host is not a valid name")
        return cls(scheme, parts["host"].strip("[]"), port, transport)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}:{host}:{self.port}" + f"?transport={self.transport}" * (self.scheme != "stun")


@dataclass(frozen=True, repr=False)
class Credentials:
    username: str
    password: str


def credentials(secret: str, expires_at: float) -> Credentials:
    """As coturn's use-auth-secret checks them. The name is random: it ends up in the TURN server's log."""
    username = f"{int(expires_at)}:{secrets.token_hex(4)}"
    return Credentials(username, base64.b64encode(hmac.digest(secret.encode(), username.encode(), "sha1")).decode())


@dataclass(frozen=True)
class Reach:
    """How callers reach the server's audio, beyond its own addresses. By default there is nothing to it."""

    udp_ports: range | None = None
    public_addresses: Sequence[str] = ()
    stun: Sequence[IceServer] = ()
    turn: Sequence[IceServer] = ()
    turn_secret: str = field(default="", repr=False)
    credentials_s: float = 0.0

    def credentials(self) -> Credentials:
        return credentials(self.turn_secret, time.time() + self.credentials_s)


DIRECT = Reach()
