"""Cuts text into sentences while it is still being written."""

import re

from ..language.speakable import has_words

# A model that writes no full stops must still be heard, and no say may be longer than an agent's.
MAX_SENTENCE_CHARS = 300

_END = re.compile(r"""[.!?…]+["'”»)*]*(?=\s)|[。！？]|\n""")
# Not after a title, an initial, a list's number or a German ordinal.
_NO_END = re.compile(
    r"(?:\b(?:mr|mrs|ms|dr|prof|st|vs|nr|ca|bzw|[a-z])|(?:^|\b(?:am|der|den|zum) )\d+)\.$", re.IGNORECASE
)
_THINKING = re.compile(r"\s*<think>.*?(</think>|\Z)", re.DOTALL)


class Sentences:
    def __init__(self) -> None:
        self.unfinished = ""

    def add(self, text: str) -> list[str]:
        self.unfinished += text
        if thinking := _THINKING.match(self.unfinished):
            # Until it closes, only enough is kept to see that happen.
            self.unfinished = (
                self.unfinished[thinking.end() :] if thinking[1] else f"<think>{self.unfinished.lstrip()[7:][-8:]}"
            )
            if not thinking[1]:
                return []
        done: list[str] = []
        while end := self._first_end():
            done.append(self.unfinished[:end].strip())
            self.unfinished = self.unfinished[end:]
        return [sentence for sentence in done if has_words(sentence)]

    def finish(self) -> list[str]:
        return self.add("\n")

    def _first_end(self) -> int:
        text = self.unfinished
        for match in _END.finditer(text, 0, MAX_SENTENCE_CHARS):
            if match[0] != "." or not _NO_END.search(text[: match.end()].lstrip()):
                return match.end()
        return (
            (text.rfind(" ", 0, MAX_SENTENCE_CHARS) + 1 or MAX_SENTENCE_CHARS) if len(text) > MAX_SENTENCE_CHARS else 0
        )
