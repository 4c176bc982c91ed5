"""The words that each language has for symbols, units and abbreviations."""

from collections.abc import Mapping
from dataclasses import dataclass

# The form after "one", and the form after any other amount.
Counted = tuple[str, str]


@dataclass(frozen=True)
class Lexicon:
    lang: str
    decimal_mark: str
    group_mark: str
    point: str
    """Said for the decimal mark."""
    version_dot: str
    dot: str
    to: str
    out_of: str
    fractions: Mapping[str, str]
    minus: str
    number: str
    code_block: str
    months: tuple[str, ...]
    before_year: str
    """A pattern for the words after which four digits are a year."""
    scales: Mapping[str, Counted]
    currencies: Mapping[str, tuple[Counted, Counted]]
    units: Mapping[str, Counted]
    symbols: Mapping[str, str]
    titles: Mapping[str, str]
    """Abbreviations that never end a sentence."""
    abbreviations: Mapping[str, str]


def _counted(table: str) -> dict[str, Counted]:
    """Reads lines of `written, written: one / many`."""
    entries: dict[str, Counted] = {}
    for line in table.strip().splitlines():
        written, _, spoken = line.partition(":")
        one, _, many = spoken.partition("/")
        entries |= {key.strip(): (one.strip(), many.strip()) for key in written.split(",")}
    return entries


_DOLLARS = (("one dollar", "dollars"), ("one cent", "cents"))
_EUROS = (("one euro", "euros"), ("one cent", "cents"))
_POUNDS = (("one pound", "pounds"), ("one penny", "pence"))

ENGLISH = Lexicon(
    lang="en",
    decimal_mark=".",
    group_mark=",",
    point="point",
    version_dot="point",
    dot="dot",
    to="to",
    out_of="out of",
    fractions={"1/2": "one half", "1/3": "one third", "1/4": "one quarter", "24/7": "twenty-four seven"},
    minus="minus",
    number="number",
    code_block="Code block.",
    months=(
        *("January", "February", "March", "April", "May", "June"),
        *("July", "August", "September", "October", "November", "December"),
    ),
    before_year="in|since|until|by|from|before|after|year|early|late",
    scales=_counted("""
        k, K, thousand: one thousand / thousand
        M, million: one million / million
        B, bn, billion: one billion / billion
    """),
    currencies={"$": _DOLLARS, "USD": _DOLLARS, "€": _EUROS, "EUR": _EUROS, "£": _POUNDS, "GBP": _POUNDS},
    units=_counted("""
        %: one percent / percent
        ns: one nanosecond / nanoseconds
        µs, μs: one microsecond / microseconds
        ms: one millisecond / milliseconds
        s, sec, secs: one second / seconds
        min, mins: one minute / minutes
        h, hr, hrs: one hour / hours
        kB, KB, KiB: one kilobyte / kilobytes
        MB, MiB: one megabyte / megabytes
        GB, GiB: one gigabyte / gigabytes
        TB, TiB: one terabyte / terabytes
        MB/s: one megabyte per second / megabytes per second
        Mbps, Mbit/s: one megabit per second / megabits per second
        Hz: one hertz / hertz
        kHz: one kilohertz / kilohertz
        MHz: one megahertz / megahertz
        GHz: one gigahertz / gigahertz
        mm: one millimetre / millimetres
        cm: one centimetre / centimetres
        m: one metre / metres
        km: one kilometre / kilometres
        km/h: one kilometre per hour / kilometres per hour
        mph: one mile per hour / miles per hour
        g: one gram / grams
        kg: one kilogram / kilograms
        lb, lbs: one pound / pounds
        px: one pixel / pixels
        °: one degree / degrees
        °C: one degree Celsius / degrees Celsius
        °F: one degree Fahrenheit / degrees Fahrenheit
        x, ×: one times / times
        k, K: one thousand / thousand
    """),
    symbols={
        "->": "to",
        "=>": "to",
        "→": "to",
        "&&": "and",
        "&": "and",
        "+": "plus",
        "@": "at",
        "/": "slash",
        "==": "equals",
        "=": "equals",
        "!=": "is not",
        "<=": "at most",
        ">=": "at least",
        "%": "percent",
        "<": "less than",
        ">": "greater than",
        "||": "or",
        "~": "about",
        "≈": "about",
        "×": "times",
        "*": "star",
    },
    titles={
        "Dr.": "Doctor",
        "Mr.": "Mister",
        "Mrs.": "Missus",
        "Ms.": "Miz",
        "Prof.": "Professor",
        "e.g.": "for example",
        "i.e.": "that is",
        "vs.": "versus",
        "approx.": "approximately",
    },
    abbreviations={
        "etc.": "et cetera",
        "Inc.": "Incorporated",
        "Ltd.": "Limited",
        "Jr.": "Junior",
        "a.m.": "A-M",
        "p.m.": "P-M",
        "U.S.": "U-S",
        "w/o": "without",
        "and/or": "and or",
    },
)

