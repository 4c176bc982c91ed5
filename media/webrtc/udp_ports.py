"""The UDP sockets of a connection."""

import errno
import random
import socket
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

# Kept free for a page that reconnects, or a call that moves to another device: both overlap with the old connection.
SPARE_PORTS = 1


class NoPort(Exception):
    """The text gives the cause and the cure."""


def open_sockets(addresses: Sequence[str], ports: range | None, takes_over: bool = False) -> list[socket.socket]:
    """One on each address that works. From a range, all get the same port."""
    anywhere = _bind(addresses, 0)
    if not anywhere:
        raise NoPort(f"The server cannot use UDP on {', '.join(addresses)}. Check its --media-address.")
    if ports is None:
        return anywhere
    _close(anywhere)
    # Packets of a connection that has just closed should not meet the next one.
    first = random.randrange(len(ports))
    needed = 1 if takes_over else 1 + SPARE_PORTS
    free = [*islice(free_ports(addresses, [*ports[first:], *ports[:first]]), needed)]
    if len(free) < needed or not (sockets := _bind(addresses, free[0])):
        raise NoPort(
            f"The server's UDP ports {ports[0]}-{ports[-1]} are used up. "
            "Leave another call, or give it a wider range with --udp-ports."
        )
    return sockets


def free_ports(addresses: Sequence[str], ports: Sequence[int]) -> Iterator[int]:
    for port in ports:
        if sockets := _bind(addresses, port):
            _close(sockets)
            yield port


def _bind(addresses: Sequence[str], port: int) -> list[socket.socket]:
    """Nothing if the port is taken on any of them."""
    sockets: list[socket.socket] = []
    for address in dict.fromkeys(addresses):
        # A machine may list an address of a family that it cannot use.
        with suppress(OSError):
            udp = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM)
            try:
                udp.bind((address, port))
                sockets.append(udp)
            except OSError as error:
                udp.close()
                if error.errno == errno.EADDRINUSE:
                    _close(sockets)
                    return []
    return sockets


def _close(sockets: Sequence[socket.socket]) -> None:
    for udp in sockets:
        udp.close()
