"""The tools that speak: `say` in a call, and `voice` without one."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from ..calls import events as ev
from ..calls.inbox import Json
from .listening import unread_turns
from .tool import (
    MAX_SAY_CHARS,
    Caller,
    Session,
    Tool,
    lowered,
    mode_of,
    sayable,
)

if TYPE_CHECKING:
    pass


def _paragraphs(value: object) -> object:
    """Models send one text in place of a list, or the list as JSON text."""
    if isinstance(value, str):
        with suppress(ValidationError):
            return TypeAdapter(list[str]).validate_json(value)
        return [value]
    return value


class Say(Tool):
    """Speak to the user. It returns at once; then call `next`, whose `say_status` tells how much was heard.

    Write for the ear: a few short sentences, the answer first. Before slow work, say what you are about
    to do. The voice never talks over the user, and if they speak first your text comes back in
    `unspoken`. `held: true` means that it is never spoken, since they said something that you had not read.
    That is in `turns`: take it into account, and say again what still holds. `next` delivers it once more.
    """

    session: Session
    text: Annotated[str, Field(max_length=MAX_SAY_CHARS), AfterValidator(sayable)]
    mode: Annotated[Literal["append", "overwrite", "revise", "urgent"], BeforeValidator(lowered)] = Field(
        default="append",
        description="append: after all that is queued. overwrite: replaces your says that have not started. "
        "revise: the same, and `next` tells you what was replaced. urgent: cuts in ahead of other says.",
    )
    id: str = Field(default="", max_length=200, description="A retry with the same id is not spoken twice.")

    async def run(self, caller: Caller) -> Json:
        line, agent = await caller.open_session(self.session)
        seq = agent.say_ids.get(self.id) or line.say(ev.SayQueued(agent.id, self.text, self.mode, id=self.id or None))
        await line.log.written()
        paused = line.call.steering.state == "paused"
        result: Json = {"ok": True, "seq": seq, "held": seq in agent.held_says, "paused": paused}
        return result | mode_of(line.call) | await unread_turns(line.log, agent, caller)


class Voice(Tool):
    """Announce something aloud on the user's home page, with no call to join and no answer to wait for.

    The paragraphs play in order. With `listeners: 0` nobody heard them, and the page shows them when it next opens.
    """

    paragraphs: Annotated[
        list[Annotated[str, Field(max_length=500), AfterValidator(sayable)]],
        BeforeValidator(_paragraphs),
    ] = Field(min_length=1, max_length=50, description="Written for the ear, each of up to 500 characters.")

    async def run(self, caller: Caller) -> Json:
        line = await caller.owned_line("")
        listeners, seqs = line.live.listeners, line.announce(self.paragraphs)
        await caller.switchboard.notes.keep(self.paragraphs, caller.client)
        return {"ok": True, "seqs": seqs, "listeners": listeners}
