"""Downloads a model that is too large to begin again. The hub client resumes only while its process lives."""

import errno
import hashlib
import threading
from collections.abc import Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from huggingface_hub import constants, file_download, utils

from . import progress
from .protocols import ModelError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)

reach_within_s = 2.5
"""`sayline models pull` waits longer, for a slow network."""
_reached = False


@dataclass(frozen=True)
class Pinned:
    repo: str
    revision: str
    files: Mapping[str, tuple[int, str]]
    """Each one's size and SHA-256."""

    @property
    def key(self) -> str:
        return f"{self.repo}-{self.revision[:7]}"

    @property
    def size(self) -> int:
        return sum(size for size, _ in self.files.values())


def bytes_in(model: Pinned, folder: Path) -> int:
    total = 0
    for name in model.files:
        with suppress(FileNotFoundError):
            total += (folder / name).stat().st_size
    return total


def fetch(model: Pinned, folder: Path) -> None:
    """Goes on from what the folder has. No call waits for it, so the hub may take its time."""
    folder.mkdir(exist_ok=True)
    for name, (size, expected) in model.files.items():
        with (folder / name).open("ab") as file:
            if file.tell() < size:
                hub = cast(Any, file_download)
                url = hub.hf_hub_url(model.repo, name, revision=model.revision)
                how: dict[str, Any] = {
                    "headers": cast(Any, utils).build_hf_headers(),
                    "displayed_filename": name,
                    "tqdm_class": progress.Bar,
                }
                try:
                    hub.http_get(url, file, resume_size=file.tell(), expected_size=size, **how)
                except Exception as error:  # The hub client passes on errors of several libraries.
                    raise failure(model.repo, name, folder.parent, error) from error
        if checksum(folder / name) != expected:
            (folder / name).unlink()
            raise ModelError(f"{name} of {model.repo} arrived damaged, and was deleted. Run `sayline models pull`.")


def require_hub() -> None:
    """With no network, the hub client tries for half a minute or more, and a lookup of the name has no limit at all."""
    global _reached
    if _reached:
        return
    answer: Future[object] = Future()

    def ask() -> None:
        try:
            answer.set_result(cast(Any, utils).get_session().head(constants.ENDPOINT, follow_redirects=False))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    if not wait([answer], reach_within_s).done:
        raise TimeoutError(f"no answer within {reach_within_s:g} s")
    answer.result()
    _reached = True


def failure(repo: str, file: str, folder: Path, error: Exception, other_cure: str = "") -> ModelError:
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return ModelError(f"The disk of {folder} is full, so {file} of {repo} cannot be stored. Free some space there.")
    cause = str(error.__cause__ or error).strip().partition("\n")[0] or type(error).__name__
    return ModelError(
        f"{file} could not be downloaded from huggingface.co/{repo} ({cause}). Check the name and the "
        f"network and run `sayline models pull`{other_cure}."
    )


def checksum(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
