import io
import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.cli.clients import jsonc
from sayline.cli.clients.known import named
from sayline.cli.commands import setup as setup_command
from sayline.cli.main import parser
from sayline.cli.settings import UsageError
from sayline.cli.settings.loading import load

PARSER = parser()
PROGRAM = str(Path(sys.executable).with_name("sayline"))
PLACES = {
    "claude-code": (".claude.json", "mcpServers", {"type": "stdio"}),
    "claude-desktop": (".config/Claude/claude_desktop_config.json", "mcpServers", {}),
    "codex": (".codex/config.toml", "mcp_servers", {"tool_timeout_sec": 120}),
    "cursor": (".cursor/mcp.json", "mcpServers", {"type": "stdio"}),
    "vscode": (".config/Code/User/mcp.json", "servers", {"type": "stdio"}),
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in [*os.environ]:
        if re.match("SAYLINE_|XDG_|CODEX_HOME|GEMINI_CLI_HOME|CLAUDE_CONFIG_DIR|(LOCAL)?APPDATA", name):
            monkeypatch.delenv(name)
    folder = tmp_path / "Zoë Müller"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.chdir(folder)
    return folder


def setup(*words):
    flags = PARSER.parse_args(["setup", *map(str, words)])
    setup_command.run(load(flags), flags)


def merged(client, text, *flags):
    """Checks on the way that a second run does not touch the file."""
    file = Path("file")
    file.write_bytes(text.encode())
    setup(client, "--write", "--file", file, *flags)
    first = file.read_bytes(), file.stat().st_ino
    setup(client, "--write", "--file", file, *flags)
    assert (file.read_bytes(), file.stat().st_ino) == first
    return first[0].decode()


def only_added_to(before, after):
    rest = iter(after)
    return all(character in rest for character in before)


@pytest.mark.parametrize("client", PLACES)
def test_each_client_gets_its_shape_printed_and_written_in_its_place(client, home, capsys):
    place, section, extra = PLACES[client]
    setup(client)
    printed = capsys.readouterr()
    assert str(home / place) in printed.err and not [*home.iterdir()]
    setup(client, "--write")
    assert (home / place).read_text() == printed.out and (home / place).stat().st_mode & 0o777 == 0o600
    document = (tomllib if client == "codex" else json).loads(printed.out)
    assert document == {section: {"sayline": {"command": PROGRAM, "args": ["mcp"], **extra}}}


@pytest.mark.parametrize(
    ("client", "platform", "variable", "place"),
    [
        ("codex", "linux", "CODEX_HOME", "moved/config.toml"),
        ("claude-code", "linux", "CLAUDE_CONFIG_DIR", "moved/.claude.json"),
        ("vscode", "linux", "XDG_CONFIG_HOME", "moved/Code/User/mcp.json"),
        ("vscode", "darwin", "XDG_CONFIG_HOME", "Library/Application Support/Code/User/mcp.json"),
        ("claude-desktop", "win32", "APPDATA", "moved/Claude/claude_desktop_config.json"),
        ("claude-desktop", "win32", "LOCALAPPDATA", "moved/Packages/Claude_x/LocalCache/Roaming/Claude/claude_desk"),
    ],
)
def test_the_place_follows_the_system_and_the_client_s_variable(client, platform, variable, place, home, monkeypatch):
    (home / "moved/Packages/Claude_x/LocalCache/Roaming/Claude").mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.setenv(variable, str(home / "moved"))
        patch.setattr(sys, "platform", platform)
        file = named([client])[0].file()
    assert str(file).startswith(str(home / place))


def test_clients_are_named_as_people_type_them():
    typed = ["Claude", "Code,", "VS_Code", "codex", "CLAUDE DESKTOP", "visual-studio-code."]
    assert [client.name for client in named(typed)] == ["claude-code", "vscode", "codex", "claude-desktop"]


@pytest.mark.parametrize(
    ("typed", "right"),
    [
        ("curser", "cursor"),
        ("cursor codx", "codex"),
        ("cluade desktop", "claude-desktop"),
        ("claude", "claude-code or"),
    ],
)
def test_a_mistyped_client_is_named_with_the_nearest(typed, right, home):
    with pytest.raises(UsageError, match=f"The nearest is {right}"):
        setup(*typed.split(), "--write")
    assert not [*home.iterdir()]


def test_the_entry_gives_the_same_settings_anywhere_but_has_no_secret(home, monkeypatch, capsys):
    (home / "mine.toml").write_text("max_calls = 3")
    (home / "é.onnx").touch()
    monkeypatch.setenv("SAYLINE_PORT", "8123")
    monkeypatch.setenv("SAYLINE_LLM_KEY", "hush")
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / "cache"))
    flags = ["--config=mine.toml", "--data-dir=calls", "--voice=fr=é.onnx", "--voicebot-name=-Zed"]
    setup("cursor", *flags, "--key=hush", "--notes-url=redis://:hush@localhost:1")
    printed = capsys.readouterr()
    assert "hush" not in printed.out + printed.err
    assert all(place in printed.err for place in ("--key", "SAYLINE_LLM_KEY", "--notes-url"))
    entry = json.loads(printed.out)["mcpServers"]["sayline"]
    monkeypatch.chdir("/")
    got = load(PARSER.parse_args(entry["args"]), {})
    assert (got.port, got.max_calls, got.data_dir, got.voicebot_name) == (8123, 3, home / "calls", "-Zed")
    assert got.voice == {"fr": str(home / "é.onnx")} and "--cache-dir" in entry["args"]
    assert subprocess.check_output([entry["command"], "--version"], env={}, text=True).startswith("sayline ")


