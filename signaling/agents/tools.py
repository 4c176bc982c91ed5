"""What the tools for coming, speaking and going do."""

import secrets
import time
from collections import Counter

from ...pipeline.language.names import is_reserved
from ..access.credentials import session_hash
from ..access.links import reach
from ..access.rate_limits import Allowance
from ..calls import events as ev
from ..calls.call import Call
from ..calls.inbox import Json
from ..line.switchboard import Switchboard
from ..line.wording import share_text
from ..refusal import Refusal
from ..storage.log import CallLog
from . import arguments, briefing
from .listening import earlier_turns, unread_turns
from .sessions import Caller, mode_of, open_session

MAX_WAITING_JOINS = 16
PHONE_HINT = (
    "This link works on the server's machine only. For a phone, the user restarts the server with "
    "`sayline serve --lan`, or puts an HTTPS proxy in front of it and gives its address as --public-url."
)
LAN_HINT = (
    "This link works in the server's network, and a browser may warn once about its certificate. "
    "On the server's own machine, this one gives no warning: "
)


class Tools:
    def __init__(self, switchboard: Switchboard) -> None:
        self._board = switchboard
        self._access = switchboard.access
        self._limits = switchboard.limits
        self._waiting_joins: Counter[str] = Counter()
        self._joins = Allowance("joins", burst=50, per_s=1)

    async def create_call(self, given: arguments.CreateCall, caller: Caller) -> Json:
        self._access.require_owner(caller.bearer)
        call = (
            await self._board.create(given.lang or self._board.lang, tuple(given.vocabulary), given.mode == "verbatim")
        ).call
        link = self._access.link(call.room, "person")
        return {
            "room": call.room,
            "human_url": link,
            "operator_invite_url": self._access.link(call.room, "operator"),
            "share_text": share_text(call.lang, link),
            "expires_in": round(self._limits.unopened_s),
            "reachable": reach(self._access),
        } | self._hint(call.room)

    def _hint(self, room: str) -> Json:
        if reach(self._access) == "this machine":
            return {"hint": PHONE_HINT}
        if self._access.base_url == self._access.lan_url:
            return {"hint": LAN_HINT + self._access.link(room, "person", near=True)}
        return {}

    async def join(self, given: arguments.Join, caller: Caller) -> Json:
        room = self._admit(given.invite_url, caller)
        log = (await self._board.line(room)).log
        is_guest = not self._access.is_owner(caller.bearer)
        if is_guest:
            await self._joins.pace(room)
        asked_at = log.call.seq
        await self._wait_for_person(log, given.timeout)
        # The key or the invite may have been rotated meanwhile.
        self._admit(given.invite_url, caller)
        line, call = self._board.line_of(log), log.call
        if not call.opened or line.ending:
            waiting = {
                "status": "waiting_for_human",
                "message": "The person has not started the call yet. See that they have the link, then join again.",
            }
            if self._access.is_owner(caller.bearer):
                waiting["share_text"] = share_text(call.lang, self._access.link(call.room, "person"))
            return waiting

        agent, label = self._place_for(call, given, asked_at)
        session = self._access.new_session(call.room)
        guest_by = self._access.invite_mark(room) if is_guest else None
        line.join(agent, label, session_hash(session), given.model, given.greet, given.resume, guest_by)
        newcomer = call.agents[agent]
        context = briefing.context(self._board, call, newcomer, arriving=True, greeted=given.greet)
        await log.written()
        joined: Json = {
            "status": "joined",
            "session": session,
            "label": label,
            "lang": call.lang,
            "humans_present": int(call.present),
            "context": context,
            **await earlier_turns(log, newcomer),
        }
        if not given.quiet:
            joined["share"] = f"Another agent can join this call with {self._access.link(call.room, 'operator')}"
            joined["notice"] = f"I am in the voice call as {label}. What you say there reaches me as text."
        return joined

    def _admit(self, invite_url: str, caller: Caller) -> str:
        if not invite_url.strip():
            self._access.require_owner(caller.bearer)
            return self._access.home_room
        room, role = self._access.parse_link(invite_url)
        if role == "person" and not self._access.is_owner(caller.bearer):
            raise Refusal(403, "That is the person's own link. An agent joins with the call's operator invite.")
        return room

    async def _wait_for_person(self, log: CallLog, timeout_s: float) -> None:
        call = log.call

        def is_open() -> bool:
            return call.opened and not self._board.line_of(log).ending

        if self._waiting_joins[call.room] >= MAX_WAITING_JOINS:
            raise Refusal(429, f"{MAX_WAITING_JOINS} joins already wait for this call. Let one of them finish.")
        self._waiting_joins[call.room] += 1
        try:
            await log.until(lambda: not self._board.ready or call.ended or is_open(), timeout_s)
        finally:
            self._waiting_joins -= Counter([call.room])

    def _place_for(self, call: Call, given: arguments.Join, asked_at: int) -> tuple[str, str]:
        """The newcomer's id and label. `asked_at` is where the log stood when its request came."""
        wanted = arguments.DEFAULT_LABEL if is_reserved(given.label) else given.label
        holder = call.holder_of(wanted)
        # One that waited for the person at the same time is another agent, and no earlier try of this one.
        if holder and (given.resume or not (holder.in_use or holder.joined_seq > asked_at)):
            return holder.id, wanted
        if len(call.agents) >= self._limits.max_agents:
            raise Refusal(429, f"The call has {len(call.agents)} agents, the limit. One must leave first.")
        label, number = wanted, 1
        while call.holder_of(label) or label.casefold() == self._board.voicebot.name.casefold():
            number += 1
            label = f"{wanted} {number}"
        return secrets.token_hex(4), label

    async def say(self, given: arguments.Say, caller: Caller) -> Json:
        line, agent = await open_session(self._board, given.session)
        call = line.call
        seq = agent.say_ids.get(given.id)
        if seq is None:
            if line.time_limit.left_s == 0:
                raise Refusal(410, "The call has reached its time limit, and is ending. Call `next` for `ended`.")
            if not call.present and time.time() - call.away_since > self._limits.say_expiry_s:
                raise Refusal(409, "Nobody is in the call to hear it. Wait in `next` for `human_rejoined`.")
            if not (given.mode in ("overwrite", "revise") and call.says.any_waiting_of(agent.id)):
                require_room_in_queue(call, self._limits.max_says)
            seq = line.says.submit(ev.SayQueued(agent.id, given.text, given.mode, id=given.id or None)).seq
        held = seq in agent.held_says
        await line.log.written()
        result: Json = {"ok": True, "seq": seq, "held": held, "paused": call.steering.state == "paused"}
        return result | mode_of(call) | await unread_turns(line.log, agent, caller)

    async def leave(self, given: arguments.Leave, caller: Caller) -> Json:
        line, agent = await open_session(self._board, given.session)
        call = line.call
        line.conversation.turn_read(agent.id)
        if given.say and call.present:
            line.says.submit_once(ev.SayQueued(agent.id, given.say, kind="goodbye"))

        def heard_out() -> bool:
            return not call.present or not call.says.any_of(agent.id)

        place = agent.session_hash
        try:
            # Less a moment to answer in, so that the whole stays within the wait that clients allow.
            await line.log.until(heard_out, arguments.MAX_WAIT_S - 1)
        finally:
            if agent.id in call.agents and agent.session_hash == place:
                line.remove(agent.id)
        await line.log.written()
        return {"ok": True}


def require_room_in_queue(call: Call, max_says: int, wanted: int = 1) -> None:
    if (waiting := call.says.waiting) + wanted > max_says:
        raise Refusal(429, f"{waiting} says wait, and the limit is {max_says}. Let them play, or overwrite yours.")
