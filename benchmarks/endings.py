"""`sayline bench endings`: how the waits that end a turn trade early starts for delay, with no call."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ..pipeline.engines.parakeet.model import Parakeet
from ..pipeline.engines.protocols import WINDOW_S, Hints
from ..pipeline.engines.silero import Silero
from ..pipeline.language.cues import wait_after
from . import report
from .caller import RATE_HZ
from .corpus import Clip, voiced_times

SETS = ("turns", "sentences", "pauses")
PATIENCES = (0.4, 0.6, 0.8, 1.0, 1.25, 1.5, 2.0)
FIXED_WAITS_S = (0.35, 0.5, 0.7, 0.9, 1.2, 1.6)
# No answer is ready sooner than the first, and it takes the second to be heard.
SOONEST_S, HEARD_AFTER_S = 0.35, 0.15


def measure(model: Parakeet, clips: Sequence[Clip], setup: Mapping[str, object], folder: Path) -> None:
    silero, found = Silero(), list[tuple[float, float]]()
    for clip in clips:
        ends_s = voiced_times(clip.pcm, silero) + WINDOW_S
        for end_s, pause_s in zip(ends_s, np.diff(ends_s, append=np.inf) - WINDOW_S, strict=True):
            if pause_s > SOONEST_S:
                *_, said = model.recognise(clip.pcm[: round((end_s + 3 * WINDOW_S) * RATE_HZ)], Hints(clip.lang))
                found.append((pause_s, wait_after(said.text if said else "", clip.lang).answer_s))
    pauses_s, waits_s = np.array(found).T
    is_end = np.isinf(pauses_s)
    tried = {
        "by the last words": {f"patience {each:g}": waits_s * each for each in PATIENCES},
        "always the same": {f"{each:g} s": np.full(len(found), each) for each in FIXED_WAITS_S},
    }
    curves = {
        rule: {
            name: (
                round(1000 * float(np.maximum(waits, SOONEST_S)[is_end].mean())),
                int(np.sum(~is_end & (pauses_s > np.maximum(waits, SOONEST_S) + HEARD_AFTER_S))),
            )
            for name, waits in settings.items()
        }
        for rule, settings in tried.items()
    }
    heading = ["wait", "", f"mean wait at {is_end.sum()} ends (ms)", f"early starts in {(~is_end).sum()} pauses"]
    rows = [[rule, name, *map(str, point)] for rule, curve in curves.items() for name, point in curve.items()]
    print(report.markdown([heading, *rows]))
    figure = report.new_figure(6, 3.4)
    axes = figure.subplots()
    for rule, curve in curves.items():
        axes.plot(*zip(*curve.values(), strict=True), "o-", label=f"a wait that is {rule.replace('by', 'set by')}")
    axes.annotate("the default", curves["by the last words"]["patience 1"], (6, 6), textcoords="offset points")
    axes.set(xlabel=heading[2], ylabel=heading[3], ylim=(0, None))
    axes.legend(frameon=False)
    report.write(folder, "endings", {"setup": setup, "curves": curves}, figure)
