"""What can be shown of --device cuda with no GPU."""

import subprocess

import ctranslate2
import onnxruntime
import pytest

from sayline.cli.settings.voicebot import BUILT_IN_MODEL
from sayline.pipeline.engines.llama import model as llama
from sayline.pipeline.engines.onnx import cuda
from sayline.pipeline.engines.onnx.session import OnnxSession
from sayline.pipeline.engines.protocols import ModelError
from tests.e2e.rig import SAYLINE, STORE, clean_environment
from tests.programs import free_port


@pytest.mark.parametrize("model", ["recogniser", "language model"])
def test_with_no_gpu_the_start_fails_before_anything_is_fetched(tmp_path, model):
    elsewhere = [f"--speech-url=http://127.0.0.1:{free_port()}", f"--data-dir={tmp_path / 'data'}"]
    command = ["worker"] if model == "recogniser" else ["serve", *elsewhere]
    done = subprocess.run(
        [*SAYLINE, *command, "--device= CUDA", "--port=0", f"--cache-dir={tmp_path / 'models'}"],
        env=clean_environment(CUDA_VISIBLE_DEVICES="", SAYLINE_SPEECH_KEY="k" * 16),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "no NVIDIA GPU" in done.stderr and "--device cpu" in done.stderr
    assert "Traceback" not in done.stderr and not (tmp_path / "models").exists()


def test_a_missing_library_or_the_wrong_runtime_is_named_with_its_cure(monkeypatch):
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr(cuda, "RECOGNISER_LIBRARIES", ("libabsent.so.12",))
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(ModelError, match=r"recogniser needs libabsent\.so\.12.*`cuda` extra"):
        cuda.require_for_recogniser()
    with pytest.raises(ModelError, match="--force-reinstall --no-deps onnxruntime-gpu"):
        cuda.require_for_language_model()


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_session_that_the_runtime_would_put_on_the_cpu_is_refused():
    with pytest.raises(ModelError, match="--device cuda: ONNX Runtime cannot use it"):
        OnnxSession(STORE.embedder() / "model_quantized.onnx", device="cuda")


def test_the_language_model_answers_with_the_graph_for_cuda(monkeypatch):
    monkeypatch.setattr(llama, "OnnxSession", lambda file, threads, _, graph: OnnxSession(file, threads, "cpu", graph))
    model = llama.Llama(STORE.language_model(BUILT_IN_MODEL), device="cuda")
    reader, written = llama.Reader(model), []
    prompt = model.message("user", "What is the capital of France?") + model.opening("assistant")
    while len(written) < 7:
        written += reader.step(prompt + written)
    assert "Paris" in model.decode(written)
