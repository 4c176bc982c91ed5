"""Checks an SDP offer and removes what would slow the connection down."""

import re
from ipaddress import IPv6Address, ip_address
from itertools import takewhile

from aiortc.sdp import SessionDescription

# A browser offers one audio section, and some clients add video and a data channel.
MAX_SECTIONS = 4
MAX_CANDIDATES = 64
# Below it are the system's services, and no browser.
FIRST_PEER_PORT = 1024

# Resolving an mDNS name takes a second or fails; the peer's own checks reveal its address sooner.
# Without `end-of-candidates` the connection waits for those checks rather than giving up.
_UNWANTED = re.compile(r"a=end-of-candidates|a=candidate:.*\.local\s", re.IGNORECASE)
_DIRECTIONS = ("a=sendrecv", "a=sendonly", "a=recvonly", "a=inactive")


class BadOffer(Exception):
    """The text says what is wrong with it."""


def clean_offer(sdp: str) -> str:
    lines = [line for line in map(str.strip, sdp.splitlines()) if line and not _UNWANTED.match(line)]
    if not lines or lines[0] != "v=0":
        raise BadOffer("it is not SDP, which starts with the line v=0")
    for prefix, what, limit in (
        ("m=", "media sections", MAX_SECTIONS),
        ("a=candidate:", "candidates", MAX_CANDIDATES),
    ):
        if sum(line.startswith(prefix) for line in lines) > limit:
            raise BadOffer(f"it has more than {limit} {what}")
    cleaned = "\r\n".join([*_with_directions([*filter(may_be_sent_to, lines)]), ""])
    try:
        description = SessionDescription.parse(cleaned)
    except Exception as error:  # The parser fails with whatever the bad line happens to cause.
        raise BadOffer(f"its SDP does not parse ({error!r})") from error

    audio = [media for media in description.media if media.kind == "audio"]
    if len(audio) != 1:
        raise BadOffer(f"it needs exactly one audio section, and has {len(audio)}")
    if audio[0].port == 0 and not audio[0].bundle_only:
        raise BadOffer("its audio section is switched off, by the port 0")
    if not any(codec.mimeType.lower() == "audio/opus" for codec in audio[0].rtp.codecs):
        raise BadOffer("its audio section does not offer Opus")
    if not (audio[0].dtls and audio[0].dtls.fingerprints):
        raise BadOffer("its audio section has no DTLS fingerprint")
    _check_sections(description)
    return cleaned


def _check_sections(description: SessionDescription) -> None:
    """aiortc takes these faults in, and then fails even to close."""
    kinds = [media.kind for media in description.media]
    if not {"audio", "video", "application"}.issuperset(kinds) or kinds.count("application") > 1:
        raise BadOffer("beside the audio, it may only have video and one data section")
    mids = [media.rtp.muxId for media in description.media]
    if len(mids) > 1 and (not all(mids) or len(set(mids)) < len(mids)):
        raise BadOffer("each of its sections needs an a=mid of its own")
    for group in description.group:
        if group.semantic == "BUNDLE" and (len(set(group.items)) < len(group.items) or not {*group.items} <= {*mids}):
            raise BadOffer("its BUNDLE group names a section twice, or one that it does not have")


def _with_directions(lines: list[str]) -> list[str]:
    """A section without a direction has the session's, or else sendrecv (RFC 8866). aiortc knows neither rule."""
    head = takewhile(lambda line: not line.startswith("m="), lines)
    default = next((line for line in head if line in _DIRECTIONS), _DIRECTIONS[0])
    # Of two in one section, the later counts.
    return [each for line in lines for each in ([line, default] if line.startswith("m=") else [line])]


def may_be_sent_to(line: str) -> bool:
    """The server sends STUN checks to every candidate. A peer whose candidate is left out can still check first."""
    if not line.startswith("a=candidate:"):
        return True
    try:
        host, port = line.removeprefix("a=candidate:").split()[4:6]
        address, number = ip_address(host), int(port)
    except ValueError:
        return False
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    is_special = address.is_multicast or address.is_unspecified or address.is_link_local or address.is_reserved
    return (address.is_loopback or not is_special) and FIRST_PEER_PORT <= number <= 65535


def only_listens(cleaned: str) -> bool:
    return any(
        media.kind == "audio" and media.direction == "recvonly" for media in SessionDescription.parse(cleaned).media
    )
