import asyncio
import threading
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayline.pipeline.engines.protocols import ModelError
from sayline.pipeline.engines.scheduling import failures, health, scheduler
from sayline.pipeline.engines.scheduling.failures import StepHung
from sayline.pipeline.engines.scheduling.health import LIMIT_S, TICK_S, Health, counted_s
from sayline.pipeline.engines.scheduling.loading import Renewable
from sayline.pipeline.engines.scheduling.scheduler import Scheduler, Urgency
from sayline.pipeline.voicebot import small_mind
from sayline.pipeline.voicebot.mind import Brief
from sayline.pipeline.voicebot.rewording import Rewording
from tests.pipeline.fakes import FakeMind, InlineScheduler


async def eventually(condition):
    while not condition():
        await asyncio.sleep(0.01)


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.floats(health.IDLE_SHARE, 16), min_size=1, max_size=20))
def test_a_working_step_ages_by_no_more_than_the_processor_time_that_it_got(cores):
    assert all(0 < counted_s(each * TICK_S) <= min(each, 1) * TICK_S for each in cores)


def test_a_blocked_step_ages_by_the_tick_and_a_suspension_of_any_length_is_one_tick():
    assert counted_s(0.0) == counted_s(3600.0) == TICK_S


def test_a_model_is_renewed_at_its_second_crash_and_then_once_a_minute():
    renewed = []
    model = Health(lambda: renewed.append(now))
    for now in (0, 100, *range(200, 330, 10)):
        model.crashed(now)
    assert renewed == [210, 270]


def test_steps_that_hang_together_renew_once_and_one_that_comes_back_stretches_the_limit():
    renewed = []
    model = Health(lambda: renewed.append(1))
    model.hung(began_at=0, now=10), model.hung(began_at=1, now=11)
    assert len(renewed) == 1 and model.is_overdue(LIMIT_S)
    model.came_back()
    assert model.stuck == 1 and not model.is_overdue(1.9 * LIMIT_S) and model.is_overdue(2 * LIMIT_S)


@pytest.fixture
async def hanging(monkeypatch):
    """One worker, a recogniser whose steps have next to no time, and a step that hangs until the test ends."""
    monkeypatch.setattr(scheduler, "TICK_S", 0.01)
    made, gate, renewed = Scheduler(1), threading.Event(), []
    made.health["recogniser"] = Health(lambda: renewed.append(1), limit_s=1e-9)
    made.health["synthesiser"].limit_s = float("inf")
    yield made, gate, renewed
    gate.set()
    made.close()


async def test_a_hung_step_fails_alone_and_its_worker_is_replaced(hanging):
    made, gate, renewed = hanging
    hung = asyncio.create_task(made.run(gate.wait, Urgency(0)))
    behind = Urgency(1, model="synthesiser")
    waiting = asyncio.create_task(made.run(lambda: "spoken", behind))
    with pytest.raises(StepHung):
        await hung
    assert (await waiting, renewed, made.running) == ("spoken", [1], 0)
    assert made.waits.seconds["synthesiser"] == behind.waited_s > 0


async def test_a_step_that_nobody_waits_for_any_more_is_given_up_too(hanging):
    made, gate, renewed = hanging
    before = failures.counts["recogniser", "hang"]
    task = asyncio.create_task(made.run(gate.wait, Urgency(0)))
    await asyncio.sleep(0)
    task.cancel()
    await eventually(lambda: renewed)
    assert failures.counts["recogniser", "hang"] == before + 1


async def test_stuck_threads_are_bounded_for_each_model_and_end_if_they_come_back(hanging):
    made, gate, _ = hanging
    threads = []

    def hang():
        threads.append(threading.current_thread())
        gate.wait()

    for _ in range(6):
        with pytest.raises(ModelError) as raised:
            await made.run(hang, Urgency(0))
    assert await made.run(lambda: "spoken", Urgency(0, model="synthesiser")) == "spoken"
    await eventually(lambda: len(threads) >= 3)
    assert len(threads) == 3 and "Restart the server" in str(raised.value)
    gate.set()
    await eventually(lambda: not made.health["recogniser"].stuck and not any(t.is_alive() for t in threads))
    made.health["recogniser"].limit_s = float("inf")
    assert await made.run(lambda: "heard", Urgency(0)) == "heard"


async def test_a_copy_that_does_not_load_leaves_the_old_one(caplog):
    copies = iter(["first", "second"])
    model = Renewable(Path("folder"), lambda _: next(copies))
    for _ in range(2):
        model.renew()
        await eventually(lambda: not model.renewing)
        assert model.fresh() == "second"
    assert "the old copy stays" in caplog.text


async def test_after_a_hang_a_chat_goes_on_with_a_fresh_language_model(monkeypatch):
    loaded, readers = [], []

    def load(find, open_model):
        loaded.append(FakeMind())
        loaded[-1].embed = loaded[-1].extract = None
        return asyncio.ensure_future(asyncio.sleep(0, (loaded[-1],) * 3))

    monkeypatch.setattr(small_mind, "load_apart", load)
    monkeypatch.setattr(small_mind, "Reader", readers.append)
    monkeypatch.setattr(small_mind.Facts, "learn", lambda *_: iter(()))
    steps = InlineScheduler()
    chat = small_mind.SmallMind(None, "", steps, None, None).chat()
    for hangs in (False, False, True, False):
        if hangs:
            steps.health["language_model"].hung(0, 0)
        await chat._ready(Brief("Delta", "en"), [], Urgency(0))
    assert readers == loaded and len(loaded) == 2


async def test_a_language_model_that_crashes_leaves_a_say_as_written():
    mind = FakeMind()
    mind.script = [RuntimeError("The model crashed")]
    assert await Rewording(mind).reword("It is done.", "en") == "It is done."
