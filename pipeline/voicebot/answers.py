"""Answers a question with what the voicebot was told, word for word, or says that it does not know.

The first of these that has an answer gives it:

1. the settings, if the person asks outright what becomes of this call;
2. the brief and the conversation;
3. the scripted answers about sayline, unless the question may be about the brief's subject;
4. the language model, for small talk, and for general knowledge where there is no context.
"""

import re
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..engines.roberta.model import Span
from ..language import LANGUAGES, language_of
from ..language.en import ASKED_OF_SAYLINE, SMALL_TALK
from ..language.words import keywords_in
from .about import Setup
from .fitting import (
    could_answer,
    dates_something_else,
    has_the_kind,
    is_of_another,
    is_reworded,
    settles,
    shares_its_words,
)
from .mind import RAISE_TOPICS, Brief, Message
from .questions import (
    as_question,
    asks_for_everything,
    is_chatty,
    is_open,
    is_personal,
    needs_telling,
    questions_in,
    subject_of,
)
from .sentences import facts_in, whole_facts_in

MAX_QUESTIONS, SUMMARY_FACTS = 3, 3
# Of the conversation. With the longest context, they still fit the cache of embeddings.
MAX_SAID_FACTS = 500
# So many of the nearest facts are read together. The right one is nearly always among them.
READ_TOGETHER = 3
# A fact's score is the extractor's margin, as the mean of reading it alone and among its rivals, plus these terms: for
# its lead in nearness, and for signs of a rewording or a near miss. They are a logistic fit on tests/e2e/briefs.txt.
LEAD_WEIGHT, REWORDED, OF_ANOTHER, DATES_ANOTHER = 12.7, 5.5, -5.2, -5.0
# The last is set a little beyond the fit, since a date lent to another event is the worst of the faults.
# On those briefs, this declines 95% of the unanswerable questions.
ANSWERS_FROM = 2.3
# Its margin among its rivals is at most this, if the extractor chose one of them.
OUTDONE = -8.0
# Of nearness. A fact further than this behind the nearest is about something else.
RIVAL_WITHIN = 0.15
UNRELATED, ON_THE_SUBJECT, IS_SMALL_TALK = 0.2, 0.35, 0.6
# Of cosines: only the same question in other words comes so near.
SAME_QUESTION = 0.62
# For a shared word. The embedder knows English only, and no project's jargon.
WORD_CREDIT = 0.06
# More than the longest context can have.
MAX_CACHED_FACTS = 8192
STEP_S = 0.05

SUBJECTS = {question: subject for subject, questions in ASKED_OF_SAYLINE.items() for question in questions}
_TO_THE_VOICEBOT = re.compile(r"(?i)\b(?:say ?line|(?:what|which)\b.* (?:can you do|are you)|can you run|my agent)\b")
_NAMES_SAYLINE = re.compile(r"(?i)\bsay ?line\b")

Source = Literal["role", "context", "person", "note"]


@dataclass(frozen=True)
class _Found:
    fact: str
    words: str
    """The part of it that answers."""


class Facts:
    """Finds, among the sentences that the voicebot was given, those that bear on what was said.

    Its steps run on threads, and one that was given up may still be running. So it keeps nothing but a cache.
    """

    def __init__(self, embed: Callable[[str], NDArray[np.float32]]) -> None:
        @lru_cache(MAX_CACHED_FACTS)
        def learned(text: str, lang: str) -> tuple[NDArray[np.float32], set[str]]:
            return embed(text), keywords_in(text, lang)

        self._learned = learned

    def learn(self, texts: Iterable[str], lang: str) -> Iterator[None]:
        """In steps, so that a question finds little left to do."""
        step_ends = time.monotonic() + STEP_S
        for text in texts:
            self._learned(text, lang)
            if time.monotonic() > step_ends:
                yield
                step_ends = time.monotonic() + STEP_S

    def cosine(self, one: str, other: str, lang: str) -> float:
        return float(self._learned(one, lang)[0] @ self._learned(other, lang)[0])

    def ranked(self, text: str, facts: Iterable[str], lang: str) -> dict[str, float]:
        """Each with its nearness to the text, the nearest first."""

        def nearness(fact: str) -> float:
            shared = self._learned(fact, lang)[1] & self._learned(text, lang)[1]
            return self.cosine(fact, text, lang) + WORD_CREDIT * min(len(shared), 3)

        return dict(sorted(((fact, nearness(fact)) for fact in facts), key=lambda pair: -pair[1]))


