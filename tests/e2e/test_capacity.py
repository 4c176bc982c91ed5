import json

from sayline.benchmarks import capacity, corpus, own
from sayline.benchmarks.capacity import Capacity, Part
from sayline.benchmarks.crowd import Repertoire
from tests.e2e.rig import PERSON_VOICE, voice


async def test_two_real_calls_at_once_are_heard_answered_and_reported(server, tmp_path, capsys):
    clips = corpus.read_out(
        voice(PERSON_VOICE), "turns", ["Can you start the server?", "What is the status of the build?"]
    )
    system = own.Sayline(server.process.pid, f"{server.url}/mcp", server.key)
    parts = [Part(0.0, clips[:1]), Part(0.3, clips[1:])]
    result = await capacity.level(system, Repertoire(each.pcm for each in clips), parts)
    heard = {each["said"]: each["heard"] for each in result.details}
    assert "server" in heard[clips[0].text] and "status" in heard[clips[1].text]
    assert (result.figures["turns"], result.figures["unanswered"]) == (2, 0)
    assert result.figures["frames"] > 100 and result.figures[capacity.SERVER] > 0

    capacity.conclude({"sayline": Capacity({"idle": 1.0}, {2: result}, collapsed_at=3)}, {}, tmp_path)
    assert "collapsed with 3 calls" in capsys.readouterr().out
    assert json.loads((tmp_path / "capacity.json").read_text())["systems"]["sayline"]["levels"]["2"]["details"]
    assert (tmp_path / "capacity.png").read_bytes().startswith(b"\x89PNG")
