"""What was said in a call: a fold over its log, by the same rules as the page's web/history.js."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ...pipeline.say import MOVES
from . import events as ev

PERSON = "You"
ANNOUNCER = "Announcement"

# Any letter of another script may be a Latin one's double.
_LIKE_THE_PERSON = re.compile(r"\W*[y\x80-\U0010ffff][o0\x80-\U0010ffff][u\x80-\U0010ffff](?![^\W_])")
_PLAIN_NAME = re.compile(r"[^:\[\]]+")


@dataclass(eq=False)
class Item:
    type: Literal["turn", "say", "announcement", "joined", "left", "reset", "ended", "permission", "damaged"]
    at: float
    """When a say began, or a turn was taken."""
    speaker: str = ""
    text: str = ""
    """Of a say, only what was heard."""
    unspoken: str = ""
    state: str | None = None
    until: float | None = None
    by: str | None = None
    addressed_to: tuple[str, ...] = ()
    decision: dict[str, int | str | None] | None = None
    misheard: str = ""
    """Of a turn that the person has corrected, what was recognised."""


@dataclass
class _Say:
    queued: ev.SayQueued
    text: str
    item: Item | None = None
    earlier: str = ""
    """Of a reply, the sentences before this one."""


def visits(entries: Iterable[ev.Entry], voicebot: str) -> list[list[Item]]:
    """The oldest first, and none in which nothing happened. Only the home call has more than one."""
    fold = _Fold(voicebot)
    for entry in entries:
        fold.apply(entry)
    return [visit for visit in fold.visits if visit]


def latest(visits: list[list[Item]]) -> list[Item]:
    """The last in which anything was heard."""
    heard = (visit for visit in reversed(visits) if any(item.text for item in visit))
    return next(heard, visits[-1] if visits else [])


def _speaker(label: str) -> str:
    """An agent chooses its label, and a stored one may have passed no check."""
    shown = unicodedata.normalize("NFKD", label).casefold()
    shown = "".join(char for char in shown if unicodedata.category(char) not in ("Mn", "Cf"))
    is_plain = label.isprintable() and _PLAIN_NAME.fullmatch(shown) and not _LIKE_THE_PERSON.match(shown)
    if is_plain and shown.strip() != ANNOUNCER.casefold():
        return label
    return 'Agent "{}"'.format(" ".join(re.sub(r'[":]', " ", label).split()))


class _Fold:
    def __init__(self, voicebot: str) -> None:
        self.visits: list[list[Item]] = [[]]
        self._labels = {ev.VOICEBOT: _speaker(voicebot)}
        self._says: dict[int, _Say] = {}
        self._turns: dict[int, Item] = {}
        self._reply: Item | None = None
        self._tool = ""

    def apply(self, entry: ev.Entry) -> None:
        items, at = self.visits[-1], entry.at
        match entry.event:
            case ev.Turn(correction=ev.Correction(seq, _, meant), answer=reopened) if seq in self._turns:
                item = self._turns[seq]
                item.decision = None if reopened else item.decision
                item.text, item.misheard = meant, item.misheard or item.text
            case ev.Scratched(turns) if turns[-1] in self._turns:
                self._turns[turns[-1]].state, self._turns[turns[-1]].decision = "taken_back", None
            case ev.Turn(takes_back=str()):
                pass
            case ev.Turn(text, continues=continues, by=by, addressed_to=labels, answer=answer):
                earlier = (item for item in reversed(items) if item.type == "turn" and item.by != "tap")
                if continues and (replaced := next(earlier, None)):
                    items.remove(replaced)
                decision = _decision(answer) if answer and answer.verdict != "other" else None
                items.append(Item("turn", at, PERSON, text, by=by, addressed_to=labels, decision=decision))
                self._turns[entry.seq] = items[-1]
            case ev.Tapped(answer, question, text=text):
                decision = _decision(answer) | {"question": question}
                items.append(Item("turn", at, PERSON, text, by="tap", decision=decision))
            case ev.PermissionAsked(tool=tool):
                self._tool = tool
            case ev.PermissionClosed(outcome=outcome, by=by, text=text):
                items.append(
                    Item("permission", at, PERSON, text, by=by, decision={"tool": self._tool, "verdict": outcome})
                )
            case ev.SayQueued(text=text) as queued if queued.kind != "sample":
                self._says[entry.seq] = _Say(queued, text)
            case ev.Reworded(seq, text) if seq in self._says:
                self._says[seq].text = text
            case ev.SayMoved(seq, state) as moved if seq in self._says and state != "queued":
                self._move(self._says[seq] if state in MOVES else self._says.pop(seq), moved, at)
            case ev.AgentJoined(agent, label):
                self._labels[agent] = _speaker(label)
                items.append(Item("joined", at, self._labels[agent]))
            case ev.AgentLeft(agent):
                items.append(Item("left", at, self._labels.get(agent, "Agent")))
            case ev.ConversationMoved("ended", "reset"):
                items.append(Item("reset", at, self._labels[ev.VOICEBOT]))
            case ev.Ended():
                items.append(Item("ended", at))
                self.visits.append([])
            case ev.Lost(cause):
                # Its own time may be what is damaged.
                items.append(Item("damaged", items[-1].at if items else at, state=f"event {entry.seq}: {cause}"))
                if entry.event == ev.LOST_END:
                    self.visits.append([])
            case _:
                pass

    def _move(self, say: _Say, moved: ev.SayMoved, at: float) -> None:
        if say.item is None:
            if moved.state in ("dropped", "replaced") and say.queued.kind != "announcement":
                return
            say.item = self._enter(say, at)
        chars = moved.spoken_chars if moved.reworded_chars is None else moved.reworded_chars
        chars = len(say.text) if moved.state == "spoken" else chars
        item = say.item
        item.text, item.unspoken = f"{say.earlier} {say.text[:chars]}".strip(), say.text[chars:].strip()
        item.state, item.until = moved.state, at

    def _enter(self, say: _Say, at: float) -> Item:
        items, kind = self.visits[-1], say.queued.kind
        # The voicebot's reply comes sentence by sentence, and makes one item.
        if kind == "reply" and items and (last := items[-1]) is self._reply and last.state == "spoken":
            say.earlier = last.text
            return last
        if kind == "announcement":
            item = Item("announcement", at, ANNOUNCER)
        else:
            item = Item("say", at, self._labels.get(say.queued.agent, "Agent"))
        items.append(item)
        if kind == "reply":
            self._reply = item
        return item


def _decision(answer: ev.Answer) -> dict[str, int | str | None]:
    return {"number": answer.number, "verdict": answer.verdict, "option": answer.option}
