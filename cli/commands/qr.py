"""A link as a QR code in the terminal."""

import os
from typing import TextIO

import segno

# Colours 16 and 231 are black and white in every theme, and cameras need dark on light.
_BLACK_ON_WHITE, _BLACK, _WHITE, _RESET = "\x1b[38;5;16;48;5;231m", "\x1b[48;5;16m", "\x1b[48;5;231m", "\x1b[0m"
_HALVES = {(0, 0): " ", (1, 0): "▀", (0, 1): "▄", (1, 1): "█"}
# The standard's four would not fit 80 columns where a module takes two.
BORDER = 3


def for_terminal(link: str, out: TextIO) -> str:
    """Whole lines. There are none for a file or a pipe, which may be a log, and the code holds an invite."""
    if not out.isatty() or os.environ.get("TERM") == "dumb":
        return ""
    rows = [[*row] for row in segno.make_qr(link).matrix_iter(border=BORDER)]
    if out.encoding.lower().startswith("utf"):
        width = len(rows)
        pairs = zip(rows[::2], [*rows[1::2], [0] * width], strict=True)
        lines = [_BLACK_ON_WHITE + "".join(_HALVES[a, b] for a, b in zip(*pair, strict=True)) for pair in pairs]
    else:
        width = 2 * len(rows)
        lines = ["".join(f"{_BLACK if dark else _WHITE}  " for dark in row) for row in rows]
    # A terminal that does not know its size says 0.
    if 0 < os.get_terminal_size(out.fileno()).columns < width:
        return f"The QR code needs a window {width} columns wide. Widen it, and run `sayline open`.\n"
    return "".join(f"{line}{_RESET}\n" for line in lines)
