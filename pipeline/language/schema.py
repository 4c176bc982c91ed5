"""What a language's file must give. No field has a default, so the type checker names each one that is missing.

A `Pattern` is a regular expression, and NEVER stands where a language has no such words. Unless a class says
otherwise, its words and patterns meet plain text: no capitals, accents or punctuation, and digits for the numbers up
to twenty. A rule's own file explains what it does with them.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, cast

Pattern = str
Words = frozenset[str]
Counted = tuple[str, str]  # The whole of "one ...", and the form after any other amount.
Say = Callable[[re.Match[str]], str]
Rule = tuple[Pattern, str | Say]  # What is written, and what is said for it.
Form = Literal["cardinal", "ordinal", "year"]

NEVER: Pattern = "(?!)"
CLOCK: Pattern = r"(?<![\d:])([01]?\d|2[0-3]):([0-5]\d)(?::[0-5]\d)?(?![\d:])"


def fold(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    return "".join(char for char in decomposed if not unicodedata.combining(char))


def words(text: str) -> Words:
    return frozenset(fold(text).split())


def named(table: str) -> dict[str, str]:
    """Reads `written spoken words`, between bars with spaces around them or on lines of their own."""
    pairs = (entry.split(maxsplit=1) for entry in re.split(r"\n|(?<=\w) \| ", table) if entry.strip())
    return {written: spoken.strip() for written, spoken in pairs}


def places(*in_order: str, last: str) -> dict[str, int]:
    return {word: place for place, text in (*enumerate(in_order), (-1, last)) for word in words(text)}


def counted(table: str) -> dict[str, Counted]:
    """Reads lines of `written, written: one / many`."""
    entries: dict[str, Counted] = {}
    for line in table.strip().splitlines():
        written, _, spoken = line.partition(":")
        one, _, many = spoken.partition("/")
        entries |= {key.strip(): (one.strip(), many.strip()) for key in written.split(",")}
    return entries


def spell_in(lang: str, number: int, form: Form = "cardinal") -> str:
    import num2words  # It is slow to load, and most commands want no more of a language than its voices.

    return cast(Any, num2words).num2words(number, lang=lang, to=form).replace(",", "")


class Mixed:
    """Words to which the English ones are added in every call, since people mix them in."""


@dataclass(frozen=True)
class Prose(Mixed):
    """These patterns meet text as it is written."""

    joining: Pattern  # A long sentence may be cut before one.
    no_end: Pattern  # A full stop after this ends no sentence.
    refers_back: Pattern  # Opens a sentence about the subject of the one before.
    hesitation: Pattern
    sign_offs: Pattern  # What a recogniser learned from subtitles, and writes for a noise.
    misheard_digits: Mapping[str, str]


@dataclass(frozen=True)
class Intents(Mixed):
    """Whole utterances, in small letters with their accents."""

    backchannel: Pattern
    stop: Pattern
    wait: Pattern
    go_on: Pattern
    skip: Pattern
    slower: Pattern
    faster: Pattern
    repeat: Pattern
    missed: Pattern
    halt: Pattern  # Stops an agent that is working.
    before_halt: Pattern
    conditions: Words  # Before a halt, these put it off. They meet plain text.
    polite: Pattern  # May stand before or behind a command.


@dataclass(frozen=True)
class Controls(Mixed):
    """Whole clauses that steer the listening. They meet plain text."""

    stop_listening: Pattern
    start_listening: Pattern
    think: Pattern
    go_ahead: Pattern
    over: Pattern  # The same, but only as a clause of its own, since a sentence may end on it.
    scratch: Pattern
    names_only: Pattern
    everything: Pattern
    aside: Pattern  # May stand before or behind any of them.
    goes_on: Pattern  # Opens a clause that makes an order of the one before it.
    condition: Pattern  # Opens a sentence whose "go ahead" is for the agent.
    governs: Pattern  # And so is one behind this word.


@dataclass(frozen=True)
class Cues:
    """Signs of whether a turn is over, in small letters with their accents."""

    never_last: Pattern
    yielding: Pattern
    number: Pattern
    time: Pattern  # Makes a time of day of the number before it.
    introduction: Pattern
    opener: Pattern
    clause: Pattern  # A sign that a few words are a clause or a whole answer, and not only a name.


@dataclass(frozen=True)
class Terms:
    """What the recogniser is helped with."""

    signs: Mapping[str, str]  # What is said for each of . _ - / + and # in a name.
    lone: Words  # Often said alone, with no other word to show the language. They are favoured, so none may consent.
    borrowed: tuple[str, ...]  # Ordinary English words that its developers use, in its own spelling.
    for_noise: Pattern  # What Parakeet writes for a bark, a cry or a sneeze.


@dataclass(frozen=True)
class Consent(Mixed):
    """The one word that settles a permission request, in small letters with its accents."""

    allow: Pattern
    deny: Pattern
    no: Pattern


@dataclass(frozen=True)
class Answers(Mixed):
    """To a decision."""

    yes: Pattern
    no: Pattern
    plain_yes: Words  # Unlike "okay", these can mean nothing else.
    no_heard_as: Words  # What a recogniser may write for a spoken no.
    negations: Words
    polite: Words
    lead_ins: Words  # At the end of a turn, a sign that more is coming.
    pointing: Words
    alternatives: Words  # After a question with one of these, its words said back may be the other way.
    picking: Words
    numbering: Words  # Before an option's number.
    places: Mapping[str, int]  # Words for an option's index. The last is -1.
    opinion: Pattern  # Said around a choice. None may hedge, or also fit an option that is being ruled out.
    opener: Pattern  # This and the next three make "Okay, for decision number 2".
    preposition: Pattern
    decision: Pattern
    number: Pattern


@dataclass(frozen=True)
class Names(Mixed):
    """The words around a name that tell speaking to someone from speaking of them."""

    openers: Words
    requests: Words
    auxiliaries: Words  # Open a request only before a subject: "Ada will you deploy", but "Ada will deploy".
    subjects: Words
    pleas: Words  # Auxiliaries whose subject a recogniser swallows.
    reporting: Words  # Before these, a name at the start is the subject.
    being: Words  # The same, but these also open questions.
    before_address: Words  # After these, a name at the end is still a form of address.
    refusing: Words  # Undoes that: "not now Ada".
    work: Words  # A label may begin with one, and so may any order, so it takes a comma to make it an address.
    counting: Words  # After a number, these and a plural show that it is no part of a name.
    plural: Pattern
    joiners: Words
    everyone: Words  # Each may have several words.
    never_a_name: Words
    goes_on: Words  # Before these, a name between commas only says who is meant: "Ask the reviewer, Ada, to look".
    person: Words  # No agent's label may start with one, or be one of the next: it would mislead in a transcript.
    reserved: Words


@dataclass(frozen=True)
class Keywords(Mixed):
    """What tells the subject of a sentence, and what does not."""

    little: Words
    ending: Pattern
    decisive: Words  # These turn a question into another.
    asking: Words  # A question has these, and its answer does not.
    light: Words  # A question and its answer often differ in these alone.
    negations: Words
    assent: Words
    outcomes: Words  # A rewording may keep one of these, but never bring one.
    number: Pattern  # Found in the keyword of a number above twenty.


@dataclass(frozen=True)
class Questions(Mixed):
    """The first three patterns meet text as it is written."""

    filler: Pattern
    tell_me: Pattern
    and_another: Pattern  # Parts two questions in one sentence.
    open: Words  # The first word of a question that yes or no does not answer.
    closed: Words
    everything: Pattern
    chatty: Pattern
    personal: Pattern  # No general knowledge answers a question with this, or one that starts like the next.
    particular: Pattern
    this_call: Pattern  # With `keeping` or `sending`, and no `favour`, it asks about privacy.
    keeping: Pattern
    sending: Pattern
    favour: Pattern


@dataclass(frozen=True)
class Boards(Mixed):
    """Questions that the agents' boards may answer."""

    asking: Words  # Among the first two words, one makes a question.
    request: Pattern  # Asks for something to be done, in the same words that ask whether it has been.
    lead: Pattern
    doing: Pattern  # Asks what someone is doing. Each of its branches has one group, for who that is.
    now: Pattern
    you: Words
    everyone: Words  # Each may have several words.


