"""Fetches models and keeps them, ready to load, in the user's cache.

A model's folder appears by one rename, with a checksum of each file, so it is whole or absent.
"""

import hashlib
import json
import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import huggingface_hub
from filelock import FileLock

from ..language import LANGUAGES
from . import download, progress
from .download import NO_ROOM, Pinned
from .protocols import ModelError

log = logging.getLogger(__name__)

# Part of every folder's name: raise it when a conversion changes what it writes.
LAYOUT, VOICE_LAYOUT = 1, 4
CHECKSUMS = "checksums.json"
VOICES_REPO = "rhasspy/piper-voices"
VOICE_NAME = re.compile(r"(?P<locale>(?P<lang>[a-z]{2,3})_[A-Z]{2})-(?P<speaker>\w+)-(?P<quality>\w+)")
REPO_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
SAFETENSORS_FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
CTRANSLATE2_FILES = ("config.json", "tokenizer.json", "model.bin")
LLAMA_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
EMBEDDER_REPO = "Xenova/all-MiniLM-L6-v2"
EMBEDDER_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
EXTRACTOR_REPO = "deepset/roberta-base-squad2"
EXTRACTOR_FILES = ("config.json", "vocab.json", "merges.txt", "model.safetensors")
PARAKEET = Pinned(
    "nvidia/parakeet-tdt-0.6b-v3",
    "541d1f99c6b0c3cd0b11a95167540bb8edefd82b",
    {
        "config.json": (1153, "e747b85e1bdfd300c8b8ac63bac8dd5221f8fe9bc275b48d06c735fcd6971b6e"),
        "tokenizer.json": (1_159_960, "bd321b096832a3f270bd3b2a88823957920f1a5c5ada71114a26ea729d0cbe91"),
        "model.safetensors": (2_508_311_120, "3a2026366188c8c68598edbbff92f8d11590a08e0ae2e6775544e7b07d6a5e11"),
    },
)
# Of the other default models. A repository's head may change under the same name.
REVISIONS = {
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
    EMBEDDER_REPO: "751bff37182d3f1213fa05d7196b954e230abad9",
    EXTRACTOR_REPO: "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
}
DEFAULT_VOICES_REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
# Converted, and 200 MB for the calls, which may be stored on the same disk.
PARAKEET_ROOM_BYTES = 900_000_000


class ModelMissing(ModelError):
    pass


