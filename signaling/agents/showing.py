"""The tools that put something on the page: `status`, `activity`, `show` and `decide`."""

import re
import secrets
from contextlib import suppress
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    AnyHttpUrl,
    BeforeValidator,
    Field,
    PlainValidator,
    ValidationError,
    model_validator,
)

from ...pipeline.language import LANGUAGES
from ..calls import events as ev
from ..calls.inbox import Json
from ..refusal import Refusal
from ..storage.pictures import Picture, read_picture
from .tool import Arguments, Caller, Session, Tool, lowered, one_line, sayable
from .unread import unread_turns

MAX_ITEMS, MAX_ITEM_CHARS = 10, 200
MAX_OPTIONS = 6

Tidy = BeforeValidator(one_line)
Item = Annotated[str, Field(min_length=1, max_length=MAX_ITEM_CHARS), Tidy]


def _picture(value: object) -> Picture | None:
    if not isinstance(value, str):
        raise ValueError("give it as a string")
    return read_picture(value) if value.strip() else None


def _text_or_index(value: object) -> int | str:
    if not isinstance(value, int | str) or isinstance(value, bool):
        raise ValueError("give an option's text, or its index from 0")
    return " ".join(value.split()) if isinstance(value, str) else value


def _address(text: str) -> str:
    """Punctuation at the end stays, since it may belong to the address, unless angle brackets show that it does not."""
    address = re.sub(r"^<([^<>]*)>[.,;]*$", r"\1", text.strip())
    with suppress(ValidationError):
        if re.fullmatch(r"https?://[^\s\\]+", address, re.IGNORECASE) and AnyHttpUrl(address):
            return address
    raise ValueError("text: a link is a single address that starts with http:// or https://")


class Faq(Arguments):
    q: Item
    a: Annotated[str, Field(max_length=400), Tidy, AfterValidator(sayable)]


class Status(Tool):
    """Replace your board on their page. The voicebot reads from it, so each item must stand alone."""

    session: Session
    doing: Annotated[str, Field(max_length=400), Tidy] = Field(default="", description="Empty when idle.")
    open: list[Item] = Field(default=[], max_length=MAX_ITEMS)
    done: list[Item] = Field(default=[], max_length=MAX_ITEMS)
    faq: list[Faq] = Field(default=[], max_length=6)
    emoji: Annotated[str, Field(max_length=16), Tidy] = ""

    async def run(self, caller: Caller) -> Json:
        line, agent = await caller.open_session(self.session)
        faq = tuple((entry.q, entry.a) for entry in self.faq)
        line.log.append(ev.BoardSet(agent.id, self.doing, tuple(self.open), tuple(self.done), faq, self.emoji))
        await line.log.written()
        return {"ok": True} | await unread_turns(line.log, agent, caller)


class Activity(Tool):
    """Add a finished step to your feed on their page."""

    session: Session
    text: Annotated[str, Field(min_length=1, max_length=120), Tidy]

    async def run(self, caller: Caller) -> Json:
        line, agent = await caller.open_session(self.session)
        line.log.append(ev.ActivityPosted(agent.id, self.text))
        await line.log.written()
        return {"ok": True} | await unread_turns(line.log, agent, caller)


