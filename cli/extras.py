"""Parts of sayline that a call does not need, and that are installed only on request."""

from importlib.util import find_spec

from .settings import UsageError

MODULES = {"bench": ("jiwer", "matplotlib", "whisper_normalizer"), "redis": ("redis",)}


def require(extra: str, for_what: str) -> None:
    if not all(map(find_spec, MODULES[extra])):
        raise UsageError(
            f"{for_what} needs the extra `{extra}`. Install sayline again, naming every extra that you use: "
            f"`uv tool install 'sayline[{extra}] @ FOLDER_OR_GIT_URL'`, or `pip install 'FOLDER[{extra}]'`."
        )