@dataclass(frozen=True)
class Kinds(Mixed):
    """The kinds of thing that a question `asks` for, and the words by which a fact has one."""

    number: Pattern
    before_clock: Words  # A number after one is no amount.
    amount: Pattern
    money: Pattern
    unit: Pattern  # Of time.
    some: Pattern  # Counts such units without a number.
    date: Pattern
    relative: Pattern
    length: Pattern
    age: Pattern
    place: Pattern
    cause: Pattern
    asks_length: Pattern
    asks_age: Pattern
    asks_count: Pattern
    asks_price: Pattern
    asks_amount: Pattern
    asks_time: Pattern
    asks_place: Pattern
    asks_cause: Pattern


@dataclass(frozen=True)
class Lexicon:
    """What is said for numbers, symbols, units and abbreviations. It meets text as it is written."""

    spell: Callable[[int, Form], str]
    decimal_mark: str
    group_mark: str
    point: str  # Said for the decimal mark.
    version_dot: str
    dot: str
    to: str
    out_of: str
    fractions: Mapping[str, str]
    minus: str
    number: str
    code_block: str
    months: tuple[str, ...]
    dates: tuple[
        Pattern, ...
    ]  # With places for {day}, {month}, {month_number} and {year}, and their {start} and {end}.
    date: Callable[[str, str, str], str]  # Of the text before it, the day as an ordinal, and the month.
    after_day: Pattern  # Before this, "3. " at the start of a line is no list's number.
    before_year: Pattern  # After this, four digits are a year.
    times: tuple[tuple[Pattern, Say], ...]
    grammar: tuple[Rule, ...]  # For numbers that change with the words around them.
    with_cents: str  # Of {whole}, and either {cents} with their name or their bare {number}.
    scales: Mapping[str, Counted]
    currencies: Mapping[str, tuple[Counted, Counted]]
    units: Mapping[str, Counted]
    symbols: Mapping[str, str]
    titles: Mapping[str, str]  # Abbreviations that never end a sentence.
    abbreviations: Mapping[str, str]


