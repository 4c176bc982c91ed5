"""Tells the person aloud that what they said was lost, without going on about it."""

import time

from ...pipeline.driver import Conversation, News, TurnHeard
from ...pipeline.floor.say_queue import MOVES, Mode, Say
from ...pipeline.listening.ear import NotUnderstood
from ...pipeline.voicebot.lines import LINES
from ..calls import events as ev
from ..calls.call import Call
from .says import Says

ASK_AGAIN_TIMES = 2
# Its own echo may be what fails next, so a recogniser that is down must not be answered every time.
CANNOT_HEAR_EVERY_S = 60.0


class Mishearing:
    def __init__(self, call: Call, conversation: Conversation, says: Says) -> None:
        self._call = call
        self._conversation = conversation
        self._says = says
        self._line: Say | None = None
        self._in_a_row = 0
        self._gave_up_at = float("-inf")

    def follow(self, news: News) -> None:
        match news:
            case NotUnderstood() if self._call.present and not (self._line and self._line.state in MOVES):
                self._apologise()
            case TurnHeard(timing=timing):
                if timing:
                    self._in_a_row, self._gave_up_at = 0, float("-inf")
                # They did not wait for its end. One that has not begun is about a lost part of this very turn.
                if self._line and self._line.started:
                    self._says.cancel("apology")
            case _:
                pass

    def _apologise(self) -> None:
        self._in_a_row += 1
        if gives_up := self._in_a_row > ASK_AGAIN_TIMES:
            if time.time() - self._gave_up_at < CANNOT_HEAR_EVERY_S:
                return
            self._gave_up_at = time.time()
        if lines := LINES.get(self._call.lang):
            text = lines.cannot_hear if gives_up else lines.say_again
            self._line = self._says.submit(ev.SayQueued(ev.VOICEBOT, text, Mode.URGENT.value, "apology"))
        else:
            self._conversation.sound_loss()
