"""Logs in one line why an answer was slow. `explain` is given only times, so it cannot give away what was said."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass

import psutil

from ..calls import events as ev
from ..calls.call import Call

log = logging.getLogger(__name__)

# An agent that thinks for a few seconds is normal, and the server taking two is not.
SLOW_MS, SLOW_WITHOUT_AGENT_MS = 6000, 2000
# A cause is named if it took this share of the longest one's time.
WORTH_NAMING = 0.5
LOADED_ABOVE = 1.25


@dataclass(frozen=True)
class Circumstances:
    recognition_wait_ms: int = 0
    synthesis_wait_ms: int = 0
    full_window: bool = False
    by_voicebot: bool = False
    reworded: bool = False
    load_per_core: float = 0.0


def log_if_slow(call: Call, entry: ev.Entry) -> None:
    latency, began = call.latency, entry.event
    if latency.answered_seq == entry.seq and latency.stages_ms and latency.answered and isinstance(began, ev.SayMoved):
        turn, say = latency.answered
        known = Circumstances(
            turn.worker_wait_ms,
            began.worker_wait_ms,
            turn.full_window,
            by_voicebot=not say.asked_for,
            reworded=say.asked_for and not call.verbatim,
            load_per_core=_load_per_core(),
        )
        if why := explain(latency.stages_ms, known):
            log.info("Slow turn in call %s: %s", call.room, why)


def explain(stages_ms: Mapping[str, int], known: Circumstances) -> str | None:
    """None if it was not slow."""
    total_ms = sum(stages_ms.values())
    if total_ms < SLOW_MS and total_ms - stages_ms["agent"] * (not known.by_voicebot) < SLOW_WITHOUT_AGENT_MS:
        return None
    times = _times_by_cause(stages_ms, known)
    longest = max(ms for ms, _, _ in times)
    named = sorted((each for each in times if each[0] >= WORTH_NAMING * longest), reverse=True)
    causes = [f"{cause} ({ms} ms)" for ms, cause, _ in named]
    if known.load_per_core > LOADED_ABOVE and any(needs_processor for _, _, needs_processor in named):
        causes.append(f"the machine is loaded ({known.load_per_core:.1f} tasks a core)")
    stages = ", ".join(f"{stage} {ms}" for stage, ms in stages_ms.items())
    return f"{total_ms} ms ({stages}). Likely cause: {'; '.join(causes)}."


def _times_by_cause(stages_ms: Mapping[str, int], known: Circumstances) -> list[tuple[int, str, bool]]:
    """With whether a loaded machine would make it longer."""
    recognition = "recognition was done again on the full window" if known.full_window else "recognition was slow"
    answerer = "the voicebot's language model" if known.by_voicebot else "the agent"
    queue = "was being reworded" if known.reworded else "was held back on purpose, for the person or an earlier say"
    return [
        (stages_ms.get("pause", 0), "the person's audio came late", True),
        (known.recognition_wait_ms + known.synthesis_wait_ms, "it waited for a worker, see --workers", True),
        (stages_ms.get("recognition", 0) - known.recognition_wait_ms, recognition, True),
        (stages_ms.get("patience", 0), "the turn was held back on purpose, since it seemed unfinished", False),
        (stages_ms["agent"], f"{answerer} took long to answer", known.by_voicebot),
        (stages_ms["synthesis"] - known.synthesis_wait_ms, "synthesis was slow", True),
        (stages_ms["queue"], f"the answer {queue}", known.reworded),
    ]


def _load_per_core() -> float:
    try:
        return psutil.getloadavg()[0] / (os.cpu_count() or 1)
    except RuntimeError:  # On Windows, the performance counters may be off.
        return 0.0