class ModelStore:
    def __init__(self, cache_dir: Path, mend: bool = False, fetch: bool = True) -> None:
        """With `mend`, a damaged model is fetched again instead of reported. Without `fetch`, nothing is written."""
        self._cache_dir = cache_dir
        self._mend = mend
        self._fetch = fetch

    def whisper(self, name: str) -> Path:
        """`name` is a folder, a Hugging Face repository, or a size such as `base`. Either format will do."""
        folder = Path(name).expanduser()
        if (folder / "model.bin").is_file():
            _require(folder, CTRANSLATE2_FILES)
            return folder
        if (folder / "model.safetensors").is_file():
            _require(folder, SAFETENSORS_FILES)
            key = _local_key(folder.name, *(folder / file for file in SAFETENSORS_FILES))
            return self._prepared(key, lambda target, _: _convert("whisper.convert", folder, target))
        repo = name if "/" in name else f"openai/whisper-{name.lower()}"
        if not REPO_NAME.fullmatch(repo) or ("/" in name and folder.exists()):
            raise ModelError(
                f"The Whisper model {name} is neither a Hugging Face name, such as openai/whisper-base, "
                "nor a folder with model.safetensors or model.bin in it."
            )
        return self._prepared(repo, lambda target, afresh: _fetch_whisper(repo, target, afresh))

    def whisper_decoder(self, folder: Path) -> Path:
        """For a folder that `whisper` gave."""
        key = _local_key(f"{folder.name.removesuffix(f'.v{LAYOUT}')}-decoder", folder / "model.bin")
        return self._prepared(key, lambda target, _: _convert("whisper.convert_decoder", folder, target))

    def parakeet(self) -> Path:
        """Its source is kept only until it has been converted."""
        source = self._parakeet_source()

        def build(target: Path, afresh: bool) -> None:
            if shortage := self.parakeet_shortage():
                raise ModelError(shortage)
            download.fetch(PARAKEET, source)
            _convert("parakeet.convert", source, target)

        folder = self._prepared(PARAKEET.key, build)
        if self._fetch:
            shutil.rmtree(source, ignore_errors=True)
        return folder

    def has_parakeet(self) -> bool:
        return self._folder(PARAKEET.key).exists()

    def parakeet_progress(self) -> progress.Progress:
        """Of whichever process is fetching it, or last did."""
        return progress.Progress(PARAKEET.repo, download.bytes_in(PARAKEET, self._parakeet_source()), PARAKEET.size)

    def parakeet_shortage(self) -> str:
        """Empty if the disk has room for the rest of its source and for what is made of that."""
        needed = PARAKEET.size - self.parakeet_progress().done_bytes + PARAKEET_ROOM_BYTES
        existing = next(path for path in (self._cache_dir, *self._cache_dir.absolute().parents) if path.exists())
        if (free := shutil.disk_usage(existing).free) >= needed:
            return ""
        return (
            f"The disk of {self._cache_dir} is too full for {PARAKEET.repo}, which needs {needed / 1e6:.0f} MB while "
            f"it is prepared: {free / 1e6:.0f} MB are free. Free some, set --cache-dir, or use --recogniser whisper."
        )

    def _parakeet_source(self) -> Path:
        return Path(f"{self._folder(PARAKEET.key)}.source")

    def voice(self, name: str) -> Path:
        """`name` is a Piper voice such as `en_US-john-medium`, or an .onnx file, or a folder with one."""

        def build(target: Path, afresh: bool) -> None:
            _convert("piper.convert", voice_source(name, afresh), target)

        if VOICE_NAME.fullmatch(name):
            return self._prepared(name, build, VOICE_LAYOUT)
        source = voice_source(name)
        return self._prepared(_local_key(source.stem, source, Path(f"{source}.json")), build, VOICE_LAYOUT)

    def language_model(self, name: str) -> Path:
        """`name` is a folder or a Hugging Face repository."""
        folder = Path(name).expanduser()
        if folder.is_dir():
            _require(folder, LLAMA_FILES)
            key = _local_key(folder.name, *(folder / file for file in LLAMA_FILES))
            return self._prepared(key, lambda target, _: _convert("llama.convert", folder, target))
        if not REPO_NAME.fullmatch(name):
            raise ModelError(
                f"The language model {name} is neither a Hugging Face name nor a folder. "
                "If it is a model of an endpoint, give that too, with --llm-url."
            )

        def build(target: Path, afresh: bool) -> None:
            files = [_download(name, file, afresh) for file in LLAMA_FILES]
            _convert("llama.convert", files[0].parent, target)

        return self._prepared(name, build)

    def embedder(self) -> Path:
        def build(target: Path, afresh: bool) -> None:
            for path in (_download(EMBEDDER_REPO, file, afresh) for file in EMBEDDER_FILES):
                shutil.copyfile(path, target / path.name)

        return self._prepared(EMBEDDER_REPO, build)

    def extractor(self) -> Path:
        def build(target: Path, afresh: bool) -> None:
            files = [_download(EXTRACTOR_REPO, file, afresh) for file in EXTRACTOR_FILES]
            _convert("roberta.convert", files[0].parent, target)

        return self._prepared(EXTRACTOR_REPO, build)

    def has_voicebot(self, name: str) -> bool:
        """Whether it can load with no download."""
        keys = [EMBEDDER_REPO, EXTRACTOR_REPO, *([] if Path(name).expanduser().is_dir() else [name])]
        return all(self._folder(key).exists() for key in keys)

    def _folder(self, key: str, layout: int = LAYOUT) -> Path:
        return self._cache_dir / f"{key.replace('/', '--')}.v{layout}"

    def _prepared(self, key: str, build: Callable[[Path, bool], None], layout: int = LAYOUT) -> Path:
        folder = self._folder(key, layout)
        try:
            if folder.exists():
                if not (damaged := _damaged_file(folder)):
                    return folder
                if not self._mend:
                    raise ModelError(f"The model file {damaged} is damaged. Run `sayline models pull` to mend it.")
            if not self._fetch:
                raise ModelMissing(f"{key} is not in {self._cache_dir}. Run `sayline models pull`.")
            self._cache_dir.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                if _damaged_file(folder):
                    log.info("Preparing %s", key)
                    progress.current = progress.Progress(key)
                    self._build(folder, build)
        except OSError as error:
            if error.errno in NO_ROOM:
                raise ModelError(f"The disk of {self._cache_dir} is full, so {key} cannot be stored.") from error
            raise ModelError(f"The model {key} cannot be stored in {self._cache_dir}: {error}") from error
        finally:
            progress.current = progress.Progress()
        return folder

    def _build(self, folder: Path, build: Callable[[Path, bool], None]) -> None:
        prefix = f"{folder.name}.partial-"
        for leftover in self._cache_dir.iterdir():
            if leftover.name.startswith(prefix):
                shutil.rmtree(leftover, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=prefix, dir=self._cache_dir) as staging:
            target = Path(staging) / "model"
            target.mkdir()
            try:
                build(target, False)
            except _ConversionFailed:
                if not self._mend:
                    raise
                build(target, True)
            sums = {file.name: download.checksum(file) for file in target.iterdir()}
            (target / CHECKSUMS).write_text(json.dumps(sums))
            if folder.exists():
                folder.rename(Path(staging) / "damaged")
            target.rename(folder)


