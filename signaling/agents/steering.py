"""The owner's tools for the voicebot and the stage."""

import asyncio
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, cast
from urllib.parse import urlsplit

# On Windows, its stub is that of a deprecated module. This name is not deprecated.
from urllib.request import url2pathname  # pyright: ignore[reportDeprecated]

from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    Field,
    model_validator,
)

from ...pipeline.voicebot.mind import Brief
from ..calls import events as ev
from ..calls.inbox import Json
from ..calls.payload import Payload
from ..line.requests import Page
from ..line.stage.mounting import mountable
from ..refusal import Refusal
from .tool import (
    Caller,
    Room,
    Tool,
    lowered,
    sayable,
)

if TYPE_CHECKING:
    from ..line.line import Line


def _lines(value: object) -> object:
    if isinstance(value, list) and all(isinstance(item, str) for item in cast(list[object], value)):
        return "\n".join(cast(list[str], value))
    return cast(object, value)


def as_path(text: str) -> str:
    path = text.strip().strip("\"'")
    return url2pathname(urlsplit(path).path) if path.lower().startswith("file:") else path  # pyright: ignore[reportDeprecated]


def _block(max_chars: int, description: str) -> Any:
    return Field(default=None, max_length=max_chars, description=description)


Block = Annotated[str | None, BeforeValidator(_lines)]


class Conversation(Tool):
    """Control the voicebot, which talks while no agent has joined. `pause` stops microphone and voice.

    `reset` forgets its history and brief.
    """

    action: Annotated[Literal["status", "pause", "resume", "reset"], BeforeValidator(lowered)]
    room: Room = ""

    async def run(self, caller: Caller) -> Json:
        line = await caller.owned_line(self.room)
        if self.action == "status":
            return self._status(line, caller)
        if self.action != "reset":
            _require_person(line)
        _steer(line, caller)
        if self.action == "reset":
            line.reset_voicebot()
        else:
            line.set_paused(self.action == "pause")
        await line.log.written()
        return {"ok": True, "conversation": line.call.steering.state}

    def _status(self, line: "Line", caller: Caller) -> Json:
        call, live = line.call, line.live
        page = max(live.pages, key=lambda page: (page.permission == "granted", page.devices), default=Page())
        return {
            "ok": True,
            "server": "running",
            "conversation": call.steering.state,
            "browser": {
                "connected": bool(live.pages),
                "audio": {"permission": page.permission, "devices": page.devices, "ready": call.present},
            },
            "realtimeConnected": call.present,
            "responseInFlight": live.replying,
            "page_url": caller.switchboard.access.link(call.room, "person"),
            "agents": [agent.label for agent in call.agents.values()],
            "listeners": live.listeners,
            "cursor": str(call.seq),
        }


class Set(Tool):
    """Brief the voicebot. Each block replaces the last. Set them again after `conversation.ended`."""

    context: Block = _block(20_000, "Facts, one a sentence.")
    topics: Block = _block(2000, "To bring up now.")
    personality: Block = _block(2000, "Its manner.")
    instructions: Block = _block(8000, "Its role.")
    room: Room = ""

    @property
    def blocks(self) -> dict[str, str]:
        return {name: text.strip() for name, text in self.model_dump(exclude={"room"}, exclude_none=True).items()}

    @model_validator(mode="after")
    def _has_a_block(self) -> Self:
        if not self.blocks:
            raise ValueError("context: give it, or `topics`, `personality` or `instructions`")
        return self

    async def run(self, caller: Caller) -> Json:
        line = await caller.owned_line(self.room)
        brief = Brief.of(caller.switchboard.voicebot.name, line.call.lang, line.call.steering.blocks | self.blocks)
        if fault := caller.switchboard.require_mind().too_long(brief):
            raise Refusal(422, f"{fault}. Nothing was done.")
        _steer(line, caller)
        line.brief(self.blocks)
        await line.log.written()
        return {"ok": True, "staged": not line.call.present}


class Inject(Tool):
    """Add a line to the voicebot's history. It is not spoken or shown."""

    role: Annotated[Literal["user", "assistant", "system"], BeforeValidator(lowered)]
    message: Annotated[str, Field(max_length=4000), AfterValidator(sayable)]
    source: str = Field(default="", max_length=200)
    triggerResponse: bool | None = Field(
        default=None,
        validation_alias=AliasChoices("triggerResponse", "trigger_response"),
        description="Reply aloud. Default: for `user`.",
    )
    room: Room = ""

    async def run(self, caller: Caller) -> Json:
        line = await caller.owned_line(self.room)
        caller.switchboard.require_mind()
        _require_person(line)
        _steer(line, caller)
        wanted = self.role == "user" if self.triggerResponse is None else self.triggerResponse
        injected = ev.Remembered(self.role, self.message, origin="injected", source=self.source)
        responding = line.inject(injected, wanted and self.role != "assistant")
        await line.log.written()
        return {"ok": True, "responding": responding}


class Html(Tool):
    """Show an HTML file behind the call's controls. It gets the files that it names, and no network.

    Its `parent.postMessage` and clicks come from `next` with no `session`.
    """

    path: Annotated[str, Field(max_length=4096), AfterValidator(as_path)] = Field(
        default="", description="Absolute. Omit it to clear."
    )
    room: Room = ""

    async def run(self, caller: Caller) -> Json:
        log = await caller.owned_log(self.room)
        file = await asyncio.to_thread(mountable, self.path, caller.switchboard.data_dir) if self.path else None
        line = caller.switchboard.line_of(log)
        _steer(line, caller)
        line.mount(file)
        await log.written()
        return {"ok": True, "path": file and str(file)}


class PostMessageToHtml(Tool):
    """Send JSON to that file, as a window `message` event."""

    payload: Payload
    room: Room = ""

    async def run(self, caller: Caller) -> Json:
        line = await caller.owned_line(self.room)
        if line.call.stage:
            _steer(line, caller)
        return {"ok": True, "delivered": line.post_to_stage(self.payload)}


def _steer(line: "Line", caller: Caller) -> None:
    line.steer(caller.client)
    if caller.client:
        caller.pushes = {"room": line.call.room, "after": str(line.call.steering.client_since)}


def _require_person(line: "Line") -> None:
    if not line.call.present:
        raise Refusal(409, "Nobody is in the call. Give them the `page_url` from `conversation` with `status`.")