def test_json_keeps_its_comments_commas_tabs_line_ends_and_mark():
    before = '\ufeff// Mine\n{\n\t"servers": {\n\t\t"a": {"url": "http://x//é"}, // work\n\t\t/* } */\n\t},\n}'
    entry = (
        f'\t\t"sayline": {{\n\t\t\t"type": "stdio",\n\t\t\t"command": "{PROGRAM}",\n\t\t\t"args": ["mcp"]\n\t\t}},\n'
    )
    expected = before.replace("\t},\n}", entry + "\t},\n}")
    assert merged("vscode", before.replace("\n", "\r\n")) == expected.replace("\n", "\r\n")


def test_a_json_entry_keeps_what_the_user_added():
    before = """{"mcpServers": {"sayline": {"type": "stdio", "command": "old", "env": {"A": "1"},
        "args": ["mcp", "--port=1", // no voicebot
        "--llm", "false"]}}}"""
    after = merged("cursor", before, "--port", "2")
    entry = jsonc.parse(after)["mcpServers"]["sayline"]
    assert entry["args"] == ["mcp", "--port", "2", "--llm", "false"] and entry["command"] == PROGRAM
    assert '"env": {"A": "1"}' in after and "// no voicebot" in after


def test_a_toml_entry_keeps_what_the_user_added():
    before = """\ufeff# Mine
[mcp_servers.sayline]  # voice
command = "OLD"  # moved
args = [
    "mcp",
    "--port", "1",  # why
]
tool_timeout_sec = 30

[projects.'C:\\Zoë']
trust_level = "trusted"

[mcp_servers.sayline.env]
A = "1"
""".replace("\n", "\r\n")
    expected = before.replace("OLD", PROGRAM).replace('"1",', '"2",').replace("= 30", "= 120")
    assert merged("codex", before, "--port", "2") == expected
    longer = expected.replace("= 120", "= 900.0")
    assert merged("codex", longer) == longer


@pytest.mark.parametrize(
    ("client", "text", "warning"),
    [
        ("claude-code", "{/* x */}", "does not read comments"),
        ("codex", "[mcp_servers.sayline]\nenabled = false", "switched off"),
    ],
)
def test_an_entry_that_the_client_will_not_use_is_pointed_out(client, text, warning, capsys):
    merged(client, text)
    assert warning in capsys.readouterr().err


