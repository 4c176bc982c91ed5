"""`sayline`, with real models that go wrong when the test puts a file into the working directory."""

import threading
from pathlib import Path

from piper.phonemize_espeak import EspeakPhonemizer

from sayline.cli.main import main
from sayline.pipeline.engines.scheduling.health import Health
from sayline.pipeline.engines.silero import SileroDetector
from sayline.pipeline.engines.whisper.model import Whisper

stuck_copies, hanging = [], []


def taken(name):
    asked = Path(name).exists()
    Path(name).unlink(missing_ok=True)
    return asked


def hang():
    hanging.append(threading.current_thread())
    threading.Event().wait()


def before(owner, method):
    real = getattr(owner, method)
    return lambda fault: setattr(owner, method, lambda self, *given: fault(self) or real(self, *given))


@before(Whisper, "_features")
def _(whisper):
    # Like a pool with no thread left, this copy never works again.
    if taken("recogniser-hangs") or whisper in stuck_copies:
        stuck_copies.append(whisper)
        hang()


@before(EspeakPhonemizer, "phonemize")
def _(espeak):
    if taken("espeak-hangs"):
        hang()


@before(SileroDetector, "speech_probability")
def _(detector):
    if taken("detector-crashes"):
        raise RuntimeError("The detector crashed")


# A short limit spares the test the wait. It holds only while more threads hang than have been given up.
overdue, hung, given_up = Health.is_overdue, Health.hung, []
Health.is_overdue = lambda self, age_s: len(hanging) > len(given_up) or overdue(self, age_s)
Health.hung = lambda self, *given: given_up.append(self) or hung(self, *given)
main()
