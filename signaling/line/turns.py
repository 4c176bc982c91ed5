"""Takes a line's turns to its log, and tells the person aloud when what they said was lost."""

import time
from dataclasses import dataclass, field, replace

from ...pipeline.driver import Driver
from ...pipeline.language import LANGUAGES, language_of
from ...pipeline.language.answers import choice_in
from ...pipeline.language.corrections import told
from ...pipeline.language.intents import halt_in
from ...pipeline.language.names import Naming, by_addressee, find_names
from ...pipeline.language.words import plain
from ...pipeline.say import MOVES, Mode, Say
from ...pipeline.turn import Turn
from ..calls import events as ev
from ..storage.log import CallLog
from .addressing import placed
from .bridging import Bridging
from .conversing import Conversing
from .says import Says
from .working import Working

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
    _working: Working
    failed: int = 0
    """How often recognition has."""
    _failed_in_a_row: int = 0
    _gave_up_at: float = float("-inf")
    _apology: Say | None = None
    _parts: list[str] = field(default_factory=list[str])
    """Of the last turn."""
    _corrections: dict[int, ev.Turn] = field(default_factory=dict[int, ev.Turn])
    """On their way over the floor."""

    def take(self, heard: Turn) -> None:
        """Orders that are spoken to two agents in one breath, or within a short pause, become a turn each."""
        if heard.corrects is not None:
            self._take_correction(self._corrections.pop(heard.corrects))
            return
        call = self._log.call
        labels = [agent.label for agent in call.agents.values()]
        parts = by_addressee(heard.text, labels, call.lang) if heard.timing and len(labels) > 1 else [heard.text]
        earlier, self._parts = self._parts if heard.continues else [], parts
        # The last part that is in the log may have grown. If the parts are fewer now, the whole replaces it.
        first = min(len(earlier), len(parts)) - 1
        for place, text in [*enumerate(parts)][max(first, 0) :]:
            if place != first or place == len(parts) - 1 or plain(text, call.lang) != plain(earlier[place], call.lang):
                self._take(replace(heard, text=text, continues=heard.continues and place == max(first, 0)), labels)

    def correct(self, misheard: ev.Turn, correction: ev.Correction) -> None:
        """It is a typed turn, so it withdraws the says that did not know of it. It decides nothing, but it opens a
        decision again that the misheard words had closed.
        """
        call = self._log.call
        labels = [agent.label for agent in call.agents.values()]
        naming = find_names(correction.meant, labels, call.lang, self._bridging.voicebot.name)
        named = [agent.id for label in naming.addressed if (agent := call.holder_of(label))]
        # Whoever got it must hear that it was wrong, also if it was meant for another.
        to = (*dict.fromkeys(agent for agent in (*named, *misheard.addressees) if agent in call.agents),)
        text = told(correction.heard, correction.meant, call.lang)
        turn = ev.Turn(text, to[0] if to else call.in_focus, by="typed", named=to, correction=correction)
        decision = call.decisions.by_id.get(misheard.answer.decision) if misheard.answer else None
        if decision and decision.answer and decision.answer == misheard.answer and decision.asked.agent in to:
            asked = decision.asked
            if choice_in(naming.rest, asked.question, asked.options, call.lang) != decision.answer.choice:
                turn = replace(turn, answer=decision.answered_with(None))
        self._corrections[correction.turn] = replace(turn, addressed_to=naming.addressed)
        self._driver.typed(Turn(text, corrects=correction.turn))

    def scratch(self, words: str) -> None:
        """`words` are those that ask for it, if nothing else was said with them."""
        call, sessions = self._log.call, self._log.sessions
        seqs, said = call.last_said or ((0,), None)
        labels = [agent.label for agent in call.agents.values()]
        named = {
            agent.id for label in find_names(words, labels, call.lang).mentioned if (agent := call.holder_of(label))
        }
        if call.tapped_seq > max(seqs[-1], call.turn_seq) or (said and named and named.isdisjoint(said.addressees)):
            # It is about a tap, or an earlier order to that agent. The agent can tell what to undo.
            self._take(Turn(words or language_of(call.lang).lines.scratch_that, doubtful=True), labels)
            return
        if said is None:
            return
        agents = [call.agents[name] for name in said.addressees if name in call.agents] or [*call.agents.values()]
        readers = tuple(
            agent.id
            for agent in agents
            if seqs[0] <= max(agent.cursor, sessions[agent.id].told_through) or seqs[0] in agent.told
        )
        decision = call.decisions.closed_by_last_turn
        self._log.append(ev.Scratched(seqs))
        self._bridging.silences.answered()
        if readers or call.steering.active:
            text = language_of(call.lang).lines.taken_back.format(text=said.text)
            reopened = decision.answered_with(None) if decision and decision.asked.agent in readers else None
            told = ev.Turn(
                text, next(iter(readers), None), by="typed", named=readers, answer=reopened, takes_back=said.text
            )
            # At once, since words that followed it are on their way.
            with self._driver.changing() as floor:
                for agent in readers:
                    floor.tapped(agent)
            self._take_correction(told)

    def _take_correction(self, turn: ev.Turn) -> None:
        self._parts = []
        self._log.append(turn)
        self._conversing.turn(turn)
        self._working.turn(turn)

    def stopped_voice(self, heard: Turn) -> None:
        """Over the voice, "stop" is also for all who are working. "Be quiet" is not."""
        halted, lang = (*self._working.at_work(),), self._log.call.lang
        if halted and halt_in(plain(heard.text, lang), heard.text, lang):
            self._parts = []
            turn = ev.Turn(heard.text, halted[0], named=halted, halt="only", halted=halted)
            self._log.append(turn)
            self._working.turn(turn)

    def _halting(self, turn: ev.Turn, naming: Naming) -> ev.Turn:
        """A bare "stop" that names nobody is for all who are working."""
        halt = halt_in(naming.rest, turn.text, self._log.call.lang)
        if halt is None or (turn.answer and turn.answer.verdict == "option"):
            return turn
        for_all = halt == "only" and not turn.addressed_to
        halted = tuple(agent for agent in self._working.at_work() if for_all or agent in turn.addressees)
        if halted and for_all:
            turn = replace(turn, to=turn.to if turn.to in halted else halted[0], named=halted, answer=None)
        return replace(turn, halt=halt, halted=halted) if halted else turn

    def _take(self, heard: Turn, labels: list[str]) -> None:
        call, floor, voicebot = self._log.call, self._driver.floor, self._bridging.voicebot.name
        gone = [agent.label for agent in call.departed if labels and not call.holder_of(agent.label)]
        naming = find_names(heard.text, [*labels, *gone, voicebot], call.lang, voicebot)
        turn = self._halting(placed(call, heard, naming), naming)
        may_speak = floor.present and not (call.steering.active or floor.has_real_says or turn.halted)
        reply = self._bridging.reply_to(turn, naming, may_speak)
        if not (reply or turn.to or {*gone} & {*turn.addressed_to}):
            # It was for the voicebot alone, which cannot answer now.
            turn = replace(turn, to=call.in_focus)
        self._log.append(replace(turn, voicebot_answer=reply if call.agents else None))
        self._conversing.turn(turn)
        if reply:
            self._bridging.say(reply)
        else:
            self._working.turn(turn)

    def understood(self, turn: Turn) -> None:
        if turn.timing:
            self._failed_in_a_row, self._gave_up_at = 0, float("-inf")
        self._says.cancel("recap")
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
