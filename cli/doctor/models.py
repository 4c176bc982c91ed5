"""Whether the models are there, and whole."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ...pipeline.engines.cache import ModelMissing, ModelStore
from ...pipeline.engines.onnx import cuda
from ...pipeline.engines.parakeet.model import Parakeet
from ...pipeline.engines.protocols import ModelError
from ..settings import Settings
from .finding import Finding, failure, note, ok


def check(settings: Settings) -> Iterator[Finding]:
    store = ModelStore(settings.cache_dir, fetch=False)
    if settings.recognises_locally:
        yield from _recognisers(settings, store)
    for lang, (first, *more) in settings.all_voices.items() if settings.synthesises_locally else ():
        needed = lang == settings.lang or lang in settings.voice
        yield _model(
            f"Voice for {lang}", partial(store.voice, first), "" if needed else f"Only calls in {lang} need it."
        )
        for name in more:
            without_it = "" if lang in settings.more_voices else "Without it, agents differ by pitch."
            yield _model(f"Voice for {lang}", partial(store.voice, name), without_it)
    if name := settings.local_llm:
        without_it = "" if settings.llm_model else "Only the voicebot needs it, and fetches it then."
        yield _model("Language model", partial(store.language_model, name), without_it)
        yield _model("Embedder", store.embedder, without_it)
        yield _model("Answer extractor", store.extractor, without_it)
        if settings.device == "cuda":
            try:
                cuda.require_for_language_model()
            except ModelError as error:
                yield failure(f"Language model: {error}")


def _recognisers(settings: Settings, store: ModelStore) -> Iterator[Finding]:
    whisper = partial(store.whisper, settings.whisper)
    if not (settings.uses_parakeet and Parakeet.knows(settings.lang)):
        yield _model("Recogniser", whisper)
    elif store.has_parakeet():
        yield _model("Recogniser", store.parakeet)
        yield _model("Recogniser for other languages", whisper, "Only calls in those need it.")
    else:
        done = store.parakeet_progress()
        yield note(
            f"Recogniser: {done.model} is not ready: {done.done_bytes / 1e6:.0f} of {done.total_bytes / 1e6:.0f} MB "
            "are here. A running server fetches the rest and converts it, and so does `sayline models pull`."
        )
        if shortage := store.parakeet_shortage():
            yield failure(f"Recogniser: {shortage}")
        yield _model("Recogniser until then", whisper)


def _model(what: str, find: Callable[[], Path], without_it: str = "") -> Finding:
    """With `without_it`, the model may be missing, though not damaged."""
    try:
        return ok(f"{what}: {find()}")
    except ModelError as error:
        if without_it and isinstance(error, ModelMissing):
            return note(f"{what}: {error} {without_it}")
        return failure(f"{what}: {error}")
