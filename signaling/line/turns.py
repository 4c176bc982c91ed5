"""Takes a line's turns to its log, and tells the person aloud when what they said was lost."""

import time
from dataclasses import dataclass, replace

from ...pipeline.driver import Driver
from ...pipeline.language import LANGUAGES
from ...pipeline.language.names import find_names
from ...pipeline.say import MOVES, Mode, Say
from ...pipeline.turn import Turn
from ..calls import events as ev
from ..storage.log import CallLog
from .addressing import placed
from .bridging import Bridging
from .conversing import Conversing
from .says import Says

ASK_AGAIN_TIMES = 2
# Its own echo may be what fails next, so a recogniser that is down must not be answered every time.
CANNOT_HEAR_EVERY_S = 60.0


@dataclass
class Turns:
    _log: CallLog
    _driver: Driver
    _says: Says
    _bridging: Bridging
    _conversing: Conversing
    failed: int = 0
    """How often recognition has."""
    _failed_in_a_row: int = 0
    _gave_up_at: float = float("-inf")
    _apology: Say | None = None

    def take(self, heard: Turn) -> None:
        call, floor, voicebot = self._log.call, self._driver.floor, self._bridging.voicebot.name
        labels = [agent.label for agent in call.agents.values()]
        naming = find_names(heard.text, [*labels, voicebot], call.lang, voicebot)
        turn = placed(call, heard, naming)
        may_speak = floor.present and not (call.steering.active or floor.has_real_says)
        reply = self._bridging.reply_to(turn, naming, may_speak)
        if not (reply or turn.to):
            # It was for the voicebot alone, which cannot answer now.
            turn = replace(turn, to=call.in_focus)
        self._log.append(replace(turn, voicebot_answer=reply if call.agents else None))
        self._conversing.turn(turn)
        if reply:
            self._bridging.say(reply)

    def understood(self, turn: Turn) -> None:
        if turn.timing:
            self._failed_in_a_row, self._gave_up_at = 0, float("-inf")
        # They did not wait for its end. One that has not begun is about a lost part of this very turn.
        if self._apology and self._apology.started:
            self._says.cancel("apology")

    def not_understood(self) -> None:
        self.failed += 1
        if not self._driver.floor.present or (self._apology and self._apology.state in MOVES):
            return
        self._failed_in_a_row += 1
        if gives_up := self._failed_in_a_row > ASK_AGAIN_TIMES:
            if time.time() - self._gave_up_at < CANNOT_HEAR_EVERY_S:
                return
            self._gave_up_at = time.time()
        if language := LANGUAGES.get(self._log.call.lang):
            text = language.lines.cannot_hear if gives_up else language.lines.say_again
            self._apology = self._says.submit(ev.SayQueued(ev.VOICEBOT, text, Mode.URGENT.value, "apology"))
        else:
            self._driver.sound_loss()
