"""`sayline transcript`."""

import argparse
import html
import json
import os
import re
import sys
import unicodedata
from dataclasses import asdict
from datetime import datetime
from itertools import groupby

from ...pipeline.say import MOVES
from ...signaling.calls.transcript import Item, latest, visits
from ...signaling.storage.archive import StoredCall, open_archive
from ..settings import Settings, UsageError
from .rooms import room_named

# A turn's length is not stored, so its cue lasts as long as it takes to read.
READING_CHARS_PER_S = 15
SHORTEST_CUE_S = 1.0

# What a terminal would obey, or what would reorder a line.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_NOTES = {"joined": "{} joined", "left": "{} left", "reset": "{} starts afresh", "ended": "Call ended"}
# In place of the time and the speaker, so that no further line of a text can pass for a line of its own.
_GOES_ON = "\n        | "


def run(settings: Settings, flags: argparse.Namespace) -> None:
    if flags.list and (flags.visit or flags.format not in ("text", "json")):
        raise UsageError("--list takes no --visit, and its formats are text and json.")
    with open_archive(file := settings.data_dir / "calls.db") as archive:
        calls = archive.calls()
        if flags.list and not flags.room:
            output = _list_as_json(calls) if flags.format == "json" else _list_as_text(calls)
        else:
            room = room_named(flags.room or ("home" if flags.visit else ""), [call.room for call in calls])
            output = _of_a_call(room, visits(archive.entries(room), settings.voicebot_name), flags)
        if archive.broken:
            print(f"The database {file} is damaged ({archive.broken}). This is what is intact.", file=sys.stderr)
    _print(output, sys.stdout.encoding if flags.format == "text" else "utf-8")


def _of_a_call(room: str, stored: list[list[Item]], flags: argparse.Namespace) -> str:
    if flags.list:
        return _visits_as_json(stored) if flags.format == "json" else _visits_as_text(stored)
    number: int | None = flags.visit
    if number and number > len(stored):
        raise UsageError(
            f"{room} has no visit {number}. `sayline transcript {room} --list` shows the {len(stored)} it has."
        )
    items = stored[number - 1] if number else latest(stored)
    if damaged := [item.state for visit in stored for item in visit if item.type == "damaged"]:
        more = f", and {len(damaged) - 1} more" * (len(damaged) > 1)
        print(f"{room} is damaged ({damaged[0]}{more}). What is intact is shown.", file=sys.stderr)
    if not any(item.text or item.unspoken for item in items):
        print(f"Nothing has been said in {'that visit' if number else room}.", file=sys.stderr)
    return {"text": _as_text, "json": _as_json}.get(flags.format, _as_vtt)(room, items)


def _print(output: str, encoding: str) -> None:
    try:
        sys.stdout.buffer.write(output.encode(encoding, errors="replace"))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        # The reader has had enough, as `head` does. Python would complain once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _local(at: float) -> datetime:
    return datetime.fromtimestamp(at).astimezone()


def _lines(text: str) -> list[str]:
    return [_CONTROL.sub("\ufffd", line) for line in text.splitlines() if line.strip()]


def _as_text(room: str, items: list[Item]) -> str:
    days: list[str] = []
    for day, of_day in groupby(items, lambda item: _local(item.at).date()):
        rows = (
            f"{_local(item.at):%H:%M:%S}  " + _GOES_ON.join(map(_tight, _lines(_describe(item)))) for item in of_day
        )
        days.append("\n".join([f"{room}, {day}", "", *rows, ""]))
    return "\n".join(days)


def _tight(line: str) -> str:
    """A run of spaces could push the rest of a line to the start of the terminal's next one."""
    return re.sub(r"\s+", " ", line)


def _inside(text: object) -> str:
    """An agent's words in a remark on the person's line, which they must not be able to close."""
    return _tight(unicodedata.normalize("NFKC", str(text))).replace("[", "(").replace("]", ")")


