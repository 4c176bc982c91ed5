"""Finds the names of files in a stage's markup, styles, scripts and data. Comments and prose name nothing.

A name that a script puts together, as in `img/${n}.png` or "img/" + n + ".png", has a HOLE for each part that only
running it would give.
"""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import unquote

HOLE = "\0"
MAX_NAME_CHARS = 300

_LOADING_ATTRIBUTES = ("src", "href", "xlink:href", "poster", "data", "background")
_IN_STYLE = re.compile(
    r"""url\(\s*+(?:"([^"\n]*+)"|'([^'\n]*+)'|([^()\s]*+))|@import\s*+["']([^"'\n]*+)""", re.IGNORECASE
)
_IN_MARKUP = re.compile(r"""\b(?:src|href|poster)=(?:"([^"]*+)"|'([^']*+)'|([^\s>]*+))""")
_STYLE_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_QUOTED = re.compile(r""""((?:[^"\\\n]|\\.)*+)"|'((?:[^'\\\n]|\\.)*+)'""")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
# What comes right before an address in a script.
_LOADER = re.compile(
    r"""(?:\b(?:fetch|import|importScripts|Worker|Request|addModule|d3\.(?:json|csv|tsv|text))\s*+\(
    |\.open\(\s*+(?:["'](?i:get)["']|\w++)\s*+,
    |(?P<literal_only>\b(?:from|import)\b|\b(?:URL|Audio|(?:load|fetch|getJSON)\w*+)\s*+\(
    |(?:\.src|\.href|url|Url|URL)\s*+=))\s*+""",
    re.VERBOSE,
)
_RUNS_BY_VARIABLE = re.compile(
    r"""createElement\(\s*+["'`](?:script|link)["'`]|\b(?:import|importScripts|Worker|addModule)\s*+\(\s*+(?!new\b)[\w$]"""
)
_TOKEN = re.compile(
    r"""\s*+(?:(?P<comment>//[^\r\n]*+|/\*.*?(?:\*/|\Z))
    |(?P<string>"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?)|(?P<word>[\w$]++)|(?P<mark>\S))""",
    re.VERBOSE | re.DOTALL,
)
_TEMPLATE_TEXT = re.compile(r"((?:[^`\\$]|\\.|\$(?!\{))*+)(`|\$\{|\\?\Z)", re.DOTALL)
_REGEX_REST = re.compile(r"(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,500}+\]){1,2000}+/")
_KEYWORDS = frozenset(("return", "case", "typeof", "in", "of", "else", "await", "yield", "new", "void", "default"))


@dataclass
class References:
    loaded: set[str] = field(default_factory=set[str])
    """Addresses in a place where they can only be loaded."""
    linked: set[str] = field(default_factory=set[str])
    """Addresses of links."""
    spelled: set[str] = field(default_factory=set[str])
    """Every short string. One may be a file's name, a part of one, or nothing of the kind."""
    loads_by_variable: bool = False
    runs_by_variable: bool = False
    """Some script or style that it loads has a name that only running it would give."""

    def load(self, address: str) -> None:
        if name := _name_in(address):
            self.loaded.add(name)

    def spell(self, text: str) -> None:
        if len(text) <= MAX_NAME_CHARS:
            self.spelled.update(filter(None, (text, _name_in(text))))


def references_in(text: str, suffix: str) -> References:
    found = References()
    match suffix:
        case ".html" | ".htm" | ".svg":
            _Markup(found).read(text)
        case ".css":
            _read_style(text, found)
        case ".js" | ".mjs" | ".jsx":
            _Script(text, found).read()
        case ".csv" | ".tsv" | ".txt":
            for line in text.splitlines():
                for cell in (line, *re.split(r"[,;\t]", line)):
                    found.spell(cell.strip(' "'))
        case ".md":
            for address in re.findall(r"\]\(([^()\s]++)", text):
                found.spell(address)
        case _:
            for string in _strings(text):
                found.spell(string)
    return found


def _name_in(address: str) -> str:
    """Nothing for an address on another server."""
    name = re.split(r"[?#]", address.strip(), maxsplit=1)[0]
    if len(name) > MAX_NAME_CHARS or re.match(r"[a-zA-Z][\w+.-]*:|//", name):
        return ""
    return unquote(name.replace("%00", "")).replace("\\", "/")


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: found[3] or chr(int(found[1] or found[2], 16)), text).replace(HOLE, " ")


def _strings(text: str) -> list[str]:
    return [_unescaped(found[1] or found[2] or "") for found in _QUOTED.finditer(text)]


def _read_style(text: str, found: References) -> None:
    text = _STYLE_COMMENT.sub("", text)
    for groups in _IN_STYLE.findall(text):
        found.load(_unescaped("".join(groups)))
    # As in image-set().
    for string in _strings(text):
        found.spell(string)


