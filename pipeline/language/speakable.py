"""Rewrites text meant for the eye into words for the ear."""

import re
import unicodedata
from bisect import bisect_right
from dataclasses import dataclass
from functools import cache, lru_cache, partial

from . import LANGUAGES, language_of
from .code import CodeReader, pronunciations
from .numbers import Numbers, any_of
from .schema import NEVER, Lexicon, Rule, Say

# Anything longer is no word, and would make one very long step for the synthesiser.
MAX_WORD_CHARS = 60
# In a script without spaces, a word is what lies between two of its marks.
_MARKS = "。！？，、；："
_WRITTEN = re.compile(rf"[^\s{_MARKS}]+[{_MARKS}]*|[{_MARKS}]+")
_SPOKEN = re.compile(rf"[^\s{_MARKS}]{{1,{MAX_WORD_CHARS}}}[{_MARKS}]{{0,3}}")


@dataclass(frozen=True)
class Word:
    spoken: str
    through: int
    """How many characters of the original text are spoken once this word is."""
    ends_line: bool
    joins: bool
    """It joins two clauses."""


def speakable(text: str, lang: str, vocabulary: tuple[str, ...] = ()) -> list[Word]:
    spoken, origins = text, list(range(len(text)))
    for pattern, say in _rules(lang, vocabulary):
        spoken, origins = _rewritten(spoken, origins, pattern, say)
    found = [m for m in _SPOKEN.finditer(spoken) if has_words(m[0])]
    written_ends = [0, *(match.end() for match in _WRITTEN.finditer(text))]
    joining = re.compile(language_of(lang).prose.joining)
    words: list[Word] = []
    for match, following in zip(found, [*found[1:], None], strict=False):
        # Up to the written word in which the next spoken one begins.
        through = written_ends[bisect_right(written_ends, origins[following.start()]) - 1] if following else len(text)
        ends_line = not following or "\n" in spoken[match.end() : following.start()]
        words.append(Word(match[0], through, ends_line, bool(joining.fullmatch(match[0]))))
    return words


def _rewritten(text: str, origins: list[int], pattern: re.Pattern[str], say: str | Say) -> tuple[str, list[int]]:
    """`origins` has, for each character, the place in the original text that it comes from."""
    parts: list[str] = []
    moved: list[int] = []
    done = 0
    for match in pattern.finditer(text):
        new = say if isinstance(say, str) else say(match)
        if new != match[0]:
            parts += [text[done : match.start()], new]
            moved += origins[done : match.start()] + [origins[match.start()]] * len(new)
            done = match.end()
    return "".join(parts) + text[done:], moved + origins[done:]


def has_words(text: str) -> bool:
    # The "information" emoji counts as a letter.
    return any(character.isalnum() and character != "\u2139" for character in text)


@lru_cache(maxsize=32)
def _rules(lang: str, vocabulary: tuple[str, ...]) -> list[tuple[re.Pattern[str], str | Say]]:
    first, rest = _own_rules(lang)
    return [(re.compile(pattern), say) for pattern, say in (*first, *pronunciations(vocabulary), *rest)]


@cache
def _own_rules(lang: str) -> tuple[list[Rule], list[Rule]]:
    """Those that go before the vocabulary's, and the rest. A language without a file only loses its markup."""
    if lang not in LANGUAGES:
        return _unspoken(None), [*_markup(None), *_LEFTOVERS]
    lexicon, code = LANGUAGES[lang].lexicon, CodeReader(LANGUAGES[lang])
    spelled = [*_abbreviations(lexicon), *Numbers(lexicon).rules(), *_symbols(lexicon)]
    return _unspoken(lexicon), [*code.spans(), _FORMATTING, *code.rules(), *_markup(lexicon), *spelled, *_LEFTOVERS]


def _unspoken(lexicon: Lexicon | None) -> list[Rule]:
    code_block = f"\n{lexicon.code_block}\n" if lexicon else "\n"
    return [
        (r"(?s)(```|~~~)[^\n`]*\n.*?(?:\1|\Z)", code_block),
        (r"(?<=\])\([^\s()]*(?:\([^\s()]*\)[^\s()]*)?(?: \"[^\"]*\")?\)", ""),
        # Of an address, only the host and the port mean anything to a listener.
        (r"(?i)<?\bhttps?://(?:[^\s/@]*@)?(?:www\.)?([\w.-]*\w(?::\d+)?)(?:[^\s`]*[^\s.,;:!?)`])?", lambda m: m[1]),
    ]


# Outside a code span these only format. Any other tag is being spoken of.
_FORMATTING: Rule = (r"(?i)</?(?:a|b|i|u|p|br|em|strong|code|pre)(?: [^<>]*)?/?>", " ")


def _markup(lexicon: Lexicon | None) -> list[Rule]:
    return [
        _FORMATTING,
        (r"(?m)^[ \t]*(?:#{1,6} |(?:>(?!=) ?)+|[-*+•] (?:\[[ xX]\] )?|[-*_=|: ]{3,}\r?$)", ""),
        (rf"(?m)^[ \t]*(\d{{1,2}})[.)] (?!{lexicon.after_day if lexicon else NEVER})", lambda m: f"{m[1]}, "),
        (r"(?m)^[ \t]*\||\|[ \t\r]*$", ""),
        (r" ?(?<!\|)\|(?!\|) ?| ?— ?| [-–]{1,2} ", ", "),
        # What is struck out no longer holds.
        (r"~~[^~\n]{1,300}~~", " "),
        (r"\*\*+|~~|`+|!?\[|\]|(?<!\S)\*(?=\S)|(?<=[^\s\d])\*|(?<=\S)\*(?![ \d])", _apart),
    ]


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
        (rf"(?<![\w.])(?:{any_of(titles)})", partial(expand, may_end_sentence=False)),
        (rf"(?<![^\W\d])(?<!\.)(?:{any_of(lexicon.abbreviations)})(?!\w)", partial(expand, may_end_sentence=True)),
    ]


def _symbols(lexicon: Lexicon) -> list[Rule]:
    def name(match: re.Match[str]) -> str:
        return f" {lexicon.symbols[match[0]]} "

    return [
        (r"(?<=\w)\.(?=[^\W\d])|(?<!\S)\.(?=[A-Za-z])", f" {lexicon.dot} "),
        (r"(?<=\b[CF])#", " sharp"),
        # Around a word these are brackets, and in front of a path a tilde is no estimate.
        (r"<(?=[^\s<>]+>)|(?<=[^\s=<-])>(?!=)", " "),
        (any_of(lexicon.symbols), name),
    ]


def _unless_letter_part(match: re.Match[str]) -> str:
    return match[0] if unicodedata.category(match[0]).startswith("M") else " "


# Whatever is still no letter or punctuation goes, emoji included.
_LEFTOVERS: list[Rule] = [
    (r"(?<=\w) ?\((?=\w)(?=[^()]* [^()]*\))", ", "),
    (r"[\ufe00-\ufe0f\u20e3\u2139_]|::", " "),
    (r"(?<=\w):(?=\w)", ", "),
    (r"[^\w\s.,;:!?…'’\-。，！？、；：।]", _unless_letter_part),
    (r"(?<=\S)[^\S\n]+(?=[.,;:!?])", ""),
]
