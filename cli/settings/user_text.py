"""Files that people write by hand: what is wrong with one, in words that say how to mend it."""

import re

BOM = "\ufeff"
BACKSLASH_CURE = r"In double quotes a backslash starts an escape, so put a Windows path in single quotes: 'C:\Users\me'"
FENCE_CURE = "Take out the ``` lines, which came along with a paste"

_TOML_SLIPS = (
    ("```", FENCE_CURE),
    (r'"[^"]*\\', BACKSLASH_CURE),
    ("[“”„‘’]", "Use straight quotes, not curly ones"),
    ("[\u00a0\u200b\ufeff]", "The line has an invisible character, such as a no-break space. Type it again"),
    (r"\r.", "End lines with LF or CRLF"),
    (r"^\s*(?:;|//)", "A comment starts with #"),
    (r"^\s*[\w-]+\s*(?::|$)", "Write it as name = value"),
    (r"=\s*\d+,\d", "Write a number with a decimal point and no comma"),
    (r"""=\s*(?!true|false|[\d.]+\s*$)[^\s"'\[{]""", "Put text in quotes, and write true and false in lower case"),
)


def decoded(content: bytes) -> str:
    """With its line ends and its byte order mark as they are."""
    if b"\0" in content:
        raise ValueError("it is UTF-16, or not text at all. Save it as UTF-8")
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8. Save the file as UTF-8") from None


def toml_fault(text: str, error: Exception) -> str:
    """The parser's words, and the cure for a common slip. It does not quote the line, which may hold a key."""
    place = re.search(r"at line (\d+)", str(error))
    lines = text.split("\n")
    line = lines[min(int(place[1]), len(lines)) - 1] if place else lines[-1]
    if re.search("overwrite|twice|already exists", str(error)):
        return f"{error}. Give each key and table once"
    return ". ".join([str(error), *[cure for slip, cure in _TOML_SLIPS if re.search(slip, line)][:1]])
