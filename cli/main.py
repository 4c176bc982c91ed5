"""The `sayline` command. Each subcommand imports what it needs, so that the others start quickly."""

import argparse
import asyncio
import sys
import webbrowser
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

from . import logs
from . import settings as settings_module
from .settings import Settings, UsageError


def _serve(settings: Settings, flags: argparse.Namespace) -> None:
    from .serve import serve

    asyncio.run(serve(settings))


def _open(settings: Settings, flags: argparse.Namespace) -> None:
    import httpx2

    from .data_dir import home_link

    url, link = home_link(settings)
    print(link, flush=True)
    try:
        httpx2.get(f"{url}/healthz", timeout=3, trust_env=False)
    except httpx2.HTTPError:
        raise UsageError(f"No server answers at {url}. Start it with `sayline serve`.") from None
    if not webbrowser.open(link):
        print("No browser was found here. Copy the link into one.", file=sys.stderr)


def _pull(settings: Settings, flags: argparse.Namespace) -> None:
    from ..pipeline.engines.ports import ModelError
    from ..pipeline.engines.store import ModelStore

    store = ModelStore(settings.cache_dir, mend=True)
    recogniser = store.whisper(settings.whisper) if settings.recognises_locally else "a service, so nothing to fetch"
    print(f"Recogniser: {recogniser}", flush=True)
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


def _bench(settings: Settings, flags: argparse.Namespace) -> None:
    from ..benchmarks.run import Request, run

    asyncio.run(run(Request(flags.benchmark, flags.corpus, flags.peer, flags.limit, flags.out, flags.only), settings))


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("it must be a whole number from 1 up")
    return int(text)


def parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    settings_module.add_flags(shared)
    root = argparse.ArgumentParser("sayline", description="A voice line between you and your AI agents.")
    root.add_argument("--version", action="version", version=f"sayline {version('sayline')}")
    commands = root.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("serve", parents=[shared], help="run the server").set_defaults(run=_serve)
    commands.add_parser("open", parents=[shared], help="open the home call in a browser").set_defaults(run=_open)

    models = commands.add_parser("models", help="manage the speech models").add_subparsers(required=True)
    models.add_parser("pull", parents=[shared], help="fetch or mend every model").set_defaults(run=_pull)

    benchmarks = commands.add_parser("bench", help="measure a server").add_subparsers(required=True, dest="benchmark")
    for name, summary in (
        ("latency", "voice to voice, by stage"),
        ("turns", "interruptions, pauses and noise"),
        ("voicebot", "spoken questions to the built-in language model"),
        ("announcing", "the start and the gaps of `voice`"),
    ):
        bench = benchmarks.add_parser(name, parents=[shared], help=summary)
        if name in ("latency", "turns"):
            bench.add_argument("--corpus", type=Path, metavar="DIR", help="recordings; else speech is synthesised")
            bench.add_argument("--peer", choices=["pipecat"], help="also measure this, in the same run")
        bench.add_argument("--limit", type=_count, metavar="N", help="use only N clips of each set, or N rounds")
        bench.add_argument("--out", type=Path, default=Path("bench-results"), metavar="DIR", help="for the results")
        bench.set_defaults(run=_bench, only=[], corpus=None, peer=None)
        if name == "turns":
            bench.add_argument("--only", nargs="+", metavar="PART", help="run only these parts, such as pauses")
    return root


def main() -> None:
    flags = parser().parse_args()
    logs.start()
    # Imported late, like the commands that raise them.
    from ..pipeline.engines.ports import ModelError
    from ..signaling.calls.store import StoreError

    try:
        flags.run(settings_module.load(flags), flags)
    except (UsageError, ModelError, StoreError, OSError) as error:
        sys.exit(f"sayline: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
