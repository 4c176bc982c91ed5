"""Parts an agent's text, while it is being written, into sentences to speak and blocks to show. No I/O."""

import re
from dataclasses import dataclass

from ...pipeline.voicebot.sentences import Sentences

_FENCE = re.compile(r"[ \t]*(?:```|~~~)")
# So far, it may yet become a fence or a table's row.
_UNDECIDED = re.compile(r"[ \t]*(?:`{0,2}|~{0,2})")
_ROW = re.compile(r"[ \t]*\|")


@dataclass(frozen=True)
class Block:
    """Code, or a table."""

    text: str


class Speech:
    def __init__(self, lang: str) -> None:
        self._sentences = Sentences(lang)
        self._line = ""
        """The start of a line that is not prose, or not known to be."""
        self._in_prose = self._in_fence = False
        self._block: list[str] = []

    def add(self, text: str) -> list[str | Block]:
        return [part for piece in re.findall(r"[^\n]*\n|[^\n]+", text) for part in self._add(piece)]

    def finish(self) -> list[str | Block]:
        parts, self._in_fence = self._add("\n"), False
        return [*parts, *self._end_block()]

    def _add(self, piece: str) -> list[str | Block]:
        ends = piece.endswith("\n")
        if self._in_prose:
            self._in_prose = not ends
            return [*self._sentences.add(piece)]
        line = self._line = self._line + piece
        is_fence = bool(_FENCE.match(line))
        if not (self._in_fence or is_fence or _ROW.match(line) or _UNDECIDED.fullmatch(line)):
            self._line, self._in_prose = "", not ends
            return [*self._end_block(), *self._sentences.add(line)]
        if not ends:
            return []
        self._line = ""
        if is_fence:
            self._in_fence = not self._in_fence
            return [*self._end_block()]
        self._block.append(line)
        return []

    def _end_block(self) -> list[Block]:
        text, self._block = "".join(self._block).strip("\n"), []
        return [Block(text)] if text.strip() else []
