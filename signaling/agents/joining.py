"""The tools for coming and going: `create_call`, `join` and `leave`."""

import re
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field

from ...pipeline.language import LANGUAGES, language_of
from ...pipeline.language.entries import MAX_SPELLING_CHARS, checked
from ..access.credentials import session_hash
from ..calls.inbox import Json
from ..line.requests import Newcomer
from ..refusal import Refusal
from .briefing import context, earlier_turns
from .tool import (
    MAX_WAIT_S,
    Caller,
    MaybeSaid,
    Session,
    Tool,
    Wait,
    lowered,
    one_line,
    sayable,
)
from .unread import unread_turns

MAX_LABEL_CHARS = 22
MAX_TERMS = 200
_CODES = " or ".join(LANGUAGES)
PHONE_HINT = (
    "This link works on the server's machine only. For a phone, the user restarts the server with "
    "`sayline serve --lan`, or puts an HTTPS proxy in front of it and gives its address as --public-url."
)
LAN_HINT = (
    "This link works in the server's network, and a browser may warn once about its certificate. "
    "On the server's own machine, this one gives no warning: "
)


def _language(value: str) -> str:
    code = re.split("[-_]", value.strip().lower())[0]
    if len(code) > 3:
        raise ValueError(f"give a language's code, such as {_CODES}")
    return code


def _spellings(names: list[str]) -> list[str]:
    """How a term is said is for the person to tell: with that, an agent could make one word of another."""
    return checked(name.replace("=", " ") for name in names if any(map(str.isalnum, name)))


Name = Annotated[str, Field(min_length=1, max_length=MAX_SPELLING_CHARS), BeforeValidator(one_line)]
Terms = Annotated[list[Name], Field(max_length=MAX_TERMS), AfterValidator(_spellings)]
Label = Annotated[str, Field(max_length=MAX_LABEL_CHARS), BeforeValidator(one_line), AfterValidator(sayable)]


class CreateCall(Tool):
    """Start a new voice call. Show the user `share_text`, then `join` with `operator_invite_url`.

    If they have the sayline page open, just `join`.
    """

    lang: Annotated[str, Field(max_length=16), AfterValidator(_language)] = Field(
        default="", description=f"Such as {_CODES}."
    )
    vocabulary: Terms = Field(default=[], description="Rare names that they may say.")
    mode: Annotated[Literal["verbatim", "live_paraphrase"], BeforeValidator(lowered)] = Field(
        default="verbatim",
        description="live_paraphrase rewords your says.",
    )

    async def run(self, caller: Caller) -> Json:
        switchboard, access = caller.switchboard, caller.switchboard.access
        access.require_owner(caller.bearer)
        log = await switchboard.create(self.lang or switchboard.lang, tuple(self.vocabulary), self.mode == "verbatim")
        room, link = log.call.room, access.link(log.call.room, "person")
        created: Json = {
            "room": room,
            "human_url": link,
            "operator_invite_url": access.link(room, "operator"),
            "share_text": language_of(log.call.lang).lines.share.format(link=link),
            "expires_in": round(switchboard.limits.unopened_s),
            "reachable": access.reach,
        }
        if access.reach == "this machine":
            created["hint"] = PHONE_HINT
        elif access.base_url == access.lan_url:
            created["hint"] = LAN_HINT + access.link(room, "person", near=True)
        return created


class Join(Tool):
    """Enter a voice call, and get your `session` and the rules. On `waiting_for_human`, call it again."""

    invite_url: str = Field(default="", max_length=2000, description="Default: their home call.")
    label: Label = Field(default="Agent", validation_alias=AliasChoices("label", "name"), description="Your name.")
    model: str = Field(default="", max_length=200)
    greet: bool = True
    quiet: bool = Field(default=False, description="No `share` or `notice`.")
    resume: bool = Field(default=False, description="Replace the label's holder.")
    vocabulary: Terms = Field(default=[], description="Rare names that they may say.")
    timeout: Wait = MAX_WAIT_S

    async def run(self, caller: Caller) -> Json:
        switchboard, access = caller.switchboard, caller.switchboard.access
        room = self._admit(caller)
        log = (await switchboard.line(room)).log
        is_guest = not access.is_owner(caller.bearer)
        asked_at = log.call.seq
        if not is_guest:
            await switchboard.vocabulary.suggest(self.vocabulary)
        await switchboard.wait_for_person(log, self.timeout, is_guest)
        # The key or the invite may have been rotated meanwhile.
        self._admit(caller)
        line, call = switchboard.line_of(log), log.call
        if not call.opened or line.ending:
            waiting = {
                "status": "waiting_for_human",
                "message": "The person has not started the call yet. See that they have the link, then join again.",
            }
            if access.is_owner(caller.bearer):
                waiting["share_text"] = language_of(call.lang).lines.share.format(link=access.link(call.room, "person"))
            return waiting

        session, guest_by = access.new_session(room), access.invite_mark(room) if is_guest else None
        new = Newcomer(self.label, session_hash(session), self.model, self.greet, self.resume, guest_by, asked_at)
        agent = line.join(replace(new, vocabulary=(*self.vocabulary,) if is_guest else (), names=caller.names))
        if caller.hooked:
            log.sessions[agent.id].hook(caller.hooked, session, call, agent)
        label, told = agent.label, context(switchboard, log, agent, arriving=True, greeted=self.greet)
        await log.written()
        joined: Json = {
            "status": "joined",
            "session": session,
            "label": label,
            "lang": call.lang,
            "humans_present": int(call.present),
            "context": told,
            **await earlier_turns(log, agent),
            **await unread_turns(log, agent, caller),
        }
        if not self.quiet:
            joined["share"] = f"Another agent can join this call with {access.link(call.room, 'operator')}"
            joined["notice"] = f"I am in the voice call as {label}. What you say there reaches me as text."
        return joined

    def _admit(self, caller: Caller) -> str:
        access = caller.switchboard.access
        if not self.invite_url.strip():
            access.require_owner(caller.bearer)
            return access.home_room
        room, role = access.parse_link(self.invite_url)
        if role == "person" and not access.is_owner(caller.bearer):
            raise Refusal(403, "That is the person's own link. An agent joins with the call's operator invite.")
        return room


class Leave(Tool):
    """Leave the call, once your says have been heard."""

    session: Session
    say: MaybeSaid = Field(default="", description="A goodbye.")

    async def run(self, caller: Caller) -> Json:
        line, agent = await caller.open_session(self.session)
        place = agent.session_hash
        try:
            # Less a moment to answer in, so that the whole stays within the wait that clients allow.
            await line.say_goodbye(agent, self.say, MAX_WAIT_S - 1)
            turns = await unread_turns(line.log, agent, caller)
            # They are kept for whoever is next, or passed on.
            caller.on_delivered = None
        finally:
            if agent.id in line.call.agents and agent.session_hash == place:
                line.remove(agent)
        await line.log.written()
        return {"ok": True} | turns | ({"passed_on": bool(line.call.agents)} if turns else {})
