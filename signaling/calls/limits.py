from dataclasses import dataclass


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
