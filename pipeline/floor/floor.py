"""The rules of talk: when a say may sound, and what becomes of it when the person speaks.

It is a machine with no clock and no I/O: it is told events and the time, and its outcomes are polled.

The person is quiet, or is making a sound. A sound pauses the voice at once, and when it ends it proves to be a noise or
a backchannel (the say resumes), a command (which is obeyed), or a turn (which withdraws what was written without
knowing of it). While they are quiet, the first say of the queue sounds, unless they said "wait", the call is paused, or
they may still go on after a turn.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice

from ..language.intents import Intent
from ..news import Backchannel, Cause, Hearing, News, RepeatAsked, SayChanged, SpeedChanged, Withdrew
from ..say import Kind, Mode, Say, State
from ..turn import Turn
from .say_queue import Rule, SayQueue, Traits

# After so many, a say pauses only for recognised speech, so that a noisy room cannot stall it.
MAX_FALSE_PAUSES = 2
# The breath between two says is not silence: "stop" there still means the voice.
BETWEEN_SAYS_S = 1.0
# An answer takes a moment to come, and the next say may have begun by then.
QUESTION_OPEN_S = 1.5
# A breath or an "okay" is often how a turn begins, so the voice does not come back at once.
RESUME_AFTER_S = 0.4
SPEED_STEP = 1.15
SPEED_RANGE = (0.65, 2.5)


@dataclass(frozen=True)
class Rules:
    expiry_s: float = 60.0
    hold_s: float = 10.0


class Point(Enum):
    WORD = auto()
    PHRASE = auto()
    START = auto()


@dataclass(frozen=True)
class Rewind:
    say: Say
    to: Point


Outcome = News | Rewind


@dataclass
class _Sound:
    """The person is making a sound, and what it means is not known yet."""

    over_voice: bool
    okay_is_answer: bool
    paused: Say | None = None
    words: str = ""


class Floor:
    def __init__(self, rules: Rules, now: float) -> None:
        self.queue = SayQueue()
        self.speed = 1.0
        self.present = False
        self.paused = False
        """Both the microphone and the voice."""
        self.speaking: Say | None = None
        self._rules = rules
        self._now = now
        self._outcomes: list[Outcome] = []
        self._listeners = False
        self._last_turn_was_spoken = False
        self._sound: _Sound | None = None
        self._told_to_wait = False
        self._quiet_until = now
        self._waited_s = 0.0
        self._last_heard: Say | None = None
        self._heard_at = float("-inf")
        self._asked_at = float("-inf")
        self._upcoming: tuple[object, list[Say]] = None, []

    def take_outcomes(self) -> list[Outcome]:
        outcomes, self._outcomes = self._outcomes, []
        return outcomes

    # The voice

    @property
    def audible(self) -> Say | None:
        """The one say that may sound now."""
        if self.speaking:
            return self.speaking
        return None if self._silenced or self._now < self._quiet_until else self._first

    def upcoming(self, count: int) -> list[Say]:
        """The next so many says and any that has begun, in the order in which they will sound."""
        # It is asked for in every frame, and few frames change it.
        basis = count, self.queue.changes, self.present, self._listeners
        if self._upcoming[0] != basis:
            self._upcoming = basis, self._find_upcoming(count)
        return self._upcoming[1]

    def _find_upcoming(self, count: int) -> list[Say]:
        def unlikely(say: Traits) -> bool:
            """These most likely never will sound."""
            return not self._has_audience(say)

        def ready(say: Traits) -> bool:
            return not (say.being_reworded or say.held)

        near = {
            *islice(self.queue.where(lambda say: ready(say) and not unlikely(say)), count),
            *islice(self.queue.where(lambda say: ready(say) and unlikely(say)), count),
            *self.queue.where(lambda say: say.started),
        }
        says = sorted(self.queue.in_order(near), key=lambda say: (say is not self.speaking, unlikely(Traits.of(say))))
        return [say for index, say in enumerate(says) if index < count or say.started]

    @property
    def giving_way(self) -> bool:
        """The say being spoken should stop at the end of its word, for an urgent one or because it is filler."""
        say = self.speaking
        return say is not None and (self._first is not say or (say.filler and self.has_real_says))

    @property
    def has_real_says(self) -> bool:
        return self.queue.first(lambda say: not (say.filler or say.held)) is not None

    @property
    def has_says(self) -> bool:
        """That may yet sound."""
        return self.queue.first(lambda say: not say.held) is not None

    @property
    def hearing(self) -> str | None:
        """The person's words so far, while they make a sound."""
        return self._sound and self._sound.words

    @property
    def _first(self) -> Say | None:
        """Held says are passed over, and with the person away all but announcements."""
        return self.queue.first(lambda say: not say.held and (self.present or say.announcement))

    @property
    def _begun(self) -> Say | None:
        return self.queue.first(lambda say: say.started)

    @property
    def _silenced(self) -> bool:
        return self._sound is not None or self._told_to_wait or self.paused

    def _has_audience(self, say: Say | Traits) -> bool:
        return self.present or (say.announcement and self._listeners)

    def played(self, say: Say, spoken_chars: int, asking: bool = False) -> None:
        """`asking` is true in the last phrase of a question."""
        say.spoken_chars = max(say.spoken_chars, spoken_chars)
        self._last_heard, self._heard_at = say, self._now
        if asking:
            self._asked_at = self._now
        if say.state is not State.SPEAKING:
            self._move(say, State.SPEAKING)

    def finished(self, say: Say) -> None:
        self.played(say, len(say.text))
        self._move(say, State.SPOKEN)

    def gave_way(self) -> None:
        self._pause()

    def failed(self, say: Say) -> None:
        if say in self.queue:
            self._move(say, State.FAILED)

    # The agents

    def submit(self, say: Say, unread_turn: bool = False) -> None:
        say.waited_before_s = self._waited_s
        if unread_turn and say.asked_for and not say.outlasts_turns:
            say.held_until = self._now + self._rules.hold_s
        replaced = self.queue.add(say)
        for old in replaced:
            self._move(old, State.REPLACED)
        if replaced and say.mode is Mode.REVISE:
            self._outcomes.append(Withdrew(tuple(replaced), Cause.REVISED, replacement=say))
        self._drop_filler()
        self._drop_unheard()

    def start_afresh(self) -> None:
        """Leave nothing of the talk so far to be spoken or repeated. Announcements are no part of it."""
        self._withdraw(lambda say: not say.announcement, Cause.LEFT)
        self._told_to_wait, self._last_heard, self._asked_at = False, None, float("-inf")
        self._last_turn_was_spoken = False

    def set_speed(self, speed: float) -> None:
        self.speed = min(max(speed, SPEED_RANGE[0]), SPEED_RANGE[1])
        self._outcomes.append(SpeedChanged(self.speed))

    def drop_says(self) -> None:
        self._withdraw(lambda _: True, Cause.EXPIRED)

    def forget(self, agent: str) -> None:
        """What it last said is not to be repeated."""
        if self._last_heard and self._last_heard.agent == agent and not self._last_heard.announcement:
            self._last_heard = None

    def typed(self, turn: Turn, intent: Intent) -> None:
        """Always a turn. But no turn ends an announcement, and someone who only types must be able to."""
        self._take(turn)
        if intent is Intent.STOP:
            self._withdraw(lambda say: say.announcement, Cause.SKIPPED)

    def cancel(self, seq: int) -> None:
        """What the say is about has been settled."""
        if say := self.queue.get(seq):
            self._end([say], Cause.SKIPPED)

    def cancel_all(self, agent: str, kind: Kind) -> None:
        self._withdraw(lambda say: (say.agent, say.kind) == (agent, kind), Cause.SKIPPED)

    def turn_read(self, agent: str) -> None:
        """The agent is about to learn of the turn that its held says did not know."""
        self._withdraw(lambda say: say.agent == agent and say.held, Cause.TURN)

    def tapped(self, agent: str) -> None:
        """For the agent whose decision it answers, a tap is a turn."""
        self._withdraw(lambda say: say.agent == agent and not say.outlasts_turns, Cause.TURN)

    def agent_left(self, agent: str) -> None:
        """Its last news is still kept for a person who is away."""
        self._withdraw(lambda say: say.agent == agent and (self.present or say.held), Cause.LEFT)

    # The person

    def set_audience(self, present: bool, listeners: bool) -> None:
        went, self.present, self._listeners = self.present and not present, present, listeners
        if went:
            # Listeners have no way to say "go on".
            self._told_to_wait = self._told_to_wait and not listeners
            if self.speaking and not self._has_audience(self.speaking):
                self._stop_for_now()
        self._drop_unheard()

    def set_paused(self, paused: bool) -> None:
        self.paused = paused
        if paused:
            self._stop_for_now()

    def _stop_for_now(self) -> None:
        if say := self._pause():
            self._outcomes.append(Rewind(say, Point.PHRASE))

    def _drop_unheard(self) -> None:
        """These are for the moment, and are not spoken late."""
        self._withdraw(lambda say: (say.filler or say.announcement) and not self._has_audience(say), Cause.SKIPPED)

    def sound_started(self) -> None:
        if self._sound:
            return
        between_says = len(self.queue) > 0 and self._now - self._heard_at < BETWEEN_SAYS_S
        over_voice = self._told_to_wait or between_says or self._begun is not None
        self._sound = _Sound(
            over_voice, okay_is_answer=self._told_to_wait or self._now - self._asked_at < QUESTION_OPEN_S
        )
        if self.speaking and self.speaking.false_pauses < MAX_FALSE_PAUSES:
            self._sound.paused = self._pause()
        self._outcomes.append(Hearing(""))

    def words_so_far(self, text: str, intent: Intent) -> None:
        if self._sound:
            self._pause_for_words(intent)
            self._sound.words = text
            self._outcomes.append(Hearing(text))

    def _pause_for_words(self, intent: Intent) -> None:
        if self._sound and self.speaking and intent not in (Intent.NOTHING, Intent.BACKCHANNEL):
            self._sound.paused = self._pause()

    def is_command(self, intent: Intent) -> bool:
        """Whether the sound, if it ended now, would steer the voice."""
        if intent in (Intent.MISSED, Intent.SLOWER, Intent.FASTER) or (intent is Intent.REPEAT and self._repeatable):
            return True
        over_voice = self._sound is not None and self._sound.over_voice
        return over_voice and intent not in (Intent.NOTHING, Intent.BACKCHANNEL, Intent.REPEAT, Intent.TURN)

    @property
    def _repeatable(self) -> Say | None:
        last = self._last_heard
        return last if last and (last.spoken_chars or last.state is State.PAUSED) else None

    def sound_ended(self, turn: Turn, intent: Intent) -> bool:
        """Whether it was taken as a turn."""
        self.sound_started()
        self._pause_for_words(intent)
        assert self._sound
        command, taken = self.is_command(intent), False
        sound, self._sound = self._sound, None
        match intent:
            case Intent.NOTHING:
                self._resume_after_false_pause(sound.paused)
            case Intent.BACKCHANNEL if sound.over_voice and not sound.okay_is_answer:
                self._outcomes.append(Backchannel(turn.text))
                self._resume_after_false_pause(sound.paused)
            case Intent.REPEAT if last := self._repeatable:
                self._repeat(last)
            case _:
                if taken := not command:
                    self._take(turn)
                    self._quiet_until = turn.quiet_until
                else:
                    self._obey(intent)
                if sound.paused and sound.paused.state is State.PAUSED:
                    self._outcomes.append(Rewind(sound.paused, Point.PHRASE))
        self._outcomes.append(Hearing(None))
        return taken

    def _take(self, turn: Turn) -> None:
        self._told_to_wait, self._asked_at = False, float("-inf")
        # What continues a spoken turn must not replace one that was typed in between.
        self._outcomes.append(replace(turn, continues=turn.continues and self._last_turn_was_spoken))
        self._last_turn_was_spoken = turn.timing is not None
        self._withdraw(lambda say: not say.outlasts_turns, Cause.TURN)

    def _obey(self, intent: Intent) -> None:
        match intent:
            case Intent.STOP:
                self._withdraw(lambda _: True, Cause.USER_STOP)
            case Intent.SKIP:
                if skipped := self._begun or self.queue.first(lambda say: not say.held):
                    self._end([skipped], Cause.SKIPPED)
            case Intent.SLOWER | Intent.FASTER:
                self.set_speed(self.speed * SPEED_STEP ** (1 if intent is Intent.FASTER else -1))
                return
            case _:
                pass
        self._told_to_wait = intent is Intent.WAIT and len(self.queue) > 0

    def _repeat(self, say: Say) -> None:
        self._told_to_wait = False
        # Of a say that was cut, only what was heard: the rest is stale.
        heard = RepeatAsked(say.agent, say.text[: say.spoken_chars])
        self._outcomes.append(Rewind(say, Point.START) if say.state is State.PAUSED else heard)

    def _resume_after_false_pause(self, say: Say | None) -> None:
        if say and say.state is State.PAUSED:
            say.false_pauses += 1
            self._quiet_until = self._now + RESUME_AFTER_S
            self._outcomes.append(Rewind(say, Point.PHRASE if say.false_pauses < MAX_FALSE_PAUSES else Point.WORD))

    # Time

    def tick(self, now: float) -> None:
        """Call it before each other method, which all act at this time."""
        # For a person who is away, says are kept.
        if self.present and self._silenced and not self.speaking:
            self._waited_s += max(0.0, now - self._now)
        self._now = max(now, self._now)
        if stale := self.queue.held_past(now):
            self._end(stale, Cause.TURN)
        if expired := self.queue.waiting_since(self._waited_s - self._rules.expiry_s):
            self._end(expired, Cause.EXPIRED)

    def _pause(self) -> Say | None:
        if say := self.speaking:
            self._move(say, State.PAUSED if say.unspoken else State.SPOKEN)
            self._drop_filler()
        return say

    def _drop_filler(self) -> None:
        if self.has_real_says:
            fillers = self.queue.where(lambda say: say.filler)
            self._end([say for say in fillers if say is not self.speaking], Cause.SKIPPED)

    def _withdraw(self, rule: Rule, cause: Cause) -> None:
        self._end([*self.queue.where(rule)], cause)

    def _end(self, says: list[Say], cause: Cause) -> None:
        for say in says:
            cut = State.INTERRUPTED if say.unspoken else State.SPOKEN
            self._move(say, cut if say.started else State.DROPPED)
        unfinished = tuple(say for say in says if say.state is not State.SPOKEN)
        if unfinished or cause is Cause.USER_STOP:
            self._outcomes.append(Withdrew(unfinished, cause))

    def _move(self, say: Say, state: State) -> None:
        self.queue.move(say, state)
        if state is State.SPEAKING:
            self.speaking = say
        elif self.speaking is say:
            self.speaking = None
        if not self.queue:
            self._told_to_wait = False
        self._outcomes.append(SayChanged(say, state, say.spoken_chars))
