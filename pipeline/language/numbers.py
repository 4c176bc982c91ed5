"""Rules that spell out money, dates, times, versions, units and plain numbers."""

import re
from collections.abc import Iterable
from functools import partial

from .schema import Counted, Form, Lexicon, Rule, Say

# More digits than this are an id, and are read one by one.
MAX_AMOUNT_DIGITS = 12


def any_of(words: Iterable[str]) -> str:
    """A pattern for any of the words, the longest first. A space in one is optional."""
    return "|".join(re.escape(word).replace(r"\ ", " ?") for word in sorted(words, key=len, reverse=True))


class Numbers:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._short_months = {name[:3]: name for name in lexicon.months} | {"Sept": lexicon.months[8]}

    def rules(self) -> list[Rule]:
        lexicon = self._lexicon
        group, mark = re.escape(lexicon.group_mark), re.escape(lexicon.decimal_mark)
        amount = rf"(?P<amount>(?:[1-9]\d{{0,2}}(?:{group}\d{{3}})+(?!\d)|\d+)(?:[{mark}.]\d+)?)"
        scale = rf"(?: ?(?P<scale>{any_of(lexicon.scales)})(?!\w))?"
        currency = rf"(?P<currency>{any_of(lexicon.currencies)})"
        month = rf"(?P<month>{any_of(lexicon.months)}|(?:{any_of(self._short_months)})\b\.?)(?!\w)"
        day, year = r"(?P<day>3[01]|[12]\d|0?[1-9])", r"(?P<year>[12]\d{3})"
        month_number = r"(?P<month>1[0-2]|0?[1-9])"
        start, end = r"(?<![\w.,])", r"(?!\w|[.,]\d)"
        parts = {"day": day, "month": month, "month_number": month_number, "year": year, "start": start, "end": end}
        dates = [date.format(**parts) for date in (r"{start}{year}-{month_number}-{day}(?!\d)T?", *lexicon.dates)]
        return [
            *((pattern, partial(_spaced, self._date)) for pattern in dates),
            *((pattern, partial(_spaced, say)) for pattern, say in lexicon.times),
            (r"(?i)\b(v|version |python )(\d+(?:\.\d+)*)(?!\w)", self._named_version),
            (
                rf"{start}(?![1-9]\d{{0,2}}(?:{group}\d{{3}})+{end})\d+(?:\.\d+){{2,}}",
                lambda m: self._version(m[0]),
            ),
            (rf"(?<![\w)])[-−](?=(?:{any_of(lexicon.currencies)})?\d)", lambda _: f"{lexicon.minus} "),
            (r"(?<![\w-])(?:\d{3}-){1,2}\d{4}(?![\w-])", self._phone),
            (r"(?<![\w-])([1-9]\d{0,3}|0)[-–](?=[1-9]\d{0,3}(?![\d-]))(\d+)", self._range),
            (rf"(?<!\w){currency} ?{amount}{scale}", self._money),
            (rf"{start}{amount}{scale} ?{currency}(?!\w)", self._money),
            (
                rf"(?i)\b((?:{lexicon.before_year}|{any_of(lexicon.months)}) )((?:19|20)\d\d){end}",
                self._in_year,
            ),
            (r"\b((?:19|20)\d0)s\b", lambda m: re.sub("y$", "ie", self._spell(m[1], "year")) + "s"),
            (rf"{start}{amount}[ \u00a0\u202f]?(?P<unit>{any_of(lexicon.units)})(?![\w'’])", self._measure),
            (r"\b(\d{1,9})(?:st|nd|rd|th)\b", lambda m: self._spell(m[1], "ordinal")),
            (r"(?<![\w/.])(\d{1,6})/(\d{1,6})(?![\w/])", self._fraction),
            (r"(?<=\d) ?\* ?(?=\d)", lambda _: " × "),
            *lexicon.grammar,
            (r"#(?=\d)", lambda _: f" {lexicon.number} "),
            (r"(?<![\w.])\.(?=\d)", lambda _: "0" + lexicon.decimal_mark),
            (amount, partial(_spaced, lambda m: self._amount(m[0]))),
        ]

    def _spell(self, digits: str, form: Form = "cardinal") -> str:
        return self._lexicon.spell(int(digits), form)

    def _digits(self, digits: str) -> str:
        return " ".join(map(self._spell, digits))

    def _whole(self, digits: str) -> str:
        one_by_one = len(digits) > MAX_AMOUNT_DIGITS or digits.startswith("0")
        return self._digits(digits) if one_by_one else self._spell(digits)

    def _parts(self, amount: str) -> tuple[str, str]:
        """The digits before and after the decimal mark. Any text may have an English decimal in it."""
        ungrouped = re.sub(rf"(?<!^0){re.escape(self._lexicon.group_mark)}(?=\d{{3}}(?!\d))", "", amount)
        whole, _, fraction = ungrouped.replace(",", ".").partition(".")
        return whole, fraction.replace(".", "")

    def _amount(self, amount: str) -> str:
        whole, fraction = self._parts(amount)
        return self._whole(whole) + (f" {self._lexicon.point} {self._digits(fraction)}" if fraction else "")

    def _count(self, amount: str, name: Counted) -> str:
        return name[0] if amount == "1" else f"{self._amount(amount)} {name[1]}"

    def _measure(self, match: re.Match[str]) -> str:
        return self._count(match["amount"], self._lexicon.units[match["unit"]])

    def _money(self, match: re.Match[str]) -> str:
        major, minor = self._lexicon.currencies[match["currency"]]
        if match["scale"]:
            return f"{self._count(match['amount'], self._lexicon.scales[match['scale']])} {major[1]}"
        whole, fraction = self._parts(match["amount"])
        if len(fraction) > 2:
            return self._count(match["amount"], major)
        cents = fraction.ljust(2, "0").lstrip("0")
        if not cents:
            return self._count(whole, major)
        if not whole.strip("0"):
            return self._count(cents, minor)
        named, bare = self._count(cents, minor), self._spell(cents)
        return self._lexicon.with_cents.format(whole=self._count(whole, major), cents=named, number=bare)

    def _date(self, match: re.Match[str]) -> str:
        written = match["month"].rstrip(".")
        month = (
            self._lexicon.months[int(written) - 1] if written.isdigit() else self._short_months.get(written, written)
        )
        spoken = self._lexicon.date(match.string[: match.start()], self._spell(match["day"], "ordinal"), month)
        return spoken + (f" {self._spell(match['year'], 'year')}" if match["year"] else "")

    def _fraction(self, match: re.Match[str]) -> str:
        share = f"{match[1]} {self._lexicon.out_of} {match[2]}" if int(match[1]) <= int(match[2]) else match[0]
        return self._lexicon.fractions.get(match[0], share)

    def _in_year(self, match: re.Match[str]) -> str:
        counts_units = re.match(rf" ?(?:{any_of(self._lexicon.units)})(?!\w)", match.string[match.end() :])
        return match[0] if counts_units else match[1] + self._spell(match[2], "year")

    def _version(self, digits: str) -> str:
        return f" {self._lexicon.version_dot} ".join(map(self._whole, digits.split(".")))

    def _named_version(self, match: re.Match[str]) -> str:
        return ("version " if match[1] in "vV" else match[1]) + self._version(match[2])

    def _phone(self, match: re.Match[str]) -> str:
        if match[0].endswith("00") and len(match[0]) == len("500-1000"):
            return match[0]
        return ", ".join(map(self._digits, match[0].split("-")))

    def _range(self, match: re.Match[str]) -> str:
        return f"{match[1]} {self._lexicon.to} {match[2]}" if int(match[1]) < int(match[2]) else match[0]


def _spaced(say: Say, match: re.Match[str]) -> str:
    """Keeps the words apart from letters that touched the digits, as in `utf8`."""
    before, after = match.string[: match.start()][-1:], match.string[match.end() :][:1]
    return " " * before.isalnum() + say(match) + " " * after.isalnum()