@dataclass(frozen=True)
class Code:
    """What is said for the things that programmers write. It meets text as it is written."""

    marks: Mapping[str, str]  # By their own names, for a code span that has nothing else, and in paths and flags.
    operators: Mapping[str, str]  # In a code span.
    names: Mapping[str, str]  # Those that the voice says wrongly, in small letters.
    negation: str
    home: str  # A tilde in a path.
    verdicts: tuple[str, str]  # A tick and a cross.
    closing: str  # Before a tag's name.
    of: str
    an_id: str
    port: str
    line: str
    hexadecimal: str
    powers: Mapping[str, str]  # By exponent, and "" before any other.
    zero: str  # In the middle of a status code.
    plural: str  # Added to one.
    before_status: Pattern
    before_duration: Pattern
    durations: Mapping[str, Counted]
    per: str
    rates: Mapping[str, str]  # Short words before and behind the slash of a rate.


@dataclass(frozen=True)
class Lines:
    """What the server and its voicebot say."""

    greeting: str
    yes_no: tuple[str, str]
    decision: str
    either: str
    advice: str
    permission: tuple[str, str]  # The news, and where to look. Never a word of Consent, since an echo must not grant.
    share: str  # The link comes last, where nothing can get stuck to its end.
    correction: str  # What an agent reads when the person has mended a turn.
    scratch_that: str
    taken_back: str  # The same, when they have taken one back.
    sample: str  # For a new voice or speed.
    joined: str
    thinking: str
    busy: str
    no_agent: str
    cannot_tell: str
    has_left: str
    nothing_posted: str
    doing: str
    doing_then: str
    latest: str
    latest_then: str
    faq: str
    faq_then: str
    minutes: tuple[str, str]
    hello: str
    hello_small: str
    unknown: str
    you_said: str
    no_more: str
    apology: str
    getting_ready: str
    say_again: str
    cannot_hear: str
    behind: str
    two_minutes: str
    seconds_left: str
    time_up: str


class Deeds(TypedDict):
    """For each kind of tool call, its line in the feed, and what an agent `wants` when it asks for permission."""

    read: tuple[str, str]
    edit: tuple[str, str]
    search: tuple[str, str]
    web: tuple[str, str]
    subagent: tuple[str, str]
    tool: tuple[str, str]
    command: tuple[str, str]
    tests: tuple[str, str]
    build: tuple[str, str]
    install: tuple[str, str]
    git: tuple[str, str]
    push: tuple[str, str]
    delete: tuple[str, str]


@dataclass(frozen=True)
class Work:
    """What is said of an agent whose client reports on it, and to a person who was away. Never a word of Consent."""

    working: str
    waiting: str
    resting: str
    stopped: str
    kept_for_later: str
    request_first: str
    after_command: str
    has_it: str
    halting: str
    halting_after_command: str
    halted: str
    halted_in_command: str
    failed: str
    died: str
    not_granted: str
    wants: str
    a_file: str
    a_tool: str
    deeds: Deeds
    plan: str
    plan_question: str
    several: str
    meanwhile: str
    missed_nothing: str
    rings: Mapping[Literal["news", "done", "blocked"], str]


@dataclass(frozen=True)
class Privacy:
    """What the voicebot says becomes of a person's words."""

    recorded: str
    not_recorded: str
    stored: str
    stored_for: str
    days: Counted
    heard_here: str
    heard_elsewhere: str
    spoken_elsewhere: str
    model_elsewhere: str
    notes: str
    rings: str
    relay: str


class Notices(TypedDict):
    """A title and what to do, for each reason why a link opens no call."""

    room_cut: tuple[str, str]
    no_invite: tuple[str, str]
    invite_cut: tuple[str, str]
    rotated: tuple[str, str]
    wrong: tuple[str, str]
    for_agent: tuple[str, str]
    unopened: tuple[str, str]
    hung_up: tuple[str, str]
    abandoned: tuple[str, str]
    time_limit: tuple[str, str]
    deleted: tuple[str, str]
    starting: tuple[str, str]


@dataclass(frozen=True)
class Language:
    name: str  # In English, for a language model.
    voices: tuple[str, ...]  # Piper's. The first is the default, and further agents get the others.
    test_sentence: str  # `sayline doctor` speaks it, and listens to it.
    rewordings: tuple[tuple[str, str], ...]  # Examples for a language model.
    prose: Prose
    intents: Intents
    controls: Controls
    cues: Cues
    terms: Terms
    consent: Consent
    answers: Answers
    names: Names
    keywords: Keywords
    questions: Questions
    boards: Boards
    kinds: Kinds
    lexicon: Lexicon
    code: Code
    lines: Lines
    work: Work
    privacy: Privacy
    notices: Notices
