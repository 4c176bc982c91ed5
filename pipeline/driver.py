"""The driver of one call's audio: it passes what the ear hears to the floor, and plays what the floor allows."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .engines.protocols import SPOKEN_RATE_HZ, Pcm
from .engines.speech import Engines
from .floor.floor import Floor, Rules
from .floor.outcomes import Backchannel, Outcome, RepeatAsked, Rewind, SayChanged, SpeedChanged, TurnTaken, Withdrew
from .floor.say_queue import Say, State
from .language.intents import Intent, intent_of
from .listening.ear import Ear, NotUnderstood, Report
from .listening.echo import EchoGate
from .listening.turns import CONTINUES_WITHIN_S, SoundEnded, SoundStarted, Timing, TurnFinder, WordsSoFar
from .speaking.tone import Tone
from .speaking.voice import PREPARED_SAYS, Voice

FRAME_S = 0.02
FRAME_SAMPLES = round(FRAME_S * SPOKEN_RATE_HZ)
# While no frames are pulled, turns still end and says still expire.
IDLE_TICK_S = 0.1
# Whoever speaks sooner than this after an answer began is not replying to it, but going on.
REACTION_S = 0.4
# Long enough that a cut does not click.
RAMP = np.linspace(0.0, 1.0, round(0.004 * SPOKEN_RATE_HZ), dtype=np.float32)


@dataclass(frozen=True)
class TurnHeard:
    text: str
    continues: bool
    timing: Timing | None
    """None for a typed turn."""
    doubtful: bool = False
    incomplete: bool = False


@dataclass(frozen=True)
class Hearing:
    """The person is making a sound, with these words so far; None when they have stopped."""

    words: str | None


class WordPlayed:
    """Told only while a page watches."""


@dataclass(frozen=True)
class PhrasePlayed:
    """One that is not its say's last."""

    say: Say


News = (
    TurnHeard | SayChanged | PhrasePlayed | WordPlayed | Withdrew | Backchannel | RepeatAsked | Hearing | NotUnderstood
)


