"""Where the time went between the last turn and its answer's first sound. Part of the fold."""

from dataclasses import dataclass

from . import events as ev


@dataclass
class Latency:
    stages_ms: dict[str, int] | None = None
    answered_seq: int = 0
    """The event that gave these stages."""
    answered: tuple[ev.Turn, ev.SayQueued] | None = None
    _turn: tuple[ev.Entry, ev.Turn] | None = None

    def turn(self, entry: ev.Entry, turn: ev.Turn) -> None:
        self._turn = entry, turn

    def say_began(self, say: ev.SayQueued, queued_at: float, began: ev.Entry, synthesis_ms: int) -> None:
        if self._turn is None or queued_at < self._turn[0].at:
            return
        (entry, turn), self._turn = self._turn, None
        self.answered_seq, self.answered = began.seq, (turn, say)
        self.stages_ms = (turn.timing_ms or {}) | {
            "agent": round((queued_at - entry.at) * 1000),
            "synthesis": synthesis_ms,
            "queue": max(0, round((began.at - queued_at) * 1000) - synthesis_ms),
        }
