"""The arguments of the owner's tools for the voicebot and for announcing. The docstrings are what an agent reads."""

from contextlib import suppress
from typing import Annotated, Any, Literal, Self, cast
from urllib.parse import urlsplit
from urllib.request import url2pathname

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, TypeAdapter, ValidationError, model_validator

from ..calls.payload import Payload
from .arguments import Arguments, Room, lowered, sayable


def _lines(value: object) -> object:
    if isinstance(value, list) and all(isinstance(item, str) for item in cast(list[object], value)):
        return "\n".join(cast(list[str], value))
    return cast(object, value)


def _paragraphs(value: object) -> object:
    """Models send one text in place of a list, or the list as JSON text."""
    if isinstance(value, str):
        with suppress(ValidationError):
            return TypeAdapter(list[str]).validate_json(value)
        return [value]
    return value


def as_path(text: str) -> str:
    path = text.strip().strip("\"'")
    return url2pathname(urlsplit(path).path) if path.lower().startswith("file:") else path


def _block(max_chars: int, description: str) -> Any:
    return Field(default=None, max_length=max_chars, description=description)


Block = Annotated[str | None, BeforeValidator(_lines)]


class Conversation(Arguments):
    """Control the voicebot, which talks with the user while no agent has joined their call.

    `status` tells whether they are there, and has `page_url` to give them if not. `pause` stops their
    microphone and the voice until `resume`. `reset` forgets the history and all that `set` gave.
    The conversation starts when they start the call on the page and ends when they leave it: no tool does that.
    To follow it, call `next` with no `session`.
    """

    action: Annotated[Literal["status", "pause", "resume", "reset"], BeforeValidator(lowered)]
    room: Room = ""


class Set(Arguments):
    """Brief the voicebot. Each block that you give replaces the last, and "" clears it.

    Before the user comes, they are kept for them (`staged`). A reset, a reload or a closed page clears all
    four: on `conversation.ended`, set them again.
    """

    context: Block = _block(20_000, "What it knows, taken in silently. One fact a sentence, each able to stand alone.")
    topics: Block = _block(2000, "Subjects that it brings up now, in its own words.")
    personality: Block = _block(2000, "Its manner.")
    instructions: Block = _block(8000, "Who it is and what it is for, in place of the default.")
    room: Room = ""

    @property
    def blocks(self) -> dict[str, str]:
        return {name: text.strip() for name, text in self.model_dump(exclude={"room"}, exclude_none=True).items()}

    @model_validator(mode="after")
    def _has_a_block(self) -> Self:
        if not self.blocks:
            raise ValueError("context: give it, or `topics`, `personality` or `instructions`")
        return self


class Inject(Arguments):
    """Add a line to the voicebot's history. It is not spoken or shown, and is never a turn or a decision."""

    role: Annotated[Literal["user", "assistant", "system"], BeforeValidator(lowered)]
    message: Annotated[str, Field(max_length=4000), AfterValidator(sayable)]
    source: str = Field(default="", max_length=200, description="Where it comes from. It is stored with the line.")
    triggerResponse: bool | None = Field(
        default=None,
        validation_alias=AliasChoices("triggerResponse", "trigger_response"),
        description="Whether the voicebot replies aloud. Default: only for `user`. Never for `assistant`.",
    )
    room: Room = ""


class Html(Arguments):
    """Show an HTML file full screen behind the call's controls. It reloads when it or a file that it uses is saved.

    It may load the files that it names, from its own folder and below, and none from the network. What it sends with
    `parent.postMessage(payload, "*")` comes from `next` with no `session` as `html.message`, clicks as
    `html.click`, and a file that was refused as `html.error`. The voicebot does not see it.
    """

    path: Annotated[str, Field(max_length=4096), AfterValidator(as_path)] = Field(
        default="", description="On the server's machine. Over HTTP it must be absolute. Omit it to clear the stage."
    )
    room: Room = ""


class PostMessageToHtml(Arguments):
    """Send JSON to the file that `html` shows, where it arrives as a window `message` event's `data`."""

    payload: Payload
    room: Room = ""


class Voice(Arguments):
    """Announce something aloud on the user's home page, with no call to join and no answer to wait for.

    The paragraphs play in order. With `listeners: 0` nobody heard them, and the page shows them when it next opens.
    """

    paragraphs: Annotated[
        list[Annotated[str, Field(max_length=500), AfterValidator(sayable)]],
        BeforeValidator(_paragraphs),
    ] = Field(min_length=1, max_length=50, description="Written for the ear, each of up to 500 characters.")
