"""What only this process knows of an agent's session. None of it is in the log."""

import time
from dataclasses import dataclass, field

from .calls.call import Agent


@dataclass
class Session:
    in_use: bool = True
    """Until it is, the result of its `join` may have been lost, and a retry takes over."""
    active_at: float = field(default_factory=lambda: time.time())
    """When it last called a tool."""
    told_through: int = 0
    """The result of a say has brought it the turns up to this one, which `next` has yet to deliver."""
    waiting_next: object | None = None
    listened_at: float = 0.0
    listened_at_when_held: float | None = None
    """What `listened_at` was when its client was last kept from stopping."""
    nothing_for_it: range = range(0)
    """Cursors from which the log is known to hold nothing for it, up to the last of them."""

    def misses_a_turn(self, agent: Agent) -> bool:
        """What it writes now is written without knowing of one."""
        return next(reversed(agent.unread_turns), 0) > self.told_through
