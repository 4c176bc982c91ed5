"""Finds names in a text, and tells speaking to someone from speaking of them.

A wrong addressee is worse than none, because the agent that was meant then keeps quiet. So a word that
only sounds like a name counts only where a name would stand.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import islice

from jellyfish import jaro_winkler_similarity, levenshtein_distance

from . import LANGUAGES, language_of
from .schema import Names
from .words import Word, plain, sound, sounds_like, split

_QUOTED = re.compile(r'"[^"]*"|[“„][^“”„]*[”“]|`[^`]*`')
_AT = re.compile(r"(?<![\w@])@(?=\w)")
_TOKEN = re.compile(r"\w[\w-]*")
_LOOKALIKES = str.maketrans("уүγυоοσսᴜ0", "yyyyooouuo")
# A longer name may differ by one sound, if its spelling is this close.
NEAR_SIMILARITY, NEAR_MIN_CHARS = 0.87, 5


class _Fit(IntEnum):
    NONE = 0
    SOUND = 1
    FIRST_WORD = 2
    WHOLE = 3


@dataclass(frozen=True)
class Naming:
    addressed: tuple[str, ...] = ()
    mentioned: tuple[str, ...] = ()
    """Every name that occurs, addressed or not."""
    everyone: bool = False
    rest: tuple[str, ...] = ()
    """The words that are left when the address is taken out."""


@dataclass(frozen=True)
class _Hit:
    start: int
    end: int
    names: tuple[str, ...]
    fit: _Fit


def find_names(text: str, names: Sequence[str], lang: str, wary_of: str = "") -> Naming:
    """The name `wary_of` addresses only where it is set off."""
    known = language_of(lang).names
    # Without its punctuation and behind a word, nothing in a quotation stands where an address would.
    unquoted = _QUOTED.sub(lambda quoted: f" quote {' '.join(plain(quoted[0], lang))} unquote ", text)
    spellings = _spellings((*known.everyone, *names), lang)
    words = split(_set_off_at_names(unquoted, spellings, lang), lang)
    groups = [*_groups(list(_hits(words, spellings, lang)), words, known)]
    # Whoever sets one name off in front of an order would do so with another: "Ada broke it. Bob, revert that".
    sets_off = any(
        _is_set_off(words, group[0].start, group[-1].end, known) and not words[group[-1].end - 1].stop
        for group in groups
    )
    addresses: list[list[_Hit]] = []
    for group in groups:
        start, end = group[0].start, group[-1].end
        opens, ordered = (
            _opens(words, start, known),
            [each for each in addresses if _opens(words, each[0].start, known)],
        )
        same_sentence = bool(ordered) and not any(word.stop for word in words[ordered[-1][-1].end - 1 : start])
        sure = words[start].text not in known.work and all(
            hit.fit > _Fit.SOUND and hit.names[0] in names and hit.names[0] != wary_of for hit in group
        )
        if same_sentence and (words[end - 1].stop or words[end].text in known.goes_on):
            # What the order is about: "Bob, review the change from @Ada".
            continue
        if _is_set_off(words, start, end, known) or (
            sure and not same_sentence and not (opens and sets_off) and _is_bare_address(words, start, end, known)
        ):
            # "Thanks Ada, Bob delete it": the order is not for the one who was thanked.
            addresses = [*(ordered if opens else addresses), group]
    addressing = [hit for group in addresses for hit in group]
    # A word that fits two names equally is unclear, and names neither.
    clear = [hit for group in groups for hit in group if len(hit.names) == 1]
    addressed = [hit.names[0] for hit in clear if hit in addressing]
    mentioned = [hit.names[0] for hit in clear if hit in addressing or hit.fit is _Fit.WHOLE]
    everyone = any(name not in names for name in addressed)
    taken_out = {index for group in addresses for index in range(group[0].start, group[-1].end)}
    return Naming(
        tuple(name for name in dict.fromkeys(addressed) if name in names),
        tuple(name for name in dict.fromkeys(mentioned) if name in names),
        everyone,
        tuple(word.text for index, word in enumerate(words) if index not in taken_out),
    )


def by_addressee(text: str, names: Sequence[str], lang: str) -> list[str]:
    """Cuts it at each sentence that turns from those who were addressed to someone else."""
    parts: list[str] = []
    last: tuple[str, ...] = ()
    for sentence in re.split(r"(?<=[.!?])\s+", text):
        addressed = find_names(sentence, names, lang).addressed
        if not parts or (last and addressed and not {*last} & {*addressed}):
            parts.append(sentence)
        else:
            parts[-1] += f" {sentence}"
        last = addressed or last
    return parts


def name_for(words: Sequence[str], names: Sequence[str], lang: str) -> str | None:
    """The one name that these words are as a whole."""
    fit, found = _best(words, _spellings(names, lang), lang, by_sound=True)
    return found[0] if fit and len(found) == 1 else None


def is_reserved(label: str) -> bool:
    """It reads as the person or as sayline itself, in any language that the call may change to."""
    words = plain(unicodedata.normalize("NFKC", label).casefold().translate(_LOOKALIKES), "en")
    every = [language.names for language in LANGUAGES.values()]
    return any("".join(words) in known.reserved | known.person or known.person & {*words[:1]} for known in every)


def _set_off_at_names(text: str, spellings: dict[str, list[str]], lang: str) -> str:
    """Puts commas round "@Claude 2". Only at either end of a clause: in between, it is something to be renamed."""
    whole = {"".join(spelling) for spelling in spellings.values()}
    most_words = max(map(len, spellings.values()))
    parts, done = list[str](), 0
    for at in _AT.finditer(text):
        if at.start() < done:
            continue
        ends = [token.end() for token in islice(_TOKEN.finditer(text, at.end()), most_words)]
        named = (end for end in reversed(ends) if "".join(plain(text[at.end() : end], lang)) in whole)
        end = next(named, ends[0])
        follows_a_word = re.fullmatch(r"[\w@]\s", text[max(at.start() - 2, 0) : at.start()])
        if not follows_a_word or not _TOKEN.search(text, end) or (parts and not text[done : at.start()].strip()):
            parts += text[done : at.start()], f", {text[at.end() : end]},"
            done = end
    return "".join([*parts, text[done:]])


def _spellings(names: Sequence[str], lang: str) -> dict[str, list[str]]:
    return {name: spelling for name in names if (spelling := plain(name, lang))}


def _hits(words: Sequence[Word], spellings: dict[str, list[str]], lang: str) -> Iterator[_Hit]:
    known = language_of(lang).names
    # A recogniser may cut a name into more words than it has.
    longest = max(map(len, spellings.values())) + 1
    joined = ["".join(spelling) for spelling in spellings.values()]
    start = 0
    while start < len(words):
        found: list[_Hit] = []
        by_sound = _opens(words, start, known) or words[start - 1].text in known.joiners
        reach = longest if by_sound or any(name.startswith(words[start].text) for name in joined) else 0
        for end in range(start + 1, min(start + reach, len(words)) + 1):
            fit, names = _best([word.text for word in words[start:end]], spellings, lang, by_sound)
            if fit:
                found.append(_Hit(start, end, names, fit))
            if words[end - 1].closes:
                break
        best = max(found, key=lambda hit: (words[hit.end - 1].closes, hit.fit, hit.end), default=None)
        if best:
            yield best
        start = best.end if best else start + 1


def _best(
    words: Sequence[str], spellings: dict[str, list[str]], lang: str, by_sound: bool
) -> tuple[_Fit, tuple[str, ...]]:
    everyone = language_of(lang).names.everyone
    fits = {
        name: _fit(words, spelling, lang, by_sound and name not in everyone) for name, spelling in spellings.items()
    }
    fits |= {name: _Fit.NONE for name in everyone if fits.get(name) is _Fit.FIRST_WORD}
    best = max(fits.values(), default=_Fit.NONE)
    return best, tuple(name for name, fit in fits.items() if fit is best)


def _fit(words: Sequence[str], spelling: Sequence[str], lang: str, by_sound: bool) -> _Fit:
    language = language_of(lang)
    heard, name = "".join(words), "".join(spelling)
    if heard == name:
        return _Fit.WHOLE
    if len(heard) >= 3 and heard == spelling[0] and not _is_no_name(heard, language.names):
        return _Fit.FIRST_WORD
    if not by_sound or all(_is_no_name(word, language.names) for word in words):
        return _Fit.NONE
    if name[-1:].isdecimal():
        heard = "".join([*words[:-1], language.prose.misheard_digits.get(words[-1], words[-1])])
    if re.findall(r"\d", heard) != re.findall(r"\d", name):
        return _Fit.NONE
    near = (
        min(len(heard), len(name)) >= NEAR_MIN_CHARS
        and jaro_winkler_similarity(heard, name) >= NEAR_SIMILARITY
        and levenshtein_distance(sound(heard), sound(name)) <= 1
    )
    return _Fit.SOUND if near or sounds_like(heard, name) else _Fit.NONE


def _is_no_name(word: str, known: Names) -> bool:
    return word in known.never_a_name or word in known.openers or word in known.requests


def _groups(hits: Sequence[_Hit], words: Sequence[Word], known: Names) -> Iterator[list[_Hit]]:
    """Names with only an "and" between them stand or fall together."""
    group: list[_Hit] = []
    for hit in hits:
        if group and not (hit.start == group[-1].end + 1 and words[hit.start - 1].text in known.joiners):
            yield group
            group = []
        group.append(hit)
    if group:
        yield group


def _opens(words: Sequence[Word], start: int, known: Names) -> bool:
    """At the start of a clause, but for a "hey" or two."""
    for index in range(start, max(start - 3, -1), -1):
        if index == 0 or words[index - 1].closes:
            return True
        if words[index - 1].text not in known.openers:
            break
    return False


def _is_set_off(words: Sequence[Word], start: int, end: int, known: Names) -> bool:
    return _opens(words, start, known) and (words[end - 1].closes or _asks(words, start, end, known))


def _asks(words: Sequence[Word], start: int, end: int, known: Names) -> bool:
    after = words[end]
    if after.text not in known.auxiliaries:
        return after.text in known.requests
    # A recogniser swallows the "you" of "Ada, can you".
    return (start == 0 and after.text in known.pleas) or (not after.closes and words[end + 1].text in known.subjects)


def _counts(words: Sequence[Word], start: int, known: Names) -> bool:
    """Whether the number here counts something. Otherwise it is a part of another name, as in "Claude 3 run it"."""
    if words[start].closes:
        return False
    counted = [word.text for word in words[start + 1 : start + 3]]
    if counted[0] in known.being | known.reporting | known.requests | known.auxiliaries:
        return False
    return (
        words[start].text == "1"
        or len(words[start].text) > 2
        or counted[0] in known.counting
        or any(re.fullmatch(known.plural, word) for word in counted)
    )


def _is_bare_address(words: Sequence[Word], start: int, end: int, known: Names) -> bool:
    """Recognisers and typists leave commas out."""
    if _opens(words, start, known):
        after = words[end].text
        if after.isdecimal():
            return _counts(words, end, known)
        asking = next(word.stop for word in words[end:] if word.stop) in "?？"
        return after not in known.reporting and (asking or after not in known.being | known.auxiliaries)
    refused = words[max(start - 2, 0)].text in known.refusing
    return words[end - 1].closes and words[start - 1].text in known.before_address and not refused
