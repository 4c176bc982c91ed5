"""Watches one call's turns and answers, and logs those that were slow."""

import logging
import os

import psutil

from ...pipeline.driver import Conversation, News, TurnHeard
from ...pipeline.floor.outcomes import SayChanged
from ...pipeline.listening.turns import Timing
from ..calls import events as ev
from ..calls.call import Call
from .slow_turns import Circumstances, explain

log = logging.getLogger(__name__)


class TurnLog:
    def __init__(self, call: Call, conversation: Conversation) -> None:
        self._call = call
        self._conversation = conversation
        self._timing: Timing | None = None
        self._seen = call.latency.stages_ms

    def follow(self, news: News) -> None:
        """After the news has gone into the call's log."""
        stages_ms = self._call.latency.stages_ms
        if isinstance(news, TurnHeard):
            self._timing = news.timing
        elif isinstance(news, SayChanged) and stages_ms and stages_ms is not self._seen:
            self._seen, by_voicebot = stages_ms, news.say.agent == ev.VOICEBOT
            known = Circumstances(
                recognition_wait_ms=round(self._timing.worker_wait_s * 1000) if self._timing else 0,
                synthesis_wait_ms=round(self._conversation.worker_wait_s(news.say) * 1000),
                full_window=bool(self._timing and self._timing.full_window),
                by_voicebot=by_voicebot,
                reworded=not (self._call.verbatim or by_voicebot),
                load_per_core=psutil.getloadavg()[0] / (os.cpu_count() or 1),
            )
            if why := explain(stages_ms, known):
                log.info("Slow turn in call %s: %s", self._call.room, why)
