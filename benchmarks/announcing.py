"""`sayline bench announcing`: how soon `voice` starts, beside `say`, and the longest silence in it."""

import time
from itertools import islice, pairwise

from ..client import connect
from ..media.audio import FRAME_S
from .caller import dial, whip_url
from .exchange import ANSWER_TIMEOUT_S
from .own import Sayline
from .report import Result
from .scoring import percentile_ms

PARAGRAPHS, ROUNDS = 10, 8
# So long that a gap which breaks the limit several times over is still measured, not taken for the end.
OVER_S = 2.0


async def measure(server: Sayline, limit: int | None) -> dict[str, Result]:
    starts: dict[str, list[float | None]] = {"say": [], "voice": []}
    gaps: list[float] = []
    async with connect(server.mcp_url, server.key) as tools:
        link = (await tools.call("conversation", action="status"))["page_url"]
        async with dial(whip_url(link)) as caller:
            session = (await tools.call("join", greet=False))["session"]
            for _ in range(limit or ROUNDS):
                paragraphs = [*islice(server.sentences, PARAGRAPHS)]
                for tool, given in (
                    ("say", {"session": session, "text": paragraphs[0]}),
                    ("voice", {"paragraphs": paragraphs}),
                ):
                    asked = time.monotonic()
                    await tools.call(tool, **given)
                    began = await caller.first_sound(asked, ANSWER_TIMEOUT_S)
                    await caller.quiet_for(OVER_S)
                    starts[tool].append(began and began - asked)
                    if tool == "voice":
                        gaps += (later - earlier - FRAME_S for earlier, later in pairwise(caller.sounds(asked)))
    figures = {f"{tool} to first sound, median (ms)": percentile_ms(times, 50) for tool, times in starts.items()}
    return {server.name: Result({**figures, "longest gap in voice (ms)": percentile_ms(gaps, 100)})}
