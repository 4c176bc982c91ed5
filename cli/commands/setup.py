"""`sayline setup`."""

import argparse
import os
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...signaling.storage.data_dir import is_running
from ..clients import entry, files, hands_free, jsonc, plugin
from ..clients.known import CLAUDE_CODE, CLIENTS, GEMINI, Client, named
from ..settings import Settings, UsageError
from ..settings.loading import named_file
from ..settings.places import settings_file
from ..settings.user_text import BOM, decoded

_APPROVING = ", and let it use the call's own tools unasked"
_ALSO = {"claude-code": _APPROVING, "codex": ", with hooks that let you steer it", "gemini": _APPROVING}


@dataclass(frozen=True)
class _Edit:
    before: bytes | None
    after: bytes
    runs: list[str]
    warnings: list[str]


def run(settings: Settings, flags: argparse.Namespace) -> None:
    clients = named(flags.client) if flags.client else []
    if flags.file and len(clients) != 1:
        raise UsageError("--file is one client's file. Name that client, and run the command once for each.")
    if flags.plugin and (clients != [CLAUDE_CODE] or flags.file):
        raise UsageError("--plugin is for Claude Code alone: `sayline setup claude-code --plugin`.")
    command, secrets = entry.command(settings, flags, os.environ)
    for client in clients:
        if flags.write or flags.plugin:
            _set_up(settings, client, flags.file, command, flags.plugin)
        else:
            _show(client, flags.file, command)
    if not clients:
        _offer_each(settings, command, asks=not flags.write)
    for place in secrets:
        print(
            f"{place} is a secret, so it is left out. If the client is to start the server, "
            f"put it into {named_file(flags, os.environ) or settings_file()}.",
            file=sys.stderr,
        )


def _offer_each(settings: Settings, command: entry.Command, asks: bool) -> None:
    if not (found := [client for client in CLIENTS if client.is_installed()]):
        names = ", ".join(client.name for client in CLIENTS)
        raise UsageError(f"No client was found. Install one, or name it: `sayline setup CLIENT --write`, with {names}.")
    done, failed = 0, list[str]()
    for client in found:
        as_plugin = client is CLAUDE_CODE and shutil.which(client.program) is not None
        what = "Install the sayline plugin in" if as_plugin else "Add sayline to"
        if asks and not _agrees(f"{what} {client.title}{_ALSO.get(client.name, '')}?"):
            continue
        try:
            _set_up(settings, client, None, command, as_plugin)
            done += 1
        except UsageError as error:
            print(error, file=sys.stderr)
            failed.append(client.title)
        print()
    if done:
        print('Now tell your agent: "Call me." The first call fetches the models; `sayline models pull` does it now.')
    if failed:
        raise UsageError(f"Not set up, for the reasons above: {', '.join(failed)}.")


def _agrees(question: str) -> bool:
    while True:
        try:
            answer = input(f"{question} [Y/n] ").strip(f"{BOM} \t\r.").lower()
        except EOFError:
            raise UsageError("There is nobody to ask. `sayline setup --write` sets up every client found.") from None
        if answer in ("", "y", "yes", "n", "no"):
            return not answer.startswith("n")
        print("Answer y or n, or press Ctrl-C to stop.")


def _show(client: Client, given: Path | None, command: entry.Command) -> None:
    file = given or client.file()
    print(f"For {client.title}, this goes into {file}. --write merges it in.", file=sys.stderr)
    print(_edit(client, file, None, command).after.decode(), end="", flush=True)
    if addition := hands_free.addition(client.name, file, is_users=not given):
        print(f"--write also adds to {addition.file}. {addition.effect}", file=sys.stderr)
    for line in filter(None, [client.obstacle(command.program[0]), hands_free.ADVICE.get(client.name)]):
        print(line, file=sys.stderr)


