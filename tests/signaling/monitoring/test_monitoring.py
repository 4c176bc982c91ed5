import logging

import pytest
from prometheus_client.parser import text_string_to_metric_families

from sayline.pipeline.language import LANGUAGES
from sayline.pipeline.listening.turns import NoiseEnded, SoundStarted
from sayline.pipeline.news import NotUnderstood
from sayline.pipeline.turn import Timing, Turn
from sayline.signaling.monitoring.slow_turns import Circumstances, explain
from tests.signaling.line.test_permissions import in_a_call
from tests.signaling.office import KEY, later, refused

QUICK = {"pause": 100, "recognition": 250, "patience": 0, "agent": 900, "synthesis": 80, "queue": 20}


async def scrape(office):
    async with office.http.get("/metrics", headers={"Authorization": f"Bearer {KEY}"}) as response:
        assert response.content_type == "text/plain"
        families = text_string_to_metric_families(await response.text())
    return {
        " ".join([name.removeprefix("sayline_"), *labels.values()]): value
        for family in families
        for name, labels, value, *_ in family.samples
    }


async def heard_out(person):
    """What was played from now until nothing is left to say."""
    person.frames.clear()
    while person.line.call.says:
        await person.listen(0.5)
    return await person.listen(0.1)


def mishear(person):
    for report in (SoundStarted(), NotUnderstood(), NoiseEnded()):
        person.line._driver._heard(report)
    person.line._dispatcher.drain()


async def test_metrics_are_for_the_owner_and_count_refusals(office):
    before = await scrape(office)
    for token in ("", office.board.access.invite("n1-home", "person")):
        async with office.http.get("/metrics", headers={"Authorization": f"Bearer {token}"}) as response:
            assert response.status == 401 and "sayline_" not in await response.text()
    with refused(422):
        await office.tool("create_call", colour="red")
    after = await scrape(office)
    names = ("refusals_total 401 http", "refusals_total 422 tool")
    assert [after[name] - before.get(name, 0) for name in names] == [2, 1]


async def test_metrics_follow_a_call_and_name_nothing_in_it(office, caplog):
    before = await scrape(office)
    person, ada = await office.person(), await office.join("Zelda")
    person.speak("Is the marmalade ready?")
    await ada.next()
    await ada.say("The marmalade is ready. It is in the jar."), await ada.say("crash")
    await heard_out(person)
    caplog.clear()
    person.type("Thanks")
    during = await scrape(office)
    expected = {
        "calls": 1,
        "people": 1,
        "agents": 1,
        "store_fault": 0,
        "says_waiting": 0,
        "turns_total voice": 1,
        "turns_total typed": 1,
        "says_total spoken": 1,
        "says_total failed": 1,
        "answer_seconds_count": 1,
        "stage_seconds_sum recognition": 0.2,
        "stage_seconds_count agent": 1,
    }
    assert {name: during[name] for name in expected} == expected
    assert sum(during[name] - before[name] for name in during if name.startswith("model_failures")) == 1
    assert min(during[f"process_{name}"] for name in ("threads", "open_fds", "resident_memory_bytes")) > 1
    assert not [name for name in during for secret in ("zelda", "n1-", "marmalade") if secret in name.lower()]

    person.line.end("hung_up")
    await person.line.log.written()
    office.board._store.fault = "database or disk is full"
    after = await scrape(office)
    assert [after[name] for name in ("calls", "people", "agents", "calls_ended_total hung_up")] == [0, 0, 0, 1]
    assert after["store_fault"] == 1


@pytest.mark.parametrize(
    ("stages", "known", "cause"),
    [
        ({"agent": 7000}, {"load_per_core": 3}, "the agent took long to answer (7000 ms)"),
        ({"agent": 2500}, {"by_voicebot": True}, "the voicebot's language model took long to answer (2500 ms)"),
        ({"recognition": 3000}, {"recognition_wait_ms": 2800}, "it waited for a worker, see --workers (2800 ms)"),
        ({"synthesis": 3000}, {"synthesis_wait_ms": 2800}, "it waited for a worker, see --workers (2800 ms)"),
        ({"recognition": 3000}, {"full_window": True}, "recognition was done again on the full window (3000 ms)"),
        ({"patience": 2000}, {}, "the turn was held back on purpose, since it seemed unfinished (2000 ms)"),
        ({"queue": 2000}, {}, "the answer was held back on purpose, for the person or an earlier say (2000 ms)"),
        (
            {"recognition": 2000, "synthesis": 3000},
            {"load_per_core": 3},
            "synthesis was slow (3000 ms); recognition was slow (2000 ms); the machine is loaded (3.0 tasks a core)",
        ),
    ],
)
def test_a_slow_turn_is_put_down_to_what_took_the_time(stages, known, cause):
    assert explain(QUICK | stages, Circumstances(**known)).endswith(f"Likely cause: {cause}.")


def test_an_agent_that_thinks_for_a_few_seconds_is_not_slow():
    assert explain(QUICK | {"agent": 4000}, Circumstances(load_per_core=9)) is None


async def test_a_slow_turn_is_one_line_with_its_stages_and_none_of_its_words(office, caplog):
    caplog.set_level(logging.INFO, "sayline")
    person, ada = await office.person(), await office.join("Zelda")
    timing = Timing(0.1, 90.0, 0.0, worker_wait_s=40.0, full_window=True)
    person.line._driver._heard(Turn("Is the marmalade ready?", timing=timing))
    await ada.next()
    await ada.say("The marmalade is ready. It is in the jar."), await ada.say("Enjoy it.")
    await heard_out(person)
    (line,) = [message for message in caplog.messages if "Slow turn" in message]
    assert "(pause 100, recognition 90000, patience 0, agent " in line
    assert "full window (50000 ms); it waited for a worker, see --workers (40000 ms)" in line
    assert "marmalade" not in caplog.text and "Zelda" not in caplog.text


@pytest.mark.parametrize("lang", ["en", "de"])
async def test_a_lost_turn_is_asked_for_again_and_a_broken_recogniser_is_not_answered_every_time(office, lang):
    person, lines, heard = await office.person(), LANGUAGES[lang].lines, []
    person.line.set_lang(lang)
    for _ in range(5):
        mishear(person)
        if not heard:
            mishear(person)
        heard.append(await heard_out(person))
    assert heard == [lines.say_again, lines.say_again, lines.cannot_hear, "", ""]
    with later(61):
        mishear(person)
        assert await heard_out(person) == lines.cannot_hear
    person.speak("Hello?")
    mishear(person)
    assert await heard_out(person) == lines.say_again


async def test_losing_a_turn_and_apologising_grant_no_permission(office):
    async with in_a_call(office) as scene:
        asking = await scene.announced()
        scene.person.speak("Allow.")
        mishear(scene.person)
        assert "say it again" in await heard_out(scene.person)
        assert await scene.denied_by_tap(asking)
