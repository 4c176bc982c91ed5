"""Checks an SDP offer and removes what would slow the connection down."""

import re

from aiortc.sdp import SessionDescription

# A browser offers one audio section, and some clients add video and a data channel.
MAX_SECTIONS = 4
MAX_CANDIDATES = 64

# Resolving an mDNS name takes a second or fails; the peer's own checks reveal its address sooner.
# Without `end-of-candidates` the connection waits for those checks rather than giving up.
_UNWANTED = re.compile(r"a=end-of-candidates|a=candidate:.*\.local\s", re.IGNORECASE)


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
    cleaned = "\r\n".join([*lines, ""])
    try:
        description = SessionDescription.parse(cleaned)
    except Exception as error:  # The parser fails with whatever the bad line happens to cause.
        raise BadOffer(f"its SDP does not parse ({error!r})") from error

    audio = [media for media in description.media if media.kind == "audio"]
    if len(audio) != 1:
        raise BadOffer(f"it needs exactly one audio section, and has {len(audio)}")
    if not any(codec.mimeType.lower() == "audio/opus" for codec in audio[0].rtp.codecs):
        raise BadOffer("its audio section does not offer Opus")
    if not (audio[0].dtls and audio[0].dtls.fingerprints):
        raise BadOffer("its audio section has no DTLS fingerprint")
    return cleaned


def only_listens(cleaned: str) -> bool:
    return any(
        media.kind == "audio" and media.direction == "recvonly" for media in SessionDescription.parse(cleaned).media
    )
