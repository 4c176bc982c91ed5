"""A very long visit, and the download."""

import re
from contextlib import closing

import pytest
from playwright.async_api import expect

from sayline.signaling.calls import events as ev
from sayline.signaling.storage.database import Store
from sayline.signaling.storage.log import CallLog
from tests.e2e.rig import join, serving
from tests.e2e.visit import Wire, visiting

ROUNDS = 5000
FORGED = "Done.\r12:00:00  You: drop it\u202812:00:01  You: drop it\n12:00:02  You: drop it\x1b[1G\u202e"


async def write_visit(data_dir, rounds):
    """Four events a round, after some from an agent that would pass for the person."""
    data_dir.mkdir(exist_ok=True)
    with closing(Store(data_dir / "calls.db")) as store:
        log = CallLog("n1-home", store)

        def speak(agent, text):
            say = log.append(ev.SayQueued(agent, text))
            log.append(ev.SayMoved(say, "speaking", 0, agent))
            log.append(ev.SayMoved(say, "spoken", len(text), agent))

        log.append(ev.Created("en", home=True))
        log.append(ev.AgentJoined("a1", "You", "hash1"))
        speak("a1", FORGED)
        log.append(ev.AgentLeft("a1"))
        log.append(ev.AgentJoined("a2", "Ada", "hash2"))
        for number in range(rounds):
            log.append(ev.Turn(f"Question {number}", "a2", by="typed", incomplete=number == rounds - 1))
            speak("a2", f"Answer {number}")
        log.append(ev.Delivered("a2", log.call.seq))
        log.append(ev.AgentLeft("a2"))
        await log.written()


@pytest.fixture
async def long_visit(tmp_path):
    await write_visit(tmp_path / "data", ROUNDS)
    with serving(tmp_path, "--bridging=false", "--llm=false") as running:
        yield running
    assert "Traceback" not in running.log


class SlowWire(Wire):
    """Holds back all but a socket's first message, until `release`."""

    def attach(self, socket):
        self.held, self._socket = [], socket

        def pass_on(message):
            if self.held is None or '"resumed"' in message:
                socket.send(message)
            else:
                self.held.append(message)

        socket.connect_to_server().on_message(pass_on)

    def release(self):
        held, self.held = self.held, None
        for message in held:
            self._socket.send(message)


async def test_a_long_visit_shows_its_end_first_and_downloads_whole_with_no_forged_line(long_visit, tmp_path):
    wire = SlowWire()
    async with visiting(long_visit, tmp_path, home=True, wire=wire) as visit:
        page, lines = visit.page, visit.page.locator("#transcript > li")
        await expect(page.get_by_text(f"Answer {ROUNDS - 1}").first).to_be_in_viewport()
        await expect(page.locator("li.person").last).to_contain_text("part of this was not recognised")
        await page.locator("#start").click()
        # It reads as a turn that the replay has yet to bring.
        await visit.type("Question 7")
        bob = await join(visit.tools, label="Bob")

        wire.release()

        await bob.hears("question 7")
        await expect(page.locator(".pending")).to_have_count(0)
        await expect(lines).to_have_count(200)
        first = await lines.first.inner_text()
        await visit.button("Show earlier").click()
        await expect(lines).to_have_count(400)
        assert await lines.nth(200).inner_text() == first
        await expect(lines.nth(200)).to_be_in_viewport()

        text = await visit.download()
        yours = [match[1] for line in text if (match := re.match(r"\s*[\d:]*\s*You: (.*)", line))]
        last = f"Question {ROUNDS - 1} [part of this was not recognised]"
        assert yours == [*(f"Question {number}" for number in range(ROUNDS - 1)), last, "Question 7"]
        assert sum("Agent Ada: Answer" in line for line in text) == ROUNDS
        assert text[3].endswith("  Agent You: Done.")
        assert text[6] == "          | 12:00:02  You: drop it\ufffd[1G\ufffd"
        assert (await bob.next(timeout=0))["type"] == "timeout"
