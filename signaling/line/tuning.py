"""Fits a line to its person: the voice that they hear, their own voice, and the words that were set aside."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass
from itertools import count

from ...pipeline.driver import Driver
from ...pipeline.language import LANGUAGES
from ...pipeline.news import Aside
from ...pipeline.turn import Turn, Voiceprint
from ..calls import events as ev
from ..refusal import Refusal
from ..storage.log import CallLog
from ..storage.preferences import Preferences, Preferred
from .requests import Page
from .says import Says

ASIDES_KEPT = 20
MICROPHONES_KEPT = 8
# After so many wrong guesses in a row, what it knows of the voice no longer fits.
WRONG_GUESSES = 2


@dataclass(frozen=True)
class SetAside:
    """It is in no log, since the words may be anyone's."""

    id: int
    at: float
    aside: Aside


class Tuning:
    def __init__(
        self,
        log: CallLog,
        driver: Driver,
        says: Says,
        pages: list[Page],
        lasting: Preferences,
        tasks: asyncio.TaskGroup,
    ) -> None:
        self.preferred = Preferred()
        self.asides = deque[SetAside](maxlen=ASIDES_KEPT)
        self.faint = 0
        """How often speech has been too faint."""
        self._log, self._driver, self._says, self._pages = log, driver, says, pages
        self._lasting, self._tasks = lasting, tasks
        # A page must not take an aside of a line that has started anew for one that it knows.
        self._ids = count(round(time.time() * 1000))
        self._speaker: Page | None = None
        self._microphone = ""
        """Empty if no page has named it. What is learned then lasts for this visit."""
        self._wrong_guesses = 0
        self._is_set = self._has_guest = False

    @property
    def _is_owner(self) -> bool:
        """A client with no page counts as the owner's, unless a guest's page has been open on this call."""
        self._has_guest |= bool(self._pages) and not any(page.is_owners for page in self._pages)
        return not self._has_guest

    def follow(self) -> None:
        """Call it when the person or a page has come or gone."""
        if not self._is_set and (self._log.call.present or self._pages):
            self._is_set, self.preferred = (
                self._log.call.present,
                self._lasting.now if self._is_owner else self.preferred,
            )
            self._apply()
        self._use(self._speaker.microphone if self._speaker and self._speaker in self._pages else "")

    def start_afresh(self) -> None:
        self.asides.clear()
        self._is_set = False
        self.preferred = self._lasting.now if self._is_owner else Preferred()
        self._know_voice()

    # What they hear

    def choose(self, speed: float | None, voice: int | None, everyone: bool | None, with_sample: bool) -> None:
        chosen = {"speed": speed, "voice": voice, "everyone": everyone}
        self._change(**{name: value for name, value in chosen.items() if value is not None})
        self._apply()
        if with_sample and everyone is None:
            self.give_sample()

    def speed_changed(self, speed: float) -> None:
        if speed != self.preferred.speed:
            self._change(speed=speed)

    def give_sample(self) -> None:
        """Unless there is something else to hear it by."""
        self._says.cancel("sample")
        language = LANGUAGES.get(self._log.call.lang)
        if language and self._log.call.present and not self._driver.floor.has_real_says:
            self._says.submit(ev.SayQueued(ev.VOICEBOT, language.lines.sample, kind="sample"))

    def _apply(self) -> None:
        if self._driver.floor.speed != self.preferred.speed:
            with self._driver.changing() as floor:
                floor.set_speed(self.preferred.speed)
        self._driver.set_voice(self.preferred.voice)
        self._know_voice()

    # Their own voice

    def name_microphone(self, page: Page, name: str) -> None:
        page.microphone, self._speaker = name, page
        self.follow()

    def learned(self) -> None:
        self._wrong_guesses = 0
        self._keep(self._driver.voiceprints)

    def forget_voice(self) -> None:
        self._change(voiceprints={})
        self._know_voice()

    def set_aside(self, aside: Aside) -> None:
        self.asides.append(SetAside(next(self._ids), time.time(), aside))

    def send(self, number: int) -> None:
        """It may well be someone else's words, so it is a turn that decides nothing."""
        if (found := next((each for each in self.asides if each.id == number), None)) is None:
            raise Refusal(409, "Those words have been sent already, or are no longer kept.")
        self.asides.remove(found)
        if voiceprint := found.aside.voiceprint:
            self._wrong_guesses = (self._wrong_guesses + 1) % WRONG_GUESSES
            self._keep((*self._driver.voiceprints, voiceprint) if self._wrong_guesses else ())
            self._know_voice()
        self._driver.typed(Turn(found.aside.text, doubtful=True))

    def _use(self, microphone: str) -> None:
        if microphone != self._microphone:
            self._microphone = microphone
            self._know_voice()

    def _know_voice(self) -> None:
        self._driver.know_voice(self.preferred.voiceprints.get(self._microphone, ()), self.preferred.everyone)

    def _keep(self, prints: tuple[Voiceprint, ...]) -> None:
        others = [(name, each) for name, each in self.preferred.voiceprints.items() if name != self._microphone]
        kept = dict([*others, (self._microphone, prints)][-MICROPHONES_KEPT:])
        if self._microphone:
            self._change(voiceprints=kept)
        else:
            self.preferred = self.preferred.model_copy(update={"voiceprints": kept})

    def _change(self, **changes: object) -> None:
        self.preferred = self.preferred.model_copy(update=changes)
        if self._is_owner:
            if "voiceprints" in changes:
                changes["voiceprints"] = {name: each for name, each in self.preferred.voiceprints.items() if name}
            self._lasting.now = self._lasting.now.model_copy(update=changes)
            self._tasks.create_task(self._lasting.store())
        self._log.wake()
