"""`sayline setup`."""

import argparse
import os
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...signaling.storage.data_dir import is_running
from ..clients import entry, files, hands_free, jsonc
from ..clients.known import Client, named
from ..settings import Settings, UsageError
from ..settings.loading import default_file, named_file
from ..settings.user_text import BOM, decoded


@dataclass(frozen=True)
class _Edit:
    before: bytes | None
    after: bytes
    runs: list[str]
    warnings: list[str]


def run(settings: Settings, flags: argparse.Namespace) -> None:
    clients = named(flags.client)
    if flags.file and len(clients) > 1:
        raise UsageError("--file is one client's file. Run the command once for each client.")
    command, secrets = entry.command(settings, flags, os.environ)
    for client in clients:
        file = flags.file or client.file()
        addition = hands_free.addition(client.name, file, is_users=not flags.file)
        if flags.write:
            has_plugin = addition and hands_free.has_plugin(_add(addition, write=False)[0])
            if has_plugin:
                print(f"{client.title} has the sayline plugin, and so needs no entry.")
            else:
                _write(settings, client, file, command)
            if addition:
                changed = _add(addition, write=True)[1]
                print(f"Wrote {addition.file}." if changed else f"{addition.file} is up to date.", addition.effect)
        else:
            print(f"For {client.title}, this goes into {file}. --write merges it in.", file=sys.stderr)
            print(_edit(client, file, None, command).after.decode(), end="", flush=True)
            if addition:
                print(f"--write also adds to {addition.file}. {addition.effect}", file=sys.stderr)
        if advice := hands_free.ADVICE.get(client.name):
            print(advice, file=sys.stdout if flags.write else sys.stderr)
    for place in secrets:
        print(
            f"{place} is a secret, so it is left out. If the client is to start the server, "
            f"put it into {named_file(flags, os.environ) or default_file()}.",
            file=sys.stderr,
        )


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
    return _Edit(before, after, [wanted["command"], *wanted["args"]], warnings)
