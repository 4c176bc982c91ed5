"""The settings that a line goes by."""

from dataclasses import dataclass

# How many of a client's sessions a hook may ask about.
MAX_HOOK_SESSIONS = 32


@dataclass(frozen=True)
class Limits:
    """The settings of the same names say what each means."""

    max_calls: int
    max_agents: int
    max_says: int
    unopened_s: float
    grace_s: float
    idle_s: float
    say_expiry_s: float
    say_hold_s: float
    permission_s: float = 60.0
    call_limit_s: float = 0.0
    keep_days: float = 0.0
    record: bool = False


@dataclass(frozen=True)
class Voicebot:
    name: str = "Delta"
    bridging: bool = True
    holding_s: float = 6.0
