"""Rules that read code, addresses, ids and measurements as a programmer would. They run before those for prose."""

import re
from collections.abc import Iterable

from .entries import spelling_of
from .numbers import any_of
from .schema import Language, Rule

# Enough of a hash or an id to find it on the screen.
REFERENCE_CHARS = 4

_STATUS = "20[0124]|30[1247]|40[0-9]|41[0358]|42[29]|50[0-4]"
_TAG = r"<(/?)([A-Za-z][\w.-]*)(?: [^<>\n]*)?/?>"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_SOURCE_FILE = (
    r"\.(?:py|[jt]sx?|[cm]js|rs|go|java|kt|rb|php|[ch](?:pp)?|cs|swift|sh|s?css|html|json|ya?ml|toml|md|sql|vue)"
)


def pronunciations(vocabulary: Iterable[str]) -> list[Rule]:
    """From entries such as `k9s = canines`. The first for a spelling counts."""
    said = {spelling_of(entry).casefold(): entry.split(" = ")[1] for entry in reversed([*vocabulary]) if " = " in entry}
    spellings = "|".join(map(re.escape, sorted(said, key=len, reverse=True)))
    return [(rf"(?i)(?<![^\W_])(?:{spellings})(?![^\W_])", lambda m: said.get(m[0].casefold(), m[0]))] if said else []


