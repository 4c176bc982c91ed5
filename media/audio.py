"""What the rest of sayline knows about a connection to a person."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Pcm = NDArray[np.float32]

HEARD_RATE_HZ = 16_000
SPOKEN_RATE_HZ = 24_000
FRAME_S = 0.02
FRAME_SAMPLES = round(SPOKEN_RATE_HZ * FRAME_S)


class Audio(Protocol):
    """The near end of a transport. Both methods run on the event loop and must not block."""

    def hear(self, pcm: Pcm, at: float) -> None:
        """Take mono audio at HEARD_RATE_HZ that arrived at the monotonic time `at`.

        No samples mean that audio is held up and will follow, so the time until `at` was no silence.
        """

    def pull(self, at: float) -> Pcm:
        """Give the FRAME_SAMPLES that go out now."""
        ...


class Transport(Protocol):
    async def run(self, audio: Audio, on_connected: Callable[[], None]) -> None:
        """Carry audio until the peer is gone or the task is cancelled, then free everything."""
