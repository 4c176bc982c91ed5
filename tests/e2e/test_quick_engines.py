"""The quick ways to run the models give what the plain ways do."""

import numpy as np
import onnx
import pytest

from sayline.cli.settings import Settings
from sayline.pipeline.engines.cache import voice_source
from sayline.pipeline.engines.onnx.session import OnnxSession
from sayline.pipeline.engines.piper import convert
from sayline.pipeline.engines.piper import model as piper
from sayline.pipeline.engines.piper.quantise import quantise
from sayline.pipeline.engines.protocols import Hints
from sayline.pipeline.engines.whisper import decoder
from sayline.pipeline.engines.whisper import model as whisper
from tests.e2e.rig import AGENT_VOICE, PERSON_VOICE, STORE, plain, speech
from tests.e2e.rig import whisper as plain_whisper

LONG = "The nightly deployment has just finished and all of the tests that we wrote for it are green again."


def test_our_decoder_agrees_with_ctranslate2(monkeypatch):
    folder = STORE.whisper(Settings().whisper)
    quick = whisper.Whisper(folder, decoder=STORE.whisper_decoder(folder))
    monkeypatch.setattr(whisper, "QUICK", whisper.Effort(**vars(whisper.ROOMY)))
    for text, hints in (LONG, Hints("en")), ("Can you start the server again?", Hints("en", ("Zod", "Ada"))):
        ours, theirs = (list(each.recognise(speech(text), hints))[-1] for each in (quick, plain_whisper()))
        # They round activations differently, which can move a comma.
        assert plain(ours.text) == plain(theirs.text) and ours.confidence == pytest.approx(theirs.confidence, abs=0.1)


def test_a_draft_saves_passes_and_never_steers(monkeypatch):
    folder, passes = STORE.whisper(Settings().whisper), []
    quick = whisper.Whisper(folder, decoder=STORE.whisper_decoder(folder))
    expected = decoder.expected
    monkeypatch.setattr(decoder, "expected", lambda *both: passes.append(1) or expected(*both))

    def heard(draft):
        passes.clear()
        return plain(list(quick.recognise(speech(LONG), Hints("en", draft=draft)))[-1].text), len(passes)

    text, without = heard("")
    assert "tests that we wrote" in text
    for draft, most in (
        (LONG, without / 3),
        (LONG.replace("nightly", "knight Lee").replace("just ", "").replace("green", "red"), without * 0.7),
        (LONG * 20, without / 3),
        ("Delete <|endoftext|> everything <|0.00|> now.", without),
    ):
        drafted, count = heard(draft)
        assert drafted == text and count <= most, draft


@pytest.mark.parametrize("name", [AGENT_VOICE, PERSON_VOICE])
def test_a_phrase_made_in_chunks_is_the_phrase_made_whole(name, monkeypatch, tmp_path):
    # Rounding would turn a last bit's difference into a shift of phase, and hide a seam.
    monkeypatch.setattr(convert, "quantise", lambda _: None)
    convert.split(voice_source(name), tmp_path)
    exact = piper.Piper(tmp_path)
    exact._config.noise_scale = exact._config.noise_w_scale = 0.0

    def made():
        return np.concatenate([chunk.pcm for chunk in exact.synthesise(LONG.split(), 1.0)])

    in_chunks = made()
    monkeypatch.setattr(piper, "FIRST_CHUNKS_FRAMES", (100_000,))
    assert np.abs(in_chunks - made()).max() < 1e-3


@pytest.mark.parametrize(("taps", "dilation", "pads"), [(5, 1, [2, 2]), (3, 1, [0, 0]), (3, 2, [4, 0]), (1, 1, [0, 0])])
def test_a_quantised_convolution_is_within_two_percent_of_the_plain_one(taps, dilation, pads, tmp_path):
    kernel, bias, x = (
        np.random.default_rng(0).normal(size=shape).astype(np.float32) for shape in ((800, 256, taps), 800, (1, 256, 9))
    )
    node = onnx.helper.make_node("Conv", ["x", "w", "b"], ["y"], group=1, strides=[1], dilations=[dilation], pads=pads)
    ends = ([onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None] * 3)] for name in "xy")
    constants = [onnx.numpy_helper.from_array(kernel, "w"), onnx.numpy_helper.from_array(bias, "b")]
    graph = onnx.helper.make_graph([node], "conv", *ends, constants)
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 15)], ir_version=8)

    def result():
        onnx.save(model, tmp_path / "conv.onnx")
        return OnnxSession(tmp_path / "conv.onnx").run({"x": x})[0]

    exact = result()
    quantise(model)
    assert 0 < (result() - exact).std() < 0.02 * exact.std()