def _describe(item: Item) -> str:
    if item.type == "damaged":
        return f"(Damaged: {item.state})"
    if item.type in _NOTES:
        return f"({_NOTES[item.type].format(item.speaker)})"
    if item.type == "permission" and item.decision:
        outcome = f"[permission for {_inside(item.decision['tool'])}: {item.decision['verdict']}]"
        return f"{item.speaker}: {item.text} {outcome}" if item.text else outcome
    remark = "[taken back]" if item.state == "taken_back" else ""
    if item.unspoken:
        remark = f"[{'being spoken' if item.state in MOVES else 'not spoken'}: {item.unspoken}]"
    elif decision := item.decision:
        about = decision.get("question") or decision["option"] or decision["verdict"]
        remark = f"[decision {decision['number']}: {_inside(about)}]"
    return " ".join(filter(None, [f"{item.speaker}:", item.text, remark]))


def _as_json(room: str, items: list[Item]) -> str:
    rows = [asdict(item) | {"at": _iso(item.at), "until": _iso(item.until)} for item in items]
    return _json({"room": room, "items": rows})


def _iso(at: float | None) -> str | None:
    return None if at is None else _local(at).isoformat(timespec="milliseconds")


def _json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=2)
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n"


def _as_vtt(room: str, items: list[Item]) -> str:
    heard, blocks, start_s = [item for item in items if item.text], [f"WEBVTT - {room}"], 0.0
    for item in heard:
        # Cues must be in order, even if the clock was set back.
        start_s = max(start_s, item.at - heard[0].at)
        length_s = len(item.text) / READING_CHARS_PER_S if item.until is None else item.until - item.at
        voice, text = (html.escape("\n".join(_lines(each)), quote=False) for each in (item.speaker, item.text))
        times = f"{_stamp(start_s)} --> {_stamp(start_s + max(length_s, SHORTEST_CUE_S))}"
        blocks.append(f"{times}\n<v {voice}>{text}</v>")
    return "\n\n".join(blocks) + "\n\n"


def _stamp(seconds: float) -> str:
    ms = round(seconds * 1000)
    return f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}.{ms % 1000:03}"


def _list_as_text(calls: list[StoredCall]) -> str:
    def minute(at: float | None) -> str:
        return "never" if at is None else f"{_local(at):%Y-%m-%d %H:%M}"

    rows = [("ROOM", "CREATED", "LAST TALK", "TURNS", "STATE")] + [
        (call.room, minute(call.created_at), minute(call.talked_at), str(call.turns), "ended" if call.ended else "open")
        for call in calls
    ]
    width = max(len(row[0]) for row in rows)
    return "".join(f"{room:{width}}  {{:16}}  {{:16}}  {{:>5}}  {{}}\n".format(*rest) for room, *rest in rows)


def _turns(visit: list[Item]) -> list[Item]:
    return [item for item in visit if item.type == "turn"]


def _visits_as_text(stored: list[list[Item]]) -> str:
    rows = [("VISIT", "BEGAN", "TURNS", "FIRST TURN")]
    for number, visit in enumerate(stored, 1):
        turns = _turns(visit)
        first = " ".join(_lines(turns[0].text)) if turns else ""
        rows.append((str(number), f"{_local(visit[0].at):%Y-%m-%d %H:%M}", str(len(turns)), first[:45]))
    return "".join("{:>5}  {:16}  {:>5}  {}".format(*row).rstrip() + "\n" for row in rows)


def _visits_as_json(stored: list[list[Item]]) -> str:
    return _json(
        [
            {"visit": number, "began_at": _iso(visit[0].at), "turns": len(_turns(visit))}
            for number, visit in enumerate(stored, 1)
        ]
    )


def _list_as_json(calls: list[StoredCall]) -> str:
    return _json(
        [call._asdict() | {"created_at": _iso(call.created_at), "talked_at": _iso(call.talked_at)} for call in calls]
    )
