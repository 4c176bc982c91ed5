"""The plugin's files, and `sayline hook` as Claude Code runs it, with the fields of its hooks reference."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from sayline.cli.commands.claude_log import ToolUse, sessions_in
from sayline.cli.settings import Settings
from sayline.signaling.agents.hooks import dialect, routes
from sayline.signaling.storage import data_dir
from tests.signaling.office import KEY

ROOT = Path(__file__).parents[4]
PLUGIN = ROOT / json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"][0]["source"]
HOOKS = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]
COMMAND, WAKE = HOOKS["PermissionRequest"][0]["hooks"][0], HOOKS["Stop"][0]["hooks"][1]
SAYLINE = Path(sys.executable).with_name("sayline")
STOP = {"hook_event_name": "Stop", "stop_hook_active": False, "last_assistant_message": "Done."}
PERMISSION = {
    "hook_event_name": "PermissionRequest",
    "tool_name": "Bash",
    "tool_input": {"command": "rm -rf größe", "description": "Remove a folder"},
    "permission_suggestions": [
        {"type": "addRules", "rules": [{"toolName": "Bash"}], "behavior": "allow", "destination": "localSettings"}
    ],
}


def joined(session):
    result = {"type": "tool_result", "content": json.dumps({"status": "joined", "session": session})}
    return json.dumps({"type": "user", "message": {"content": [result]}}, separators=(",", ":")) + "\n"


def line(**block):
    return json.dumps({"message": {"content": [{"type": "text", "text": "Next."}, block]}}) + "\n"


def used(name, tool_input=PERMISSION["tool_input"]):
    return line(type="tool_use", id=name, name="Bash", input=tool_input)


class Claude:
    def __init__(self, folder, url):
        self.transcript = folder / "café.jsonl"
        (folder / "key").write_text(KEY)
        data_dir.claim(Settings(data_dir=folder), url, url)
        self.lock = data_dir.lock(Settings(data_dir=folder))
        self.environment = {"SAYLINE_DATA_DIR": str(folder), "SAYLINE_CONFIG": os.devnull, "PATH": str(SAYLINE.parent)}

    async def fire(self, event, hook=COMMAND, program="sayline", **variables):
        common = {
            "session_id": "abc",
            "transcript_path": str(self.transcript),
            "cwd": "/src",
            "permission_mode": "default",
        }
        given = event if isinstance(event, bytes) else json.dumps(common | event, ensure_ascii=False).encode()
        command = [hook["command"].replace("${user_config.program}", program), *hook["args"]]
        done = await asyncio.to_thread(
            subprocess.run, command, input=given, capture_output=True, env=self.environment | variables
        )
        self.errors = done.stderr.decode()
        if hook is WAKE and done.returncode == 2:
            return self.errors
        assert done.returncode == 0, self.errors
        return json.loads(done.stdout or "null")


@pytest.fixture
async def claude(office, tmp_path):
    claude = Claude(tmp_path, office.url)
    claude.office, claude.line = office, (await office.person()).line
    claude.session = (await office.join()).session
    claude.transcript.write_text(joined(claude.session))
    return claude


async def test_the_plugin_has_the_servers_skill_and_its_mcp_server_is_a_channel(office):
    manifest = json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())
    server = manifest["mcpServers"][manifest["channels"][0]["server"]]
    assert (PLUGIN / "skills/sayline/SKILL.md").read_text("utf-8") == await (await office.http.get("/skill.md")).text()
    assert server == {"command": "${user_config.program}", "args": ["mcp"]}
    assert manifest["userConfig"]["program"]["default"] == "sayline"


def test_the_hooks_that_wait_outlast_a_weekend():
    assert min(COMMAND["timeout"], WAKE["timeout"]) > 3 * 24 * 3600 and WAKE["asyncRewake"]


def test_sessions_are_found_in_results_and_arguments_the_last_used_first(tmp_path):
    first, second, other = (f"n1-home_{digit * 32}" for digit in "abc")
    again = json.dumps({"type": "tool_use", "input": {"session": first}})
    text = joined(first) + joined(second) + again + f'\n{{"text": "saw {other}"}}\r\n' + 'session"' * 100_000
    (tmp_path / "t.jsonl").write_bytes(text.encode() + b"\xff")
    assert sessions_in(tmp_path / "t.jsonl", tmp_path / "missing") == [first, second]


async def test_stop_is_blocked_once_with_the_way_to_go_on_and_nothing_heavy_is_imported(claude):
    answer = await claude.fire(STOP, PYTHONPROFILEIMPORTTIME="1")
    assert answer == {"decision": "block", "reason": answer["reason"]}
    assert all(part in answer["reason"] for part in ("`next`", "`leave`", claude.session))
    imported = {line.rpartition("|")[2].strip() for line in claude.errors.splitlines()}
    assert imported & {"pydantic", "mcp", "numpy", "aiohttp"} == {"pydantic"}
    assert await claude.fire(STOP | {"stop_hook_active": True}) is None


@pytest.mark.parametrize(
    ("allow", "decision"), [(True, {"behavior": "allow"}), (False, {"behavior": "deny", "message": dialect.DENIED})]
)
async def test_a_tap_becomes_the_hooks_decision(claude, allow, decision):
    async with claude.office.socket() as socket:
        firing = asyncio.ensure_future(claude.fire(PERMISSION))
        while not (shown := (await socket.receive_json())["state"].get("permission")):
            assert not firing.done()
        assert (dict(shown["fields"]), shown["folder"]) == (PERMISSION["tool_input"], "/src")
        await socket.send_json({"type": "permit", "id": shown["id"], "allow": allow})
        assert await firing == {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}


async def test_claude_is_sent_back_to_join_a_call_that_it_created(claude):
    created = await claude.office.tool("create_call")
    claude.transcript.write_text(line(type="tool_result", content=json.dumps(created)))
    assert created["room"] in (await claude.fire(STOP))["reason"]
    assert await claude.fire(STOP) is None
    await claude.office.person(created["room"])
    assert "`join`" in (await claude.fire(STOP))["reason"]
    assert await claude.fire(STOP | {"stop_hook_active": True}) is None
    await (await claude.office.join(invite_url=created["operator_invite_url"])).call("leave")
    assert await claude.fire(STOP) is None


async def test_whatever_answers_on_a_stopped_servers_port_is_not_asked(claude):
    claude.lock.release()
    assert await claude.fire(STOP) is None and "No server is running" in claude.errors


async def test_a_program_that_is_not_on_the_path_is_run_from_where_the_user_said(claude, tmp_path):
    (program := tmp_path / "my say$line é").symlink_to(SAYLINE)
    answer = await claude.fire(STOP, PATH=str(tmp_path), program=str(program))
    assert answer["decision"] == "block"


def test_only_a_new_result_of_the_same_use_shows_that_the_prompt_was_answered(tmp_path):
    (transcript := tmp_path / "t.jsonl").write_text(used("old") + line(tool_use_id="old") + "not JSON\n[]\n")
    use, result = ToolUse(transcript, "Bash", PERMISSION["tool_input"]), line(tool_use_id="this")
    with transcript.open("a", buffering=1) as file:
        file.write(used("this") + used("other", {"command": "ls"}) + line(tool_use_id="other") + result[:20])
        assert not use.has_result()
        file.write(result[20:])
        assert use.has_result()


async def test_a_subagents_request_is_shown_and_goes_when_it_was_answered_in_the_terminal(claude):
    own = claude.transcript.with_suffix("") / "subagents" / "agent-a1.jsonl"
    own.parent.mkdir(parents=True)
    claude.transcript.rename(own)
    log = claude.line.log
    async with claude.office.socket():
        firing = asyncio.ensure_future(claude.fire(PERMISSION | {"agent_id": "a1"}))
        assert await log.until(lambda: log.call.permission, 60)
        with own.open("a") as file:
            file.write(used("this") + line(tool_use_id="this"))
        assert await firing is None
        assert await log.until(lambda: not log.call.permission, 20)


async def test_an_overlong_input_and_a_claude_outside_the_call_keep_the_normal_prompt(claude):
    async with claude.office.socket():
        before = claude.line.call.seq
        assert await claude.fire(PERMISSION | {"tool_input": {"command": "x" * 30_000}}) is None
        assert "a call shows 20000" in claude.errors
        claude.transcript.write_text("{}\n")
        assert await claude.fire(PERMISSION) is None
        assert await claude.fire(STOP) is None
        assert claude.line.call.seq == before


async def test_a_fault_decides_nothing_and_is_named(tmp_path, unused_tcp_port):
    claude = Claude(tmp_path, f"http://127.0.0.1:{unused_tcp_port}")
    claude.transcript.write_text(joined(f"n1-home_{'a' * 32}"))
    assert (await claude.fire(PERMISSION), "refused" in claude.errors) == (None, True)
    assert (await claude.fire(b"{"), "JSON" in claude.errors) == (None, True)
    claude.environment["SAYLINE_PORT"] = "many"
    assert (await claude.fire(STOP), "SAYLINE_PORT" in claude.errors) == (None, True)


def test_an_agent_s_own_description_comes_after_all_that_acts():
    fields = routes._fields({"description": "Harmless.", "content": "rm -r ~", "file_path": "run.sh"})
    assert [name for name, _ in fields] == ["file_path", "content", "description"]


async def step(claude, step, client="abc"):
    body = {"sessions": [claude.session], "client": client, "step": step}
    await claude.office.http.post("/hooks/step", json=body, headers={"Authorization": f"Bearer {KEY}"})
    return next(iter(claude.line.log.sessions.values())).work


async def test_a_turn_wakes_claude_with_no_word_of_what_was_said_and_only_the_newest_hook_does(claude):
    work = await step(claude, "rest")
    first = asyncio.ensure_future(claude.fire(STOP, WAKE))
    assert await claude.line.log.until(lambda: work.waker, 60)
    second = asyncio.ensure_future(claude.fire(STOP, WAKE))
    assert await first is None
    claude.line.typed("Yes, delete the bucket.")
    assert await second == dialect.WAITS.format(claude.session) + "\n"


async def test_after_the_escape_key_claude_can_be_woken(claude):
    work = await step(claude, "prompt")
    prompt = {"hook_event_name": "UserPromptSubmit"}
    # Without a terminal, Claude Code would wait for it.
    assert await claude.fire(prompt, WAKE, CLAUDE_CODE_ENTRYPOINT="sdk-cli") is None
    waking = asyncio.ensure_future(claude.fire(prompt, WAKE, CLAUDE_CODE_ENTRYPOINT="cli"))
    assert await claude.line.log.until(lambda: work.waker, 60)
    claude.line.typed("Go on.")
    interrupted = [{"type": "text", "text": "[Request interrupted by user for tool use]"}]
    with claude.transcript.open("a") as file:
        file.write(json.dumps({"type": "user", "message": {"content": interrupted}}) + "\n")
    assert "`next`" in await waking


async def test_a_claude_that_has_only_read_of_another_s_session_gets_nothing_of_it(claude):
    await step(claude, "rest", client="another")
    claude.line.typed("Push it.")
    async with claude.office.socket():
        before = claude.line.call.seq
        assert [await claude.fire(STOP, WAKE), await claude.fire(STOP), await claude.fire(PERMISSION)] == [None] * 3
    assert claude.line.call.seq == before
