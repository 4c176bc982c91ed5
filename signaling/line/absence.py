"""What a person who was away is told: when they come back, and when they ask."""

import time
from dataclasses import dataclass

from ...pipeline.driver import Driver
from ...pipeline.language import LANGUAGES
from ...pipeline.language.answers import reading_of
from ..calls import events as ev
from ..storage.log import CallLog
from .bridging import Bridging
from .says import Says

# A shorter absence was a reload or a cut in the network.
AWAY_S = 10.0
ANNOUNCEMENTS_TOLD = 5


@dataclass
class Absence:
    _log: CallLog
    _driver: Driver
    _says: Says
    _bridging: Bridging
    _announced_through: int = 0

    def person_came(self, was_here: bool) -> None:
        """The says that were kept for them are in the queue already."""
        call, language = self._log.call, LANGUAGES.get(self._log.call.lang)
        if not was_here or time.time() - call.away_since < AWAY_S:
            return
        if language and any(say.queued.asked_for and say.queued_at >= call.away_since for say in call.says.values()):
            self._says.submit(ev.SayQueued(ev.VOICEBOT, language.work.meanwhile, "urgent", "recap"))
        self._ask_again()

    def recap(self) -> None:
        call, floor = self._log.call, self._driver.floor
        if not floor.has_real_says:
            missed = [entry for entry in call.missed if entry.seq > self._announced_through][-ANNOUNCEMENTS_TOLD:]
            self._announced_through = missed[-1].seq if missed else self._announced_through
            announced = [(ev.VOICEBOT, entry.event.text) for entry in missed if isinstance(entry.event, ev.SayQueued)]
            for agent, text in (*announced, *call.recap.says):
                self._says.submit(ev.SayQueued(agent, text, kind="recap"))
        self._ask_again()
        if not floor.has_real_says and (language := LANGUAGES.get(call.lang)):
            standings = (self._bridging.standing_of(agent) for agent in call.agents.values())
            text = " ".join(filter(None, (language.work.missed_nothing, *standings)))
            self._says.submit(ev.SayQueued(ev.VOICEBOT, text, kind="recap"))

    def keep_news(self) -> None:
        """Of a call that ends while they are away. As announcements that nobody heard, its says can still be read."""
        call = self._log.call
        labels = {agent.id: agent.label for agent in (*call.departed, *call.agents.values())}
        for say in [say.queued for say in call.says.values() if say.queued.asked_for and not say.queued.held]:
            text = ": ".join(filter(None, (labels.get(say.agent), say.text)))
            self._says.submit(ev.SayQueued(ev.VOICEBOT, text, kind="announcement"))

    def _ask_again(self) -> None:
        call = self._log.call
        for decision in [each for each in call.decisions.open if each.reading not in call.says]:
            asked = decision.asked
            text, _ = reading_of(asked.number, asked.question, asked.options, asked.recommend, call.lang)
            self._says.submit(ev.SayQueued(asked.agent, text, kind="recap", decision=decision.id))
