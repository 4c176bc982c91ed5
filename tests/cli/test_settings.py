import re
from pathlib import Path

import pytest

from sayline.cli.main import parser
from sayline.cli.settings import UsageError
from sayline.cli.settings.loading import load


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
        (["--node", "n-1"], {}, "--node: use 1 to 16 of a to z and 0 to 9"),
        (["--key", "my key"], {}, "--key: use only ASCII .* no space"),
        (["--voicebot-name", "?"], {}, "--voicebot-name: a name needs a letter or a digit"),
        (["--voicebot-name", "x" * 23], {}, "--voicebot-name: .*at most 22 characters"),
        (["--whisper", " "], {}, "--whisper: .*at least 1"),
        (["--voice", "john"], {}, "--voice: .*LANG=VOICE"),
        (["--public-url", "example.org/x"], {}, "--public-url: .*https://HOST"),
        (["--config", "missing.toml"], {}, "missing.toml cannot be read"),
        ([], {"SAYLINE_MAX_CALLS": "many"}, "SAYLINE_MAX_CALLS: .*integer"),
        ([], {"file": b"prot = 1"}, "unknown key 'prot'.*'port'"),
        ([], {"file": b"grace_s = -1"}, "grace_s in .*sayline.toml: .*greater than 0"),
        ([], {"file": b"port = "}, "sayline.toml cannot be read.*"),
        ([], {"file": "port = 1".encode("utf-16")}, "UTF-16.*Save it as UTF-8"),
        ([], {"file": "port = 1".encode("utf-16-le")}, "UTF-16.*Save it as UTF-8"),
        ([], {"file": 'port = 1\ndata_dir = "für"'.encode("cp1252")}, "line 2 is not UTF-8"),
        ([], {"file": rb'data_dir = "C:\Users\me"'}, "line 1.*single quotes"),
        ([], {"file": rb'data_dir = "D:\temp\new"'}, "a tab.*'data_dir'.*single quotes"),
        ([], {"file": rb'voice.en = "D:\told\b.onnx"'}, "a tab.*'voice'.*single quotes"),
        ([], {"file": "lang = “de”".encode()}, "straight quotes"),
        ([], {"file": "port\u00a0= 1".encode()}, "invisible"),
        ([], {"file": b"lang = de"}, "text in quotes"),
        ([], {"file": b"llm = False"}, "lower case"),
        ([], {"file": b"```toml\nport = 1\n```"}, "``` lines"),
        ([], {"file": b"port: 1"}, "name = value"),
        ([], {"file": b"patience = 1,5"}, "decimal point"),
        ([], {"file": b"port = 1\nport = 2\n"}, "line 2.*once"),
        ([], {"file": b"max-calls = 1\nMAX_CALLS = 2"}, "both 'max-calls' and 'MAX_CALLS'"),
        ([], {"file": b'[voice]\nen-US = "a"\nen_GB = "b"'}, "both 'en-US' and 'en_GB'"),
        ([], {"file": b'[voice]\nen = "a"\nwhisper = "small"'}, r"'whisper' inside \[voice\].*above"),
        ([], {"file": b"[sayline]\nport = 1"}, r"'port' inside \[sayline\]"),
        ([], {"file": b"SAYLINE_PORT = 1"}, "nearest setting is 'port'"),
        ([], {"file": b"port = true"}, "'port', which is not a switch"),
        ([], {"file": b'data_dir = ""'}, "data_dir in .*empty"),
        ([], {"file": b"port = " + b"[" * 5000}, "cannot be read"),
        (["--public-url", "https://example.org:44x"], {}, "--public-url: .*Port"),
    ],
)
def test_a_wrong_setting_is_named_with_where_it_came_from(settings, flags, given, cause):
    with pytest.raises(UsageError, match=cause):
        settings(*flags, **given)


def test_a_windows_path_works_in_single_quotes_and_a_variable_with_spaces_around_it(settings):
    loaded = settings(file=rb"whisper = 'D:\temp\new'", SAYLINE_LLM="false ", SAYLINE_DATA_DIR=" ~/x\r")
    assert (loaded.whisper, loaded.llm, loaded.data_dir) == (r"D:\temp\new", False, Path.home() / "x")


def test_a_broken_line_is_not_quoted_since_it_may_hold_a_key(settings):
    with pytest.raises(UsageError, match="line 1") as refusal:
        settings(file=b"stt_key = sk-0123")
    assert "0123" not in str(refusal.value)


def test_a_mistyped_variable_is_named_with_the_nearest_and_a_script_s_own_is_not(settings, caplog):
    settings(SAYLINE_PROT="1", sayline_lang="de", SAYLINE_KYE="hush", SAYLINE_URL="x", SAYLINE_PORT="2")
    named = [re.findall(r"(?i)sayline_\w+", message) for message in caplog.messages]
    assert named == [["SAYLINE_KYE", "SAYLINE_KEY"], ["SAYLINE_PROT", "SAYLINE_PORT"], ["sayline_lang", "SAYLINE_LANG"]]
    assert "hush" not in caplog.text


@pytest.mark.parametrize(
    ("typed", "right"),
    [
        ("serve --prot hush", "--port"),
        ("serve --STT_KEY=hush", "--stt-key"),
        ("models pull -cache-dir hush", "--cache-dir"),
        ("setup codex --wirte", "--write"),
    ],
)
def test_a_mistyped_flag_is_named_with_the_nearest_but_not_its_value(typed, right, capsys):
    with pytest.raises(SystemExit, match="2"):
        parser().parse_args(typed.split())
    message = capsys.readouterr().err
    assert f"The nearest is {right}." in message and "hush" not in message
