"""QR codes, for the page and the terminal to draw."""

import segno


def qr_rows(text: str, border: int) -> list[str]:
    """A square of modules, in which "1" is dark."""
    return ["".join("1" if dark else "0" for dark in row) for row in segno.make_qr(text).matrix_iter(border=border)]
