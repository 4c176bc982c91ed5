"""`sayline bench floor`: each stage's bare model time, with no server, beside the stock libraries'."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import piper

from ..cli.assembly import recogniser_choice
from ..cli.settings import Settings
from ..media.audio import FRAME_S, FRAME_SAMPLES
from ..media.rtp.opus import CLOCK_HZ, Decoder, Encoder
from ..media.rtp.reordering import Packet
from ..pipeline.engines.cache import ModelStore, voice_source
from ..pipeline.engines.protocols import SPOKEN_RATE_HZ, WINDOW_S, WINDOW_SAMPLES, Hints, Pcm, Steps
from ..pipeline.engines.recognisers import Recognisers
from ..pipeline.engines.scheduling.health import Health
from ..pipeline.engines.silero import Silero
from ..pipeline.engines.speech import PiperVoices
from ..pipeline.engines.voicing import PAUSE
from .caller import RATE_HZ
from .corpus import Clip
from .reference import Reference
from .report import Result
from .scoring import percentile_ms, word_errors
from .systems import sentences

T = TypeVar("T")
Figures = dict[str, float | None]


async def measure(settings: Settings, store: ModelStore, clips: Sequence[Clip]) -> dict[str, Result]:
    if settings.uses_parakeet:
        store.parakeet()
    recogniser = Recognisers(store, recogniser_choice(settings), Health())
    await recogniser.knows("en")
    stock_whisper = Reference(store.whisper(settings.whisper))
    voice = await PiperVoices(store, settings.all_voices, settings.threads).voice("en")
    stock_voice = piper.PiperVoice.load(voice_source(settings.voices["en"]))

    ours: list[dict[str, Any]] = []
    stock: list[dict[str, Any]] = []
    speech: list[Pcm] = []
    # The first round warms up, and does not count.
    for clip, text in zip([clips[0], *clips], sentences(), strict=False):
        # As the server has it when it notices the pause.
        pcm = clip.pcm[: round((clip.last_word_s + PAUSE * WINDOW_S) * RATE_HZ)]
        about = {"clip": clip.name, "said": clip.text, "length_s": len(pcm) / RATE_HZ}
        steps = _timed(recogniser.recognise(pcm, Hints("en")))
        recognised_s, transcript = steps[-1]
        chunks = _timed(_local(voice.synthesise(text.split(), 1.0)))
        speech += [chunk.pcm for _, chunk in chunks]
        ours.append(
            about
            | _row(transcript.text if transcript else "", recognised_s, chunks, lambda chunk: len(chunk.pcm))
            | {"longest_step_s": float(np.diff([0.0, *(at for at, _ in steps)]).max())}
        )
        began = time.perf_counter()
        heard = await stock_whisper.transcribe(pcm)
        recognised_s, whole = time.perf_counter() - began, _timed(stock_voice.synthesize(text))
        samples = SPOKEN_RATE_HZ / stock_voice.config.sample_rate
        stock.append(about | _row(heard, recognised_s, whole, lambda each, n=samples: len(each.audio_float_array) * n))

    ours, stock = ours[1:], stock[1:]
    parts: Figures = {"its longest step (ms)": percentile_ms([row["longest_step_s"] for row in ours], 50)}
    return {
        "sayline": Result(_figures(ours, parts) | _per_frame(clips, np.concatenate(speech)), details=ours),
        "stock": Result(_figures(stock, {}), details=stock),
    }


def _local(steps: Steps[T]) -> Iterator[T]:
    assert isinstance(steps, Iterator)
    return steps


def _timed(steps: Iterable[T]) -> list[tuple[float, T]]:
    """Each with the seconds from the start until it came."""
    began = time.perf_counter()
    return [(time.perf_counter() - began, step) for step in steps]


def _row(
    heard: str, recognition_s: float, chunks: Sequence[tuple[float, T]], samples: Callable[[T], float]
) -> dict[str, object]:
    return {
        "heard": heard,
        "recognition_s": recognition_s,
        "first_audio_s": chunks[0][0],
        "real_time_factor": chunks[-1][0] * SPOKEN_RATE_HZ / sum(samples(chunk) for _, chunk in chunks),
    }


def _figures(rows: Sequence[dict[str, Any]], parts: Figures) -> Figures:
    return {
        "clips": len(rows),
        "their median length (s)": round(float(np.median([row["length_s"] for row in rows])), 1),
        "recognition, median (ms)": percentile_ms([row["recognition_s"] for row in rows], 50),
        **parts,
        "recognition, p95 (ms)": percentile_ms([row["recognition_s"] for row in rows], 95),
        "word errors (%)": word_errors([(row["said"], row["heard"]) for row in rows], "en"),
        "synthesis to first audio, median (ms)": percentile_ms([row["first_audio_s"] for row in rows], 50),
        "synthesis, real-time factor": round(float(np.median([row["real_time_factor"] for row in rows])), 3),
    }


def _per_frame(clips: Sequence[Clip], speech: Pcm) -> Figures:
    def cut(pcm: Pcm, size: int) -> Pcm:
        return pcm[: len(pcm) // size * size].reshape(-1, size)

    def median_ms(steps: Sequence[tuple[float, object]]) -> float:
        return round(1000 * float(np.median(np.diff([at for at, _ in steps]))), 3)

    windows = cut(np.concatenate([clip.pcm for clip in clips]), WINDOW_SAMPLES)
    detected = _timed(map(Silero().detector().speech_probability, windows))
    frames = cut(speech, FRAME_SAMPLES)
    encoded = _timed(map(Encoder().encode, frames, range(len(frames))))
    packets = [Packet(n, n * round(FRAME_S * CLOCK_HZ), bytes(packet)) for n, (_, packet) in enumerate(encoded)]
    return {
        "detector, a window of 32 ms (ms)": median_ms(detected),
        "Opus, encoding a frame of 20 ms (ms)": median_ms(encoded),
        "Opus, decoding one (ms)": median_ms(_timed(map(Decoder().decode, packets))),
    }
