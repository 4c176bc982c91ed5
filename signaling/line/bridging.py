"""Wires the voicebot's bridging to one call: it reads the call's state, and its lines go to the say queue."""

import time

from ...pipeline.driver import Driver
from ...pipeline.language import LANGUAGES, language_of
from ...pipeline.language.intents import Intent, intent_of
from ...pipeline.language.names import Naming
from ...pipeline.language.schema import Lines
from ...pipeline.say import MOVES, Say, State
from ...pipeline.voicebot import boards
from ...pipeline.voicebot.silences import Announce, Hold, Lag, Line, Silences
from ..calls import events as ev
from ..calls.call import Agent
from ..storage.log import CallLog
from .limits import Voicebot
from .says import Says

# Someone who dictates for an agent that is still to come is not told so after every sentence.
NO_AGENT_EVERY_S = 30.0


class Bridging:
    def __init__(self, log: CallLog, driver: Driver, says: Says, voicebot: Voicebot) -> None:
        self._driver = driver
        self._says = says
        self.silences = Silences(voicebot.holding_s)
        self._log = log
        self._call = log.call
        self.voicebot = voicebot
        self._no_agent_at = float("-inf")
        self.is_behind = False
        """With the sound that is open. It is said once the turn is in, since any say before that would be stale."""

    def start_afresh(self) -> None:
        self.silences, self._no_agent_at = Silences(self.voicebot.holding_s), float("-inf")

    @property
    def _lines(self) -> Lines | None:
        language = LANGUAGES.get(self._call.lang)
        return language.lines if language and self.voicebot.bridging else None

    def reply_to(self, turn: ev.Turn, naming: Naming, may_speak: bool) -> str | None:
        """What to say to it at once. Failing that, the wait for an agent's answer begins."""
        lines, now = self._lines, time.time()
        wants_quiet = intent_of(" ".join(naming.rest), self._call.lang) in (Intent.STOP, Intent.WAIT)
        reply = self._reply(turn, naming, lines, now) if lines and may_speak and not wants_quiet else None
        self.silences.turn(() if reply or wants_quiet else turn.addressees, now)
        if self.is_behind and may_speak and not (reply or wants_quiet):
            self.silences.lagged(now)
        return reply

    def _reply(self, turn: ev.Turn, naming: Naming, lines: Lines, now: float) -> str | None:
        call = self._call
        if not call.agents:
            return lines.no_agent if now - self._no_agent_at >= NO_AGENT_EVERY_S or turn.addressed_to else None
        if turn.answer and turn.answer.verdict != "other":
            return None
        if not turn.to and (gone := [label for label in turn.addressed_to if label != self.voicebot.name]):
            return lines.has_left.format(label=gone[0])
        posted = [_posted(agent, now, self.standing_of(agent)) for agent in call.agents.values()]
        addressed = [call.agents[agent].label for agent in turn.addressees]
        found = boards.answer(naming.rest, turn.text, posted, addressed, call.lang)
        if found is None and not addressed and call.in_focus:
            return lines.cannot_tell.format(label=call.agents[call.in_focus].label)
        return found

    def standing_of(self, agent: Agent) -> str:
        """A sentence, if its client reports on it."""
        standing = self._log.sessions[agent.id].standing(self._call, agent, time.time())
        lines = language_of(self._call.lang).work
        wording = {"working": lines.working, "resting": lines.resting, "stopped": lines.stopped}
        return wording.get(standing, lines.waiting).format(label=agent.label) if standing else ""

    def say(self, text: str) -> None:
        self._says.submit(ev.SayQueued(ev.VOICEBOT, text, kind="bridging"))

    def say_changed(self, say: Say, state: State, spoken_chars: int) -> None:
        if state is State.SPEAKING and say.asked_for:
            self.silences.answered()
            self.silences.needs_no_announcing(say.agent)
        elif state not in MOVES and spoken_chars and say.filler and self._lines and say.text == self._lines.no_agent:
            self._no_agent_at = time.time()

    def _floor_is_free(self) -> bool:
        floor = self._driver.floor
        return floor.present and floor.hearing is None and not (floor.has_says or self._driver.news)

    async def fill_silences(self) -> None:
        while True:
            await self._log.until(lambda: self.silences.deadline is not None and self._floor_is_free())
            deadline = self.silences.deadline
            if deadline is None or await self._log.until(
                lambda deadline=deadline: self.silences.deadline != deadline, deadline - time.time()
            ):
                continue
            if self._floor_is_free() and (due := self.silences.take(time.time())) and (text := self._wording(due)):
                self.silences.said(due, time.time())
                self.say(text)

    def _wording(self, due: Line) -> str | None:
        lines, agents = self._lines, self._call.agents
        if isinstance(due, Lag):
            return lines and lines.behind
        meant = (due.agent,) if isinstance(due, Announce) else due.agents
        agent = next((agents[each] for each in meant if each in agents), None)
        if lines is None or agent is None:
            return None
        work = self._log.sessions[agent.id].work
        if work and isinstance(due, Hold) and (work.state != "working" or work.asks):
            # Its question has said so already.
            return None if work.asks else self.standing_of(agent)
        line = lines.joined if isinstance(due, Announce) else lines.busy if agent.unread_turns else lines.thinking
        return line.format(label=agent.label)


def _posted(agent: Agent, now: float, standing: str) -> boards.Posted:
    board = agent.board or ev.BoardSet(agent.id)
    latest_at, latest = agent.feed[-1] if agent.feed else (now, "")
    return boards.Posted(agent.label, board.doing, board.faq, now - agent.board_at, latest, now - latest_at, standing)