class Show(Tool):
    """Put what is tiresome to hear on a card, or open a panel. Silent, so say a word about it."""

    session: Session
    kind: Annotated[ev.CardKind | None, BeforeValidator(lowered)] = None
    text: str = Field(
        default="",
        max_length=4000,
        description="No markdown. A link's address, or a caption.",
    )
    image: Annotated[Picture | None, PlainValidator(_picture, json_schema_input_type=str)] = Field(
        default=None, description="SVG up to 100 KB, or PNG, JPEG or WebP up to 1 MB in base64."
    )
    title: Annotated[str, Field(max_length=80), Tidy] = ""
    panel: Annotated[ev.Panel | None, BeforeValidator(lowered)] = Field(default=None, description="`log` is the feed.")

    @model_validator(mode="after")
    def _makes_a_card(self) -> Self:
        kind = self.kind or ("image" if self.image else "text" if self.text or self.title else None)
        if kind is None and self.panel is None:
            raise ValueError("kind: give a card, with `text` or `image`, or a `panel`")
        if (kind == "image") != (self.image is not None):
            raise ValueError("image: it is needed for the kind `image`, and for no other")
        if kind in ("text", "code", "link") and not self.text.strip():
            raise ValueError(f"text: a card of the kind `{kind}` needs it")
        # The model is frozen to its users, not to its own validation.
        vars(self).update(kind=kind, text=_address(self.text) if kind == "link" else self.text)
        return self

    async def run(self, caller: Caller) -> Json:
        line, agent = await caller.open_session(self.session)
        image = None
        if self.image:
            image = secrets.token_hex(16)
            await line.log.put_picture(image, self.image)
            # The call may have ended meanwhile.
            line, agent = await caller.open_session(self.session)
        if self.kind:
            line.log.append(ev.CardShown(agent.id, self.kind, self.title, self.text, image))
        if self.panel:
            line.log.append(ev.PanelAsked(self.panel))
        await line.log.written()
        return {"ok": True} | await unread_turns(line.log, agent, caller)


class Decide(Tool):
    """Ask a question, aloud and with buttons, and go on working. The answer comes from `next`."""

    session: Session
    question: Annotated[str, Field(max_length=160), Tidy, AfterValidator(sayable)] = ""
    options: list[Annotated[str, Field(max_length=40), Tidy, AfterValidator(sayable)]] = Field(
        default=[], max_length=MAX_OPTIONS, description="That sound different. None means yes or no."
    )
    recommend: Annotated[int | str | None, PlainValidator(_text_or_index, json_schema_input_type=int | str)] = Field(
        default=None, description="An option, or yes or no."
    )
    withdraw: Annotated[str, Field(max_length=40), BeforeValidator(lowered)] = Field(
        default="", description="An `id` that needs no answer any more."
    )

    @property
    def recommended(self) -> int | None:
        if self.recommend in (None, ""):
            return None
        wanted = str(self.recommend).casefold()
        if isinstance(self.recommend, str):
            for names in [self.options] if self.options else [each.lines.yes_no for each in LANGUAGES.values()]:
                if wanted in (folded := [name.casefold() for name in names]):
                    return folded.index(wanted)
        last = len(self.options) - 1 if self.options else 1
        if wanted not in map(str, range(last + 1)):
            raise ValueError(
                f"recommend: give {'an option' if self.options else 'yes or no'}, or an index from 0 to {last}"
            )
        if wanted in self.options and self.options.index(wanted) != int(wanted):
            raise ValueError(
                f"recommend: {wanted} is both an index and another option's text; give the text, as a string"
            )
        return int(wanted)

    @model_validator(mode="after")
    def _is_one_request(self) -> Self:
        if self.withdraw and (self.question or self.options):
            raise ValueError("withdraw: it comes alone; ask the new question in a call of its own")
        if not self.withdraw and not self.question:
            raise ValueError("question: give one, or an id in `withdraw`")
        if len(self.options) == 1:
            raise ValueError(f"options: give 2 to {MAX_OPTIONS}, or none for yes or no")
        if len({option.casefold() for option in self.options}) < len(self.options):
            raise ValueError("options: two of them are the same")
        _ = self.recommended
        return self

    async def run(self, caller: Caller) -> Json:
        line, agent = await caller.open_session(self.session)
        if self.withdraw:
            decision = line.call.decisions.by_id.get(self.withdraw)
            if decision is None or decision.asked.agent != agent.id:
                own = ", ".join(each.id for each in line.call.decisions.open if each.asked.agent == agent.id)
                raise Refusal(422, f"withdraw: you have no decision with this id. Your open ones: {own or 'none'}.")
            line.withdraw(decision)
            fate: Json = {"state": decision.state}
        else:
            decision = line.ask(agent, self.question, self.options, self.recommended)
            fate = {"seq": decision.reading, "held": decision.reading in agent.held_says}
        await line.log.written()
        result: Json = {"ok": True, "id": decision.id, "number": decision.asked.number}
        return result | fate | await unread_turns(line.log, agent, caller)