class Answers:
    """Its methods yield None between the steps of the work."""

    def __init__(self, facts: Facts, extract: Callable[[str, str], Span], setup: Setup) -> None:
        self._facts = facts
        self._extract = extract
        self._setup = setup

    def learn(self, brief: Brief, history: Sequence[Message]) -> Iterator[None]:
        if brief.converses:
            yield from self._facts.learn([*_told(brief, history), *SUBJECTS, *SMALL_TALK], brief.lang)

    def reply(self, brief: Brief, history: Sequence[Message]) -> Iterator[str | None]:
        """No sentence at all leaves the last message to the language model."""
        told = _told(brief, history)
        for question in questions_in(history[-1].text, brief.lang)[-MAX_QUESTIONS:]:
            yield from (yield from self._answer(question, told, brief))

    def for_the_model(self, brief: Brief, history: Sequence[Message]) -> list[Message]:
        """Without the exchanges that ended in a set phrase, which a small model would give in reply to anything.

        In a language that it hardly knows, it does the same with a fact.
        """
        lines = language_of(brief.lang).lines
        phrases = {lines.unknown, lines.no_more, *self._setup.scripts(brief.lang)}
        phrases.update(facts_in(brief.context, brief.lang) if brief.lang != "en" else ())
        kept: list[Message] = []
        for message in history:
            if message.role != "assistant" or not any(phrase in message.text for phrase in phrases):
                kept.append(message)
            elif kept and kept[-1].role == "user":
                kept.pop()
        return kept

    def _answer(self, question: str, told: dict[str, Source], brief: Brief) -> Generator[None, None, list[str]]:
        lang = brief.lang
        if truth := self._setup.on_privacy(question, lang):
            return truth
        if brief.context and asks_for_everything(question, lang):
            return facts_in(brief.context, brief.lang)[:SUMMARY_FACTS]
        if _NAMES_SAYLINE.search(question) and not any(map(_NAMES_SAYLINE.search, told)):
            told = {}
        ranked = self._facts.ranked(subject_of(question) or question, told, lang)
        nearest = next(iter(ranked.values()), 0.0)
        # To the embedder, "my name" is much like "your name".
        small_talk = self._nearest(question, SMALL_TALK)[1] if lang == "en" and not is_personal(question, lang) else 0.0
        is_small_talk = small_talk >= max(IS_SMALL_TALK, nearest)
        if ranked and not is_small_talk and (found := (yield from self._find(question, ranked, told, lang))):
            return [_quoted(found, told[found.fact], lang)]
        if scripted := self._about_sayline(question, brief, small_talk):
            return scripted
        if is_small_talk or is_chatty(question, lang) or lang not in LANGUAGES:
            return []
        return [LANGUAGES[lang].lines.unknown] if brief.context or needs_telling(question, lang) else []

    def _find(
        self, question: str, ranked: dict[str, float], told: dict[str, Source], lang: str
    ) -> Generator[None, None, _Found | None]:
        nearest = [*ranked][:READ_TOGETHER]
        rivals = [fact for fact in nearest if ranked[fact] >= ranked[nearest[0]] - RIVAL_WITHIN]
        if lang != "en":
            fitting = (
                fact for fact in ranked if shares_its_words(question, fact, lang) and has_the_kind(question, fact, lang)
            )
            return next((_Found(fact, fact) for fact in fitting if told[fact] != "role"), None)
        if subject_of(question):
            fact = nearest[0]
            return _Found(fact, fact) if ranked[fact] >= ON_THE_SUBJECT and told[fact] != "role" else None
        if not is_open(question, lang) and told[nearest[0]] != "role" and settles(question, nearest[0]):
            return _Found(nearest[0], nearest[0])
        if not (rivals := [fact for fact in rivals if has_the_kind(question, fact, lang)]):
            return None

        in_order = [fact for fact in told if fact in nearest]
        passage = " ".join(in_order)
        among = self._extract(question, passage)
        chosen = [fact for fact in in_order if 0 <= among.start - passage.index(fact) < len(fact)]
        # An agent's later note may correct the context.
        notes = [fact for fact in reversed(in_order) if told[fact] == "note"][:1]
        for fact in (fact for fact in dict.fromkeys([*notes, *chosen, rivals[0]]) if fact in rivals):
            yield
            alone = among if fact == passage else self._extract(question, fact)
            words = fact[alone.start : alone.end]
            beside = among.margin if fact in chosen else min(among.margin, OUTDONE)
            # A note need not outdo the fact that it corrects.
            margin = alone.margin if fact in notes else (alone.margin + beside) / 2
            others = [other for other in nearest if other != fact and not (fact in notes and other in rivals)]
            score = (
                margin
                + LEAD_WEIGHT * (ranked[fact] - max((ranked[other] for other in others), default=UNRELATED))
                + OF_ANOTHER * is_of_another(question, fact, lang)
                + REWORDED * is_reworded(question, fact)
                + DATES_ANOTHER * dates_something_else(question, fact)
            )
            fits = (
                could_answer(question, fact[: alone.start], words) if is_open(question, lang) else told[fact] != "role"
            )
            if score >= ANSWERS_FROM and fits:
                return _Found(fact, words)
        return None

    def _about_sayline(self, question: str, brief: Brief, small_talk: float) -> list[str]:
        if brief.lang != "en":
            return []
        # With instructions it plays some other part.
        meant = _NAMES_SAYLINE if brief.instructions else _TO_THE_VOICEBOT
        if brief.has_subject and not meant.search(question):
            return []
        if subject := subject_of(question):
            question = f"What is {subject}?"
        # The name weighs so much with the embedder that every question with it would be "What is sayline?".
        known, cosine = self._nearest(_NAMES_SAYLINE.sub("this", question), [*SUBJECTS])
        return self._setup.on(SUBJECTS[known]) if cosine >= max(SAME_QUESTION, small_talk) else []

    def _nearest(self, question: str, known: Sequence[str]) -> tuple[str, float]:
        return max(((each, self._facts.cosine(question, each, "en")) for each in known), key=lambda pair: pair[1])