def _set_up(settings: Settings, client: Client, given: Path | None, command: entry.Command, as_plugin: bool) -> None:
    if obstacle := client.obstacle(command.program[0]):
        raise UsageError(obstacle)
    file = given or client.file()
    addition = hands_free.addition(client.name, file, is_users=not given)
    has_plugin = addition and hands_free.has_plugin(_add(addition, write=False)[0])
    if as_plugin:
        _install_plugin(file, command)
    elif has_plugin:
        print(f"{client.title} has the sayline plugin, and so needs no entry. --plugin updates it, and gives it flags.")
    else:
        _write(settings, client, file, command)
    if addition:
        changed = _add(addition, write=True)[1]
        print(f"Wrote {addition.file}." if changed else f"{addition.file} is up to date.", addition.effect)
    if client is GEMINI:
        policy, rules = hands_free.gemini_policy()
        if not policy.exists():
            files.replace(policy, None, rules)
        print(f"{policy} lets Gemini CLI run these tools without asking: {', '.join(hands_free.CALL_TOOLS)}.")
    if advice := hands_free.ADVICE.get(client.name):
        print(advice)


def _install_plugin(file: Path, command: entry.Command) -> None:
    try:
        document = jsonc.parse(decoded(files.read(file) or b"").removeprefix(BOM))
        old = entry.existing(document, (CLAUDE_CODE.section, entry.NAME))
        runs = plugin.install(command, old)
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"The plugin is not installed, and {file} is left as it was: {error}.") from None
    print(f"Installed the plugin{f', in place of the entry in {file}' * bool(old)}. Restart Claude Code.")
    print(f"It runs: {shlex.join(runs)}")


def _write(settings: Settings, client: Client, file: Path, command: entry.Command) -> None:
    try:
        edit = _edit(client, file, files.read(file), command)
        if edit.after != edit.before:
            files.replace(file, edit.before, edit.after)
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(
            f"{file} is left as it was: {error}. `sayline setup {client.name}` prints the entry, to add by hand."
        ) from None
    print(f"{file} is up to date." if edit.after == edit.before else f"Wrote {file}. Restart {client.title}.")
    print(f"It runs: {shlex.join(edit.runs)}")
    if edit.after != edit.before and is_running(settings):
        print("A server is running, and keeps the settings that it has until `sayline stop`.")
    for warning in edit.warnings:
        print(warning, file=sys.stderr)


def _add(addition: hands_free.Addition, write: bool) -> tuple[dict[str, Any], bool]:
    """What the file had, and whether that lacked anything."""
    try:
        before = files.read(addition.file)
        whole = decoded(before or b"")
        document = jsonc.parse(text := whole.removeprefix(BOM))
        found = entry.existing(document, (addition.section,))
        changes = {key: value for key, value in addition.values(found).items() if found.get(key) != value}
        if changes and write:
            edited = BOM * whole.startswith(BOM) + jsonc.merge(text, (addition.section,), changes)
            files.replace(addition.file, before, edited.encode())
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"{addition.file} is left as it was: {error}.") from None
    return document, bool(changes)


def _edit(client: Client, file: Path, before: bytes | None, command: entry.Command) -> _Edit:
    whole = decoded(before or b"")
    text = whole.removeprefix(BOM)
    path = (client.section_of(file), entry.NAME)
    document = client.syntax.parse(text)
    found = entry.existing(document, path)
    wanted = entry.updated(found, command, client)
    changes = {key: value for key, value in wanted.items() if found.get(key) != value}
    edited = client.syntax.merge(text, path, changes) if changes else text
    if client.syntax.parse(edited) != document | {path[0]: document.get(path[0], {}) | {entry.NAME: wanted}}:
        raise ValueError("the entry cannot be added to its layout without changing something else")
    warnings = [*entry.slips(document, path, wanted)]
    if client.plain_json and not jsonc.is_plain(edited):
        warnings.append(f"{client.title} does not read comments or trailing commas. Take them out of {file}.")
    elif wanted.get("enabled") is False or wanted.get("disabled") is True:
        warnings.append(f"The entry is switched off in {file}, and stays so.")
    after = (BOM * whole.startswith(BOM) + edited).encode()
    return _Edit(before, after, entry.words_of(wanted), warnings)
