"""Puts a client's permission requests to the person of one call, one at a time."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from ...pipeline.driver import Driver
from ...pipeline.language import language_of
from ...pipeline.news import Cause, Hearing, News, NotUnderstood, SayChanged, Withdrew
from ...pipeline.say import Say, State
from ...pipeline.turn import Turn
from ..calls import events as ev
from ..refusal import Refusal
from ..storage.log import CallLog
from .consent import Consent, word_in
from .deeds import purpose
from .requests import Page, Request
from .ringing import Ringing
from .says import Says

MAX_WAITING = 8
# Each request gets its whole time once it is shown, but a hook that cannot wait gives up soon after this.
MAX_WAIT_S = 585.0
# Nobody could read one that has less left than this.
MIN_LEFT_S = 5.0
# A page that reloads, or whose network is cut for a moment, finds its request again.
RETURN_WITHIN_S = 10.0


@dataclass
class Shown:
    seq: int
    request: Request
    consent: Consent
    expires_at: float
    """By the wall clock, for the page."""
    line: Say | None = None
    heard_at_chars: int = 0


class Permissions:
    def __init__(
        self,
        log: CallLog,
        driver: Driver,
        says: Says,
        pages: list[Page],
        ringing: Ringing,
        take: Callable[[Turn], None],
    ) -> None:
        self.shown: Shown | None = None
        self._log = log
        self._call = log.call
        self._driver = driver
        self._says = says
        self._pages = pages
        self._ringing = ringing
        self._take = take
        self._waiting: list[Request] = []
        self._word_is_unlogged = False
        self._gone_at = math.inf
        self._last: tuple[int, ev.PermissionOutcome] | None = None
        if left_open := log.call.permission:
            log.append(ev.PermissionClosed(left_open, "withdrawn"))

    @property
    def behind(self) -> int:
        """How many wait for the one on show."""
        return max(0, len(self._waiting) - 1)

    async def ask(self, request: Request, wait_s: float, running: Callable[[], bool]) -> ev.PermissionOutcome:
        """Cancelling it withdraws the request."""
        if len(self._waiting) >= MAX_WAITING:
            raise Refusal(429, f"{MAX_WAITING} permission requests already wait in this call.")
        call, agent, place = self._call, request.agent, request.agent.session_hash
        patience_s = math.inf if request.waits else max(wait_s, MAX_WAIT_S)
        gives_up_at = time.monotonic() + patience_s

        def wanted() -> bool:
            return running() and call.agents.get(agent.id) is agent and agent.session_hash == place and not agent.halt

        def answerable() -> bool:
            return wanted() and time.monotonic() < self._awaited_until()

        def is_up() -> bool:
            return self._waiting[0] is request or not (wanted() if request.waits else answerable())

        self._waiting.append(request)
        self._log.wake()
        try:
            if not await self._log.until(is_up, None if request.waits else MAX_WAIT_S - MIN_LEFT_S):
                return "expired"
            while wait_s:
                if request.waits and not call.present:
                    await self._await_return(request, wanted)
                if not answerable():
                    break
                consent = self._show(request, min(time.monotonic() + wait_s, gives_up_at))
                outcome = await self._outcome(consent, answerable)
                if outcome in ("allowed", "denied") or call.present or not (request.waits and wanted()):
                    return outcome
                self.close()
            return "withdrawn"
        finally:
            # A line that has stopped can do nothing more. The next one closes the request in the log.
            if running() and self.shown and self.shown.request is request:
                self.close()
            self._waiting.remove(request)
            self._log.wake()

    async def _await_return(self, request: Request, wanted: Callable[[], bool]) -> None:
        """And until they have heard what was kept for them, which would use up its time."""
        self._ringing.ring("blocked", request.agent.label, self._purpose(request))
        floor = self._driver.floor
        await self._log.until(lambda: not wanted() or (self._call.present and not floor.has_real_says))
        await self._log.until(lambda: not wanted() or self._pages, RETURN_WITHIN_S)

    async def _outcome(self, consent: Consent, answerable: Callable[[], bool]) -> ev.PermissionOutcome:
        while not consent.verdict:
            wakes, left_s = self._log.wakes, min(consent.deadline, self._awaited_until()) - time.monotonic()
            await self._log.until(lambda wakes=wakes: self._log.wakes > wakes, left_s)
            if not answerable():
                consent.withdraw()
            elif self._gone_at < math.inf:
                consent.person_went()
                self._pass_on(consent)
            consent.tick(time.monotonic())
        return consent.verdict.outcome

    def _purpose(self, request: Request) -> str:
        return purpose(request.agent.label, request.tool, dict(request.fields), self._call.lang)

    def _awaited_until(self) -> float:
        if self._call.present and self._pages:
            self._gone_at = math.inf
        else:
            self._gone_at = min(self._gone_at, time.monotonic())
        return self._gone_at + RETURN_WITHIN_S

    def close(self) -> None:
        """With no decision, unless there is one already."""
        shown, self.shown = self.shown, None
        if shown is None:
            return
        verdict = shown.consent.withdraw()
        self._last = shown.seq, verdict.outcome
        self._log.append(ev.PermissionClosed(shown.seq, verdict.outcome, verdict.by, verdict.text))
        self._says.cancel("permission")
        self._pass_on(shown.consent)

    # The person

    def tap(self, seq: int, allow: bool) -> None:
        if self._last == (seq, "allowed" if allow else "denied"):
            return  # A double tap.
        if not (self.shown and self.shown.seq == seq and self.shown.consent.tap(allow, time.monotonic())):
            raise Refusal(409, "That permission request is no longer open.")
        self.close()

    def typed(self, text: str, seq: int | None) -> bool:
        """Whether it answered that request, and so is no turn."""
        shown = self.shown
        if not (shown and shown.seq == seq and shown.consent.typed(text, self._call.lang, time.monotonic())):
            return False
        self.close()
        return True

    def screen(self, turn: Turn) -> Turn | None:
        """The turn for the agents; None if it may be the answer to the request."""
        follows_unlogged, self._word_is_unlogged = self._word_is_unlogged, False
        if self.shown:
            consent = self.shown.consent
            held = consent.turn(turn, self._call.lang, time.monotonic())
            follows_unlogged &= not self._pass_on(consent)
            self._word_is_unlogged = held
            self._log.wake()
        # It must not replace the turn before the held word.
        return None if self._word_is_unlogged else replace(turn, continues=turn.continues and not follows_unlogged)

    def follow(self, news: News) -> None:
        if not (shown := self.shown):
            return
        consent, now = shown.consent, time.monotonic()
        if shown.line and shown.line.spoken_chars >= shown.heard_at_chars:
            consent.announced()
        consent.may_hear_allow &= not self._call.stage
        match news:
            case Hearing(None):
                consent.sound_ended()
                self._pass_on(consent)
            case Hearing(""):
                consent.sound_started(now)
            case Hearing() | NotUnderstood():
                consent.sound_has_words()
            case SayChanged(say, state) if say is not shown.line and (say.spoken_chars or state is State.SPEAKING):
                consent.other_voice(state is State.SPEAKING, now)
                if state is State.SPEAKING:
                    self._note_question(consent, self._call.says[say.seq].queued)
            case Withdrew(says, Cause.TURN) if shown.line and shown.line in says:
                if shown.line.spoken_chars < shown.heard_at_chars:
                    self._announce(shown)
            case _:
                pass

    def _note_question(self, consent: Consent, say: ev.SayQueued) -> None:
        decision = self._call.decisions.by_id.get(say.decision or "")
        if decision or "?" in say.text:
            words = " ".join(decision.asked.options).split() if decision else ()
            consent.other_question(any(word_in(word, self._call.lang) == "allow" for word in words))

    def _show(self, request: Request, expires_at: float) -> Consent:
        now = time.monotonic()
        consent = Consent(now, expires_at)
        consent.may_hear_allow = not self._call.stage
        if self._driver.floor.speaking:
            consent.other_voice(True, now)
        if self._driver.floor.hearing is not None:
            consent.sound_started(now)
        seq = self._log.append(ev.PermissionAsked(request.agent.id, request.tool, request.folder))
        self.shown = Shown(seq, request, consent, time.time() + expires_at - now)
        self._announce(self.shown)
        return consent

    def _announce(self, shown: Shown) -> None:
        news, where = language_of(self._call.lang).lines.permission
        shown.heard_at_chars = len(news.rstrip("."))
        text = " ".join(filter(None, (news, self._purpose(shown.request), where)))
        shown.line = self._says.submit(ev.SayQueued(ev.VOICEBOT, text, kind="permission"))

    def _pass_on(self, consent: Consent) -> bool:
        turns = consent.take_ordinary()
        for turn in turns:
            self._word_is_unlogged = False
            self._take(turn)
        return bool(turns)
