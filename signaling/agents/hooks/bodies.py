"""What the hooks' routes take."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

from ...line.limits import MAX_HOOK_SESSIONS
from ..showing import MAX_OPTIONS

Name = Annotated[str, Field(max_length=200)]
Text = Annotated[str, Field(max_length=200_000)]


class Hook(BaseModel):
    sessions: list[Name] = Field(max_length=MAX_HOOK_SESSIONS)
    """The client's own, the last used first."""
    client: Name = ""
    """Its id of its own session."""


class Stop(Hook):
    again: bool = True
    """It was held, and has had no prompt since."""
    created: list[Name] = Field(default=[], max_length=MAX_HOOK_SESSIONS)
    """The rooms of the calls that it created."""


class Step(Hook):
    step: Literal["prompt", "tool", "tool_done", "rest", "failed", "stopped", "left", "subagent_done"]
    tool: Name = ""
    """Empty for one that does no work, such as sayline's own."""
    input: dict[str, JsonValue] = {}
    subagent: Name = ""
    text: Text = ""
    """Its last answer, as it goes to rest."""
    listens: bool = False
    asked_since: bool = False
    """Its model has been asked since the last step, and so knows all that it was told."""
    asks_next: bool = False
    """Its model is asked next, and reads this step's answer."""
    ends_turn: bool = False
    """The client ends the turn when a tool is refused for a stop."""
    waited: bool = False
    """This is the second request, which waits for a person who is speaking."""


class Permission(Hook):
    tool: str = Field(min_length=1, max_length=200)
    folder: str = Field(default="", max_length=4096)
    input: dict[str, JsonValue]
    waits: bool = False


class Option(BaseModel):
    label: str = Field(min_length=1, max_length=200)
    description: str = Field(default="", max_length=4000)


class Asked(BaseModel):
    question: str = Field(min_length=1, max_length=2000)
    options: list[Option] = Field(min_length=2, max_length=MAX_OPTIONS)
    several: bool = Field(default=False, validation_alias="multiSelect")


class Questions(Hook):
    questions: list[Asked] = Field(default=[], max_length=10)
    plan: Text | None = None
