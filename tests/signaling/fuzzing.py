"""Strategies for input that is nearly right, and an office in which to try it beside a call that must not notice.

FUZZ=50 tries fifty times as much, from a new seed.
"""

import asyncio
import json
import os
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

from hypothesis import settings
from hypothesis import strategies as st

from tests.pipeline.fakes import FakeMind
from tests.signaling.office import open_office

DEPTH = int(os.environ.get("FUZZ", "1"))
HANG_S = 30


def examples(count):
    return settings(max_examples=count * DEPTH, derandomize=DEPTH == 1, print_blob=True)


PIECES = st.sampled_from(
    [
        *"$€£%°.,:;-–/\\#*_`~[](){}<>|&@+=!?'\"\n\r\t 0129",
        *["12", "31", "2026", "000", "1e9", "9" * 30, "May", "Mai", " am ", " pm", "ms", "km/h", "GB", "k", "M", "th"],
        *["Dr.", "e.g.", "z. B.", "http://", "www.", "```", "v", "Ada", "Delta", "stop", "yes", "allow", "number "],
        *[
            "🎉",
            "٣",
            "²",
            "½",
            "Ⅷ",
            "①",
            "İ",
            "ß",
            "ſ",
            "\u212a",
            "\u0301",
            "\u200d",
            "\u202e",
            "\ufeff",
            "\x00",
            "\x85",
        ],
    ]
)
WHOLE_TEXT = st.lists(PIECES | st.text(max_size=3), max_size=30).map("".join) | st.builds(
    lambda pieces, times: "".join(pieces) * times,
    st.lists(PIECES, min_size=1, max_size=3),
    st.sampled_from([40, 160, 600, 2000]),
)
TEXT = st.one_of(WHOLE_TEXT, WHOLE_TEXT, WHOLE_TEXT, st.sampled_from(["Hello there.", "cut \ud83d", "\udc00", ""]))
NUMBER = st.integers(-2, 5) | st.floats() | st.sampled_from([2**31, 2**63, -(2**63) - 1, 10**400])
JSON = st.recursive(
    st.none() | st.booleans() | NUMBER | TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
) | st.sampled_from([30, 70, 250]).map(lambda depth: json.loads("[" * depth + "]" * depth))


def fitting(schema, root):
    """Values of the schema's shape, though not always within its limits."""
    if "$ref" in schema:
        return fitting(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return st.one_of([fitting(choice, root) for choice in choices])
    if isinstance(schema.get("type"), list):
        return st.one_of([fitting(schema | {"type": kind}, root) for kind in schema["type"]])
    if "enum" in schema or "const" in schema:
        return st.sampled_from(schema.get("enum") or [schema["const"]])
    if "properties" in schema:
        fields = {name: fitting(field, root) for name, field in schema["properties"].items()}
        return st.fixed_dictionaries({name: fields.pop(name) for name in schema.get("required", ())}, optional=fields)
    if schema.get("type") == "array":
        return st.lists(fitting(schema.get("items", {}), root), min_size=schema.get("minItems", 0), max_size=4)
    if schema.get("type") == "string":
        sayable = WHOLE_TEXT.map(lambda text: f"Go {text}"[: schema.get("maxLength")])
        return st.integers(0, 5).flatmap(lambda luck: TEXT if luck == 5 else sayable)
    kinds = {"integer": NUMBER, "number": NUMBER, "boolean": st.booleans(), "null": st.none()}
    return kinds.get(schema.get("type"), JSON)


@st.composite
def spoiled(draw, objects):
    """Mostly as it is, else with one field of any value, or gone."""
    value = dict(draw(objects))
    match draw(st.integers(0, 5)):
        case 4:
            value[draw(st.sampled_from([*value, "other"]) | TEXT)] = draw(JSON)
        case 5 if value:
            del value[draw(st.sampled_from([*value]))]
    return value


@st.composite
def damaged(draw, data):
    """Cut short, or with a few bytes changed."""
    data = draw(data)
    at = draw(st.integers(0, len(data)))
    return data[:at] + draw(st.binary(max_size=3)) + data[at + draw(st.sampled_from([0, 1, 3, len(data)])) :]


class Bench:
    """Hypothesis is synchronous, so the office has a thread of its own."""

    def __init__(self, office, loop, caplog):
        self.office, self._loop, self._caplog = office, loop, caplog

    def trial(self, scene):
        """Runs `scene` on a new call that has a person, an agent and an open decision."""
        self._caplog.clear()
        asyncio.run_coroutine_threadsafe(self._trial(scene), self._loop).result(HANG_S)
        assert not [record for record in self._caplog.records if record.exc_info], self._caplog.text

    async def new_call(self):
        call = await self.office.tool("create_call")
        person = await self.office.person(call["room"])
        agent = await self.office.join(invite_url=call["operator_invite_url"])
        return SimpleNamespace(**call, person=person, agent=agent, line=person.line)

    async def _trial(self, scene):
        call, other = await self.new_call(), self.bystander
        call.decision, seq = await call.agent.decide(), other.line.call.seq
        try:
            await scene(call)
            await call.person.listen(0.2)
            assert other.line.call.seq == seq
        finally:
            for line in [line for line in self.office.board._lines.values() if line is not other.line]:
                line.end("hung_up")
        other.person.type("Are you there?")
        assert (await self.office.tool("next", session=other.agent.session))["text"] == "Are you there?"


@contextmanager
def bench_in(folder, caplog):
    opened = Future()

    async def hold():
        async with open_office(folder, mind=FakeMind(), max_calls=100) as office:
            bench = Bench(office, asyncio.get_running_loop(), caplog)
            bench.bystander, bench.done = await bench.new_call(), asyncio.Event()
            opened.set_result(bench)
            await bench.done.wait()
            await bench.bystander.agent.say("All is well.")
            assert await bench.bystander.person.listen() == "All is well."

    with ThreadPoolExecutor(1) as thread:
        holding = thread.submit(asyncio.run, hold())
        bench = opened.result(HANG_S)
        try:
            yield bench
        finally:
            bench._loop.call_soon_threadsafe(bench.done.set)
            holding.result(HANG_S)
