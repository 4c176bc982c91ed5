"""Which files are a stage's own. Its folder may be a whole project, so being in it is not enough.

A file is the stage's own if the page names it, or a file of its own does. How plainly depends on what it is:

- An image, a font, a sound or a video: any string will do.
- A script, a page or data: it is loaded or linked by name. A mere string counts if files of its kind are loaded by
  variable.
- An open part of a name stands for a number or another string, and for anything only after a folder or a stem.
- A type that pages seldom load: no mere string counts.
- What is named like settings: only its whole name, where it is loaded.
- Keys and credentials: never.
"""

import posixpath
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path, PurePosixPath

from .references import HOLE, MAX_NAME_CHARS, References, references_in
from .text import HAS_NULS, UTF_16_MARKS, page_charset, text_of

MAX_CODE_BYTES = 8 * 1024 * 1024
# Larger data is no list of files.
MAX_DATA_BYTES = 1024 * 1024
MAX_READ_FILES = 2000
MAX_POSTED_STRINGS = 10_000
MAX_HOLES = 8
# Enough to see how a file starts.
SNIFF_BYTES = 4096

PAGES = (".html", ".htm")
_CODE = (*PAGES, ".css", ".js", ".mjs", ".jsx")
_READ = (*_CODE, ".svg", ".json", ".jsonl", ".ndjson", ".geojson", ".gltf", ".csv", ".tsv", ".txt", ".md")
_MEDIA = re.compile(
    r"\.(a?png|jpe?g|gif|webp|avif|svg|ico|bmp|woff2?|[ot]tf|eot|mp[34]|m4[av]|wav|og[agv]|opus|flac|aac|web[am]|mov|vtt)"
)
_DATA = re.compile(
    r"\.(wasm|xml|topojson|glb|bin|obj|mtl|stl|hdr|glsl|wgsl|vert|frag|pdf|parquet|arrow|mmd|dot|diff|patch)"
)
_SETTINGS = re.compile(
    r"(?:^|[/._-])(?:(?:configs?|conf|(?:app)?settings|env|passwords?|private|service.?account)(?:$|[/._-])"
    r"|(?:auth|tokens?|keys?)(?:$|[/.]))"
)
_KEYS = re.compile(
    r"(?:^|/)id_(?:rsa|dsa|ecdsa|ed25519)|\.(?:pem|key|p12|pfx|jks|ppk|kdbx|env|tfstate|tfvars)$"
    r"|(?:^|[/._-])(?:credentials?|secrets?)(?!\w*\.(?:html?|css)$)(?:$|[/._-])"
)
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\[rn])+[\w+/:,-]{9}")
_NUMBER = re.compile(r"[\d._-]*\d|")

Stamp = tuple[int, int] | None
"""A file's time and size, or None if it is not there."""


class Withheld(Exception):
    """Why a file is not served, and what to do about it."""


def stamp_of(file: Path) -> Stamp:
    with suppress(OSError, ValueError):
        status = file.stat()
        return status.st_mtime_ns, status.st_size
    return None


def located(folder: Path, name: str, data_dir: Path) -> Path:
    """Both the name asked for and the place that it leads to must be plainly inside the folder. It may be missing."""
    try:
        file = (folder / name).resolve()
        parts = (*(folder / name).relative_to(folder).parts, *file.relative_to(folder).parts)
        is_private = any(parent.exists() and parent.samefile(data_dir) for parent in file.parents)
    except (OSError, ValueError, RuntimeError):
        raise Withheld("it does not lead to a file inside the stage's folder") from None
    if is_private or any(part.startswith(".") for part in parts):
        raise Withheld("dotfiles, and files in sayline's data dir, are never served")
    return file


@dataclass(frozen=True)
class _Source:
    """What one file names. The patterns are those of its names that have a hole."""

    folder: str
    stamp: Stamp
    names: References
    loaded_patterns: list[str]
    spelled_patterns: list[str]
    words: frozenset[str]

    @classmethod
    def of(cls, name: str, stamp: Stamp, found: References) -> "_Source":
        names = replace(
            found, loaded=_tidied(found.loaded), linked=_tidied(found.linked), spelled=_tidied(found.spelled)
        )
        words = frozenset(_slug(word) for word in names.spelled)
        return cls(posixpath.dirname(name), stamp, names, _patterns(names.loaded), _patterns(names.spelled), words)