class _Markup(HTMLParser):
    def __init__(self, found: References) -> None:
        super().__init__()
        self._found = found
        self._inside = self._type = self._base = ""

    def read(self, text: str) -> None:
        # The parser takes an unknown `<![name[` for an error. Browsers take it for a comment.
        self.feed(re.sub(r"<!\[(?!CDATA\[)", "<! [", text))
        self.close()
        self._found.loaded = {self._base + name for name in self._found.loaded}
        self._found.linked = {self._base + name for name in self._found.linked}

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        found, values = self._found, {name: value or "" for name, value in attrs}
        self._inside, self._type = tag, values.get("type", "").lower()
        for name, value in values.items():
            if tag == "base" and name == "href":
                self._base = "".join(_name_in(value).rpartition("/")[:2])
            elif tag in ("a", "area") and name == "href":
                found.linked.add(_name_in(value))
            elif name in _LOADING_ATTRIBUTES:
                found.load(value)
            elif name.endswith("srcset"):
                for candidate in value.split(","):
                    found.load(candidate.strip().partition(" ")[0])
            elif name == "style":
                _read_style(value, found)
            elif name == "srcdoc":
                _Script.read_markup_in(value, found)
            elif name.startswith("on"):
                _Script(value, found).read()
            elif name == "content" and values.get("http-equiv", "").lower() == "refresh":
                found.linked.add(_name_in(value.partition("=")[2].strip("'\"")))
            elif name not in ("class", "title", "alt", "placeholder"):
                found.spell(value)

    def handle_endtag(self, tag: str) -> None:
        self._inside = ""

    def handle_data(self, data: str) -> None:
        if self._inside == "style":
            _read_style(data, self._found)
        elif self._inside == "script" and self._type == "importmap":
            for address in _strings(data):
                self._found.load(f"{address}{HOLE}.js" if address.endswith("/") else address)
        elif self._inside == "script":
            _Script(data, self._found).read()
        elif self._inside in ("option", "button"):
            self._found.spell(data.strip())


@dataclass
class _Sum:
    """Operands that are joined by `+`, or the parts of a template."""

    text: str = ""
    is_loaded: bool = False
    after_operand: bool = False
    in_template: bool = False


class _Script:
    """No parser: it knows only enough of JavaScript to tell strings from comments, and to follow a sum."""

    def __init__(self, source: str, found: References) -> None:
        self._source, self._found, self._at = source, found, 0
        self._loaders = {match.end(): not match["literal_only"] for match in _LOADER.finditer(source)}
        # One for each bracket that is open.
        self._sums = [_Sum()]
        found.runs_by_variable |= bool(_RUNS_BY_VARIABLE.search(source))

    @staticmethod
    def read_markup_in(text: str, found: References) -> None:
        for groups in (*_IN_MARKUP.findall(text), *_IN_STYLE.findall(text)):
            found.load("".join(groups))

    def read(self) -> None:
        last = ""
        while token := _TOKEN.match(self._source, self._at):
            self._at, kind = token.end(), token.lastgroup or ""
            text, at = token[kind], token.start(kind)
            if kind == "comment":
                continue
            if kind == "string":
                self._found.spell(string := _unescaped(text[1:-1]))
                self._operand(string, at)
            elif kind == "word" and last == ".":
                pass
            elif kind == "word" and text not in _KEYWORDS:
                self._operand(HOLE, at)
            else:
                self._found.loads_by_variable |= kind == "word" and self._loaders.get(at, False)
                self._mark(text, at)
            last = text
        self._end()

    def _mark(self, mark: str, at: int) -> None:
        current = self._sums[-1]
        if mark == "+":
            current.after_operand = False
        elif mark == "`":
            self._operand("", at)
            self._template()
        elif mark in ("(", "[", "{"):
            if not current.after_operand:
                self._operand(HOLE, at)
            self._sums.append(_Sum())
        elif mark in (")", "]", "}") and len(self._sums) > 1:
            self._end()
            self._sums.pop()
            if self._sums[-1].in_template:
                self._template()
        elif mark == "/" and not current.after_operand and (rest := _REGEX_REST.match(self._source, self._at)):
            self._operand(HOLE, at)
            self._at = rest.end()
        elif mark != ".":
            self._end()

    def _operand(self, text: str, at: int) -> None:
        if self._sums[-1].after_operand:
            self._end()
        current = self._sums[-1]
        if not current.text and at in self._loaders:
            current.is_loaded = self._loaders[at] or text != HOLE
        current.text += text
        current.after_operand = True

    def _template(self) -> None:
        part, current = _TEMPLATE_TEXT.match(self._source, self._at), self._sums[-1]
        assert part
        self._at, current.in_template = part.end(), part[2] == "${"
        current.text += _unescaped(part[1]) + HOLE * current.in_template
        if current.in_template:
            self._sums.append(_Sum())

    def _end(self) -> None:
        done = self._sums[-1]
        if done.is_loaded:
            self._found.load(done.text)
            self._found.loads_by_variable |= not _name_in(done.text).strip(f"{HOLE}./") and HOLE in done.text[:3]
        if done.text.strip(HOLE):
            self._found.spell(done.text)
            self.read_markup_in(done.text, self._found)
        done.text, done.is_loaded, done.after_operand = "", False, False
