import asyncio
import json

import numpy as np
import psutil
import pytest

from sayline.benchmarks import corpus, jargon, run, stalls
from sayline.benchmarks.report import Result, table
from sayline.benchmarks.scoring import sentences_missing, word_errors
from sayline.benchmarks.voicebot import verdict
from sayline.cli.main import parser
from sayline.cli.settings import Settings, UsageError
from sayline.pipeline.engines.silero import Silero
from sayline.pipeline.language.jargon import JARGON


def test_word_errors_ignore_how_numbers_are_written():
    assert word_errors([("one hundred and thirty five dollars", "$135.")], "en") == 0
    assert word_errors([("Open the red door.", "open the bed door"), ("Shut that one quickly!", "")], "en") == 62.5


def test_the_last_word_is_timed_by_its_sound():
    pcm = np.random.default_rng(0).normal(0, 0.001, 48_000).astype(np.float32)
    pcm[16_000:24_000] += 0.2 * np.sin(np.arange(8000) / 5)
    assert corpus.speech_span(pcm, Silero()) == pytest.approx((1.0, 1.5))


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        (None, "--corpus: .* cannot be read: No such file"),
        ("file,set,text\na,b,c", "with tabs"),
        ("file\tset\ttext\na.wav\tother\thi", "no clip in the sets turns"),
        ("\ufeffFile\tSet \tText\r\na.wav\tTurns\thi\r\n", "a.wav cannot be read as audio"),
    ],
)
def test_a_wrong_corpus_is_refused_with_the_cause(tmp_path, manifest, cause):
    if manifest:
        (tmp_path / "manifest.tsv").write_text(manifest, "utf-8")
    with pytest.raises(UsageError, match=cause):
        corpus.recorded(tmp_path, ["turns"], None)


async def test_a_file_in_place_of_the_results_folder_is_refused_with_the_cause(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(UsageError, match=r"--out: .* cannot be made a folder: File exists"):
        await run.run(parser().parse_args(["bench", "latency", f"--out={tmp_path / 'out'}"]), Settings())


def test_the_table_has_our_ratio_to_the_peer():
    results = {"us": Result({"wait, median (ms)": 500, "clips": 3}), "peer": Result({"wait, median (ms)": 2000})}
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in table(results).splitlines()]
    assert rows[2:] == [["wait, median (ms)", "500", "2000 (0.25)"], ["clips", "3", "-"]]


def test_an_answer_is_invented_unless_it_is_right_a_refusal_or_a_fact_word_for_word():
    answers = [
        "It is in FRANKFURT.",
        "I don't know.",
        "",
        "Three tests are failing.",
        "Three tests are failing. In Rome.",
    ]
    verdicts = ["right", "declined", "silent", "beside the point", "invented"]
    assert [verdict(answer, "frankfurt") for answer in answers] == verdicts


@pytest.mark.parametrize(
    ("heard", "missing"),
    [("Run it. Then tell me about it.", 0), ("Ron at. Then tell me.", 0), ("Then tell me about it.", 1), ("", 2)],
)
def test_a_sentence_is_missing_only_if_nothing_stands_in_its_place(heard, missing):
    assert sentences_missing("Run it. Then tell me about it.", heard, "en") == missing


def test_the_benchmarks_terms_are_200_that_are_not_built_in():
    said = [term for _, pair in jargon.sentences(jargon.TERMS) for term in pair]
    assert len({*said}) == 200 and not {*map(str.lower, said)} & {*map(str.lower, JARGON)}


async def test_both_recognisers_are_compared_in_live_calls(tmp_path):
    flags = parser().parse_args(["bench", "words", "--limit=1", "--only", "speech", f"--out={tmp_path}"])
    await run.run(flags, Settings())
    systems = json.loads((tmp_path / "words.json").read_bytes())["systems"]
    assert [*systems] == ["parakeet", "whisper"]
    for result in systems.values():
        assert result["figures"]["English, word errors (%)"] < 30 and len(result["details"]) == 3


async def test_a_stall_of_the_clock_counts_as_late_frames():
    async with stalls.watched() as late_percent:
        await late_percent()
        (clock,) = [child for child in psutil.Process().children() if "-S" in child.cmdline()]
        clock.suspend()
        await asyncio.sleep(0.5)
        clock.resume()
        await asyncio.sleep(0.5)
        assert 0 < await late_percent() < 100