class StageAssets:
    """For one mount. Files are read only as far as a request needs, and again when one of them has changed."""

    def __init__(self, page: Path, data_dir: Path) -> None:
        self.page = page
        self._data_dir = data_dir
        self._charset = "utf-8"
        self._lock = threading.Lock()
        self._own: dict[str, _Source] = {}
        self._ever_read: dict[str, _Source] = {}
        self._served: set[str] = set()
        self._posts: list[str] = []
        self._posted = _Source.of("", None, References())

    def file(self, name: str, posts: list[str]) -> Path:
        """It reads the disk, and raises Withheld. `posts` is the JSON that the agent has posted since the last time."""
        with self._lock:
            self._remember(posts)
            name = PurePosixPath(name).as_posix()
            file = located(self.page.parent, name, self._data_dir)
            if file != self.page:
                self._require_own(name)
                _require_harmless(name, file, self.page.parent)
            if _suffix(name) in _READ and len(self._served) < MAX_READ_FILES and file.is_file():
                self._served.add(name)
            return file

    def _remember(self, posts: list[str]) -> None:
        if posts:
            self._posts += [string for post in posts for string in references_in(post, ".json").spelled]
            self._posts = [*dict.fromkeys(reversed(self._posts))][:MAX_POSTED_STRINGS][::-1]
            self._posted = _Source.of("", None, References(spelled=set(self._posts)))

    def _require_own(self, name: str) -> None:
        if len(name) > MAX_NAME_CHARS:
            raise Withheld(f"its name has over {MAX_NAME_CHARS} characters")
        if any(stamp_of(self.page.parent / each) != source.stamp for each, source in self._own.items()):
            self._own = {}
        if not self._own:
            self._read(self.page.name)
        while not self._is_named(name):
            # Data is large and seldom names anything, so it comes last.
            unread = {*self._unread()}
            batch = [each for each in unread if _suffix(each) in _CODE] or unread
            if not batch or len(self._own) >= MAX_READ_FILES:
                raise Withheld(_why_not_own(name))
            for each in batch:
                self._read(each)

    def _unread(self) -> Iterator[str]:
        yield from (name for name in self._served - self._own.keys() if self._is_named(name))
        pages = self._page_folders()
        for by, source in self._own.items():
            bases = {source.folder} if _suffix(by) in PAGES else {source.folder, *pages}
            for name in (name for name in source.names.loaded if HOLE not in name and _suffix(name) in _READ):
                paths = (posixpath.normpath(posixpath.join(base, name)) for base in bases)
                yield from (path for path in paths if path not in self._own)

    def _read(self, name: str) -> None:
        stamp = stamp_of(self.page.parent / name)
        if (source := self._ever_read.get(name)) is None or source.stamp != stamp:
            source = self._ever_read[name] = _Source.of(name, stamp, self._references(name) if stamp else References())
        self._own[name] = source

    def _references(self, name: str) -> References:
        # A file that cannot be served names nothing. The request for it is told why.
        with suppress(Withheld, OSError, ValueError):
            file = located(self.page.parent, name, self._data_dir)
            limit = MAX_CODE_BYTES if _suffix(name) in _CODE else MAX_DATA_BYTES
            if file.is_file() and file.stat().st_size <= limit:
                content = file.read_bytes()
                if file == self.page:
                    self._charset = page_charset(content)
                else:
                    _require_harmless(name, file, self.page.parent)
                return references_in(text_of(content, self._charset), _suffix(name))
        return References()

    def _page_folders(self) -> set[str]:
        """An import starts from its own file, but a fetch from the page that runs it."""
        return {source.folder for name, source in self._own.items() if source.stamp and _suffix(name) in PAGES}

    def _is_named(self, name: str) -> bool:
        sources, suffix = [*self._own.values(), self._posted], _suffix(name)
        is_media = bool(_MEDIA.fullmatch(suffix))
        is_plain = is_media or not _SETTINGS.search(name.lower())
        runs = suffix in _CODE and suffix not in PAGES
        by_variable = any(each.names.runs_by_variable if runs else each.names.loads_by_variable for each in sources)
        strings_count = is_media or (is_plain and _is_usual(suffix) and (suffix in PAGES or by_variable))
        pages = self._page_folders()

        def is_word(text: str) -> bool:
            return any(_slug(text) in each.words for each in sources)

        for source in sources:
            names = source.names
            for path in {posixpath.relpath(f"/{name}", f"/{base}") for base in (source.folder, *pages)}:
                if path in names.loaded or (path in names.linked and (is_plain or suffix in PAGES)):
                    return True
                patterns = source.loaded_patterns + (source.spelled_patterns if strings_count else [])
                if strings_count and path in names.spelled:
                    return True
                if is_plain and any(_fits(path, pattern, is_media, is_word) for pattern in patterns):
                    return True
        # As in `folder + file`.
        splits = ((name[:at], name[at + 1 :]) for at, char in enumerate(name) if char == "/")
        return strings_count and any(is_word(folder) and is_word(file) for folder, file in splits)


