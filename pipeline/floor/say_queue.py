"""The order in which says are spoken."""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Iterator
from heapq import merge
from itertools import count
from typing import NamedTuple

from ..say import MOVES, Kind, Mode, Say, State


class Traits(NamedTuple):
    """All that a rule may ask of a say. However long the queue, its says differ in these in only a few ways."""

    agent: str
    kind: Kind
    started: bool
    held: bool
    filler: bool
    announcement: bool
    outlasts_turns: bool
    being_reworded: bool

    @classmethod
    def of(cls, say: Say) -> "Traits":
        flags = say.held_until is not None, say.filler, say.announcement, say.outlasts_turns, say.being_reworded
        return cls(say.agent, say.kind, say.started, *flags)


Rule = Callable[[Traits], bool]
# The lower comes first. No two are equal, so says themselves are never compared.
_Rank = tuple[float, ...]
_URGENT, _BEGUN, _WAITING = range(3)


class _Ranking:
    """Says in the order of their ranks."""

    def __init__(self) -> None:
        self.rows: list[tuple[_Rank, Say]] = []
        self._ranks: dict[Say, _Rank] = {}

    def add(self, say: Say, rank: _Rank) -> None:
        self._ranks[say] = rank
        insort(self.rows, (rank, say))

    def discard(self, say: Say) -> None:
        if rank := self._ranks.pop(say, None):
            del self.rows[bisect_left(self.rows, (rank,))]

    def up_to(self, limit: float) -> list[Say]:
        if not self.rows or self.rows[0][0][0] > limit:
            return []
        return [say for _, say in self.rows[: bisect_left(self.rows, ((limit, float("inf")),))]]


class SayQueue:
    """The says that have not ended: urgent ones, then those that have begun, then the rest in order.

    They are kept in groups of equal traits, so a rule is asked once of each group and never of each say.
    That is why only the queue may change the traits of a say that is in it.
    """

    def __init__(self) -> None:
        self.changes = 0
        self._numbers = count(1)
        self._places: dict[Say, _Rank] = {}
        self._by_seq: dict[int, Say] = {}
        self._groups: dict[Traits, _Ranking] = {}
        self._by_hold = _Ranking()
        self._by_wait = _Ranking()

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, say: Say) -> bool:
        return say in self._places

    def get(self, seq: int) -> Say | None:
        return self._by_seq.get(seq)

    def where(self, rule: Rule) -> Iterator[Say]:
        """In order. The queue must not change while they are read."""
        return (say for _, say in merge(*(group.rows for traits, group in self._groups.items() if rule(traits))))

    def first(self, rule: Rule) -> Say | None:
        fronts = [group.rows[0] for traits, group in self._groups.items() if rule(traits)]
        return min(fronts)[1] if fronts else None

    def count(self, rule: Rule) -> int:
        return sum(len(group.rows) for traits, group in self._groups.items() if rule(traits))

    def in_order(self, says: Iterable[Say]) -> list[Say]:
        """Without those that have ended."""
        return sorted((say for say in says if say in self._places), key=self._places.__getitem__)

    def waiting_since(self, waited_s: float) -> list[Say]:
        """Those that came when the floor's count of waiting was at this or lower, but for announcements."""
        says = self._by_wait.up_to(waited_s)
        return says and self.in_order(says)

    def replaced_by(self, agent: str, mode: Mode) -> Iterator[Say]:
        overwrites = mode in (Mode.OVERWRITE, Mode.REVISE)
        return self.where(lambda say: overwrites and say.agent == agent and not say.started)

    def add(self, say: Say) -> list[Say]:
        """Returns the says that this one replaces, for the caller to end."""
        number = next(self._numbers)
        replaced = [*self.replaced_by(say.agent, say.mode)]
        place = (_URGENT if say.mode is Mode.URGENT else _WAITING, number)
        # It is not urgent itself, so it cannot take the place of an urgent say.
        if first := next((old for old in replaced if old.mode is not Mode.URGENT), None):
            place, say.place = self._places[first][:2], first.place or first.seq
        self._places[say], self._by_seq[say.seq] = (*place, -number), say
        if say.held_until is not None:
            self._by_hold.add(say, (say.held_until, number))
        if not say.announcement:
            self._by_wait.add(say, (say.waited_before_s, number))
        self._join_group(say)
        return replaced

    def move(self, say: Say, state: State) -> None:
        if state not in MOVES.get(say.state, ()):
            raise ValueError(f"A say cannot go from {say.state} to {state}")
        self._leave_group(say)
        if not say.started and state is State.SPEAKING and say.mode is not Mode.URGENT:
            # It stays ahead of the held says that it passed.
            self._places[say] = (_BEGUN, -next(self._numbers))
        say.state = state
        if state in MOVES:
            self._join_group(say)
        else:
            del self._places[say], self._by_seq[say.seq]
            self._by_hold.discard(say)
            self._by_wait.discard(say)

    def held_past(self, now: float) -> list[Say]:
        return self._by_hold.up_to(now)

    def reworded(self, say: Say, text: str) -> None:
        if say in self:
            self._leave_group(say)
            say.text, say.being_reworded = text, False
            self._join_group(say)

    def _join_group(self, say: Say) -> None:
        self.changes += 1
        self._groups.setdefault(Traits.of(say), _Ranking()).add(say, self._places[say])

    def _leave_group(self, say: Say) -> None:
        self.changes += 1
        traits = Traits.of(say)
        self._groups[traits].discard(say)
        if not self._groups[traits].rows:
            del self._groups[traits]
