"""What the page sends over its socket."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, StrictBool, StringConstraints, TypeAdapter

from ...pipeline.floor.floor import SPEED_RANGE
from ...pipeline.language.entries import MAX_ENTRY_CHARS
from ..calls.payload import Payload
from ..storage.preferences import VOICES

MAX_TYPED_CHARS, MAX_EDITED_CHARS = 4000, 20_000


class HangUp(BaseModel):
    type: Literal["hang_up"]
    visit: int | None = None
    """The one that is meant, so that a hang-up that comes late cannot end the next."""


class Typed(BaseModel):
    type: Literal["typed"]
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TYPED_CHARS)]
    permission: int | None = None
    """The request that was on show, so that an "Allow" that comes late cannot grant another."""
    decisions: list[str] | None = Field(default=None, max_length=100)
    """Those that were on show for as long as it was being typed."""
    visit: int | None = None
    """The one that it was typed in. It is no order in any other."""
    id: str | None = Field(default=None, max_length=64)
    """A socket that the page has given up may still deliver what the page then sends again."""


class Correct(BaseModel):
    type: Literal["correct"]
    turn: int = Field(ge=1, le=2**62)
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_EDITED_CHARS)]


class ChangeVocabulary(BaseModel):
    """`add` has terms between commas, semicolons, tabs or line ends."""

    type: Literal["vocabulary"]
    add: str = Field(default="", max_length=MAX_EDITED_CHARS)
    remove: str = Field(default="", max_length=MAX_ENTRY_CHARS)


class TalkKey(BaseModel):
    type: Literal["talk_key"]
    down: bool


class Patience(BaseModel):
    type: Literal["patience"]
    patience: float = Field(ge=0.25, le=5)


class Attend(BaseModel):
    type: Literal["attend"]
    deaf: Literal[False] | None = None
    thinking: Literal[False] | None = None
    names_only: StrictBool | None = None


class Choose(BaseModel):
    type: Literal["choose"]
    speed: float | None = Field(default=None, ge=SPEED_RANGE[0], le=SPEED_RANGE[1])
    voice: int | None = Field(default=None, ge=0, lt=VOICES)
    everyone: StrictBool | None = None
    sample: bool = False


class Microphone(BaseModel):
    """A voice sounds different in each."""

    type: Literal["microphone"]
    name: str = Field(max_length=200)


class ForgetVoice(BaseModel):
    type: Literal["forget_voice"]


class SendAside(BaseModel):
    type: Literal["send_aside"]
    id: int


class Language(BaseModel):
    type: Literal["language"]
    lang: str = Field(max_length=16)


class Decide(BaseModel):
    type: Literal["decide"]
    id: str
    choice: int = Field(ge=0)


class Permit(BaseModel):
    type: Literal["permit"]
    id: int
    allow: StrictBool


class StatusRequest(BaseModel):
    type: Literal["status_request"]
    agent: str


class Resume(BaseModel):
    type: Literal["resume"]


class Audio(BaseModel):
    type: Literal["audio"]
    permission: Literal["granted", "denied", "prompt", "unknown"]
    devices: int = Field(ge=0, le=1000)
    error: str = Field(default="", max_length=500)


class StageMessage(BaseModel):
    type: Literal["stage_message"]
    payload: Payload


class StageClick(BaseModel):
    type: Literal["stage_click"]
    tag: str = Field(max_length=200)
    id: str = Field(max_length=200)
    text: str = Field(max_length=200)


Tap = (
    HangUp
    | Typed
    | Correct
    | ChangeVocabulary
    | TalkKey
    | Patience
    | Attend
    | Choose
    | Microphone
    | ForgetVoice
    | SendAside
    | Language
    | Decide
    | Permit
    | StatusRequest
    | Resume
    | Audio
    | StageMessage
    | StageClick
)
TAP: TypeAdapter[Tap] = TypeAdapter(Annotated[Tap, Field(discriminator="type")])