def _is_usual(suffix: str) -> bool:
    return suffix in _READ or bool(_DATA.fullmatch(suffix))


def _why_not_own(name: str) -> str:
    whole = "Give its whole name in a src, a url(), an import or a fetch()"
    if _SETTINGS.search(name.lower()):
        return f"it is named like settings, and the page does not plainly load it. {whole}"
    return (
        f"the page does not plainly load it. {whole}, or keep such files in a folder that the page names with their "
        f"type, as in fetch(`data/${{name}}{_suffix(name)}`)"
    )


def _slug(text: str) -> str:
    """Scripts make "new-york" of "New York"."""
    return re.sub(r"[ _-]+", "-", text.strip("/").casefold())


def _suffix(name: str) -> str:
    return posixpath.splitext(name)[1].lower()


def _tidied(names: set[str]) -> set[str]:
    # A hole before the first slash may be the address of the page's own folder.
    names = names | {name[2:] for name in names if name.startswith(f"{HOLE}/")}
    return {posixpath.normpath(name) if "/" in name else name for name in names}


def _patterns(names: set[str]) -> list[str]:
    """Only those that fix a type or a folder."""
    return [name for name in names if 0 < name.count(HOLE) <= MAX_HOLES and re.search(r"\w[./]|\.\w+$", name)]


def _fits(path: str, pattern: str, is_media: bool, is_word: Callable[[str], bool]) -> bool:
    start, *rest = pattern.split(HOLE)
    if not (path.startswith(start) and path.endswith(rest[-1])):
        return False
    has_folder, has_type = bool(re.search(r"\w/", start)), bool(re.search(r"\.\w+$", rest[-1]))
    has_stem = bool(re.search(r"\w[_-]$", start))
    is_open = (has_folder or has_stem) if is_media else (has_type and (has_folder or has_stem))

    def fills(text: str, after: str) -> bool:
        anything = is_open or (is_media and after.endswith("/"))
        return (anything and (has_folder or "/" not in text)) or bool(_NUMBER.fullmatch(text)) or is_word(text)

    ends = {len(start)}
    for before, fixed in pairwise([start, *rest]):
        places = [at for at in range(len(path) + 1) if path.startswith(fixed, at)]
        ends = {at + len(fixed) for at in places if any(end <= at and fills(path[end:at], before) for end in ends)}
    return len(path) in ends


def _require_harmless(name: str, file: Path, folder: Path) -> None:
    if _MEDIA.fullmatch(file.suffix.lower()):
        return
    head = b""
    if file.is_file():
        with file.open("rb") as opened:
            head = opened.read(SNIFF_BYTES)
    if any(_KEYS.search(each.lower()) for each in (name, file.relative_to(folder).as_posix())) or _PRIVATE_KEY.search(
        head
    ):
        raise Withheld("by its name or its content it holds keys or credentials, and such files are never served")
    if _suffix(name) in (".css", ".js", ".mjs") and b"\0" in head[:4] and not head.startswith(UTF_16_MARKS):
        raise Withheld(HAS_NULS)
