"""Which encoding a stage's files are in."""

import codecs
import re
from contextlib import suppress

# Browsers look no further for a declaration.
HEAD_BYTES = 1024
UTF_16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
HAS_NULS = "it is UTF-16 with no byte order mark, or not text at all. Save it as UTF-8"

_DECLARED = re.compile(rb"""<!--.*?-->|<meta\s[^>]*?charset\s*=\s*["']?\s*([\w.:-]+)""", re.IGNORECASE | re.DOTALL)


def page_charset(page: bytes) -> str:
    """What an HTML file is to be served as. Raises ValueError with the cause."""
    if page.startswith(UTF_16_MARKS):
        raise ValueError("it is UTF-16. Save it as UTF-8")
    if b"\0" in page:
        raise ValueError(HAS_NULS)
    declared = next((found[1].decode() for found in _DECLARED.finditer(page[:HEAD_BYTES]) if found[1]), "utf-8")
    try:
        page.decode()
    except UnicodeDecodeError as error:
        if _is_legacy(declared) and not page.startswith(codecs.BOM_UTF8):
            return declared
        line = page.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} is not UTF-8. Save the file as UTF-8, or name its encoding in <meta charset>"
        ) from None
    # Other text is all but never valid UTF-8, so a page that is has outlived its declaration. One that is plain ASCII
    # passes its declaration on to its scripts and styles.
    return declared if page.isascii() and _is_legacy(declared) else "utf-8"


def text_of(content: bytes, charset: str) -> str:
    """Good enough to find the names of files in. `charset` is that of the stage's page."""
    if content.startswith(UTF_16_MARKS):
        return content.decode("utf-16", "replace")
    with suppress(UnicodeDecodeError):
        return content.decode("utf-8-sig")
    return content.decode(charset, "replace")


def _is_legacy(label: str) -> bool:
    try:
        return b"<meta>".decode(label, "replace") == "<meta>" and not codecs.lookup(label).name.startswith("utf")
    except (LookupError, UnicodeError):
        return False
