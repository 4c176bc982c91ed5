"""The `sayline` command. Each subcommand is the `run` of a module, imported only then, so that it starts quickly."""

import argparse
import errno
import gc
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from . import process
from .settings import Settings, UsageError, loading
from .settings.values import expanded

PEERS = ("pipecat", "pipecat-parakeet", "worker")


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("it must be a whole number from 1 up")
    return int(text)


def _minutes(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not float(text):
        raise argparse.ArgumentTypeError("it must be a number above 0, such as 5 or 0.5")
    return float(text)


def _path(text: str) -> Path:
    try:
        return Path(expanded(text))
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _word(text: str) -> str:
    return "-".join(text.lower().replace("_", " ").split())


def parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    loading.add_flags(shared)
    root = loading.Parser("sayline", description="A voice line between you and your AI agents.")
    root.add_argument("--version", action="version", version=f"sayline {version('sayline')}")
    commands = root.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str, module: str = "", among: Any = commands) -> argparse.ArgumentParser:
        added = among.add_parser(name, parents=[shared], help=summary, description=summary)
        added.set_defaults(module=module or name)
        return added

    command("serve", "run the server")
    command("worker", "recognise and synthesise for servers that have --speech-url")
    command("mcp", "MCP over stdio; starts the server if none is running")
    command("stop", "stop the running server")
    opening = command("open", "open the home call in a browser")
    opening.add_argument("--no-browser", action="store_true", help="only print the link")

    rotate = command("rotate", "void the owner key or the home link, and make a new one")
    rotate.add_argument("what", type=_word, choices=["key", "home"])

    setup = command("setup", "add sayline to the MCP clients that it finds, or print a named one's configuration")
    clients = "claude-code, claude-desktop, codex, cursor, gemini, opencode, vscode"
    setup.add_argument("client", nargs="*", metavar="CLIENT", help=clients)
    setup.add_argument("--write", action="store_true", help="merge it into the client's file, and ask nothing")
    setup.add_argument("--plugin", action="store_true", help="for claude-code, install or update the plugin instead")
    setup.add_argument("--file", type=_path, metavar="FILE", help="use this file, such as a project's")

    say = command("say", "announce a text in the home call")
    say.add_argument("text", nargs="*", metavar="TEXT", help="else it is read from standard input")

    transcript = command("transcript", "print what was said in a call")
    transcript.add_argument("room", nargs="?", default="", metavar="ROOM", help="a room or a link; else the last call")
    transcript.add_argument("--format", type=_word, choices=["text", "json", "vtt", "webvtt"], default="text")
    transcript.add_argument("--list", action="store_true", help="list the stored calls, or with ROOM its visits")
    transcript.add_argument("--visit", type=_count, metavar="N", help="this visit of the home call; else the latest")

    delete = command("delete", "delete stored calls, with their images and recordings")
    delete.add_argument("rooms", nargs="*", metavar="ROOM", help="a room, a link, or home")
    delete.add_argument("--all", action="store_true", help="every call")

    command("doctor", "check the installation, and say how to mend it")
    hook = command("hook", "answer a Claude Code hook, whose JSON is on standard input")
    hook.add_argument("--wake", action="store_true", help="wait, and end with status 2 when Claude is to be woken")

    agent = command("agent", "talk with an agent that speaks the Agent Client Protocol")
    agent.add_argument("--label", metavar="NAME", help="its name in the call; else its own")
    agent.add_argument("--invite", default="", metavar="LINK", help="of a call of this server; else the home call")
    agent.add_argument("program", nargs="+", metavar="COMMAND", help="after --, the agent's command")

    models = commands.add_parser("models", help="manage the speech models").add_subparsers(required=True)
    command("pull", "fetch or mend every model", among=models)

    benchmarks = commands.add_parser("bench", help="measure a server").add_subparsers(required=True, dest="benchmark")
    for name, summary in (
        ("latency", "voice to voice, by stage"),
        ("turns", "interruptions, pauses and noise"),
        ("words", "word errors, terms and delay of Parakeet beside Whisper"),
        ("network", "word errors and delay with packet loss and jitter"),
        ("capacity", "latency and late frames against the number of calls"),
        ("load", "latency, gaps in the voice and a dictation beside four busy loops"),
        ("browser", "voice to voice in Chromium"),
        ("endings", "early starts against delay, for the rules that end a turn"),
        ("floor", "each model's bare time, with no server"),
        ("voicebot", "spoken questions to the built-in language model"),
        ("announcing", "the start and the gaps of `voice`"),
        ("stdio", "the start of `sayline mcp`, and a tool call through it"),
        ("queues", "`say` against the length of the queue, and `next` against that of the log"),
        ("starting", "the start of a server with a million stored events, against an empty one"),
        ("soak", "memory, threads and sockets over 300 calls and one of an hour"),
    ):
        bench = command(name, summary, "bench", benchmarks)
        if name in ("latency", "turns", "words", "network", "capacity", "floor", "load", "browser", "endings"):
            bench.add_argument("--corpus", type=_path, metavar="DIR", help="recordings; else speech is synthesised")
        if name in ("latency", "turns", "capacity"):
            bench.add_argument("--peer", nargs="+", choices=PEERS, help="also measure these, in the same run")
        if name in ("latency", "turns", "capacity", "load"):
            bench.add_argument("--beside", type=_path, metavar="PROGRAM", help="and this other release's `sayline`")
        bench.add_argument("--limit", type=_count, metavar="N", help="use only N clips of each set, rounds or calls")
        bench.add_argument("--out", type=_path, default=Path("bench-results"), metavar="DIR", help="for the results")
        bench.set_defaults(only=[], corpus=None, peer=[], beside=None, minutes=None, calls=None)
        if name == "capacity":
            bench.add_argument("--calls", nargs="+", type=_count, metavar="N", help="each number of calls to try")
        if name == "soak":
            bench.add_argument("--minutes", type=_minutes, metavar="M", help="the length of the long call")
        if name in ("turns", "words"):
            bench.add_argument(
                "--only", nargs="+", metavar="PART", help="run only these parts; a wrong name lists them"
            )
    return root


