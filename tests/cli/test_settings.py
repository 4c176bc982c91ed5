import re
from pathlib import Path

import pytest

from sayline.cli.main import parser
from sayline.cli.settings import Settings, UsageError, load


@pytest.fixture
def settings(tmp_path):
    def read(*flags, file=b"", **environment):
        (tmp_path / "sayline.toml").write_bytes(file)
        return load(
            parser().parse_args(["serve", *flags]), {"SAYLINE_CONFIG": str(tmp_path / "sayline.toml")} | environment
        )

    return read


def test_a_flag_beats_a_variable_which_beats_the_file(settings):
    file = b"port = 1\nmax_calls = 1\nmax_agents = 1"
    loaded = settings("--port", "3", file=file, SAYLINE_PORT="2", SAYLINE_MAX_CALLS=" 2 ")
    assert (loaded.port, loaded.max_calls, loaded.max_agents, loaded.max_says) == (3, 2, 1, 100)


def test_a_file_works_as_people_save_it(settings):
    text = '\ufeffData-Dir = "~/Anrufe für mich"\r\nLANG = " DE-at "\r\n\r\n[voice]\r\nDE = "x.onnx"\r\n'
    loaded = settings(file=text.encode())
    assert (loaded.data_dir, loaded.lang) == (Path.home() / "Anrufe für mich", "de")
    assert loaded.voices == {"en": "en_US-ljspeech-medium", "de": "x.onnx"}


def test_voices_can_be_repeated_or_listed(settings):
    assert settings("--voice", "fr=a", "--voice", "es = b").voice == settings(SAYLINE_VOICE="fr=a, es=b,").voice


@pytest.mark.parametrize(
    ("flags", "given", "cause"),
    [
        (["--port", "99999"], {}, "--port: .*65535"),
        (["--whisper", " "], {}, "--whisper: .*at least 1"),
        (["--voice", "john"], {}, "--voice: .*LANG=VOICE"),
        (["--public-url", "example.org/x"], {}, "--public-url: .*https://HOST"),
        (["--config", "missing.toml"], {}, "missing.toml cannot be read"),
        ([], {"SAYLINE_MAX_CALLS": "many"}, "SAYLINE_MAX_CALLS: .*integer"),
        ([], {"file": b"prot = 1"}, "unknown key 'prot'.*'port'"),
        ([], {"file": b"grace_s = -1"}, "grace_s in .*sayline.toml: .*greater than 0"),
        ([], {"file": b"port = "}, "sayline.toml cannot be read.*"),
        ([], {"file": "port = 1".encode("utf-16")}, "UTF-8"),
    ],
)
def test_a_wrong_setting_is_named_with_where_it_came_from(settings, flags, given, cause):
    with pytest.raises(UsageError, match=cause):
        settings(*flags, **given)


def test_the_manual_lists_every_setting():
    manual = "".join(page.read_text("utf-8") for page in (Path(__file__).parents[2] / "docs").glob("*.md"))
    assert set(Settings.model_fields) <= set(re.findall(r"`(\w+)`", manual))
