"""Whether a file can be a stage."""

from pathlib import Path

from ...refusal import Refusal
from .assets import PAGES, Withheld, located
from .text import page_charset

MAX_PAGE_BYTES = 8 * 1024 * 1024


def mountable(path: str, data_dir: Path) -> Path:
    """Refuses with the cause. It reads the disk."""
    try:
        file = Path(path).expanduser()
        if not file.is_absolute():
            raise ValueError("give an absolute path, since the server does not know your working directory")
        file = file.resolve()
        if not file.is_file():
            raise ValueError(f"there is no file {file} on the server's machine")
        if file.suffix.lower() not in PAGES:
            raise ValueError("give a file that ends in .html")
        located(file.parent, file.name, data_dir)
        if file.stat().st_size > MAX_PAGE_BYTES:
            raise ValueError(f"it has over {MAX_PAGE_BYTES} bytes, the limit; move what is large into files beside it")
        page_charset(file.read_bytes())
        str(file).encode()
    except UnicodeError:
        raise Refusal(422, "path: the file's name is not UTF-8. Rename it.") from None
    except (OSError, ValueError, RuntimeError, Withheld) as error:
        raise Refusal(422, f"path: {error}.") from None
    return file
