"""Logs and counts what goes wrong in the models, for the whole process."""

import logging
import time
from collections import Counter
from typing import Literal

from ..protocols import ModelError

log = logging.getLogger(__name__)

Model = Literal["recogniser", "synthesiser", "detector", "language_model"]
Kind = Literal["error", "hang"]

# A model that fails every time would bury the log in the same traceback.
TRACEBACK_EVERY_S = 60.0

counts: Counter[tuple[Model, Kind]] = Counter()
_traced_at: dict[Model, float] = {}


class StepHung(ModelError):
    """A step was given up."""


def note(model: Model, outcome: str, error: Exception) -> None:
    # A hang is counted where it is found, since nobody may be waiting for the step by then.
    counts[model, "error"] += not isinstance(error, StepHung)
    now = time.monotonic()
    if isinstance(error, ModelError):
        log.error("%s. %s", outcome, error)
    elif 0 <= now - _traced_at.get(model, float("-inf")) < TRACEBACK_EVERY_S:
        log.error("%s again (%s).", outcome, type(error).__name__)
    else:
        _traced_at[model] = now
        log.error("%s. %s", outcome, error, exc_info=error)
