"""The tools that speak: `say` in a call, and `voice` without one."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from ..calls import events as ev
from ..calls.call import Agent
from ..calls.inbox import Json
from .tool import (
    MAX_SAY_CHARS,
    Caller,
    Session,
    Tool,
    lowered,
    mode_of,
    sayable,
)
from .unread import unread_turns

if TYPE_CHECKING:
    from ..line.line import Line

SayId = Annotated[str, Field(max_length=200, description="Makes a retry safe.")]


def spoken(line: "Line", agent: Agent, say: ev.SayQueued) -> Json:
    seq = agent.say_ids.get(say.id or "") or line.say(say)
    return {"seq": seq, "held": seq in agent.held_says}


def _paragraphs(value: object) -> object:
    """Models send one text in place of a list, or the list as JSON text."""
    if isinstance(value, str):
        with suppress(ValidationError):
            return TypeAdapter(list[str]).validate_json(value)
        return [value]
    return value


class Say(Tool):
    """Speak, and return at once. `held` means never spoken: read `turns`, and say what still holds."""

    session: Session
    text: Annotated[str, Field(max_length=MAX_SAY_CHARS), AfterValidator(sayable)]
    mode: Annotated[Literal["append", "overwrite", "revise", "urgent"], BeforeValidator(lowered)] = Field(
        default="append",
        description="overwrite: replace your unstarted says. revise: and report them. urgent: cut in.",
    )
    id: SayId = ""

    async def run(self, caller: Caller) -> Json:
        line, agent = await caller.open_session(self.session)
        fate = spoken(line, agent, ev.SayQueued(agent.id, self.text, self.mode, id=self.id or None))
        await line.log.written()
        paused = line.call.steering.state == "paused"
        result: Json = {"ok": True, **fate, "paused": paused}
        return result | mode_of(line.call) | await unread_turns(line.log, agent, caller)


class Voice(Tool):
    """Announce something on the user's home page, without joining. `listeners: 0` means nobody heard it."""

    paragraphs: Annotated[
        list[Annotated[str, Field(max_length=500), AfterValidator(sayable)]],
        BeforeValidator(_paragraphs),
    ] = Field(min_length=1, max_length=50, description="Each up to 500 characters.")

    async def run(self, caller: Caller) -> Json:
        line = await caller.owned_line("")
        listeners, seqs = line.live.listeners, line.announce(self.paragraphs)
        await caller.switchboard.notes.keep(self.paragraphs, caller.client)
        return {"ok": True, "seqs": seqs, "listeners": listeners}
