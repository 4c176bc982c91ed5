"""Faults of sayline's own, each of which ends one part and nothing else. They are logged and counted."""

import logging
from collections import Counter
from typing import Literal

log = logging.getLogger(__name__)

Part = Literal["line", "observer", "upkeep"]

counts: Counter[Part] = Counter()


def note(part: Part, consequence: str, error: BaseException) -> None:
    counts[part] += 1
    log.error("%s", consequence, exc_info=error)
