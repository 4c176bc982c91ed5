"""A vocabulary's entries, from the way that people type them.

An entry is a spelling, such as `fetchOrders`, and may add how it is said: `kubectl = cube control`.
"""

import unicodedata
from collections.abc import Iterable, Sequence

MAX_ENTRIES, MAX_SPELLING_CHARS, MAX_ENTRY_CHARS = 1000, 60, 160


def spelling_of(entry: str) -> str:
    return entry.partition(" = ")[0]


def tidied(entry: str) -> str:
    """Empty if nothing is left of it."""
    visible = "".join(char for char in entry if char.isspace() or unicodedata.category(char)[0] != "C")
    parts = (" ".join(part.split()).strip('"“”„`') for part in unicodedata.normalize("NFC", visible).split("="))
    return " = ".join(filter(None, parts))


def checked(entries: Iterable[str]) -> list[str]:
    """Tidied, and each once. Raises ValueError with the cause."""
    kept = [entry for entry in dict.fromkeys(map(tidied, entries)) if entry]
    if len(kept) > MAX_ENTRIES:
        raise ValueError(f"it has {len(kept)} terms, and the limit is {MAX_ENTRIES}")
    for entry in kept:
        spelling = spelling_of(entry)
        if len(spelling) > MAX_SPELLING_CHARS or len(entry) > MAX_ENTRY_CHARS:
            raise ValueError(f"{entry[:30]!r}… is too long for one term; put commas between terms")
        if not any(map(str.isalnum, spelling)):
            raise ValueError(f"{spelling!r} has no letter or digit")
    return kept


def merged(entries: Sequence[str], added: Sequence[str], removed: Sequence[str] = ()) -> tuple[str, ...]:
    """The added ones come first. An entry takes the place of one with the same spelling, in any case."""

    def key(entry: str) -> str:
        return spelling_of(entry).casefold()

    # A bare spelling keeps the way to say it that it had.
    known = {spelling_of(entry): entry for entry in entries}
    new = {key(entry): known.get(entry, entry) for entry in added}
    gone = {*new, *map(key, removed)}
    return (*new.values(), *(entry for entry in entries if key(entry) not in gone))
