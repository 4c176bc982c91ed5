"""Any mix of turns, says, lost results and absences, through the real `next`, store and line."""

import asyncio
from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from sayline.signaling.agents import listening
from sayline.signaling.calls import inbox
from tests.signaling.office import open_office

STEPS = st.lists(st.sampled_from(["Ada", "Bob", "say", "away", "board", "next", "lost next"]), max_size=16)


async def play(folder, steps):
    async with open_office(folder, max_says=100) as office:
        person, ada, _ = await office.person(), await office.join(), await office.join("Bob")
        spoken, written, results, cursor = [], [], [], "0"

        async def read():
            nonlocal cursor
            results.append(result := await ada.next(after=cursor))
            cursor = result["cursor"]
            return result["type"] != "timeout" or "more" in result

        for number, step in enumerate([*steps, "Ada"]):
            if step in ("Ada", "Bob"):
                spoken.append((f"{step}, do job {number}.", step == "Ada"))
                person.speak(spoken[-1][0])
            elif step == "say":
                written.append(f"Say {number}.")
                await ada.say(written[-1])
            elif step == "away":
                person.go(), await person.come()
            elif step == "board":
                await ada.call("activity", text="Working.")
            else:
                await (read() if step == "next" else ada.next(after=cursor))
        while await read():
            pass

    events = [each for result in results for each in (*result.get("missed", ()), result)]
    assert [(each["text"], each["addressed_to_you"]) for each in events if each["type"] == "user"] == spoken
    assert sorted(text for each in events for text in each.get("unspoken", ())) == sorted(written)


def test_every_turn_and_every_withdrawn_text_is_delivered_once_and_in_order(tmp_path_factory, monkeypatch):
    # So small that results fill up, and are read in several batches.
    monkeypatch.setattr(listening, "BATCH_ENTRIES", 3)
    monkeypatch.setattr(inbox, "MAX_TURNS", 3)
    numbers = count()

    @settings(max_examples=60)
    @given(STEPS)
    def check(steps):
        asyncio.run(play(tmp_path_factory.mktemp(f"office-{next(numbers)}-"), steps))

    check()
