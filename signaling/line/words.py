"""The words that a line expects to hear, and those that its person teaches it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from ...pipeline.engines.protocols import Hints
from ...pipeline.language.corrections import learned
from ...pipeline.language.entries import checked, merged, spelling_of
from ..calls import events as ev
from ..refusal import Refusal
from ..storage.log import CallLog
from ..storage.vocabulary import Vocabulary, require_room


@dataclass
class Words:
    _log: CallLog
    _lasting: Vocabulary

    def expected(self) -> Hints:
        call, decisions, lasting = self._log.call, self._log.call.decisions, self._lasting
        agents = call.agents.values()
        # "Agent" is the default, and an ordinary word.
        labels = [agent.label.replace("=", " ") for agent in agents if agent.label != "Agent"]
        of_guests = [term for agent in agents for term in agent.vocabulary]
        just_read = [each for each in (*decisions.before_last_turn, *decisions.read_aloud) if each.state == "open"]
        return Hints(
            call.lang,
            vocabulary=(*labels, *call.vocabulary, *lasting.added, *lasting.fixed, *of_guests),
            gathered=tuple(name for agent in agents for name in agent.names),
            options=just_read[-1].asked.options if just_read else (),
        )

    async def change(self, added: Sequence[str], removed: Sequence[str], by_owner: bool) -> None:
        """Anyone else changes only this call's own."""
        try:
            added, removed = checked(added), checked(removed)
        except ValueError as error:
            raise Refusal(422, f"Nothing was added: {error}.") from None
        if by_owner:
            await self._lasting.change(added, removed)
            added, removed = (), [*added, *removed]
        own = self._log.call.vocabulary
        if (changed := merged(own, added, removed)) != own:
            require_room(changed)
            self._log.append(ev.VocabularyChanged((*added,), (*removed,)))

    async def spoken_turn(self, seq: int) -> ev.Turn:
        self.require_current(seq)
        match await self._log.read(seq - 1, 1):
            case [ev.Entry(event=ev.Turn(by="voice") as turn) as entry] if entry.seq == seq:
                return turn
            case _:
                raise Refusal(422, "Only a spoken turn can be corrected.")

    def require_current(self, seq: int) -> None:
        if self._log.call.ended or seq <= self._log.call.visit_seq:
            raise Refusal(409, "The call that this was said in has ended.")

    async def learn(self, heard: str, meant: str, before: Sequence[str], by_owner: bool) -> tuple[str, ...]:
        """In place of what an earlier correction of that turn taught. With a full list it is nothing."""
        known = {*map(spelling_of, (*self._log.call.vocabulary, *(self._lasting.added if by_owner else ())))}
        found = await asyncio.to_thread(learned, heard, meant, self._log.call.lang)
        terms = [term for term in found if term in before or term not in known]
        try:
            await self.change(terms, [term for term in before if term not in terms], by_owner)
        except Refusal:
            return ()
        return (*terms,)
