"""What the person is told when they ask what they have missed. Part of the fold."""

from dataclasses import dataclass, field

from . import events as ev

KEPT = 100
# Of those that were played, to someone who may have put the headset down.
PLAYED_AGAIN = 3


@dataclass
class _Say:
    agent: str
    text: str
    while_away: bool
    played: bool = False
    before_a_turn: bool = False


@dataclass
class Recap:
    """The agents' says since the person's last turn, and those from an absence that a turn kept from playing."""

    _says: dict[int, _Say] = field(default_factory=dict[int, _Say])

    @property
    def says(self) -> list[tuple[str, str]]:
        """Each with its agent."""
        played = [seq for seq, say in self._says.items() if say.played][:-PLAYED_AGAIN]
        return [(say.agent, say.text) for seq, say in self._says.items() if seq not in played]

    def queued(self, seq: int, say: ev.SayQueued, present: bool) -> None:
        if say.asked_for and not (say.held or say.decision):
            # It has had those back, and says itself what still holds.
            replaces = say.mode in ("overwrite", "revise")
            kept = [
                (at, old)
                for at, old in self._says.items()
                if old.agent != say.agent or not (replaces or old.before_a_turn)
            ]
            self._says = dict([*kept, (seq, _Say(say.agent, say.text, not present))][-KEPT:])

    def moved(self, moved: ev.SayMoved) -> None:
        if moved.state == "replaced":
            self._says.pop(moved.say, None)
        elif moved.state == "spoken" and moved.say in self._says:
            self._says[moved.say].played = True

    def turn(self) -> None:
        self._says = {seq: say for seq, say in self._says.items() if say.while_away and not say.played}
        for say in self._says.values():
            say.before_a_turn = True
