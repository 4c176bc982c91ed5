"""GET /metrics. It only observes, and every label comes from a fixed set: none is a room, a name or a text."""

import sys
from collections.abc import Iterator
from itertools import product
from typing import get_args

import psutil
from aiohttp import web
from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Counter,
    Histogram,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric, SummaryMetricFamily
from prometheus_client.registry import Collector

from ...media.rtp import pacing
from ...pipeline.engines.scheduling import failures
from ...pipeline.engines.scheduling.scheduler import Scheduler
from ...pipeline.say import MOVES, State
from ...pipeline.speaking import tape
from .. import faults, refusal
from ..access.guard import bearer
from ..calls import events as ev
from ..calls.call import Call
from ..line.switchboard import Switchboard

BUCKETS_S = (0.025, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 30)
SCHEDULED: tuple[failures.Model, ...] = ("recogniser", "synthesiser", "language_model")


class Metrics(Collector):
    def __init__(self, switchboard: Switchboard) -> None:
        # They would double the series, and say no more than the start time.
        disable_created_metrics()
        self._switchboard = switchboard
        self._registry = registry = CollectorRegistry()
        self._calls = Counter("sayline_calls_ended", "Calls that have ended.", ["detail"], registry=registry)
        self._turns = Counter("sayline_turns", "Turns of people.", ["by"], registry=registry)
        self._says = Counter("sayline_says", "Says, by their final state.", ["state"], registry=registry)
        self._stages = Histogram(
            "sayline_stage_seconds", "Each stage of an answer.", ["stage"], buckets=BUCKETS_S, registry=registry
        )
        self._answers = Histogram(
            "sayline_answer_seconds", "From a turn's end to its answer's sound.", buckets=BUCKETS_S, registry=registry
        )
        # A series that appears with its first event would hide that event from `rate`.
        for counter, values in (
            (self._calls, get_args(ev.EndDetail)),
            (self._turns, ("voice", "typed")),
            (self._says, [state.value for state in State if state not in MOVES]),
        ):
            for value in values:
                counter.labels(value)
        registry.register(self)
        switchboard.observers.append(self._observe)

    async def get(self, request: web.Request) -> web.Response:
        self._switchboard.access.require_owner(bearer(request))
        return web.Response(body=generate_latest(self._registry), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def count_refusal(self, request: web.Request, response: web.StreamResponse) -> None:
        if response.status >= 400:
            refusal.sent["http", response.status] += 1

    def _observe(self, call: Call, entry: ev.Entry) -> None:
        match entry.event:
            case ev.Ended(detail):
                self._calls.labels(detail).inc()
            case ev.Turn(by=by):
                self._turns.labels(by).inc()
            case ev.SayMoved(state=state) if state not in MOVES:
                self._says.labels(state).inc()
            case ev.SayMoved() if call.latency.stages_ms and call.latency.answered_seq == entry.seq:
                self._answers.observe(sum(call.latency.stages_ms.values()) / 1000)
                for stage, ms in call.latency.stages_ms.items():
                    self._stages.labels(stage).observe(ms / 1000)
            case _:
                pass

    def collect(self) -> Iterator[Metric]:
        switchboard = self._switchboard
        calls = [line.call for line in switchboard.lines]
        for name, meaning, value in (
            ("ready", "1 once the models are warm.", switchboard.ready),
            ("store_fault", "1 while the database cannot be written.", switchboard.store_fault),
            ("calls", "Open calls. The home call counts during a visit.", sum(c.opened or not c.home for c in calls)),
            ("people", "People whose audio is connected.", sum(call.present for call in calls)),
            ("agents", "Agents in calls.", sum(len(call.agents) for call in calls)),
            ("says_waiting", "Says that have not ended.", sum(len(call.says) for call in calls)),
        ):
            yield GaugeMetricFamily(f"sayline_{name}", meaning, value)
        yield CounterMetricFamily("sayline_frames_sent", "Audio frames sent.", pacing.tally.sent)
        yield CounterMetricFamily("sayline_frames_late", "Those sent more than 20 ms late.", pacing.tally.late)
        yield CounterMetricFamily("sayline_frames_skipped", "Slots left out after a stall.", pacing.tally.skipped)
        yield CounterMetricFamily("sayline_voice_gaps", "Phrases that ran dry as they played.", tape.tally["gaps"])

        failed = CounterMetricFamily("sayline_model_failures", "Failures of models.", labels=["model", "kind"])
        for model, kind in product(get_args(failures.Model), get_args(failures.Kind)):
            failed.add_metric([model, kind], failures.counts[model, kind])
        yield failed
        own = CounterMetricFamily("sayline_faults", "Faults of sayline's own that ended one part.", labels=["part"])
        for part in get_args(faults.Part):
            own.add_metric([part], faults.counts[part])
        yield own
        refused = CounterMetricFamily("sayline_refusals", "Refused requests and tool calls.", labels=["via", "code"])
        for (via, code), count in sorted(refusal.sent.items()):
            refused.add_metric([via, str(code)], count)
        yield refused
        if switchboard.ready:
            yield from _of_scheduler(switchboard.require_ready().scheduler)
        yield from _of_process()


def _of_scheduler(scheduler: Scheduler) -> Iterator[Metric]:
    stuck = sum(health.stuck for health in scheduler.health.values())
    yield GaugeMetricFamily("sayline_workers", "Steps that can run at once.", scheduler.workers)
    yield GaugeMetricFamily("sayline_steps_running", "Model steps on a worker.", scheduler.running)
    yield GaugeMetricFamily("sayline_steps_waiting", "Model steps waiting for a worker.", scheduler.waiting)
    yield GaugeMetricFamily("sayline_steps_stuck", "Threads that were given up and still hang.", stuck)
    waits = SummaryMetricFamily("sayline_step_wait_seconds", "Pressing steps' waits for a worker.", labels=["model"])
    for model in SCHEDULED:
        waits.add_metric([model], scheduler.waits.steps[model], scheduler.waits.seconds[model])
    yield waits


def _of_process() -> Iterator[Metric]:
    """Under the usual names. The library's own collector has no threads, and works on Linux only."""
    process = psutil.Process()
    cpu = process.cpu_times()
    files = len(process.open_files()) if sys.platform == "win32" else process.num_fds()
    yield CounterMetricFamily("process_cpu_seconds", "Processor time used.", cpu.user + cpu.system)
    yield GaugeMetricFamily("process_resident_memory_bytes", "Resident memory.", process.memory_info().rss)
    yield GaugeMetricFamily("process_threads", "Threads, with those of native libraries.", process.num_threads())
    yield GaugeMetricFamily("process_open_fds", "Open files and sockets.", files)
    yield GaugeMetricFamily("process_start_time_seconds", "When it started, in Unix time.", process.create_time())
