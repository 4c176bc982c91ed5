"""Rewrites text meant for the eye into words for the ear."""

import re
import unicodedata
from bisect import bisect_right
from dataclasses import dataclass
from functools import cache, partial

from .lexicon import LEXICONS, Lexicon
from .numbers import Numbers, any_of
from .traced import Rule, TracedText

# Anything longer is no word, and would make one very long step for the synthesiser.
MAX_WORD_CHARS = 60


@dataclass(frozen=True)
class Word:
    spoken: str
    through: int
    """How many characters of the original text are spoken once this word is."""
    ends_line: bool


def speakable(text: str, lang: str) -> list[Word]:
    traced = TracedText(text)
    for rule in _rules(lang):
        traced.rewrite(rule)
    found = [m for m in re.finditer(rf"\S{{1,{MAX_WORD_CHARS}}}", traced.text) if has_words(m[0])]
    written_ends = [0, *(match.end() for match in re.finditer(r"\S+", text))]
    words: list[Word] = []
    for match, following in zip(found, [*found[1:], None], strict=False):
        if following is None:
            words.append(Word(match[0], len(text), True))
            continue
        # Up to the written word in which the next spoken one begins.
        through = written_ends[bisect_right(written_ends, traced.origins[following.start()]) - 1]
        ends_line = "\n" in traced.text[match.end() : following.start()]
        words.append(Word(match[0], through, ends_line))
    return words


def has_words(text: str) -> bool:
    # The "information" emoji counts as a letter.
    return any(character.isalnum() and character != "\u2139" for character in text)


@cache
def _rules(lang: str) -> list[Rule]:
    """A language without a lexicon loses its markup, and leaves its numbers to the synthesiser."""
    lexicon = LEXICONS.get(lang)
    spelled = [*_abbreviations(lexicon), *Numbers(lexicon).rules(), *_symbols(lexicon)] if lexicon else []
    return [*_markup(lexicon), *spelled, *_LEFTOVERS]


def _markup(lexicon: Lexicon | None) -> list[Rule]:
    code_block = f"\n{lexicon.code_block}\n" if lexicon else "\n"
    return [
        (re.compile(r"(?s)(```|~~~)[^\n`]*\n.*?(?:\1|\Z)"), code_block),
        (re.compile(r"(?<=\])\([^\s()]*(?:\([^\s()]*\)[^\s()]*)?(?: \"[^\"]*\")?\)"), ""),
        # Of an address, only the host means anything to a listener.
        (
            re.compile(r"(?i)<?\bhttps?://(?:[^\s/@]*@)?(?:www\.)?([\w.-]*\w)(?:\S*[^\s.,;:!?)])?"),
            lambda m: m[1],
        ),
        (
            re.compile(r"(?i)</?(?:a|b|i|u|p|br|em|strong|code|pre|div|span|ul|ol|li|h[1-6])(?: [^<>]*)?/?>"),
            " ",
        ),
        (re.compile(r"(?m)^[ \t]*(?:#{1,6} |(?:> ?)+|[-*+•] (?:\[[ xX]\] )?|[-*_=|: ]{3,}\r?$)"), ""),
        (
            re.compile(r"(?m)^[ \t]*(\d{1,2})[.)] (?!(?:Jan|Feb|Mär|Apr|Mai|Ju[nl]|Aug|Sep|Okt|Nov|Dez))"),
            _list_number,
        ),
        (re.compile(r"(?m)^[ \t]*\||\|[ \t\r]*$"), ""),
        (re.compile(r" ?(?<!\|)\|(?!\|) ?| ?— ?| [-–]{1,2} "), ", "),
        (re.compile(r"\*\*+|~~|`+|!?\[|\]|(?<!\S)\*(?=\S)|(?<=[^\s\d])\*|(?<=\S)\*(?![ \d])"), _apart),
    ]


def _list_number(match: re.Match[str]) -> str:
    return f"{match[1]}, "


def _apart(match: re.Match[str]) -> str:
    """Removes a mark without joining the words around it."""
    around = match.string[: match.start()][-1:] + match.string[match.end() :][:1]
    return " " if len(around) == 2 and around.isalnum() else ""


def _abbreviations(lexicon: Lexicon) -> list[Rule]:
    spoken = {key.replace(" ", "").lower(): value for key, value in {**lexicon.titles, **lexicon.abbreviations}.items()}

    def expand(match: re.Match[str], may_end_sentence: bool) -> str:
        rest = match.string[match.end() :]
        ends = may_end_sentence and match[0].endswith(".") and (not rest.strip() or rest.lstrip()[0].isupper())
        return (
            " " * match.string[: match.start()][-1:].isdigit() + spoken[match[0].replace(" ", "").lower()] + "." * ends
        )

    titles = [*lexicon.titles, *(title[0].upper() + title[1:] for title in lexicon.titles)]
    return [
        (re.compile(rf"(?<![\w.])(?:{any_of(titles)})"), partial(expand, may_end_sentence=False)),
        (
            re.compile(rf"(?<![^\W\d])(?<!\.)(?:{any_of(lexicon.abbreviations)})(?!\w)"),
            partial(expand, may_end_sentence=True),
        ),
    ]


def _symbols(lexicon: Lexicon) -> list[Rule]:
    def name(match: re.Match[str]) -> str:
        return f" {lexicon.symbols[match[0]]} "

    return [
        (re.compile(r"(?<=\w)\.(?=[^\W\d])|(?<!\S)\.(?=[A-Za-z])"), f" {lexicon.dot} "),
        (re.compile(r"(?<=\b[CF])#"), " sharp"),
        # Around a word these are brackets, and in front of a path a tilde is no estimate.
        (re.compile(r"<(?=[^\s<>]+>)|(?<=[^\s=-])>(?!=)|~(?=/)"), " "),
        (re.compile(any_of(lexicon.symbols)), name),
    ]


def _unless_letter_part(match: re.Match[str]) -> str:
    return match[0] if unicodedata.category(match[0]).startswith("M") else " "


# Whatever is still no letter or punctuation goes, emoji included.
_LEFTOVERS: list[Rule] = [
    (re.compile(r"(?<=\w) ?\((?=\w)(?=[^()]* [^()]*\))"), ", "),
    (re.compile(r"[\ufe00-\ufe0f\u20e3\u2139_]|::"), " "),
    (re.compile(r"(?<=\w):(?=\w)"), ", "),
    (re.compile(r"[^\w\s.,;:!?…'’\-。，！？、।]"), _unless_letter_part),
    (re.compile(r"(?<=\S)[^\S\n]+(?=[.,;:!?])"), ""),
]
