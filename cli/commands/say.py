"""`sayline say`."""

import argparse
import asyncio
import codecs
import re
import sys
from contextlib import aclosing

from ...client.address import Address
from ...client.errors import ToolError
from ...client.wire import Wire
from ...pipeline.language.speakable import has_words
from ...signaling.refusal import CANNOT_STORE
from ...signaling.storage.data_dir import running_server
from ..settings import Settings, UsageError

# The limits of the `voice` tool.
MAX_PARAGRAPHS, MAX_CHARS = 50, 500
MAX_INPUT_BYTES = 256 * 1024
STARTING_S = 60.0

_TOO_LONG = (
    f"The text is too long: one announcement has at most {MAX_PARAGRAPHS} paragraphs of {MAX_CHARS} characters. "
    "Nothing was said. Send it in parts."
)
# Where a paragraph may end, best first. A full stop after a title, an initial or a list's number ends no sentence.
_BREAKS = (
    re.compile(
        r"""(?<!\b\w)(?<!\b(?:Mr|Ms|Dr|St|Nr|vs))(?<!\bMrs)\.["'”»)*]*(?=\s)|[!?…]["'”»)*]*(?=\s)|[。！？]|\n(?=\n)"""
    ),
    re.compile(r"\n"),
    re.compile(r"[,;:](?=\s)|[，、]"),
    re.compile(r"\s"),
)
# The control functions (ECMA-48) of text that was written for a terminal.
_CSI = r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+"
# These move the cursor, and so may be all that stands between two words.
_MOVE = re.compile(rf"{_CSI}[A-CE-IZ`adef]")
_OPENS_STRING = r"(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])"
_IN_STRING = r"^\x07\x1b\x90\x98\x9c-\x9f"
_CONTROL = re.compile(
    rf"{_CSI}[@-~]?"
    # A link's address, a title or a picture. Terminals also end one at a bell. One that was cut off takes its line.
    rf"|{_OPENS_STRING}(?:[{_IN_STRING}]*+(?:\x07|\x1b\\|\x9c)|[{_IN_STRING}\n]*+)"
    r"|\x1b[ -/]*+[0-~]"
    # Bold and underlined letters, as `man` writes them.
    r"|.\x08"
    # All but those that are white space.
    r"|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]"
)


def run(settings: Settings, flags: argparse.Namespace) -> None:
    server = running_server(settings)
    text = _standard_input() if flags.text in ([], ["-"]) else " ".join(flags.text)
    address = Address(f"{server.url}/mcp", server.key, local=True)
    try:
        listeners = asyncio.run(_announce(address, paragraphs(text)))
    except ToolError as error:
        cure = "The server has another owner key. Set SAYLINE_KEY to it, or give the --data-dir that it uses."
        raise UsageError(cure if error.code == 401 else str(error)) from None
    if not listeners:
        print(
            "Nobody is listening, so this was not spoken. The page shows it when it next opens: run `sayline open`.",
            file=sys.stderr,
        )


async def _announce(address: Address, texts: list[str]) -> int:
    async with aclosing(Wire(lambda: address, retry_s=0)) as wire:
        try:
            return (await wire.call("voice", paragraphs=texts))["listeners"]
        except ToolError as error:
            if error.code != 503 or CANNOT_STORE in str(error):
                raise
        print("The server is not ready. Waiting for it.", file=sys.stderr)
        wire.retry_s = STARTING_S
        return (await wire.call("voice", paragraphs=texts))["listeners"]


def _standard_input() -> str:
    if not sys.stdin:
        return ""
    if sys.stdin.isatty():
        print("Type the text, then Ctrl-D on a line of its own.", file=sys.stderr)
    data = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise UsageError(_TOO_LONG)
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    if "\0" in data.decode(encoding, "replace"):
        raise UsageError(
            "The input has NUL bytes: it is UTF-16 with no byte order mark, UTF-32, or not text at all. "
            "Nothing was said. Convert it first, as in: iconv -f UTF-16LE -t UTF-8"
        )
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        raise UsageError("The input is not UTF-8 text. Convert it first, with iconv for example.") from None


def paragraphs(text: str) -> list[str]:
    """The text's own, where the limits allow. Only a stretch with no letter or digit is left out."""
    if re.search(r"[\ud800-\udfff]", text):
        raise UsageError("The text is not UTF-8. Check the encoding of the script or terminal that it comes from.")
    text = _CONTROL.sub("", _MOVE.sub(" ", text))
    text = "\n".join(line.rstrip() for line in text.splitlines())
    blocks = re.split(r"\n{2,}", text)
    for parts in (blocks, ["\n\n".join(blocks)]):
        found = [piece for part in parts for piece in _pieces(part.strip()) if has_words(piece)]
        if not found:
            raise UsageError('There is nothing to say. Give some words, as in: sayline say "The build is done."')
        if len(found) <= MAX_PARAGRAPHS:
            return found
    raise UsageError(_TOO_LONG)


def _pieces(text: str) -> list[str]:
    pieces: list[str] = []
    while len(text) > MAX_CHARS:
        ends = ([found.end() for found in kind.finditer(text, 0, MAX_CHARS + 1)] for kind in _BREAKS)
        cut = next((end for each in ends for end in reversed(each) if end <= MAX_CHARS), MAX_CHARS)
        pieces.append(text[:cut].rstrip())
        text = text[cut:].lstrip()
    return [*pieces, text]
