import asyncio
import os
import threading

import pytest

from sayline.pipeline.engines.scheduling.scheduler import Scheduler, Urgency


class Bench:
    def __init__(self, workers):
        self.scheduler, self.started, self.gate = Scheduler(workers), [], threading.Event()

    async def submit(self, name, urgency):
        def step():
            self.started.append(name)
            self.gate.wait(20)

        task = asyncio.create_task(self.scheduler.run(step, urgency))
        await asyncio.sleep(0.05)
        return task

    async def finish(self, tasks):
        self.gate.set()
        await asyncio.wait(tasks)
        self.scheduler.close()
        return self.started


async def test_a_finished_turn_goes_before_a_guess_and_an_early_deadline_before_a_late_one():
    bench = Bench(1)
    jobs = {"running": Urgency(0), "guess": Urgency(0, spare_time=True), "late": Urgency(9), "turn": Urgency(1)}
    tasks = [await bench.submit(*job) for job in jobs.items()]
    assert await bench.finish(tasks) == ["running", "turn", "late", "guess"]


async def test_guesses_leave_a_worker_free_until_someone_waits_for_one():
    bench, second = Bench(2), Urgency(0, spare_time=True)
    tasks = [await bench.submit("first", Urgency(0, spare_time=True)), await bench.submit("second", second)]
    assert "second" not in bench.started
    bench.scheduler.hurry(second, 0)
    while "second" not in bench.started:
        await asyncio.sleep(0.01)
    assert not tasks[0].done()
    await bench.finish(tasks)


async def test_a_guess_waits_for_pressing_work_and_a_phrase_for_later_goes_before_it():
    bench = Bench(2)
    jobs = {
        "turn": Urgency(0),
        "guess": Urgency(0, spare_time=True),
        "phrase": Urgency(9, spare_time=True, model="synthesiser"),
    }
    tasks = [await bench.submit(*job) for job in jobs.items()]
    while "phrase" not in bench.started:
        await asyncio.sleep(0.01)
    assert "guess" not in bench.started
    assert (await bench.finish(tasks))[-1] == "guess"


async def test_a_cancelled_step_never_runs_and_a_running_one_keeps_its_worker():
    bench = Bench(1)
    tasks = [await bench.submit(name, Urgency(n)) for n, name in enumerate(["running", "cancelled", "wanted"])]
    tasks[0].cancel(), tasks[1].cancel()
    await asyncio.sleep(0.05)
    assert "wanted" not in bench.started
    assert await bench.finish(tasks) == ["running", "wanted"]


async def test_a_failing_step_fails_only_its_caller():
    scheduler = Scheduler(1)
    with pytest.raises(ZeroDivisionError):
        await scheduler.run(lambda: 1 / 0, Urgency(0))
    assert [item async for item in scheduler.steps(iter([None, 0, 1]), Urgency(0))] == [None, 0, 1]


async def test_models_give_way_to_the_audio_but_not_to_a_build():
    def standing():
        return os.sched_getscheduler(0), os.getpriority(os.PRIO_PROCESS, threading.get_native_id())

    policy, priority = standing()
    assert await Scheduler(1).run(standing, Urgency(0)) == (os.SCHED_BATCH, priority)
    assert standing() == (policy, priority)