class Conversation:
    """Its work runs in `tasks`. Cancelling that group ends it."""

    def __init__(
        self,
        engines: Engines,
        lang: str,
        vocabulary: tuple[str, ...],
        rules: Rules,
        tasks: asyncio.TaskGroup,
        tell: Callable[[News], None],
    ) -> None:
        self.watched = False
        """Whether a page shows the person's words as they come."""
        self.hearing: str | None = None
        """The person's words so far, while they make a sound."""
        self._tell = tell
        self._paused = self._acting = False
        self._floor = Floor(rules, time.monotonic())
        self._finder = TurnFinder(lang, is_command=self._is_command)
        self._ear = Ear(engines, self._finder, vocabulary, tasks, self._heard)
        self._voice = Voice(engines, lang, tasks, lambda say: self._do(lambda: self._floor.failed(say)))
        self._tone = Tone()
        self._lost_at = float("-inf")
        self._may_lack_words = False
        """What was lost may have been the "do not" in front of this sound, which therefore decides nothing."""
        self._spoken: SoundEnded | None = None
        self._last_turn_was_spoken = False
        self._answered_s = 0.0
        self._last_sample = 0.0
        self._last_played: Say | None = None
        tasks.create_task(self._keep_time())

    # For the transport

    def hear(self, pcm: Pcm, at: float) -> None:
        self._ear.hear(np.zeros_like(pcm) if self._paused else pcm, at)

    def pull(self, at: float) -> Pcm:
        self._tick(at)
        frame = np.zeros(FRAME_SAMPLES, np.float32)
        between_says = not (self._floor.speaking or self._paused) and self.hearing is None
        tone = self._tone.play(FRAME_SAMPLES, between_says, at)
        say = None if len(tone) else self._floor.audible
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
        self._act()
        return frame

    def _play(self, say: Say) -> Pcm:
        floor, tape = self._floor, self._voice.tape(say)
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
            self._tell(PhrasePlayed(say))
        return sound

    # For the call

    @property
    def speaking(self) -> Say | None:
        return self._floor.speaking

    @property
    def has_says(self) -> bool:
        """That may yet sound."""
        return self._floor.queue.first(lambda say: not say.held) is not None

    @property
    def has_real_says(self) -> bool:
        return self._floor.has_real_says

    def synthesis_s(self, say: Say) -> float:
        return self._voice.synthesis_s(say)

    def worker_wait_s(self, say: Say) -> float:
        return self._voice.worker_wait_s(say)

    def sound_loss(self) -> None:
        """Plays a tone as soon as nobody speaks."""
        self._tone.ask(time.monotonic())

    def submit(self, say: Say, unread_turn: bool, waited_s: float = 0.0) -> None:
        self._do(lambda: self._floor.submit(say, unread_turn, waited_s))

    def drop_says(self) -> None:
        self._do(self._floor.drop_says)

    def cancel(self, seq: int) -> None:
        self._do(lambda: self._floor.cancel(seq))

    def turn_read(self, agent: str) -> None:
        self._do(lambda: self._floor.turn_read(agent))

    def forget(self, agent: str) -> None:
        self._floor.forget(agent)

    def tapped(self, agent: str) -> None:
        self._do(lambda: self._floor.tapped(agent))

    def agent_left(self, agent: str) -> None:
        self._do(lambda: self._floor.agent_left(agent))

    def finish_turn(self) -> None:
        """No more audio comes, so what was said is a turn as soon as it has been recognised."""
        self._finder.finish(time.monotonic())
        self._ear.tick(time.monotonic())

    def give_up_turn(self) -> None:
        """What has been recognised so far is the turn, and the rest never follows."""
        self._ear.give_up()

    def start_afresh(self) -> None:
        """Leave nothing for the next call on this line to speak, repeat or continue."""
        self._do(self._floor.start_afresh)
        self._last_turn_was_spoken = False
        self._finder.answered()

    def set_present(self, present: bool) -> None:
        # Another device has another echo.
        self._ear.echo = EchoGate()
        self._tone.drop()
        self.talk_key(down=False)
        self._do(self._floor.person_came if present else self._floor.person_went)

    def set_listeners(self, listeners: bool) -> None:
        self._tone.drop()
        self._do(lambda: self._floor.set_listeners(listeners))

    def set_paused(self, paused: bool) -> None:
        """Both the microphone and the voice. What the person had said until then still becomes a turn."""
        self._paused = paused
        self._do(lambda: self._floor.set_paused(paused))

    def reworded(self, say: Say, text: str) -> None:
        self._floor.queue.reworded(say, text)
        self._act()

    def typed(self, text: str) -> None:
        self._finder.answered()
        self._spoken = None
        self._do(lambda: self._floor.typed(text, intent_of(text, self._finder.lang)))

    def talk_key(self, down: bool) -> None:
        self._finder.talk_key(down, time.monotonic())
        self._ear.tick(time.monotonic())

    def set_patience(self, patience: float) -> None:
        self._finder.patience = patience

    def set_vocabulary(self, vocabulary: tuple[str, ...]) -> None:
        self._ear.vocabulary = vocabulary

    def set_lang(self, lang: str) -> None:
        self._finder.lang = self._voice.lang = lang

    # Between the parts

    def _heard(self, report: Report) -> None:
        floor, lang = self._floor, self._finder.lang
        match report:
            case SoundStarted():
                self._may_lack_words = time.monotonic() - self._lost_at < CONTINUES_WITHIN_S
                self._do(floor.sound_started)
                self._set_hearing("")
            case WordsSoFar(text):
                self._do(lambda: floor.words_so_far(intent_of(text, lang)))
                self._set_hearing(text)
            case SoundEnded(text, continues, quiet_until):
                self._spoken = report
                # What is left of a longer sentence is no command, whatever it says.
                intent = Intent.TURN if text and report.incomplete else intent_of(text, lang)
                self._do(lambda: floor.sound_ended(text, intent, continues, quiet_until))
                if text and self._spoken:
                    # It was a command or a backchannel, which nothing continues.
                    self._finder.answered()
                self._set_hearing(None)
            case NotUnderstood():
                self._lost_at, self._may_lack_words = time.monotonic(), True
                self._tell(report)

    def _is_command(self, text: str) -> bool:
        return self._floor.is_command(intent_of(text, self._finder.lang))

    def _set_hearing(self, words: str | None) -> None:
        self.hearing = words
        self._tell(Hearing(words))

    def _do(self, change: Callable[[], None]) -> None:
        self._floor.tick(time.monotonic())
        change()
        self._act()

    def _act(self) -> None:
        """Whoever is told may act on the floor at once. What comes of that is told after what came before it."""
        if self._acting:
            return
        self._acting = True
        try:
            while outcomes := self._floor.take_outcomes():
                for outcome in outcomes:
                    self._carry_out(outcome)
        finally:
            self._acting = False
        self._voice.prepare(self._floor.upcoming(PREPARED_SAYS))
        self._ear.want_guesses(self.watched, len(self._floor.queue) > 0, self._floor.speaking is not None)

    def _carry_out(self, outcome: Outcome) -> None:
        match outcome:
            case Rewind(say, point):
                self._voice.rewind(say, point)
            case SpeedChanged(speed):
                self._voice.speed = speed
                for say in self._floor.queue.in_order(self._voice.prepared):
                    self._voice.remake(say)
            case TurnTaken(text, continues):
                spoken, self._spoken, self._answered_s = self._spoken, None, 0.0
                timing = spoken.timing if spoken else None
                incomplete = spoken is not None and (spoken.incomplete or self._may_lack_words)
                doubtful = incomplete or (spoken is not None and spoken.doubtful)
                # What continues a spoken turn must not replace one that was typed in between.
                self._tell(TurnHeard(text, continues and self._last_turn_was_spoken, timing, doubtful, incomplete))
                self._last_turn_was_spoken = timing is not None
            case SayChanged(say, State.FAILED) if not say.filler:
                self.sound_loss()
                self._tell(outcome)
            case _:
                self._tell(outcome)

    def _tick(self, now: float) -> None:
        self._ear.tick(now)
        self._floor.tick(now)

    async def _keep_time(self) -> None:
        while True:
            await asyncio.sleep(IDLE_TICK_S)
            self._tick(time.monotonic())
            self._act()
