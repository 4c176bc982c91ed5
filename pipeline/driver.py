"""Drives one call's audio: what the ear hears goes to the floor, and what the floor allows is played.

It never calls the application. `hear` and `pull` run in the transport's callbacks, so they only move audio, step the
turn finder and the floor, and queue news.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from .engines.protocols import SPOKEN_RATE_HZ, Hints, Pcm
from .engines.speech import Engines
from .floor.floor import Floor, Rewind, Rules
from .language.intents import Intent, intent_of
from .language.words import plain
from .listening.ear import Ear
from .listening.echo import EchoGate
from .listening.hands_free import HandsFree, Outcome, Scratched, Settled
from .listening.turns import CONTINUES_WITHIN_S, Heard, NoiseEnded, SoundStarted, WordsSoFar
from .news import (
    Aside,
    Attention,
    Behind,
    Commanded,
    News,
    NotUnderstood,
    PhrasePlayed,
    SayChanged,
    ScratchAsked,
    SpeedChanged,
    TooFaint,
    VoiceLearned,
    WordPlayed,
)
from .say import Say, State
from .speaking.tone import Tone, Tune
from .speaking.voice import PREPARED_SAYS, Voice
from .turn import Turn, Voiceprint

FRAME_S = 0.02
FRAME_SAMPLES = round(FRAME_S * SPOKEN_RATE_HZ)
# While no frames are pulled, turns still end and says still expire.
IDLE_TICK_S = 0.1
# Whoever speaks sooner than this after an answer began is not replying to it, but going on.
REACTION_S = 0.4
# Someone who has said "let me think" in passing is reminded that the line still waits for them.
REMIND_AFTER_S = 15.0
MAX_CONTROL_CHARS = 120
# By then the person wonders whether they were heard.
BEHIND_AFTER_S = 2.0
# Long enough that a cut does not click.
RAMP = np.linspace(0.0, 1.0, round(0.004 * SPOKEN_RATE_HZ), dtype=np.float32)


class Driver:
    """One call's ear, floor and voice. Their work runs in `tasks`, and ends with that group."""

    def __init__(self, engines: Engines, lang: str, rules: Rules, tasks: asyncio.TaskGroup) -> None:
        self.news: deque[News] = deque()
        self.has_news = asyncio.Event()
        self.watched = False
        """Whether a page shows the person's words as they come."""
        self.is_behind = False
        self.floor = Floor(rules, time.monotonic())
        """To read. It is changed only inside `changing`."""
        self._hands_free = HandsFree(lang)
        self._ear = Ear(engines, lang, self._is_command, tasks, self._heard)
        self._remind_at = math.inf
        self._finder = self._ear.finder
        self._voice = Voice(engines, lang, tasks, self._voice_failed)
        self._tone = Tone()
        self._finishing = False
        self._lost_at = float("-inf")
        self._may_lack_words = False
        """What was lost may have been the "do not" in front of this sound."""
        self._answered_s = 0.0
        self._last_sample = 0.0
        self._last_played: Say | None = None
        tasks.create_task(self._keep_time())

    # For the transport

    def hear(self, pcm: Pcm, at: float) -> None:
        self._ear.hear(np.zeros_like(pcm) if self.floor.paused else pcm, at)

    def pull(self, at: float) -> Pcm:
        floor = self.floor
        self._ear.tick(at)
        floor.tick(at)
        frame = np.zeros(FRAME_SAMPLES, np.float32)
        if at > self._remind_at:
            self._tone.ask(at, Tune.THINKING)
            self._remind_at = math.inf
        is_quiet = not self._finder.is_sounding if self.attention.thinking else floor.hearing is None
        tone = self._tone.play(FRAME_SAMPLES, is_quiet and not (floor.speaking or floor.paused), at)
        say = None if len(tone) else floor.audible
        sound = self._play(say) if say else tone
        frame[: len(sound)] = sound
        if not len(sound):
            if self._last_sample:
                frame[: len(RAMP)] = self._last_sample * RAMP[::-1]
        elif say is not self._last_played:
            frame[: len(RAMP)] = frame[: len(RAMP)] * RAMP + self._last_sample * RAMP[::-1]
        elif len(sound) < FRAME_SAMPLES:
            frame[: len(sound)][-len(RAMP) :] *= RAMP[::-1][-len(sound) :]
        self._last_sample, self._last_played = float(frame[-1]), say if len(sound) == FRAME_SAMPLES else None
        self._ear.echo.played(frame)
        self._follow_floor()
        return frame

    def _play(self, say: Say) -> Pcm:
        floor, tape = self.floor, self._voice.tape(say)
        if tape is None:
            return np.zeros(0, np.float32)
        asking, phrase, spoken_chars = tape.asking, tape.phrase, say.spoken_chars
        sound = tape.play(FRAME_SAMPLES, to_word_end=floor.giving_way)
        if len(sound):
            floor.played(say, tape.spoken_chars, asking)
            self._answered_s += FRAME_S
            if self._answered_s >= REACTION_S:
                self._finder.answered()
            if self.watched and say.spoken_chars > spoken_chars:
                self._tell(WordPlayed())
        if tape.finished:
            floor.finished(say)
        elif floor.giving_way and tape.between_words:
            floor.gave_way()
        elif tape.phrase > phrase:
            self._tell(PhrasePlayed(say, say.spoken_chars))
        return sound

    # For the call

    @contextmanager
    def changing(self) -> Generator[Floor]:
        """The floor, brought up to the present. What comes of the change is carried out afterwards."""
        self.floor.tick(time.monotonic())
        yield self.floor
        self._follow_floor()

    def sound_loss(self) -> None:
        """Plays a tone as soon as nobody speaks."""
        self._tone.ask(time.monotonic())

    def set_audience(self, present: bool, listeners: bool) -> None:
        self._tone.drop()
        with self.changing() as floor:
            floor.set_audience(present, listeners)

    def microphone_changed(self) -> None:
        """Another device has another echo, and no key of its own is down."""
        self._ear.echo = EchoGate()
        self.talk_key(down=False)

    def typed(self, turn: Turn) -> None:
        self._finder.answered()
        with self.changing() as floor:
            floor.typed(turn, self._intent_of(turn.text))

    def talk_key(self, down: bool) -> None:
        self._ear.talk_key(down, time.monotonic())

    def finish_turn(self) -> None:
        """No more audio comes, so what was said is a turn as soon as it has been recognised."""
        self._finishing = True
        self._ear.finish(time.monotonic())
        self._end_thought_if_finishing()

    def give_up_turn(self) -> None:
        """What has been recognised so far is the turn, and the rest never follows."""
        self._finishing = True
        self._ear.give_up()
        self._end_thought_if_finishing()
        self._finishing = False

    def start_afresh(self) -> None:
        """Leaves nothing for the next visit to speak, repeat or continue."""
        self.give_up_turn()
        self.attend(Attention())
        self._tone.drop()
        with self.changing() as floor:
            floor.start_afresh()

    def set_patience(self, patience: float) -> None:
        self._finder.patience = patience

    def expect(self, words: Hints, names: tuple[str, ...] = (), awaits_consent: bool = False) -> None:
        """`names` are those by which the person can address someone."""
        self._ear.expected, self._voice.vocabulary = words, words.vocabulary
        self._hands_free.names, self._hands_free.awaits_consent = names, awaits_consent

    def set_lang(self, lang: str) -> None:
        self._finder.lang = self._voice.lang = self._hands_free.lang = lang

    def set_voice(self, first_seat: int) -> None:
        if first_seat != self._voice.first_seat:
            self._voice.first_seat = first_seat
            self._remake_says()

    @property
    def attention(self) -> Attention:
        return self._hands_free.attention

    def attend(self, attention: Attention, cuts_short: bool = False) -> None:
        before = self.attention
        self._carry_out(self._hands_free.set(attention, cuts_short), before)

    @property
    def voiceprints(self) -> tuple[Voiceprint, ...]:
        return self._ear.bystanders.prints

    @property
    def knows_voice(self) -> bool:
        return self._ear.bystanders.knows_person

    def know_voice(self, prints: Sequence[Voiceprint], lets_all_speak: bool) -> None:
        self._ear.bystanders.know(prints)
        self._ear.bystanders.lets_all_speak = lets_all_speak

    # Between the parts

    def _heard(self, report: Heard | Aside | TooFaint) -> None:
        before = self.attention
        if isinstance(report, Aside | TooFaint):
            self._carry_out([] if before.deaf else [report], before)
            return
        is_command = isinstance(report, Turn) and self.floor.is_command(self._intent_of(report.text))
        self._carry_out(self._hands_free.hear(report, is_command), before)
        waits = isinstance(report, Turn | NoiseEnded) and self.attention.thinking
        self._remind_at = time.monotonic() + REMIND_AFTER_S if waits else math.inf
        if isinstance(report, Turn) and not before.deaf and self._ear.bystanders.learn():
            self._tell(VoiceLearned())
        self._end_thought_if_finishing()

    def _end_thought_if_finishing(self) -> None:
        if self._finishing and self.attention.thinking and not self._finder.is_sounding:
            self.attend(replace(self.attention, thinking=False), cuts_short=True)

    def _carry_out(self, outcomes: Sequence[Outcome | TooFaint], before: Attention) -> None:
        for outcome in outcomes:
            match outcome:
                case Settled():
                    self._finder.answered()
                case Attention():
                    self._tone.ask(time.monotonic(), _tune_for(before, outcome))
                    self._ear.wants_asides, self._remind_at, before = not outcome.deaf, math.inf, outcome
                    self._tell(outcome)
                case Scratched():
                    self._tone.ask(time.monotonic(), Tune.SCRATCHED)
                case Aside() | ScratchAsked() | TooFaint():
                    self._tell(outcome)
                case _:
                    self._tell_floor(outcome)

    def _tell_floor(self, report: Heard) -> None:
        with self.changing() as floor:
            match report:
                case SoundStarted():
                    self._may_lack_words = time.monotonic() - self._lost_at < CONTINUES_WITHIN_S
                    floor.sound_started()
                case WordsSoFar(text):
                    if self.attention.thinking:
                        floor.sound_started()
                    floor.words_so_far(text, Intent.TURN if self.attention.thinking else self._intent_of(text))
                case NoiseEnded():
                    if floor.hearing is not None:
                        floor.sound_ended(Turn(""), Intent.NOTHING)
                case Turn(text, incomplete=incomplete):
                    # What is left of a longer sentence is no command, whatever it says.
                    intent = Intent.TURN if incomplete else self._intent_of(text)
                    if not floor.sound_ended(replace(report, incomplete=incomplete or self._may_lack_words), intent):
                        # It was a command or a backchannel, which nothing continues.
                        self._finder.answered()
                        if intent in (Intent.STOP, Intent.MISSED, Intent.SLOWER, Intent.FASTER):
                            self._follow_floor()
                            self._tell(Commanded(report))
                case NotUnderstood():
                    self._lost_at, self._may_lack_words = time.monotonic(), True
                    self._tell(report)

    def _voice_failed(self, say: Say) -> None:
        with self.changing() as floor:
            floor.failed(say)

    def _intent_of(self, text: str) -> Intent:
        lang = self._finder.lang
        intent, options = intent_of(text, lang), self._ear.expected.options
        is_option = intent in (Intent.SLOWER, Intent.FASTER) and plain(text, lang) in (
            plain(each, lang) for each in options
        )
        return Intent.TURN if is_option else intent

    def _is_command(self, text: str) -> bool:
        return self.floor.is_command(self._intent_of(text)) or self._hands_free.is_control(text[-MAX_CONTROL_CHARS:])

    def _remake_says(self) -> None:
        for say in self.floor.queue.in_order(self._voice.prepared):
            self._voice.remake(say)

    def _follow_floor(self) -> None:
        floor, voice = self.floor, self._voice
        for outcome in floor.take_outcomes():
            match outcome:
                case Rewind(say, point):
                    voice.rewind(say, point)
                case SpeedChanged(speed):
                    voice.speed = speed
                    self._remake_says()
                    self._tell(outcome)
                case SayChanged(say, state, spoken_chars):
                    if state is State.FAILED and not say.filler:
                        self.sound_loss()
                    self._tell(SayChanged(say, state, spoken_chars, *voice.synthesis_times_s(say)))
                case Turn():
                    self._answered_s = 0.0
                    self._tell(outcome)
                case _:
                    self._tell(outcome)
        voice.prepare(floor.upcoming(PREPARED_SAYS))
        hears = not self.attention.deaf
        self._ear.want_partials(hears and self.watched, hears and len(floor.queue) > 0, hears and bool(floor.speaking))

    def _tell(self, news: News) -> None:
        self.news.append(news)
        self.has_news.set()

    async def _keep_time(self) -> None:
        while True:
            await asyncio.sleep(IDLE_TICK_S)
            with self.changing():
                self._ear.tick(time.monotonic())
            was_behind, self.is_behind = self.is_behind, self._finder.unanswered_s(time.monotonic()) > BEHIND_AFTER_S
            if self.is_behind and not (was_behind or self.attention.deaf):
                self._tell(Behind())


def _tune_for(before: Attention, now: Attention) -> Tune:
    if now.deaf or (now.thinking and not before.thinking):
        return Tune.DEAF if now.deaf else Tune.THINKING
    if before.thinking and not now.thinking:
        return Tune.GOING_AHEAD
    return Tune.NAMES_ONLY if now.names_only else Tune.LISTENING