@pytest.mark.parametrize(
    ("client", "content", "cause"),
    [
        ("cursor", "{}".encode("utf-16"), "UTF-16"),
        ("codex", "a = 1".encode("utf-16-le"), "UTF-16"),
        ("cursor", '{\n"é": 1}'.encode("cp1252"), "line 2 is not UTF-8"),
        ("cursor", b'{\n"a": 1\n"b": 2}', "line 3"),
        ("cursor", b"{,}", "line 1"),
        ("cursor", b"{} /* open", "line 1"),
        ("cursor", rb'{"a": "C:\Users"}', "backslash"),
        ("cursor", b"```json\n{}\n```", "``` lines"),
        ("cursor", b"[]", "one JSON object"),
        ("cursor", b"[" * 100_000, "recursion"),
        ("cursor", b'{"mcpServers": []}', "'mcpServers' must hold"),
        ("cursor", b'{"mcpServers": {"sayline": null}}', "'sayline' must hold"),
        ("cursor", b'{"mcpServers": {"sayline": {"args": "mcp"}}}', "list of strings"),
        ("cursor", b'{"mcpServers": {"sayline": {"url": "http://localhost/mcp"}}}', "by URL"),
        ("cursor", b'{"mcpServers": {"sayline": {"command": "ssh", "args": ["box", "sayline", "mcp"]}}}', "another"),
        ("codex", rb'a = "C:\Users"', "single quotes"),
        ("codex", b"[a]\n[a]\n", "once"),
        ("codex", b"[[mcp_servers]]\n", "'mcp_servers' must hold"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_file_that_cannot_be_merged_is_refused_untouched(client, content, cause, home):
    (home / "file").write_bytes(content)
    with pytest.raises(UsageError, match=f"(?s)file is left as it was: .*{cause}"):
        setup(client, "--write", "--file", "file")
    assert [file.read_bytes() for file in home.iterdir()] == [content]


def test_a_link_stays_a_link_and_the_file_keeps_its_mode(home):
    real = home / "dotfiles.json"
    real.write_text("{}")
    real.chmod(0o440)
    (home / ".claude.json").symlink_to("dotfiles.json")
    with pytest.raises(UsageError, match="read-only"):
        setup("claude-code", "--write")
    real.chmod(0o640)
    setup("claude-code", "--write")
    assert (home / ".claude.json").is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert "sayline" in json.loads(real.read_text())["mcpServers"]


@pytest.mark.parametrize("mishap", ["No space left", "another program"])
def test_a_write_that_goes_wrong_loses_nothing(mishap, home, monkeypatch):
    def midway(_):
        if mishap == "No space left":
            raise OSError(28, mishap)
        file.write_text('{"saved": 1}')

    file = home / ".claude.json"
    file.write_text('{"saved": 0}')
    monkeypatch.setattr(os, "fsync", midway)
    with pytest.raises(UsageError, match=mishap):
        setup("claude-code", "--write")
    assert [*home.iterdir()] == [file] and json.loads(file.read_text()) == {"saved": int(mishap == "another program")}


TEXTS = st.text('a é😀"\\/*,:{}[]#\n\u2028', max_size=6)
VALUES = st.recursive(
    st.none() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXTS, inner, max_size=2),
)
OTHERS = st.dictionaries(TEXTS, VALUES, max_size=2)
GAPS = st.sampled_from(["", "", " ", "\n", "\n\t", "\n    ", ' // "a", }\n', "// b \n  ", '/* {\n " */', "/**/"])


def loosely(value, draw):
    if isinstance(value, dict):
        ends, parts = "{}", [f"{loosely(key, draw)}:{loosely(item, draw)}" for key, item in value.items()]
    elif isinstance(value, list):
        ends, parts = "[]", [loosely(item, draw) for item in value]
    else:
        return draw(GAPS) + json.dumps(value, ensure_ascii=False) + draw(GAPS)
    comma = "," * (bool(parts) and draw(st.booleans()))
    return draw(GAPS) + ends[0] + ",".join(parts) + comma + draw(GAPS) + ends[1] + draw(GAPS)


@given(OTHERS, st.none() | OTHERS, st.none() | OTHERS, st.sampled_from(["\n", "\r\n"]), st.data())
def test_any_json_is_only_added_to(top, servers, ours, line_end, data):
    if servers is not None:
        top = {"servers": servers if ours is None else {"sayline": ours} | servers} | top
    before = (loosely(top, data.draw) + "\n").replace("\n", line_end)
    after = merged("vscode", before)
    entry = top.get("servers", {}).get("sayline", {}) | {"type": "stdio", "command": PROGRAM, "args": ["mcp"]}
    assert jsonc.parse(after) == top | {"servers": top.get("servers", {}) | {"sayline": entry}}
    assert only_added_to(before, after) and set(re.findall(r"\r?\n", after)) == {line_end}


TOML_TOPS = [
    "",
    'model = "é"  # mine\nnotes = """\n[mcp_servers.sayline]\n"""',
    'mcp_servers.b.command = "b"',
    'mcp_servers.sayline.env.A = "1"',
    'mcp_servers = { b = { command = "b" } }',
    'mcp_servers = { sayline = { cwd = "b" } }',
    '[mcp_servers]\nsayline = { cwd = "b" }  # inline',
    '[mcp_servers]\nsayline.cwd = "b"',
]
TOML_TABLES = [
    '# About a\n[mcp_servers.a]\n  command = "a"',
    '[mcp_servers."sayline"]  # ours\n  cwd = "x"',
    '[mcp_servers.sayline.env]\nB = "2"',
    "[projects.'C:\\Zoë']\ntrust_level = 'trusted'\n",
    "[[skills.config]]\npath = 'a'",
    "# The end",
]


def is_toml(text):
    try:
        return tomllib.loads(text) is not None
    except tomllib.TOMLDecodeError:
        return False


TOML_FILES = st.builds(
    lambda top, tables, end: "\n".join([top, *tables]) + end,
    st.sampled_from(TOML_TOPS),
    st.lists(st.sampled_from(TOML_TABLES), unique=True),
    st.sampled_from(["", "\n"]),
).filter(is_toml)


@given(TOML_FILES, st.sampled_from(["\n", "\r\n"]), TEXTS)
def test_any_toml_is_only_added_to(text, line_end, name):
    before, folder = text.replace("\n", line_end), "/" + name.replace("/", "_") + "x"
    after = merged("codex", before, "--data-dir", folder)
    expected, got = tomllib.loads(before), tomllib.loads(after)
    added = {"command": PROGRAM, "args": ["mcp", "--data-dir", folder], "tool_timeout_sec": 120}
    expected.setdefault("mcp_servers", {}).setdefault("sayline", {}).update(added)
    assert got == expected and only_added_to(before, after)
    assert "\n" not in text or set(re.findall(r"\r?\n", after)) == {line_end}


@pytest.mark.parametrize(
    ("client", "text", "warning"),
    [
        ("codex", '[mcp_servers.sayline]\nargs = ["mcp", "--prot", "80"]\n', "flag --prot.*nearest is --port"),
        ("codex", "[mcp-servers.other]\n", "'mcp-servers'.*under 'mcp_servers'"),
        ("cursor", '{"mcpServers": {"sayline": {"arg": ["mcp"]}}}', "key 'arg'. The nearest is 'args'"),
        ("cursor", '{"mcpservers": {}}', "'mcpservers'.*under 'mcpServers'"),
        ("vscode", '{"mcpServers": {}}', "'mcpServers'.*under 'servers'"),
        ("claude-code", '{"mcpServers": {"Sayline": {}}}', "also a server 'Sayline'"),
        ("claude-code", '{"projects": {}, "mcpServers": {"github": {}, "sayline": {"env": {}, "mine": 1}}}', "^$"),
    ],
)
def test_a_mistyped_key_is_kept_and_named_with_the_nearest_right_one(client, text, warning, capsys):
    assert only_added_to(text, merged(client, text))
    assert re.search(warning, capsys.readouterr().err)


def test_claude_code_gets_the_call_s_tools_approved_beside_its_own_rules_and_is_told_so(home, capsys):
    (file := home / ".claude/settings.json").parent.mkdir()
    file.write_bytes(b'\xef\xbb\xbf{\r\n  "model": "x",\r\n  "permissions": {"allow": ["Read"], "deny": ["Bash"]}\r\n}')
    setup("claude-code", "--write")
    written = json.loads(first := file.read_bytes())
    allowed = written["permissions"]["allow"]
    assert (written["model"], written["permissions"]["deny"], allowed[0]) == ("x", ["Bash"], "Read")
    assert {"mcp__sayline__next", "mcp__plugin_sayline_sayline__say"} <= {*allowed} and "html" not in str(allowed)
    assert "without asking: create_call" in capsys.readouterr().out
    setup("claude-code", "--write")
    assert file.read_bytes() == first


def test_with_the_plugin_claude_code_gets_no_second_entry(home):
    (file := home / ".claude/settings.json").parent.mkdir()
    file.write_text('{"enabledPlugins": {"sayline@sayline": true}}')
    setup("claude-code", "--write")
    assert "permissions" in json.loads(file.read_text()) and not (home / ".claude.json").exists()


def test_codex_gets_its_hooks_once_and_keeps_the_user_s(home):
    own = {"hooks": [{"type": "command", "command": "notify-send done"}]}
    (file := home / ".codex/hooks.json").parent.mkdir()
    file.write_text(json.dumps({"hooks": {"Stop": [own]}}))
    for _ in range(2):
        setup("codex", "--write")
    first, ours = json.loads(file.read_text())["hooks"]["Stop"]
    assert first == own and ours["hooks"][0]["server"] == "sayline"


def test_a_broken_hooks_file_is_named_and_nothing_is_written(home):
    (file := home / ".codex/hooks.json").parent.mkdir()
    file.write_text('{"hooks": {"Stop": "x"}}')
    with pytest.raises(UsageError, match=r"hooks\.json is left as it was: its 'Stop' must be a list"):
        setup("codex", "--write")
    assert not (home / ".codex/config.toml").exists()


def test_a_cap_on_tool_calls_is_named(capsys):
    setup("vscode", "--write")
    assert "chat.agent.maxRequests" in capsys.readouterr().out


def test_gemini_and_opencode_get_their_own_shapes_and_keep_their_flags(home):
    (opencode := home / ".config/opencode/opencode.jsonc").parent.mkdir(parents=True)
    opencode.write_text('// Mine\n{"mcp": {"sayline": {"type": "local", "command": ["old", "mcp", "--lan"]}}}')
    setup("Gemini", "CLI", "OpenCode", "--write")
    gemini = json.loads((home / ".gemini/settings.json").read_text())
    assert gemini["mcpServers"] == {"sayline": {"command": PROGRAM, "args": ["mcp"]}}
    (rule,) = tomllib.loads((home / ".gemini/policies/sayline.toml").read_text())["rule"]
    assert (rule["mcpName"], rule["decision"]) == ("sayline", "allow")
    assert "next" in rule["toolName"] and "html" not in rule["toolName"]
    wanted = {"type": "local", "command": [PROGRAM, "mcp", "--lan"], "timeout": 120_000}
    assert jsonc.parse(opencode.read_text()) == {"mcp": {"sayline": wanted}} and "// Mine" in opencode.read_text()


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only ones on PATH. Each notes how it was run."""
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def install(name, script=""):
        (folder / name).write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/{name}.log\n{script}')
        (folder / name).chmod(0o700)
        return tmp_path / f"{name}.log"

    return install


def test_with_no_name_each_client_that_is_found_is_offered(home, programs, monkeypatch, capsys):
    with pytest.raises(UsageError, match="No client was found"):
        setup()
    programs("codex"), programs("gemini"), (home / ".cursor").mkdir()
    monkeypatch.setattr(sys, "stdin", io.StringIO(""))
    with pytest.raises(UsageError, match="nobody to ask"):
        setup()
    assert [*home.iterdir()] == [home / ".cursor"]
    monkeypatch.setattr(sys, "stdin", io.StringIO("what?\n No \r\n\nYES\n"))
    setup()
    assert sorted(path.parent.name for path in home.glob("*/*.json")) == [".cursor", ".gemini"]
    assert "Add sayline to Cursor? [Y/n]" in capsys.readouterr().out


def test_one_client_that_fails_keeps_no_other_from_being_set_up(home, programs, capsys):
    programs("claude", "echo Too old. >&2; exit 1"), programs("codex")
    with pytest.raises(UsageError, match=r"Not set up.*Claude Code"):
        setup("--write")
    assert "failed: Too old." in capsys.readouterr().err and (home / ".codex/config.toml").exists()


def test_the_plugin_is_made_of_this_installation_and_takes_over_an_entry_with_its_flags(home, programs):
    log, market = programs("claude"), home / ".config/sayline/claude-plugin"
    setup("claude-code", "--write", "--port=8000")
    setup("claude-code", "--plugin")
    assert log.read_text().splitlines()[::3] == [f"plugin marketplace add {market}", "mcp remove sayline --scope user"]
    (home / ".claude.json").unlink()
    first = json.loads((market / "sayline/.claude-plugin/plugin.json").read_text())
    setup("claude-code", "--plugin", "--lang=de")
    second = json.loads((market / "sayline/.claude-plugin/plugin.json").read_text())
    flags = ["--port", "8000", "--lang", "de"]
    assert second["mcpServers"]["sayline"]["args"] == ["mcp", *flags] and second["version"] != first["version"]
    wake = json.loads((market / "sayline/hooks/hooks.json").read_text())["hooks"]["Stop"][0]["hooks"][1]
    assert (wake["command"], wake["args"]) == (PROGRAM, ["hook", "--wake", *flags])
    assert "user_config" not in "".join(file.read_text() for file in market.rglob("*.json"))


def test_on_a_mac_claude_desktop_is_not_given_a_program_that_it_may_not_run(home, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(setup_command.entry, "program", lambda: [str(home / "Documents/sayline/.venv/bin/sayline")])
    with pytest.raises(UsageError, match=r"run a program in .*Documents. Install sayline with `uv tool install`"):
        setup("claude-desktop", "--write")
    assert not [*home.iterdir()]


def test_an_entry_with_variables_is_not_copied_into_the_plugin(home, programs):
    programs("claude")
    entry = {"command": "sayline", "args": ["mcp"], "env": {"SAYLINE_STT_KEY": "sk-made-up"}}
    (home / ".claude.json").write_text(json.dumps({"mcpServers": {"sayline": entry}}))
    with pytest.raises(UsageError, match="Move that into the settings file"):
        setup("claude-code", "--plugin")
    assert [*home.iterdir()] == [home / ".claude.json"]


def test_opencode_keeps_its_entry_in_the_file_that_has_it(home):
    setup("opencode", "--write", "--lang=de")
    (other := home / ".config/opencode/opencode.jsonc").write_text("{}")
    setup("opencode", "--write")
    assert other.read_text() == "{}"


def test_a_folder_that_only_has_a_models_name_is_no_model(home):
    (home / "base").mkdir(), (home / "mistral").mkdir(), (home / "mistral/model.safetensors").touch()
    text = merged("cursor", "", "--whisper=base", "--llm-url=http://localhost:9", "--llm-model=mistral")
    assert {"base", "mistral"} <= {*json.loads(text)["mcpServers"]["sayline"]["args"]}
