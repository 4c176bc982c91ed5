from pathlib import Path

import pytest

from sayline.cli.main import parser
from sayline.cli.settings import UsageError
from sayline.cli.settings.loading import load

PLAIN = ["data_dir", "cache_dir", "whisper", "llm_model", "tls_cert", "tls_key"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("NOT_SET", raising=False)
    monkeypatch.chdir(tmp_path)


def read(name, text, source="file"):
    by_lang = name not in PLAIN
    file, given = Path("sayline.toml"), f"en={text}" if by_lang else text
    file.write_text(f"{name}{'.en' * by_lang} = '{text}'" if source == "file" else "")
    flags = [f"--{name.replace('_', '-')}={given}"] if source == "flag" else []
    environment = {f"SAYLINE_{name.upper()}": given} if source == "variable" else {}
    value = getattr(load(parser().parse_args(["serve", f"--config={file}", *flags]), environment), name)
    return "".join(value["en"]) if by_lang else str(value)


@pytest.mark.parametrize("source", ["file", "variable", "flag"])
@pytest.mark.parametrize("name", [*PLAIN, "voice", "more_voices"])
def test_every_path_has_its_variables_filled_in_or_the_missing_one_named(tmp_path, name, source):
    assert read(name, "$HOME/calls", source) == f"{tmp_path}/calls"
    with pytest.raises(UsageError, match=f"(?i){name.replace('_', '.')}.*: the variable NOT_SET is not set"):
        read(name, "$NOT_SET/calls", source)


@pytest.mark.parametrize("start", ["~", "${HOME}", "%HOME%", "$env:HOME", "${env:HOME}"])
def test_each_way_to_write_it(tmp_path, start):
    assert read("data_dir", f"{start}/calls") == read("data_dir", f'"{start}/calls"') == f"{tmp_path}/calls"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("~nobody-here/x", "no user 'nobody-here'"), ("$(pwd)/x", "no shell"), ("${A:-b}/x", "no shell")],
)
def test_what_only_a_shell_could_fill_in_is_refused(text, cause):
    with pytest.raises(UsageError, match=cause):
        read("data_dir", text)


def test_calls_in_a_folder_that_is_really_named_so_are_not_left_behind(tmp_path):
    (literal := tmp_path / "$HOME/calls").mkdir(parents=True)
    with pytest.raises(UsageError, match=r"there is also .*\$HOME/calls\. Move that"):
        read("data_dir", "$HOME/calls")
    assert read("data_dir", literal) == str(literal)
    assert read("data_dir", "/srv/c$/100%/x") == "/srv/c$/100%/x"


def test_the_settings_file_and_the_commands_own_paths_too(tmp_path):
    (tmp_path / "mine.toml").write_text("port = 5")
    assert load(parser().parse_args(["serve"]), {"SAYLINE_CONFIG": "$HOME/mine.toml"}).port == 5
    with pytest.raises(UsageError, match="--config: the variable NOT_SET"):
        load(parser().parse_args(["serve", "--config=$NOT_SET/x"]), {})
    assert parser().parse_args(["setup", "cursor", "--file=$HOME/x"]).file == tmp_path / "x"
    assert parser().parse_args(["bench", "queues", "--out=~/x"]).out == tmp_path / "x"
