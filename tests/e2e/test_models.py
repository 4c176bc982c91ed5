"""Fetching, converting and mending models. Downloads come from a hub of the test's own."""

import shutil
import subprocess
import time

import pytest

from sayline.pipeline.engines.cache import SAFETENSORS_FILES, ModelStore, _download, voice_source
from sayline.pipeline.engines.protocols import Hints, ModelError
from sayline.pipeline.engines.whisper.model import Whisper
from tests.e2e.rig import AGENT_VOICE, SAYLINE, clean_environment, plain, speech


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
