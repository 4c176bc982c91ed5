"""`sayline bench network`: one call whose link is clean, then bad, then clean again."""

import asyncio
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from random import Random

import psutil

from ..cli.settings import UsageError
from ..media.webrtc.aiortc_internals import divert_sending
from .corpus import Clip
from .exchange import Exchange, exchange, warm_up
from .report import Result
from .scoring import percentile_ms, word_errors
from .systems import Line, System

LOSS = 0.05
JITTER_S = 0.06
CLIPS_AFTER = 12


class Wire:
    """While it is bad, it loses packets and delays each of the rest by 0 to twice the jitter, so they reorder."""

    def __init__(self, seed: int = 0) -> None:
        self.bad = False
        self.offered = self.lost = self.overtaken = 0
        """Counted while it is bad."""
        self._random = Random(seed)
        self._newest = 0

    def carry(self, deliver: Callable[[], object]) -> None:
        if not self.bad:
            deliver()
            return
        self.offered += 1
        if self._random.random() < LOSS:
            self.lost += 1
        else:
            delay_s = self._random.uniform(0, 2 * JITTER_S)
            asyncio.get_running_loop().call_later(delay_s, self._arrive, self.offered, deliver)

    def _arrive(self, number: int, deliver: Callable[[], object]) -> None:
        self.overtaken += number < self._newest
        self._newest = max(self._newest, number)
        deliver()


async def measure(system: System, clips: Sequence[Clip]) -> dict[str, Result]:
    """Only the way to the server is bad: the way back would measure the caller's own jitter buffer."""
    wire = Wire()
    async with system.call() as line:
        divert_sending(line.caller.peer.getReceivers()[0], wire.carry)
        return {system.name: await _over(wire, line, clips)}


async def _over(wire: Wire, line: Line, clips: Sequence[Clip]) -> Result:
    await warm_up(line, clips)
    # The last clips, so that the two clean spells that are compared lie as close together as they can.
    spells = {"clean": clips, "bad": clips, "after": clips[-CLIPS_AFTER:]}
    done: dict[str, list[Exchange]] = {spell: [] for spell in spells}
    figures: dict[str, float | None] = {"clips": len(clips)}
    for spell, played in spells.items():
        wire.bad = spell == "bad"
        loads: list[float] = []
        for clip in played:
            done[spell].append(await exchange(line, clip))
            if line.caller.peer.connectionState != "connected":
                raise UsageError(f"The call dropped in the {spell} spell, at a load of {psutil.getloadavg()[0]:.0f}.")
            loads.append(psutil.getloadavg()[0])
            print(f"{spell} {len(loads)}/{len(played)}: {done[spell][-1].voice_to_voice_s} s", file=sys.stderr)
        figures[f"load average, {spell}"] = round(sum(loads) / len(loads), 1)
    for spell in ("clean", "bad"):
        figures[f"word errors, {spell} (%)"] = word_errors([(each.said, each.heard) for each in done[spell]], "en")
        figures[f"unanswered, {spell}"] = sum(each.voice_to_voice_s is None for each in done[spell])
    for spell, exchanges in (("before", done["clean"]), ("bad", done["bad"]), ("after", done["after"])):
        same = exchanges[-CLIPS_AFTER:]
        figures[f"voice to voice, {spell} (ms)"] = percentile_ms([each.voice_to_voice_s for each in same], 50)
    figures["packets lost (%)"] = round(100 * wire.lost / wire.offered, 1)
    figures["packets overtaken (%)"] = round(100 * wire.overtaken / wire.offered, 1)
    return Result(figures, details=[asdict(each) | {"spell": spell} for spell in done for each in done[spell]])