class CodeReader:
    def __init__(self, language: Language) -> None:
        self._code, self._lexicon = language.code, language.lexicon

    def spans(self) -> list[Rule]:
        """In a code span every sign means something, which in prose might be markup."""
        return [(r"(?<!`)(`{1,2})([^`\n]{1,300})\1(?!`)", lambda m: self._span(m[2].strip()))]

    def rules(self) -> list[Rule]:
        code, marks = self._code, self._code.marks
        units = "[wdhms]"
        return [
            (rf"(?<![\w>]){_TAG}", self._tag),
            (r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", lambda m: f"{code.an_id} {self._reference(m[0])}"),
            (r"\b0x([0-9a-fA-F]+)\b", lambda m: f"{code.hexadecimal} {self._reference(m[1].lstrip('0') or '0')}"),
            (r"(?<![^\W_])(?=[a-f]{0,63}\d)(?=\d{0,63}[a-f])[0-9a-f]{7,}(?![^\W_])", lambda m: self._reference(m[0])),
            (r"(?<![^\W_])[A-Za-z0-9]{16,}(?![^\W_])", self._id),
            (rf"(?<![\w.])((?:{_OCTET}\.){{3}}{_OCTET})(?::(\d{{1,5}}))?(?!\w|\.\d)", self._address),
            (rf"(?<=\w)({_SOURCE_FILE}):(\d+)(?::\d+)?\b", lambda m: f"{m[1]}, {code.line} {m[2]}"),
            (
                r"(localhost|(?<=\w)\.[a-z]{2,9}|(?<!\S)):(\d{2,5})\b",
                lambda m: f"{m[1]} {code.port} {self._port(m[2])}",
            ),
            (rf"(?i)\b({code.port}s?) (\d{{3,5}})\b", lambda m: f"{m[1]} {self._port(m[2])}"),
            (rf"(?i)(?<![^\W_])(?:{any_of(code.names)})(?![^\W_])", lambda m: code.names.get(m[0].lower(), m[0])),
            (r"\bO\(([^()\n]{1,30})\)", lambda m: f"O {code.of} {m[1]}"),
            (r"(?<=[\w)])(?:\^|\*\*)(\d+|[a-z])\b(?!\*\*)|(?<=[a-z)])([²³])", self._power),
            (rf"(?i)(?:\b({code.before_duration}) )?(?<![\w.])({_STATUS})s\b", self._statuses),
            (
                rf"(?i)\b({code.before_status}) ({_STATUS})(?=[.,;:!?)]?(?:\s|$))(?! ?[a-z]+s\b(?<!\bis)(?<!\bwas))",
                self._one_status,
            ),
            (rf"(?<![\w.,$€£])(?:\d+{units} ?){{1,4}}\d+(?:\.\d+)?{units}\b|(?<![\w.,$€£])\d+[wd]\b", self._duration),
            # Before a plural it is millions, and after "cpu" thousandths.
            (
                r"(?i:(cpu:? )|(?<![\w.,$€£]))(\d+)m\b(?=( (?!as\b|is\b|was\b|plus\b|thus\b)[a-z]+[^s\W]s\b)?)",
                self._lone_m,
            ),
            (rf"(?<=\d)( ?[A-Za-z]{{1,12}})/({any_of(code.rates)})\b(?!/)", self._rate),
            (r"(?<![\w.,$€£])(\d+(?:\.\d+)?)M\b", lambda m: f"{m[1]} {self._lexicon.scales[self._million][1]}"),
            (r"(?<![\w-])--(?=[a-z]{2})", f"{marks['-']} {marks['-']} "),
            (r"(?<=\w )-([a-zA-Z]{1,3})(?![\w-])", lambda m: f"{marks['-']} {'-'.join(m[1].upper())}"),
            (r"(?<![\w*])\*(?=\.\w)|(?<=[_/])\*(?=[./])", f" {marks['*']} "),
            (r"(?<![\w~])~(?=/)", f"{code.home} "),
            (r"\[::1\](?::(\d{1,5}))?", lambda m: "localhost" + (f" {code.port} {self._port(m[1])}" if m[1] else "")),
            (r"[✅✓✔]\ufe0f?(?=[^❌✗✘]{0,300}[❌✗✘])|[❌✗✘][^✅✓✔]{0,300}[✅✓✔]|[❌✗✘]", self._verdicts),
            (r"(?<![\w.])(\.{1,2})(?=/)", lambda m: f"{marks['.']} " * len(m[1])),
            (r"(?<=\w)~(?=\d)", f" {marks['~']} "),
            (r"(?<![\w$])\$(?=\{?[A-Z_]{2})", f"{marks['$']} "),
        ]

    @property
    def _million(self) -> str:
        return next(name for name in self._lexicon.scales if name.startswith("M"))

    def _span(self, text: str) -> str:
        code, marks = self._code, self._code.marks
        if not re.search(r"[^\W_]", text):
            named = marks.get(text) or (len(text) > 1 and (code.operators.get(text) or self._lexicon.symbols.get(text)))
            return named or " ".join(marks.get(char, "") for char in text[:REFERENCE_CHARS])
        spaced = "|".join(re.escape(each) for each in sorted(code.operators, key=len, reverse=True))
        longer = "|".join(re.escape(each) for each in code.operators if len(each) > 1)
        rules: list[Rule] = [
            (rf"(?<![\w>]){_TAG}", self._tag),
            # A package's version, as in a requirement.
            (r"(?<=[a-z][<>=~]=)(\d+)\.([1-9]\d)\b(?!\.)", lambda m: f"{m[1]} {self._lexicon.point} {m[2]}"),
            (rf"(?<= )(?:{spaced})(?= |$)|{longer}", lambda m: f" {code.operators[m[0]]} "),
            (r"(?<![\w~])~(?![\w=~])", lambda _: f" {code.home} "),
            (r"(?<=\w)\^+(?!\w)|\$(?=\d)", lambda m: "".join(f" {marks[char]} " for char in m[0])),
            (r"(?<=[\w)])[<>](?=-?\d+(?![\w>]))|(?<=\w)>(?=\w)", lambda m: f" {marks[m[0]]} "),
            (r"(?<![\w!])!(?=[\w(!])", lambda _: f" {code.negation} "),
            (
                r"(?<=[A-Za-z])<(?=[\w&][^<>]*>)|(?<=\b(?:list|dict))\[|(?<=[a-z]{3})\[(?=[A-Z]|str|int)",
                lambda _: f" {code.of} ",
            ),
            (r"""\[\]|\{\}|(?<!\w)(?:""|'')""", lambda m: f" {marks[m[0]]} "),
            (r"(?<!\w)\*+|\*+(?![\w*])|^[#^]|\\|(?<= )\.$", lambda m: "".join(f" {marks[char]} " for char in m[0])),
            (r"(?<![\w-])-(?=[a-zA-Z]{4})", lambda _: f"{marks['-']} "),
            (r"^-([a-zA-Z]{1,3})\b", lambda m: f"{marks['-']} {'-'.join(m[1].upper())}"),
            (r"(?<![O\s])\((?!\))|(?<=\w)\[|(?<= )\(|(?<=[^\s=<-])>+(?!=)", lambda _: " "),
        ]
        for pattern, say in rules:
            text = re.sub(pattern, say, text)
        return " ".join(text.split())

    def _verdicts(self, match: re.Match[str]) -> str:
        """A tick is only decoration, unless a cross is near it."""
        good, bad = (f" {each} " for each in self._code.verdicts)
        return re.sub("[❌✗✘]", bad, re.sub("[✅✓✔]", good, match[0]))

    def _tag(self, match: re.Match[str]) -> str:
        return f"{self._code.closing} {match[2]}" if match[1] else match[2]

    def _reference(self, text: str) -> str:
        """With hyphens, or an A would be read as a word."""
        return "-".join(self._digit(char) if char.isdigit() else char.upper() for char in text[:REFERENCE_CHARS])

    def _digit(self, digits: str) -> str:
        return self._lexicon.spell(int(digits), "cardinal")

    def _digits(self, digits: str) -> str:
        return " ".join(map(self._digit, digits))

    def _id(self, match: re.Match[str]) -> str:
        """Unlike in a long name, letters and digits take turns in it."""
        is_id = len(re.findall(r"\d[A-Za-z]|[A-Za-z]\d", match[0])) >= 4
        return f" {self._code.an_id} {self._reference(match[0])}" if is_id else match[0]

    def _address(self, match: re.Match[str]) -> str:
        octets = (self._digits(part) if len(part) == 3 else self._digit(part) for part in match[1].split("."))
        port = f", {self._code.port} {self._port(match[2])}" if match[2] else ""
        return f" {self._lexicon.dot} ".join(octets) + port

    def _port(self, digits: str) -> str:
        if len(digits) <= 2 or digits.endswith("000"):
            return self._digit(digits)
        if len(digits) == 4 and "0" not in digits[::2]:
            return f"{self._digit(digits[:2])} {self._digit(digits[2:])}"
        return self._digits(digits)

    def _status(self, digits: str) -> str:
        if digits.endswith("00"):
            return self._digit(digits)
        rest = f"{self._code.zero} {self._digit(digits[2])}" if digits[1] == "0" else self._digit(digits[1:])
        return f"{self._digit(digits[0])} {rest}"

    def _one_status(self, match: re.Match[str]) -> str:
        return f"{match[1]} {self._status(match[2])}"

    def _statuses(self, match: re.Match[str]) -> str:
        """After a word such as "took", it is seconds."""
        return match[0] if match[1] else self._status(match[2]) + self._code.plural

    def _power(self, match: re.Match[str]) -> str:
        exponent, powers = match[1] or {"²": "2", "³": "3"}[match[2]], self._code.powers
        return " " + (powers.get(exponent) or f"{powers['']} {exponent}")

    def _duration(self, match: re.Match[str]) -> str:
        parts = ((amount, self._code.durations[unit]) for amount, unit in re.findall(r"([\d.]+)([a-z])", match[0]))
        return " ".join(one if amount == "1" else f"{amount} {many}" for amount, (one, many) in parts)

    def _lone_m(self, match: re.Match[str]) -> str:
        if match[1]:
            return f"{match[1]}{match[2]} milli"
        return f"{match[2]} {self._lexicon.scales[self._million][1]}" if match[3] else self._duration(match)

    def _rate(self, match: re.Match[str]) -> str:
        what, rates = match[1].strip(), self._code.rates
        if f"{what}/{match[2]}" in self._lexicon.units:
            return match[0]
        return f" {what if what in self._lexicon.units else rates.get(what, what)} {self._code.per} {rates[match[2]]}"