def _imported(module: str) -> ModuleType:
    # Imports make little garbage, and looking for it takes a fifth of their time.
    gc.disable()
    try:
        return import_module(f".commands.{module}", __package__)
    finally:
        gc.freeze()
        gc.enable()


def main() -> None:
    flags = parser().parse_args()
    process.start_logging()
    if flags.module in ("serve", "worker"):
        process.exit_quietly_on_sigterm()
    settings = None
    try:
        load = loading.load_to_find_the_server if flags.module in ("mcp", "stop") else loading.load
        _imported(flags.module).run(settings := load(flags), flags)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        if flags.module == "hook":
            # Claude Code would report a failed hook after every turn.
            print(f"sayline: {error}", file=sys.stderr)
            return
        if complaint := _complaint(error, settings):
            sys.exit(f"sayline: {complaint}")
        raise


def _complaint(error: BaseException, settings: Settings | None) -> str | None:
    """Of a fault that the user can mend."""
    # Imported late, like the commands that raise them.
    from ..pipeline.engines.protocols import ModelError
    from ..signaling.refusal import Refusal
    from ..signaling.storage import data_dir
    from ..signaling.storage.database import StoreError

    if isinstance(error, BaseExceptionGroup):
        complaints = [_complaint(each, settings) for each in cast(BaseExceptionGroup[BaseException], error).exceptions]
        return complaints[0] if all(complaints) else None
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT) and settings:
        # A failed write does not say to which file.
        folders = [Path(error.filename).parent] if error.filename else []
        folders += filter(data_dir.is_full, (settings.data_dir, settings.cache_dir))
        return data_dir.no_room(folders[0]) if folders else str(error)
    if isinstance(error, Refusal):
        return error.message
    return str(error) if isinstance(error, UsageError | ModelError | StoreError | OSError) else None
