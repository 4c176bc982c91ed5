"""Runs sayline with models that stop in the middle of their work when asked to, so that a kill finds them there.

Arguments: a folder, and the voice's pace. The process that takes the file `recognise` or `synthesise` out of that
folder writes its id to `stalled`.
"""

import os
import sys
import threading
from pathlib import Path

import onnxruntime

from sayline.cli.main import main
from sayline.pipeline.engines.piper.model import Piper
from sayline.pipeline.engines.whisper.model import Whisper

FOLDER, PACE = Path(sys.argv.pop(1)), float(sys.argv.pop(1))


def stalling(method, after_steps):
    def steps(*arguments):
        for count, step in enumerate(method(*arguments), 1):
            yield step
            if count == after_steps and (FOLDER / method.__name__).exists():
                (FOLDER / method.__name__).write_text(str(os.getpid()))
                (FOLDER / method.__name__).rename(FOLDER / "stalled")
                threading.Event().wait()

    return steps


def synthesise(self, words, speed, real=Piper.synthesise):
    # Takes differ from worker to worker, but not from run to run.
    self._config.noise_scale = self._config.noise_w_scale = 0.0
    return real(self, words, speed * PACE)


onnxruntime.set_seed(0)
Whisper.recognise = stalling(Whisper.recognise, 1)
Piper.synthesise = stalling(synthesise, 2)
main()
