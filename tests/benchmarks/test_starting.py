import json
from contextlib import closing

import pytest

from sayline.benchmarks import starting
from sayline.cli.settings import Settings
from sayline.signaling.calls.call import Call
from sayline.signaling.storage.archive import open_archive
from sayline.signaling.storage.database import Store


@pytest.mark.parametrize("name", [name for name in starting.spreads(1600) if name != "empty"])
def test_each_spread_has_its_events_and_they_make_sense(tmp_path, name):
    starting.store(path := tmp_path / "calls.db", starting.spreads(1600)[name], 1600)
    with closing(Store(path)), open_archive(path) as archive:
        calls = [Call(stored.room) for stored in archive.calls()]
        for call in calls:
            for entry in archive.entries(call.room):
                call.apply(entry)
    assert sum(call.seq for call in calls) == pytest.approx(1600, rel=0.04)
    assert all(call.opened == ("open" in name) for call in calls)


async def test_a_tiny_run_compares_each_start_with_an_empty_one(tmp_path, capsys, monkeypatch):
    spreads = starting.spreads(1600)
    monkeypatch.setattr(starting, "EVENTS", 1600)
    monkeypatch.setattr(starting, "spreads", lambda _: {name: spreads[name] for name in ("empty", "16 open calls")})

    starting.conclude(await starting.measure(Settings(recogniser="whisper"), rounds=1), {}, tmp_path)

    empty, full = json.loads((tmp_path / "starting.json").read_text())["figures"].values()
    assert len(full) == 4 and full["first start, call answers"] > full["first start, ready"]
    assert f"({full['later start, ready'] / empty['later start, ready']:.2f})" in capsys.readouterr().out
