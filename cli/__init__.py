"""Commands and settings: the one place where the parts are chosen and put together. Private."""

import os

# Before numpy loads: its thread pool would spin on the cores that the models and the audio need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
