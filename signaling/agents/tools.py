"""What the tools do."""

import secrets
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from ..calls import events as ev
from ..calls import inbox
from ..calls.access import room_of, session_hash
from ..calls.call import Agent, Call
from ..calls.inbox import Json
from ..calls.log import CallLog
from ..calls.refusal import Refusal
from ..calls.wording import share_text
from ..line import Line
from ..switchboard import Switchboard
from . import arguments, briefing

MAX_WAITING_JOINS = 16
PHONE_HINT = (
    "This link works on the server's machine only. For a phone, put an HTTPS proxy in front of the server "
    "and start it with --public-url."
)


@dataclass
class Caller:
    bearer: str | None
    on_delivered: Callable[[], None] | None = None
    """A tool sets it, to learn that its result was written to a request that was still open."""


class Tools:
    def __init__(self, switchboard: Switchboard) -> None:
        self._board = switchboard
        self._access = switchboard.access
        self._limits = switchboard.limits
        self._waiting_joins: Counter[str] = Counter()
        self._newest_next: dict[str, object] = {}

    async def create_call(self, given: arguments.CreateCall, caller: Caller) -> Json:
        self._access.require_owner(caller.bearer)
        call = (await self._board.create(given.lang or self._board.lang, tuple(given.vocabulary))).call
        link = self._access.link(call.room, "person")
        reachable = _reach(link)
        return {
            "room": call.room,
            "human_url": link,
            "operator_invite_url": self._access.link(call.room, "operator"),
            "share_text": share_text(call.lang, link),
            "expires_in": round(self._limits.unopened_s),
            "reachable": reachable,
        } | ({"hint": PHONE_HINT} if reachable == "this machine" else {})

    async def join(self, given: arguments.Join, caller: Caller) -> Json:
        log = (await self._board.line(self._admit(given.invite_url, caller))).log
        await self._wait_for_person(log, given.timeout)
        line, call = self._board.line_of(log), log.call
        if not call.opened:
            waiting = {
                "status": "waiting_for_human",
                "message": "The person has not started the call yet. See that they have the link, then join again.",
            }
            if self._access.is_owner(caller.bearer):
                waiting["share_text"] = share_text(call.lang, self._access.link(call.room, "person"))
            return waiting

        agent, label = self._place_for(call, given)
        session = self._access.new_session(call.room)
        log.append(ev.AgentJoined(agent, label, session_hash(session), given.greet and not call.present, given.model))
        call.agents[agent].active_at = time.time()
        if given.greet and call.present:
            line.greet(agent)
        await log.written()
        joined: Json = {
            "status": "joined",
            "session": session,
            "label": label,
            "lang": call.lang,
            "humans_present": int(call.present),
            "context": briefing.context(call.lang, self._access.base_url, given.greet),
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
        if self._waiting_joins[call.room] >= MAX_WAITING_JOINS:
            raise Refusal(429, f"{MAX_WAITING_JOINS} joins already wait for this call. Let one of them finish.")
        self._waiting_joins[call.room] += 1
        try:
            await log.until(lambda: call.opened or call.ended or not self._board.ready, timeout_s)
        finally:
            self._waiting_joins -= Counter([call.room])

    def _place_for(self, call: Call, given: arguments.Join) -> tuple[str, str]:
        """The newcomer's id and label."""
        holder = call.holder_of(given.label)
        if holder and (given.resume or not holder.has_listened):
            return holder.id, given.label
        if len(call.agents) >= self._limits.max_agents:
            raise Refusal(429, f"The call has {len(call.agents)} agents, the limit. One must leave first.")
        label, number = given.label, 1
        while call.holder_of(label):
            number += 1
            label = f"{given.label} {number}"
        return secrets.token_hex(4), label

    async def next(self, given: arguments.Next, caller: Caller) -> Json:
        log, agent = await self._session(given.session)
        call = log.call
        after = _cursor(given.after, agent, call)
        if agent.ended_seq is not None and after >= agent.ended_seq:
            raise _over()
        if after > agent.cursor or not agent.has_listened:
            log.append(ev.Delivered(agent.id, after))

        me = self._newest_next[agent.id] = object()
        log.wake()
        try:
            reading = await self._wait_for_event(log, given, after, lambda: self._newest_next.get(agent.id) is not me)
        finally:
            if self._newest_next.get(agent.id) is me:
                del self._newest_next[agent.id]

        def delivered() -> None:
            # Not for a bare timeout, or each of them would leave an entry for the next one to read.
            if (reading.event or reading.extras) and reading.cursor > agent.cursor:
                log.append(ev.Delivered(agent.id, reading.cursor))

        caller.on_delivered = delivered
        result = reading.event or {"type": "timeout", "human_away": not call.present}
        if result["type"] == "human_left":
            result["grace_s"] = round(self._limits.grace_s)
        if result["type"] == "context":
            result["context"] = briefing.context(call.lang, self._access.base_url, greeted=True)
        always = {"cursor": str(reading.cursor), "humans_present": int(call.present), **_MODE}
        return result | always | reading.extras

    async def _wait_for_event(
        self, log: CallLog, given: arguments.Next, after: int, superseded: Callable[[], bool]
    ) -> inbox.Reading:
        deadline = time.monotonic() + given.timeout
        entries: list[ev.Entry] = []
        while True:
            agent = _agent(log, given.session)
            if agent.ended_seq is None:
                self._board.line_of(log).conversation.turn_read(agent.id)
            seen = log.call.seq
            entries += await log.read(entries[-1].seq if entries else after)
            if superseded():
                return inbox.Reading({"type": "superseded"}, after, {})
            reading = inbox.read(entries, agent, after, time.time())
            if reading.event or time.monotonic() >= deadline:
                return reading
            await log.until(
                lambda seen=seen: log.call.seq > seen or superseded() or not self._board.ready,
                deadline - time.monotonic(),
            )

    async def say(self, given: arguments.Say, caller: Caller) -> Json:
        line, agent = await self._open_session(given.session)
        call = line.call
        seq = agent.say_ids.get(given.id)
        if seq is None:
            if not call.present and time.time() - call.away_since > self._limits.say_expiry_s:
                raise Refusal(409, "Nobody is in the call to hear it. Wait in `next` for `human_rejoined`.")
            waiting = [say.queued.agent for say in call.says.values() if say.state == "queued"]
            makes_room = given.mode in ("overwrite", "revise") and agent.id in waiting
            if len(waiting) >= self._limits.max_says and not makes_room:
                raise Refusal(429, f"{len(waiting)} says wait, the limit. Let them play, or use mode `overwrite`.")
            seq = line.say(ev.SayQueued(agent.id, given.text, given.mode, id=given.id or None))
        held = line.conversation.is_held(seq)
        await line.log.written()
        return {"ok": True, "seq": seq, "held": held, **_MODE}

    async def leave(self, given: arguments.Leave, caller: Caller) -> Json:
        line, agent = await self._open_session(given.session)
        call = line.call
        line.conversation.turn_read(agent.id)
        if given.say and call.present:
            line.say(ev.SayQueued(agent.id, given.say, kind="goodbye"))

        def heard_out() -> bool:
            return not call.present or all(say.queued.agent != agent.id for say in call.says.values())

        place = agent.session_hash
        try:
            # Less a moment to answer in, so that the whole stays within the wait that clients allow.
            await line.log.until(heard_out, arguments.MAX_WAIT_S - 1)
        finally:
            if agent.id in call.agents and agent.session_hash == place:
                line.remove(agent.id)
        await line.log.written()
        return {"ok": True}

    async def _session(self, session: str) -> tuple[CallLog, Agent]:
        log = await self._board.find(room_of(session))
        if log is None:
            raise _unknown()
        return log, _agent(log, session)

    async def _open_session(self, session: str) -> tuple[Line, Agent]:
        log, agent = await self._session(session)
        if agent.ended_seq is not None:
            raise _over()
        return self._board.line_of(log), agent


_MODE = {"mode": "verbatim", "verbatim": True}


def _agent(log: CallLog, session: str) -> Agent:
    agent = log.call.sessions.get(session_hash(session))
    if agent is None:
        raise _unknown()
    agent.active_at = time.time()
    return agent


def _unknown() -> Refusal:
    return Refusal(
        404,
        "The session is unknown: its agent left, idled out or was replaced. `join` again, under a label of your own.",
    )


def _over() -> Refusal:
    return Refusal(410, "The call is over. To talk again, `join` the home call or use `create_call`.")


def _cursor(after: str, agent: Agent, call: Call) -> int:
    after = after.strip()
    if not after:
        return agent.cursor
    if not after.isdecimal() or int(after) > call.seq:
        raise Refusal(422, "after: it is not a cursor of this call. Pass the last result's `cursor`, or leave it out.")
    return max(int(after), agent.reads_from)


def _reach(link: str) -> str:
    host = urlsplit(link).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        return "this machine" if host == "localhost" else "lan" if host.endswith(".local") else "public"
    return "this machine" if address.is_loopback else "public" if address.is_global else "lan"
