"""How callers reach the server's audio, beyond its own addresses. By default there is nothing to it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from .ice import Credentials, IceServer, credentials


@dataclass(frozen=True)
class Reach:
    udp_ports: range | None = None
    public_addresses: Sequence[str] = ()
    stun: Sequence[IceServer] = ()
    turn: Sequence[IceServer] = ()
    turn_secret: str = field(default="", repr=False)
    credentials_s: float = 0.0

    def credentials(self) -> Credentials:
        return credentials(self.turn_secret, time.time() + self.credentials_s)


DIRECT = Reach()
