"""Checks the image of a card, so that its agent hears of a broken one and the person never sees it."""

import base64
import binascii
import io
import re
import warnings
from dataclasses import dataclass
from xml.parsers import expat

from PIL import Image

MAX_SVG_BYTES = 100 * 1024
MAX_RASTER_BYTES = 1024 * 1024
# A small file can unpack to more than a phone's memory.
MAX_PIXELS = 40_000_000
SVG = "image/svg+xml"

_DATA_URL = re.compile(r"data:[^,]{0,100},", re.IGNORECASE)

# They are about an agent's file, and its tool result tells what matters.
warnings.filterwarnings("ignore", module=r"PIL\.")


@dataclass(frozen=True)
class Picture:
    content_type: str
    data: bytes


def read_picture(text: str) -> Picture:
    """Raises ValueError with the cause."""
    text = text.lstrip("\ufeff").strip()
    if prefix := _DATA_URL.match(text):
        text = text[prefix.end() :]
    if text.startswith("<"):
        return _svg(text.encode())
    try:
        data = base64.b64decode("".join(text.split()).rstrip("=") + "==", altchars=b"-_")
    except (binascii.Error, ValueError):
        data = b""
    return _svg(data) if data.startswith(b"<") else _raster(data)


def _svg(data: bytes) -> Picture:
    """It is left as it is. What keeps it harmless is how it is served and shown."""
    if len(data) > MAX_SVG_BYTES:
        raise ValueError(f"the SVG has {len(data)} bytes, and the limit is 100 KB ({MAX_SVG_BYTES})")
    roots: list[tuple[str, bool, int]] = []
    parser = expat.ParserCreate()

    def element(name: str, attributes: dict[str, str]) -> None:
        roots.append((name, "xmlns" in attributes, parser.CurrentByteIndex))
        parser.StartElementHandler = None

    def entity(*declaration: object) -> None:
        raise ValueError("the SVG declares entities, which are not allowed")

    parser.StartElementHandler, parser.EntityDeclHandler = element, entity
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError) as error:
        raise ValueError(f"the SVG is not well-formed XML ({error}); in text, write & as &amp; and < as &lt;") from None
    name, has_namespace, at = roots[0]
    if name != "svg":
        raise ValueError("its outermost element is not <svg>")
    # SVG written for an HTML page lacks these, and as an image would then show nothing.
    missing = b"" if has_namespace else b' xmlns="http://www.w3.org/2000/svg"'
    if b"xlink:" in data and b"xmlns:xlink" not in data:
        missing += b' xmlns:xlink="http://www.w3.org/1999/xlink"'
    return Picture(SVG, data[:at] + data[at:].replace(b"<svg", b"<svg" + missing, 1))


def _raster(data: bytes) -> Picture:
    if len(data) > MAX_RASTER_BYTES:
        raise ValueError(f"it has {len(data)} bytes, and the limit is 1 MB ({MAX_RASTER_BYTES})")
    too_large = ValueError(f"it has over {MAX_PIXELS:,} pixels, the limit")
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP")) as image:
            image.verify()
            pixels, kind = image.width * image.height, "JPEG" if image.format == "MPO" else str(image.format)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError):
        raise ValueError("give SVG markup, or a whole PNG, JPEG or WebP file in base64; no path or address") from None
    if pixels > MAX_PIXELS:
        raise too_large
    return Picture(f"image/{kind.lower()}", data)