def _told(brief: Brief, history: Sequence[Message]) -> dict[str, Source]:
    """Each sentence that may answer a question, the oldest first."""
    told: dict[str, Source] = dict.fromkeys(facts_in(f"{brief.instructions}\n{brief.topics}", brief.lang), "role")
    told |= dict.fromkeys(whole_facts_in(brief.context, brief.lang), "context")
    said: list[tuple[str, Source]] = []
    for before, message in pairwise([Message("assistant", ""), *history]):
        # The voicebot's own replies are no source. A line of its own that replies to nothing was put there by an agent.
        is_reply = message.role == "assistant" and before.role != "assistant"
        if not is_reply and not message.text.startswith(RAISE_TOPICS.format("")):
            source: Source = "person" if message.role == "user" else "note"
            said.extend((fact, source) for fact in whole_facts_in(message.text, brief.lang))
    for fact, source in said[-MAX_SAID_FACTS:]:
        if "?" not in fact and not as_question(fact, brief.lang):
            told.setdefault(fact, source)
    return told


def _quoted(found: _Found, source: Source, lang: str) -> str:
    match source:
        case "person":
            return LANGUAGES[lang].lines.you_said.format(found.fact) if lang in LANGUAGES else found.fact
        case "role":
            # The sentence is addressed to the voicebot.
            return f"{found.words[:1].upper()}{found.words[1:].rstrip('.')}."
        case "context" | "note":
            return found.fact
