"""As much Dutch as the tests of a third language need. The rest stays English."""

from dataclasses import replace
from functools import partial

from .en import LANGUAGE as ENGLISH
from .schema import spell_in, words

LANGUAGE = replace(
    ENGLISH,
    name="Dutch",
    # One that the tests have anyway.
    voices=ENGLISH.voices[:1],
    intents=replace(ENGLISH.intents, stop="hou op"),
    answers=replace(ENGLISH.answers, yes="jazeker", plain_yes=words("jazeker"), no="neen", decision="besluit"),
    lexicon=replace(ENGLISH.lexicon, spell=partial(spell_in, "nl")),
    lines=replace(
        ENGLISH.lines, decision="Besluit {}: ", yes_no=("Jazeker", "Neen"), either=" of ", share="Bel {link}"
    ),
    notices=ENGLISH.notices | {"invite_cut": ("Deze link is afgeknipt.", "Kopieer hem opnieuw.")},
)
