import numpy as np
import pytest

from sayline.pipeline.engines.protocols import WINDOW_SAMPLES, Window
from sayline.pipeline.listening.true_end import TrueEnd


def voiced(levels_db):
    """Of windows that the detector takes for speech."""
    end = TrueEnd()
    windows = (Window(np.full(WINDOW_SAMPLES, 10 ** (db / 20), np.float32), 0.9) for db in levels_db)
    return [end.judged(window).probability > 0 for window in windows]


@pytest.mark.parametrize(
    ("speech", "after_db", "expected"),
    [
        (40, [-55, -60], [False, False]),
        (40, [-45, -45], [True, True]),
        (40, [-55] * 5, [False, False, False, True, True]),
        (10, [-55, -60], [True, True]),
    ],
    ids=["the detector's tail", "a soft ending", "a soft word", "a lone word"],
)
def test_only_the_detectors_tail_is_taken_for_quiet(speech, after_db, expected):
    assert voiced([-20] * speech + after_db) == [True] * speech + expected
