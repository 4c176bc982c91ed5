"""`sayline models pull`."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...pipeline.engines import download
from ...pipeline.engines.cache import ModelStore
from ...pipeline.engines.protocols import ModelError
from ..settings import Settings

SLOW_NETWORK_S = 30.0


def run(settings: Settings, flags: argparse.Namespace) -> None:
    download.reach_within_s = SLOW_NETWORK_S
    store = ModelStore(settings.cache_dir, mend=True)
    with_parakeet = settings.recognises_locally and settings.uses_parakeet
    recogniser = store.whisper(settings.whisper) if settings.recognises_locally else "a service, so nothing to fetch"
    print(f"Recogniser{' for other languages' * with_parakeet}: {recogniser}", flush=True)
    if isinstance(recogniser, Path):
        print(f"Its decoder: {store.whisper_decoder(recogniser)}", flush=True)
    if not settings.synthesises_locally:
        print("Voices: a service, so nothing to fetch")

    def pull(what: str, fetch: Callable[[], Path], needed: bool, without_it: str) -> None:
        try:
            print(f"{what}: {fetch()}", flush=True)
        except ModelError as error:
            if needed:
                raise
            print(f"{without_it} {error}", file=sys.stderr)

    for lang, (first, *more) in settings.all_voices.items() if settings.synthesises_locally else ():
        refused = f"No voice for {lang}, so calls in that language are refused; others work."
        pull(f"Voice for {lang}", partial(store.voice, first), lang == settings.lang or lang in settings.voice, refused)
        for name in more:
            pull(
                f"Voice for {lang}",
                partial(store.voice, name),
                lang in settings.more_voices,
                "Agents will differ by pitch instead of by voice.",
            )
    if model := settings.local_llm:
        no_voicebot = "The voicebot cannot converse; agents work."
        pull("Language model", partial(store.language_model, model), bool(settings.llm_model), no_voicebot)
        pull("Embedder", store.embedder, bool(settings.llm_model), no_voicebot)
        pull("Answer extractor", store.extractor, bool(settings.llm_model), no_voicebot)
    if with_parakeet:
        # Last, since it is the largest and a call can do without it.
        print(f"Recogniser: {store.parakeet()}")