_CENT = ("ein Cent", "Cent")
_DOLLAR = (("ein Dollar", "Dollar"), _CENT)
_EURO = (("ein Euro", "Euro"), _CENT)
_PFUND = (("ein Pfund", "Pfund"), ("ein Penny", "Pence"))

GERMAN = Lexicon(
    lang="de",
    decimal_mark=",",
    group_mark=".",
    point="Komma",
    version_dot="Punkt",
    dot="Punkt",
    to="bis",
    out_of="von",
    fractions={"1/2": "ein halb", "1/3": "ein Drittel", "1/4": "ein Viertel", "24/7": "rund um die Uhr"},
    minus="minus",
    number="Nummer",
    code_block="Codeblock.",
    months=(
        *("Januar", "Februar", "März", "April", "Mai", "Juni"),
        *("Juli", "August", "September", "Oktober", "November", "Dezember"),
    ),
    before_year="seit|bis|ab|vor|nach|jahr|jahre|anfang|ende",
    scales=_counted("""
        k, Tsd.: eintausend / tausend
        Mio., Mio, Million, Millionen: eine Million / Millionen
        Mrd., Mrd, Milliarde, Milliarden: eine Milliarde / Milliarden
    """),
    currencies={
        "$": _DOLLAR,
        "USD": _DOLLAR,
        "€": _EURO,
        "EUR": _EURO,
        "Euro": _EURO,
        "£": _PFUND,
        "GBP": _PFUND,
    },
    units=_counted("""
        %: ein Prozent / Prozent
        ns: eine Nanosekunde / Nanosekunden
        µs, μs: eine Mikrosekunde / Mikrosekunden
        ms: eine Millisekunde / Millisekunden
        s, Sek, Sekunde: eine Sekunde / Sekunden
        min, Min, Minute: eine Minute / Minuten
        h, Std, Stunde: eine Stunde / Stunden
        Uhr: ein Uhr / Uhr
        kB, KB, KiB: ein Kilobyte / Kilobyte
        MB, MiB: ein Megabyte / Megabyte
        GB, GiB: ein Gigabyte / Gigabyte
        TB, TiB: ein Terabyte / Terabyte
        MB/s: ein Megabyte pro Sekunde / Megabyte pro Sekunde
        Mbps, Mbit/s: ein Megabit pro Sekunde / Megabit pro Sekunde
        Hz: ein Hertz / Hertz
        kHz: ein Kilohertz / Kilohertz
        MHz: ein Megahertz / Megahertz
        GHz: ein Gigahertz / Gigahertz
        mm: ein Millimeter / Millimeter
        cm: ein Zentimeter / Zentimeter
        m: ein Meter / Meter
        km: ein Kilometer / Kilometer
        km/h: ein Kilometer pro Stunde / Kilometer pro Stunde
        g: ein Gramm / Gramm
        kg: ein Kilogramm / Kilogramm
        px: ein Pixel / Pixel
        °: ein Grad / Grad
        °C: ein Grad Celsius / Grad Celsius
        °F: ein Grad Fahrenheit / Grad Fahrenheit
        x, ×: einmal / mal
        Mio., Mio, Million: eine Million / Millionen
        Mrd., Mrd, Milliarde: eine Milliarde / Milliarden
    """),
    symbols={
        "->": "zu",
        "=>": "zu",
        "→": "zu",
        "&&": "und",
        "&": "und",
        "+": "plus",
        "@": "at",
        "/": "Slash",
        "==": "gleich",
        "=": "gleich",
        "!=": "ungleich",
        "<=": "höchstens",
        ">=": "mindestens",
        "%": "Prozent",
        "<": "kleiner als",
        ">": "größer als",
        "||": "oder",
        "~": "etwa",
        "≈": "etwa",
        "×": "mal",
        "*": "Stern",
    },
    titles={
        "Dr.": "Doktor",
        "Prof.": "Professor",
        "Hr.": "Herr",
        "Nr.": "Nummer",
        "ca.": "circa",
        "z. B.": "zum Beispiel",
        "d. h.": "das heißt",
        "u. a.": "unter anderem",
        "bzw.": "beziehungsweise",
        "ggf.": "gegebenenfalls",
        "evtl.": "eventuell",
        "inkl.": "inklusive",
        "vs.": "versus",
    },
    abbreviations={"usw.": "und so weiter", "etc.": "et cetera", "und/oder": "und oder"},
)

LEXICONS = {lexicon.lang: lexicon for lexicon in (ENGLISH, GERMAN)}