def voice_source(name: str, afresh: bool = False) -> Path:
    """A voice's original .onnx file, with its .json beside it."""
    if match := VOICE_NAME.fullmatch(name):
        file = "{lang}/{locale}/{speaker}/{quality}/".format(**match.groupdict()) + f"{name}.onnx"
        # Another voice may be newer than that revision.
        revision = DEFAULT_VOICES_REVISION if any(name in each.voices for each in LANGUAGES.values()) else None
        _download(VOICES_REPO, f"{file}.json", afresh, revision)
        return _download(VOICES_REPO, file, afresh, revision)
    path = Path(name).expanduser()
    files = sorted(path.glob("*.onnx")) if path.is_dir() else [path]
    if len(files) != 1 or not files[0].is_file():
        raise ModelError(
            f"The voice {name} is neither a Piper voice's name, such as en_US-john-medium, "
            "nor an .onnx file or a folder with exactly one."
        )
    _require(files[0].parent, (f"{files[0].name}.json",))
    return files[0]


def _fetch_whisper(repo: str, target: Path, afresh: bool) -> None:
    config = _download(repo, "config.json", afresh)
    if b'"d_model"' in config.read_bytes():
        for file in SAFETENSORS_FILES:
            _download(repo, file, afresh)
        _convert("whisper.convert", config.parent, target)
        return
    try:
        vocabulary = _download(repo, "vocabulary.txt", afresh)
    except ModelError:
        vocabulary = _download(repo, "vocabulary.json", afresh)
    for path in (vocabulary, *(_download(repo, file, afresh) for file in CTRANSLATE2_FILES)):
        shutil.copyfile(path, target / path.name)


def _download(repo: str, file: str, afresh: bool, revision: str | None = None) -> Path:
    hub, revision = cast(Any, huggingface_hub), revision or REVISIONS.get(repo)
    if not afresh and isinstance(cached := hub.try_to_load_from_cache(repo, file, revision=revision), str):
        return Path(cached)
    try:
        download.require_hub()
        return Path(hub.hf_hub_download(repo, file, revision=revision, force_download=afresh, tqdm_class=progress.Bar))
    except Exception as error:  # The hub client passes on errors of several libraries.
        folder = Path(hub.constants.HF_HUB_CACHE)
        raise download.failure(repo, file, folder, error, ", or give the path of a local copy") from error


class _ConversionFailed(ModelError):
    pass


def _convert(module: str, source: Path, target: Path) -> None:
    """In a process of its own, so that the server never holds the memory that it takes."""
    command = [sys.executable, "-P", "-m", f"{__package__}.{module}", str(source.absolute()), str(target.absolute())]
    # onnx refuses to write a file of weights whose name is taken in the working directory.
    done = subprocess.run(command, cwd=target, capture_output=True, text=True, errors="replace")
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        for number in NO_ROOM:
            if os.strerror(number) in cause:
                raise OSError(number, cause)
        raise _ConversionFailed(
            f"The model at {source} is damaged or of the wrong kind ({cause}). "
            "Replace it, or if it was downloaded, run `sayline models pull` to fetch it again."
        )


def _require(folder: Path, files: tuple[str, ...]) -> None:
    if missing := [file for file in files if not (folder / file).is_file()]:
        raise ModelError(f"The model in {folder} lacks {', '.join(missing)}. Copy it there.")


def _local_key(name: str, *files: Path) -> str:
    """Changes whenever the files do."""
    stamps = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return f"{name}-{hashlib.sha256(repr(stamps).encode()).hexdigest()[:12]}"


def _damaged_file(folder: Path) -> Path | None:
    try:
        sums: dict[str, str] = json.loads((folder / CHECKSUMS).read_bytes())
    except (FileNotFoundError, ValueError):
        return folder / CHECKSUMS
    for name, checksum in sums.items():
        if not (folder / name).is_file() or download.checksum(folder / name) != checksum:
            return folder / name
    return None
