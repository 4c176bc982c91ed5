import json

from sayline.benchmarks import queues
from sayline.cli.settings import Settings


async def test_a_tiny_run_measures_every_figure_at_every_size(tmp_path, capsys):
    plan = queues.Plan(says=(3, 12), events=(20, 2000), rounds=1, requests=1, settling_s=0, speaking_s=0.1)

    queues.conclude(await queues.measure(Settings(recogniser="whisper"), plan), {}, tmp_path)

    saved = json.loads((tmp_path / "queues.json").read_text())
    says, events = saved["waiting says"]["figures"], saved["stored events"]["figures"]
    assert [[*by_size] for by_size in says.values()] == [["3", "12"]] * 6
    assert [[*by_size] for by_size in events.values()] == [["20", "2000"]] * 5
    assert f"{says['say, urgent (ms)']['12'] / says['say, urgent (ms)']['3']:.2f} " in capsys.readouterr().out
