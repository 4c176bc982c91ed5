"""Fetching, converting and mending models. Downloads come from a hub of the test's own."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from piper.phonemize_espeak import ESPEAK_DATA_DIR

from sayline.cli.settings import Settings
from sayline.pipeline.engines.cache import (
    DEFAULT_VOICES_REVISION,
    EMBEDDER_REPO,
    EXTRACTOR_REPO,
    REVISIONS,
    SAFETENSORS_FILES,
    ModelStore,
    _download,
    voice_source,
)
from sayline.pipeline.engines.protocols import Hints, ModelError
from sayline.pipeline.engines.whisper.model import Whisper
from tests.e2e.rig import AGENT_VOICE, SAYLINE, STORE, clean_environment, plain, serving, speech


def start(hub, folder, *command):
    environment = clean_environment(HF_ENDPOINT=hub.url, HF_HOME=str(folder / "hub"), HF_HUB_CACHE=str(folder / "hub"))
    flags = ["--whisper=tests/whisper", f"--cache-dir={folder / 'cache'}", f"--data-dir={folder}", "--port=0"]
    return subprocess.Popen(
        [*SAYLINE, *command, *flags], env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def finish(process):
    output = process.communicate()[0]
    assert "Traceback" not in output
    return process.returncode, output


def hears(folder):
    transcript = list(Whisper(folder).recognise(speech("Can you start the server again?", AGENT_VOICE), Hints("en")))[
        -1
    ]
    return plain(transcript.text) == "can you start the server again"


def test_interrupted_and_damaged_models_are_named_and_mended(hub, tmp_path):
    cache = tmp_path / "cache"
    hub.cut_short = True
    pulling = start(hub, tmp_path, "models", "pull")
    assert hub.half_sent.wait(60)
    pulling.kill(), pulling.communicate()
    hub.cut_short = False
    assert not list(cache.glob("*.v1"))

    pulling = start(hub, tmp_path, "models", "pull")
    while not list(cache.glob("en_US*.partial-*/model")):
        assert pulling.poll() is None
        time.sleep(0.01)
    pulling.kill(), pulling.communicate()
    assert (cache / "tests--whisper.v1").exists() and not list(cache.glob("en_US*.v?"))

    status, output = finish(start(hub, tmp_path, "models", "pull"))
    assert status == 0 and "No voice for de" in output and "100%" in output
    assert not list(cache.glob("*.partial-*")) and hears(cache / "tests--whisper.v1")

    model = cache / "tests--whisper.v1" / "model.bin"
    model.write_bytes(model.read_bytes()[:1000])
    status, output = finish(start(hub, tmp_path, "serve"))
    assert status == 1 and f"{model} is damaged. Run `sayline models pull`" in output
    assert finish(start(hub, tmp_path, "models", "pull"))[0] == 0 and hears(model.parent)


def test_whisper_loads_from_a_folder_of_either_format(tmp_path):
    for name in SAFETENSORS_FILES:
        (tmp_path / name).symlink_to(_download("openai/whisper-base", name, afresh=False))
    store = ModelStore(tmp_path / "cache")
    converted = store.whisper(str(tmp_path))
    assert hears(converted)
    assert store.whisper(str(converted)) == converted


def test_a_local_model_that_is_broken_or_incomplete_is_named(tmp_path):
    store, source = ModelStore(tmp_path / "cache"), voice_source(AGENT_VOICE)
    (tmp_path / "half.onnx").write_bytes(source.read_bytes()[:5_000_000])
    with pytest.raises(ModelError, match=r"lacks half\.onnx\.json"):
        store.voice(str(tmp_path))
    shutil.copy(f"{source}.json", tmp_path / "half.onnx.json")
    with pytest.raises(ModelError, match=r"half\.onnx is damaged.*Replace it"):
        store.voice(str(tmp_path))
    with pytest.raises(ModelError, match="nor a folder with model"):
        store.whisper(str(tmp_path))


def test_a_file_of_weights_in_the_working_directory_fails_no_conversion(tmp_path, monkeypatch):
    whisper = STORE.whisper("base")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "step.bin").touch()
    assert (ModelStore(Path("cache")).whisper_decoder(whisper) / "step.bin").stat().st_size > 1_000_000


def test_espeak_works_from_a_path_of_any_length(tmp_path):
    (deep := tmp_path / ("x" * 200) / ("y" * 200)).parent.mkdir()
    deep.symlink_to(ESPEAK_DATA_DIR)
    script = "import sys, pathlib, sayline.pipeline.engines.espeak as e; "
    script += "print(len(e._espeak(pathlib.Path(sys.argv[1])).phonemize('en-us', 'Hello')[0]))"
    assert int(subprocess.check_output([sys.executable, "-P", "-c", script, deep])) > 3


def test_espeak_outlasts_a_stock_piper_in_the_same_process():
    """So that a use of freed memory shows, glibc spoils it, and another thread takes its memory from elsewhere."""
    script = "import asyncio, sayline.pipeline.engines.espeak as e; before = e.sentences_of('Hello', 'en'); "
    script += "asyncio.run(asyncio.to_thread(e.EspeakPhonemizer)); print(e.sentences_of('Hello', 'en') == before)"
    spoiling = os.environ | {"MALLOC_PERTURB_": "165"}
    assert subprocess.check_output([sys.executable, "-P", "-c", script], env=spoiling, text=True).strip() == "True"


def test_a_hub_that_never_answers_is_named_and_only_for_a_model_that_a_call_needs(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        hub = SimpleNamespace(url=f"http://127.0.0.1:{mute.getsockname()[1]}")
        status, output = finish(start(hub, tmp_path, "serve"))
        assert status == 1 and "tests/whisper (no answer within 2.5 s)" in output

        for needed in STORE.whisper("base"), STORE.voice(AGENT_VOICE):
            shutil.copytree(needed, tmp_path / "cache" / needed.name)
        with serving(
            tmp_path, f"--cache-dir={tmp_path / 'cache'}", HF_ENDPOINT=hub.url, HF_HUB_CACHE=str(tmp_path)
        ) as server:
            assert "SmolLM2" not in server.log and "go without the voice" not in server.log


def test_every_default_model_is_pinned():
    assert {Settings().whisper, Settings().local_llm, EMBEDDER_REPO, EXTRACTOR_REPO} == {*REVISIONS}
    for repo, revision in REVISIONS.items():
        file = "tokenizer.json" if repo == EMBEDDER_REPO else "config.json"
        assert revision in _download(repo, file, afresh=False).parts
    assert DEFAULT_VOICES_REVISION in voice_source(AGENT_VOICE).parts
