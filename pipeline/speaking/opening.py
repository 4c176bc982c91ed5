"""Parts a text that was written for the eye into an opening for the ear, and a rest to be shown."""

import re

from ..language import language_of
from ..language.speakable import has_words

# About a quarter of a minute.
OPENING_CHARS = 240
MAX_OPENING_CHARS = 400

_HEADINGS = re.compile(r"\s*+(?:#{1,6} [^\n]*\n\s*+)*")
# A blank line, code, a table or a list.
_BLOCK = re.compile(r"\n[ \t]*\r?\n|(?:^|\n)[ \t]*(?:```|~~~|\||[-*+•] |\d+[.)] )")
_END = re.compile(r"""[.!?…]["'”»)*`]*(?=\s)|[。！？]""")


def opening_of(text: str, lang: str) -> tuple[str, str]:
    """Whole sentences of its first paragraph. A question at its very end is spoken too, since it wants an answer."""
    headings = _HEADINGS.match(text)
    text = text[headings.end() if headings else 0 :].rstrip()
    block = _BLOCK.search(text, 0, MAX_OPENING_CHARS)
    first = text[: block.start()] if block else text
    cut = len(first)
    if cut > OPENING_CHARS:
        ends = _ends(first[:MAX_OPENING_CHARS], lang)
        cut = max((end for end in ends if end <= OPENING_CHARS), default=min(ends, default=0))
        cut = cut or (len(first) if len(first) <= MAX_OPENING_CHARS else max(first.rfind(" ", 0, OPENING_CHARS), 0))
    opening, rest = text[:cut].strip(), text[cut:].strip()
    last_line = rest.rpartition("\n")[2][-MAX_OPENING_CHARS:]
    question = last_line[max(_ends(last_line, lang), default=0) :].strip()
    if question.endswith("?") and len(question) <= OPENING_CHARS:
        opening, rest = f"{opening} {question}".strip(), "" if question == rest else rest
    return opening if has_words(opening) else "", rest


def _ends(text: str, lang: str) -> list[int]:
    no_end = re.compile(rf"(?i)\b(?:{language_of(lang).prose.no_end}|[a-z])\.$")
    return [end.end() for end in _END.finditer(text) if not no_end.search(text, 0, end.end())]
