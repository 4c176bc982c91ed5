"""The clips that a benchmark plays: recordings from a folder, or synthesised speech."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

import faster_whisper
import numpy as np
import soxr
from av.error import FFmpegError
from numpy.typing import NDArray

from ..cli.settings import UsageError
from ..pipeline.engines.piper.model import Piper
from ..pipeline.engines.protocols import SPOKEN_RATE_HZ, WINDOW_S, WINDOW_SAMPLES, Pcm
from ..pipeline.engines.silero import Silero
from .caller import RATE_HZ

T = TypeVar("T")

# Of a recording's own room noise, this much is played before the first word and after the last.
LEAD_S, TAIL_S = 0.3, 0.6
STEP_S = 0.01

# A bar is a pause.
SCRIPT = {
    "turns": (
        "Can you run the tests again?",
        "Please open a pull request for that branch.",
        "What is the status of the build?",
        "No, leave that file alone.",
        "I would like to see the error message first.",
        "How long will the migration take?",
        "That looks good, go ahead and merge it.",
        "Why did the last deployment fail?",
    ),
    "pauses": (
        "Please rename the file and | run the tests again.",
        "The port number is eight zero | eight one.",
        "I looked at the logs. | Can you restart the server?",
        "Hello, | what are you working on?",
    ),
    "words": ("Yes.", "No.", "Stop."),
    "backchannels": ("Okay.", "All right."),
}
SCRIPT_PAUSE_S = 0.6


@dataclass(frozen=True)
class Clip:
    name: str
    set: str
    lang: str
    text: str
    pcm: Pcm
    first_word_s: float
    last_word_s: float
    """When the last word ends."""

    @property
    def speaker(self) -> str:
        """Files whose names agree up to their last underscore have the same one."""
        return self.name.rpartition("/")[2].rpartition("_")[0]


def recorded(folder: Path, sets: Iterable[str], limit: int | None, whole: bool = False) -> list[Clip]:
    """Unless `whole`, most of what lies before and behind the words is cut off, at times with a faint word."""
    manifest = folder / "manifest.tsv"
    try:
        table = csv.DictReader(manifest.read_text("utf-8-sig").splitlines(), delimiter="\t")
        rows = [{key.strip().lower(): (value or "").strip() for key, value in row.items() if key} for row in table]
    except OSError as error:
        raise UsageError(f"--corpus: {manifest} cannot be read: {error.strerror}.") from None
    except (ValueError, csv.Error) as error:
        raise UsageError(f"{manifest} cannot be read as UTF-8 text with tabs: {error}") from None
    if not rows or not rows[0].keys() >= {"file", "set", "text"}:
        raise UsageError(f"{manifest} needs a first line that names the columns file, set and text, with tabs between.")
    chosen = [row for name in sets for row in spread([row for row in rows if row["set"].lower() == name], limit)]
    if not chosen:
        raise UsageError(f"{manifest} has no clip in the sets {', '.join(sets)}.")
    silero = Silero()
    return [
        _clip(
            row["file"],
            row["set"].lower(),
            row.get("lang", "").lower() or "en",
            row["text"],
            _decode(folder / row["file"]),
            silero,
            whole,
        )
        for row in chosen
    ]


def synthesised(voice: Piper, sets: Iterable[str], limit: int | None) -> list[Clip]:
    return [clip for name in sets for clip in read_out(voice, name, SCRIPT.get(name, ())[:limit])]


def read_out(voice: Piper, set_name: str, lines: Iterable[str]) -> list[Clip]:
    silero = Silero()
    clips: list[Clip] = []
    for number, line in enumerate(lines, 1):
        pcm = np.concatenate(
            [np.pad(spoken(voice, part), (0, round(SCRIPT_PAUSE_S * RATE_HZ))) for part in line.split("|")]
        )
        clips.append(_clip(f"{set_name}/{number}", set_name, "en", line.replace("| ", ""), pcm, silero))
    return clips


def spoken(voice: Piper, text: str) -> Pcm:
    pcm = np.concatenate([chunk.pcm for chunk in voice.synthesise(text.split(), 1.0)])
    return cast(Any, soxr).resample(pcm, SPOKEN_RATE_HZ, RATE_HZ)


def spread(rows: Sequence[T], limit: int | None) -> list[T]:
    count = min(len(rows), limit or len(rows))
    return [rows[index * len(rows) // count] for index in range(count)]


def _decode(path: Path) -> Pcm:
    try:
        return cast(Any, faster_whisper).decode_audio(str(path), RATE_HZ)
    except (FFmpegError, IndexError) as error:
        raise UsageError(f"The clip {path} cannot be read as audio: {error}") from None


def _clip(name: str, set_name: str, lang: str, text: str, pcm: Pcm, silero: Silero, whole: bool = False) -> Clip:
    if set_name in ("noise", "background"):
        return Clip(name, set_name, lang, text, pcm, 0.0, len(pcm) / RATE_HZ)
    first_s, last_s = speech_span(pcm, silero)
    if whole:
        return Clip(name, set_name, lang, text, pcm, first_s, last_s)
    start_s = max(0.0, first_s - LEAD_S)
    kept = pcm[round(start_s * RATE_HZ) : round((last_s + TAIL_S) * RATE_HZ)]
    return Clip(name, set_name, lang, text, kept, first_s - start_s, last_s - start_s)


def voiced_times(pcm: Pcm, silero: Silero | None = None) -> NDArray[np.float64]:
    """When each window begins that the detector takes for speech."""
    detector = (silero or Silero()).detector()
    windows = np.pad(pcm, (0, -len(pcm) % WINDOW_SAMPLES)).reshape(-1, WINDOW_SAMPLES)
    return np.flatnonzero([detector.speech_probability(window) > 0.5 for window in windows]) * np.float64(WINDOW_S)


def speech_span(pcm: Pcm, silero: Silero) -> tuple[float, float]:
    """From the first to the last 10 ms within 30 dB of the speech's peak and 10 dB over the room's noise.

    A detector only says roughly where to look, so that a click is no word. Its own verdict comes late,
    and timing from that would hide part of the delay.
    """
    voiced, padded = voiced_times(pcm, silero), np.pad(pcm, (0, WINDOW_SAMPLES - len(pcm) % WINDOW_SAMPLES))
    step = round(STEP_S * RATE_HZ)
    power = np.mean(padded[: len(padded) // step * step].reshape(-1, step) ** 2, axis=1)
    times = np.arange(len(power)) * STEP_S
    near = np.ones(len(power), bool)
    if len(voiced):
        near = (times >= voiced[0] - 0.1) & (times <= voiced[-1] + WINDOW_S + 0.1)
    peak = power[near].max()
    loud = np.flatnonzero(near & (power >= min(max(peak / 1000, 10 * np.percentile(power, 10)), peak / 10)))
    return float(times[loud[0]]), float(times[loud[-1]]) + STEP_S
