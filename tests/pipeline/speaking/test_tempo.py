import numpy as np
import pytest

from sayline.pipeline.engines.protocols import SPOKEN_RATE_HZ, Chunk
from sayline.pipeline.speaking.tempo import Tempo


@pytest.mark.parametrize("speed", [1.3, 2.0, 2.5])
def test_a_phrase_gets_shorter_at_the_same_pitch_and_its_words_keep_their_places(speed):
    tempo, size = Tempo(speed), 2 * SPOKEN_RATE_HZ
    tone = np.sin(2 * np.pi * 220 * np.arange(size) / SPOKEN_RATE_HZ).astype(np.float32)
    chunks = [*(tempo.add(Chunk(part, [size // 2, size])) for part in np.split(tone, 8)), tempo.finish()]
    pcm = np.concatenate([chunk.pcm for chunk in chunks])
    assert tempo.of_voice == 1 and len(pcm) == pytest.approx(size / speed, rel=0.03)
    assert np.argmax(np.abs(np.fft.rfft(pcm))) * SPOKEN_RATE_HZ / len(pcm) == pytest.approx(220, abs=3)
    assert chunks[-1].word_ends == pytest.approx([size / speed / 2, size / speed], abs=1)


def test_a_small_change_is_left_to_the_voice():
    tempo, chunk = Tempo(1.15), Chunk(np.ones(10, np.float32), [10])
    assert tempo.of_voice == 1.15 and tempo.add(chunk) is chunk and tempo.finish() is None
