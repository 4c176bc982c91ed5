"""Cuts text into sentences, also while it is still being written."""

import re

from ..language import language_of
from ..language.speakable import has_words

# A model that writes no full stops must still be heard, and no say may be longer than an agent's.
MAX_SENTENCE_CHARS = 300

_END = re.compile(r"""[.!?…]+["'”»)*]*(?=\s)|[。！？]|\n""")


class Sentences:
    def __init__(self, lang: str) -> None:
        # A full stop after an abbreviation, an initial or a list's number.
        self._no_end = re.compile(rf"(?i)(?:\b(?:{language_of(lang).prose.no_end}|[a-z])|^\d+)\.$")
        self.unfinished = ""

    def add(self, text: str) -> list[str]:
        self.unfinished += text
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
            if match[0] != "." or not self._no_end.search(text[: match.end()].lstrip()):
                return match.end()
        return (
            (text.rfind(" ", 0, MAX_SENTENCE_CHARS) + 1 or MAX_SENTENCE_CHARS) if len(text) > MAX_SENTENCE_CHARS else 0
        )


def facts_in(text: str, lang: str) -> list[str]:
    sentences = Sentences(lang)
    lines = re.sub(r"(?m)^[ \t]*(?:[-*•#]+|\d+[.)])[ \t]+", "", text)
    return [*sentences.add(lines), *sentences.finish()]


def whole_facts_in(text: str, lang: str) -> list[str]:
    """A sentence that starts with "It" or "She" comes with the last one before it that does not."""
    facts: list[str] = []
    subject = ""
    for sentence in facts_in(text, lang):
        if subject and re.match(rf"(?:{language_of(lang).prose.refers_back})\b", sentence):
            facts.append(f"{subject} {sentence}")
        else:
            facts.append(sentence)
            subject = sentence if sentence[-1] in ".!?" else f"{sentence.rstrip(':')}:"
    return facts
