"""Each tool's arguments. The docstrings are what an agent reads, and must teach the loop with no other text."""

import re
from typing import Annotated, Any, Literal, cast

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from ...pipeline.language.speakable import has_words

MAX_WAIT_S = 50
MAX_LABEL_CHARS = 22
DEFAULT_LABEL = "Agent"
MAX_SAY_CHARS = 2000
MAX_SESSION_CHARS = 200
# The recogniser's prompt has no room for more.
MAX_VOCABULARY_CHARS = 500


def lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _language(value: str) -> str:
    code = re.split("[-_]", value.strip().lower())[0]
    if len(code) > 3:
        raise ValueError("give a language's code, such as en or de")
    return code


def one_line(value: object) -> object:
    return " ".join(value.split()) if isinstance(value, str) else value


def sayable(text: str) -> str:
    if not has_words(text):
        raise ValueError("it has no letter or digit, so there is nothing to say")
    return text


def _short_enough(names: list[str]) -> list[str]:
    if len(", ".join(names)) > MAX_VOCABULARY_CHARS:
        raise ValueError(f"as a list with commas it has over {MAX_VOCABULARY_CHARS} characters; keep the rarest names")
    return names


Text = Annotated[str, Field(max_length=MAX_SAY_CHARS), AfterValidator(sayable)]
Name = Annotated[str, Field(min_length=1, max_length=60), BeforeValidator(one_line)]
Label = Annotated[str, Field(max_length=MAX_LABEL_CHARS), BeforeValidator(one_line), AfterValidator(sayable)]
Wait = Annotated[float, Field(ge=0, le=MAX_WAIT_S, description="Seconds to wait.")]
Session = Annotated[str, Field(max_length=MAX_SESSION_CHARS, description="From `join`.")]
Room = Annotated[str, Field(max_length=200, description="From `create_call`. Default: the home call.")]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        """Models often send null for an argument that they mean to leave out."""
        if not isinstance(given, dict):
            return given
        return {name: value for name, value in cast(dict[str, object], given).items() if value is not None}


class CreateCall(Arguments):
    """Start a new voice call with your user, who talks to you through a browser.

    Steps: 1. `create_call`. 2. Show the user `share_text`, which has their link, before you wait for
    anything. 3. `join` with `operator_invite_url`. 4. Loop: `next` to hear, `say` to answer. 5. `leave`.
    Meanwhile `status`, `activity`, `show` and `decide` put things on their page.
    If the user already has the sayline page open, skip this tool and call `join` with no `invite_url`.
    """

    lang: Annotated[str, Field(max_length=16), AfterValidator(_language)] = Field(
        default="", description="The call's language, such as en or de. Default: the server's."
    )
    vocabulary: Annotated[list[Name], Field(max_length=100), AfterValidator(_short_enough)] = Field(
        default=[], description="Names and jargon that the user may say, to help recognition. 500 characters in all."
    )
    mode: Annotated[Literal["verbatim", "live_paraphrase"], BeforeValidator(lowered)] = Field(
        default="verbatim",
        description="verbatim: your says are spoken as written. live_paraphrase: the voicebot rewords them first.",
    )


class Join(Arguments):
    """Enter a voice call and get the `session` that the other tools need.

    It waits for the user to open their link. On `status: "waiting_for_human"`, make sure that they have
    the link, and call `join` again. On `status: "joined"`, call `next` at once and keep calling it:
    you hear nothing otherwise.
    """

    invite_url: str = Field(
        default="", max_length=2000, description="An operator invite. Leave it out for the user's home call."
    )
    label: Label = Field(
        default=DEFAULT_LABEL, validation_alias=AliasChoices("label", "name"), description="Your name in the call."
    )
    model: str = Field(default="", max_length=200, description="The model that you run on. Never displayed.")
    greet: bool = Field(default=True, description="Speak a short greeting with your label.")
    quiet: bool = Field(default=False, description="Leave `share` and `notice` out of the result.")
    resume: bool = Field(default=False, description="Take the place, and unread events, of the label's holder.")
    timeout: Wait = MAX_WAIT_S


class Next(Arguments):
    """Wait for the next event in the call. Call it again after every result and every `say`, until `ended`.

    Always pass the last result's `cursor` as `after`, so that nothing is lost. By `type`:
    `user`: the user said `text`. Answer with `say` if `addressed_to_you`. With `continues`, the text
    replaces their last turn. `missed` holds earlier turns: read them first. `unspoken` is text of yours
    that they never heard: say it again only if it still holds. Do not repeat a `voicebot_answer`.
    With `incomplete`, some of their words were lost: ask before you act.
    `decision`: the answer to a `decide`. The `verdict` `other` is no consent: treat its `text` as a turn.
    With `newer_turns`, call `next` again before you act. So too after any result with `more`.
    `status_request`: they want a progress report. Say a sentence, and update `status`.
    `operator`: another agent used your label. Answer only if `addressed_to_you` and it needs an answer.
    `revise`: says of yours were withdrawn. After `user_stop`, stay quiet.
    `timeout`, `human_left`, `human_rejoined`, `context`: keep listening.
    `superseded`: a newer `next` of yours took over, so drop this one.
    `ended`: the call is over, so stop.

    With no `session`, it follows the voicebot's conversation and the stage instead, and returns `events`.
    """

    session: Session = ""
    room: Room = ""
    timeout: Wait = MAX_WAIT_S
    after: str = Field(default="", max_length=20, description="The `cursor` of the last result.")


class Say(Arguments):
    """Speak to the user. It returns at once; then call `next`, whose `say_status` tells how much was heard.

    Write for the ear: a few short sentences, the answer first. Before slow work, say what you are about
    to do. The voice never talks over the user, and if they speak first your text comes back in
    `unspoken`. `held: true` means that it is never spoken, since they said something that you had not read.
    That is in `turns`: take it into account, and say again what still holds. `next` delivers it once more.
    """

    session: Session
    text: Text
    mode: Annotated[Literal["append", "overwrite", "revise", "urgent"], BeforeValidator(lowered)] = Field(
        default="append",
        description="append: after all that is queued. overwrite: replaces your says that have not started. "
        "revise: the same, and `next` tells you what was replaced. urgent: cuts in ahead of other says.",
    )
    id: str = Field(default="", max_length=200, description="A retry with the same id is not spoken twice.")


class Leave(Arguments):
    """Leave the call. It returns when your queued says and your goodbye have been heard."""

    session: Session
    say: Annotated[str, Field(max_length=MAX_SAY_CHARS), AfterValidator(lambda text: text and sayable(text))] = Field(
        default="", description="A goodbye."
    )
