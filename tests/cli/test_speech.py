import os
import re
from contextlib import AsyncExitStack

import pytest

from sayline.cli.assembly import load_engines
from sayline.cli.commands import pull
from sayline.cli.main import parser
from sayline.cli.settings import UsageError
from sayline.cli.settings.loading import load
from sayline.pipeline.engines.protocols import VOICEBOT_SEAT, ModelError

STT = ["--stt-url=http://127.0.0.1:9", "--stt-model=m"]
TTS = ["--tts-url=http://127.0.0.1:9", "--tts-model=m", "--tts-voice=a"]
ELEVENLABS = ["--elevenlabs-url=http://127.0.0.1:9", "--elevenlabs-voice=a", "--elevenlabs-key=secret"]


def settings(*flags, **environment):
    return load(parser().parse_args(["serve", *flags]), {"SAYLINE_CONFIG": os.devnull} | environment)


@pytest.mark.parametrize(
    ("flags", "local"), [([], (True, True)), (STT, (False, True)), (TTS, (True, False)), (ELEVENLABS, (True, False))]
)
def test_each_half_is_local_unless_it_is_handed_over(flags, local):
    loaded = settings(*flags, OPENAI_API_KEY="secret", ELEVENLABS_API_KEY="secret")
    assert (loaded.recognises_locally, loaded.synthesises_locally) == local


@pytest.mark.parametrize(
    ("pasted", "base"),
    [
        (" http://Box.test:8000/ \n", "http://box.test:8000/v1"),
        ("https://box.test/v1/", "https://box.test/v1"),
        ("https://box.test/openai", "https://box.test/openai/v1"),
        ("https://box.test/v1/openai", "https://box.test/v1/openai"),
        ("https://box.test/v1/audio/transcriptions", "https://box.test/v1"),
        ("HTTPS://box.test/audio/speech/", "https://box.test"),
        ("https://box.test/v1/text-to-speech/abc/stream", "https://box.test/v1"),
        ("http://[::1]:8000", "http://[::1]:8000/v1"),
    ],
)
def test_a_url_works_as_people_paste_it(pasted, base):
    assert settings(*STT, f"--stt-url={pasted}").stt_url == base


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([*STT, "--stt-url=localhost:8000"], "--stt-url: write it with http:// or https:// in front"),
        ([*STT, "--stt-url=http://box.test:port"], "--stt-url: .*port"),
        ([*STT, "--stt-url=http://box.test/my api"], "--stt-url: .*space"),
        ([*STT, "--stt-url=http://me:secret@box.test"], "--stt-url: .*password"),
        ([*STT, "--stt-url=http://box.test/v1?key=secret"], "--stt-url: .*query"),
        ([*STT, "--stt-key=secret…"], "--stt-key: .*copy it again"),
        ([*STT, "--stt-url=https://api.openai.com"], "also needs --stt-key"),
        ([*TTS, "--tts-url=https://api.elevenlabs.io"], "--tts-url: .*--elevenlabs-voice"),
        (STT[:1], "--stt-url also needs --stt-model"),
        (["--tts-key=secret"], "--tts-key also needs --tts-url and --tts-model and --tts-voice"),
        (["--elevenlabs-key=secret"], "also needs --elevenlabs-voice"),
        (["--elevenlabs-voice=a"], "also needs --elevenlabs-key"),
        ([*TTS, *ELEVENLABS], "--tts-.* and --elevenlabs-.* different synthesisers"),
        ([*ELEVENLABS, "--voice=en=x"], "and --voice belong to different synthesisers"),
        ([*STT, "--whisper=small"], "and --whisper belong to different recognisers"),
    ],
)
def test_wrong_incomplete_or_contradictory_settings_are_refused_without_quoting_a_key(flags, cause):
    with pytest.raises(UsageError, match=cause) as caught:
        settings(*flags)
    assert "secret" not in str(caught.value)


def test_a_key_is_taken_as_pasted_and_is_in_no_repr():
    loaded = settings(*STT, *ELEVENLABS, SAYLINE_STT_KEY=" Bearer secret\n")
    assert loaded.stt_key.get_secret_value() == "secret"
    assert not re.search(r"\bsecret\b", repr(loaded) + str(loaded) + loaded.model_dump_json())


@pytest.mark.parametrize("flags", [[*TTS, "--tts-voice=b, c"], [*ELEVENLABS, "--elevenlabs-voice=b,c"]])
async def test_each_seat_sounds_different_and_no_replaced_model_is_fetched(flags, tmp_path):
    async with AsyncExitStack() as stack:
        engines = await load_engines(settings(*STT, *flags, f"--cache-dir={tmp_path}"), stack)
        voices = [await engines.voice("fr", seat) for seat in (0, 1, 2, 3, VOICEBOT_SEAT)]
        with pytest.raises(ModelError, match="does not know the language"):
            await engines.voice("french")
    assert [(each.voice, each.pitch) for each in voices] == [("a", 1), ("b", 1), ("c", 1), ("a", 0.88), ("a", 1.1)]
    assert not engines.guesses_for_show and not list(tmp_path.iterdir())


@pytest.mark.parametrize(("flags", "fetched"), [(STT, {"voice"}), (TTS, {"whisper"}), ([*STT, *ELEVENLABS], set())])
def test_pull_fetches_only_what_runs_here(flags, fetched, monkeypatch):
    asked = set()
    for kind in ("whisper", "voice"):
        monkeypatch.setattr(f"sayline.pipeline.engines.cache.ModelStore.{kind}", lambda *_, kind=kind: asked.add(kind))
    pull.run(settings(*flags), None)
    assert asked == fetched


@pytest.mark.parametrize(
    ("flags", "uses_parakeet"),
    [
        ([], True),
        (["--recogniser= Whisper "], False),
        (["--whisper=openai/whisper-base"], False),
        (["--device=cuda"], False),
        (["--recogniser=parakeet", "--whisper=small", "--device=cuda"], True),
    ],
)
def test_whisper_recognises_everything_if_it_or_a_gpu_is_asked_for(flags, uses_parakeet):
    assert load(parser().parse_args(["serve", *flags]), {"SAYLINE_CONFIG": os.devnull}).uses_parakeet == uses_parakeet


def test_the_vocabulary_is_taken_as_people_type_it():
    flags = parser().parse_args(["serve", "--vocabulary= Zod ,k9s=canines,", "--vocabulary=Zod,\ufeffTraefik"])
    assert load(flags, {"SAYLINE_CONFIG": os.devnull}).vocabulary == ["Zod", "k9s = canines", "Traefik"]
    with pytest.raises(UsageError, match=r"--vocabulary: .*too long for one term"):
        load(parser().parse_args(["serve", f"--vocabulary={'Zod ' * 20}"]), {"SAYLINE_CONFIG": os.devnull})
