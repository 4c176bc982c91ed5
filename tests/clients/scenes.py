"""The same afternoon with each real client: a fresh home, an empty environment, a made-up key and a scripted model."""

import asyncio
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from sayline.benchmarks.caller import until
from tests.clients.model import Model, scripted_model
from tests.clients.person import Person, in_the_call
from tests.clients.terminal import terminal
from tests.e2e.rig import serving

BIN = Path(sys.prefix) / "bin"
CLIENTS = Path(sys.prefix) / "clients/node_modules/.bin"
KEY = "sk-ant-made-up-0123456789012345678901234"
SILENT_S = float(os.environ.get("SILENT_S", 600))
# No real model answers sooner.
THINKS_S = 0.6
WAITING = "until [ -e {0} ]; do sleep 0.1; done"


@dataclass
class Afternoon:
    person: Person
    model: Model
    home: Path
    environment: dict
    own_tools: str = ""
    session: str = ""
    is_codex: bool = False

    @property
    def work(self):
        return self.home / "work"

    def run(self, *command):
        subprocess.run(command, env=self.environment, cwd=self.work, check=True, stdin=subprocess.DEVNULL)

    def shell(self, command):
        if self.is_codex:
            return "exec_command", {"cmd": command, "yield_time_ms": 30_000}
        return "Bash", {"command": command}

    def own(self, tool, **arguments):
        return self.own_tools + tool, {"session": self.session} | arguments

    async def asked(self):
        request = await self.model.asked()
        await asyncio.sleep(THINKS_S)
        return request

    async def answer(self, *tools, text="", after=""):
        request = await self.asked()
        assert after.lower() in request.news.lower(), request.news
        await request.finish(*tools, text=text)
        return request

    async def join(self, label):
        await self.answer((self.own_tools + "join", {"label": label}))
        request = await self.answer(text="I am in the call.", after="end your turn")
        self.session = re.search(r"n1-home_[0-9a-f]{32}", request.news)[0]
        await self.person.hears("I'm listening")

    async def order(self, text):
        """The model's first request that has it."""
        await self.person.sees("resting")
        await self.person.speaks(text)
        if self.own_tools:
            await self.answer(self.own("next", timeout=0), after="waits for you")
        request = await self.asked()
        assert text.split()[-1].strip(".?") in request.news.lower(), request.news
        return request

    async def start_long_command(self, request, name):
        await request.finish(self.shell(f"touch {name}-began; {WAITING.format(name)}"))
        assert await until((self.work / f"{name}-began").exists, 30)
        await self.person.sees("working")

    async def is_corrected_while_a_command_runs(self):
        await self.start_long_command(await self.order("Please build the project."), "build")
        await self.person.speaks("Use the blue folder instead.")
        await self.person.hears("which goes on")
        (self.work / "build").touch()
        request = await self.asked()
        if not self.own_tools and "blue folder" not in request.news.lower():
            # It was cancelled as it asked.
            request = await self.asked()
        assert "blue folder" in request.news.lower(), request.news
        await request.finish(self.shell("touch blue"))
        await self.answer(text="I used the blue folder.\n\n- one\n- two")
        assert (self.work / "blue").exists()
        await self.person.hears("I used the blue folder.")
        assert "Running a command" in self.person.feed and "touch" not in str(self.person.feed)

    async def is_corrected_while_the_model_writes(self):
        request = await self.order("Now publish the package.")
        await self.person.speaks("Only the green one, please.")
        await asyncio.sleep(THINKS_S)
        await request.finish(self.shell("touch published"))
        await self.answer(text="Only the green one, then.", after="green one")
        await self.person.hears("the green one, then")
        assert not (self.work / "published").exists()

    async def is_stopped(self):
        request = await self.order("Go ahead and clean the folder.")
        await self.person.speaks("Stop.")
        await asyncio.sleep(THINKS_S)
        await request.finish(self.shell("touch cleaned"))
        if self.is_codex:
            await self.answer(text="Stopped.", after="end your turn")
        await self.person.hears("has stopped")
        await self.person.sees("resting")
        assert not (self.work / "cleaned").exists()

    async def rests_and_is_woken(self):
        before = self.model.requests
        await asyncio.sleep(SILENT_S)
        assert self.model.requests == before and not self.model.is_asked
        await (await self.order("How did the testing go?")).finish(text="Well, all of them pass.")
        await self.person.hears("all of them pass")

    async def asks_for_permission(self, tool):
        (old := self.home / "old").touch()
        await (await self.order("Please remove the old file.")).finish(tool)
        await self.person.hears("deletes files")
        await self.person.sees("waiting")
        assert old.exists()
        await self.person.speaks("Allow.", is_turn=False)
        await self.answer(text="It is gone.")
        await self.person.hears("It is gone.")
        assert not old.exists()

    async def goes_by(self, asking):
        await self.is_corrected_while_a_command_runs()
        await self.is_corrected_while_the_model_writes()
        await self.is_stopped()
        await self.rests_and_is_woken()
        await self.asks_for_permission(asking)


def recording(home, events):
    """Hooks that keep each event's JSON, from which the unit tests' recordings are taken."""
    return {
        event: [{"hooks": [{"type": "command", "command": f"(cat; echo) >> {home}/hooks.jsonl"}]}] for event in events
    }


def prepare_claude(day, settings):
    """As someone would have it who has used it before."""
    trusted = {str(day.work): {"hasTrustDialogAccepted": True}}
    known = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY[-20:]]}, "projects": trusted}
    (day.home / ".claude.json").write_text(json.dumps(known))
    (day.home / ".claude").mkdir()
    permissions = {"defaultMode": "default", "allow": ["Bash", "Write"], "ask": ["Bash(rm:*)"]}
    (day.home / ".claude/settings.json").write_text(json.dumps({"permissions": permissions} | settings))
    day.environment |= {"ANTHROPIC_BASE_URL": day.model.url, "ANTHROPIC_API_KEY": KEY}


async def claude_code(day):
    events = "UserPromptSubmit", "PreToolUse", "PostToolBatch", "PermissionRequest", "Stop"
    prepare_claude(day, {"hooks": recording(day.home, events)})
    day.own_tools, person = "mcp__plugin_sayline_sayline__", day.person
    day.run("sayline", "setup", "claude-code", "--plugin")
    with terminal(["claude"], day.environment, day.work) as screen:
        await screen.shows("❯")
        await asyncio.sleep(10)
        await screen.press("Join my sayline call", "\r")
        await day.join("Claude")
        keys = screen.keys
        await day.goes_by(day.shell(f"rm {day.home}/old"))

        options = [{"label": "Home folder", "description": "In ~"}, {"label": "Project folder", "description": "Here"}]
        question = {"question": "Where should it go?", "header": "Place", "multiSelect": False, "options": options}
        await (await day.order("Please add a database.")).finish(("AskUserQuestion", {"questions": [question]}))
        await person.hears("Where should it go?")
        await person.speaks("I think the project folder makes most sense.")
        await day.answer(("EnterPlanMode", {}), after='=\\"Project folder')
        request = await day.asked()
        plan = re.search(r"/[^\s\"]+/plans/[\w-]+\.md", request.news)[0]
        await request.finish(("Write", {"file_path": plan, "content": "# Plan\n\nAdd the cache, then test it."}))
        await day.answer(("ExitPlanMode", {}))
        await person.hears("go ahead with the plan")
        await person.speaks("Yes, go ahead.")
        request = await day.asked()
        assert "approved your plan" in request.news and screen.keys == keys, request.news

        await day.start_long_command(request, "escape")
        await screen.press("\x1b")
        await (await day.order("Are you still there?")).finish(text="Here I am.")
        await person.hears("Here I am.")
        await screen.press("/exit", "\r")
        await person.sees("stopped")


async def codex(day):
    day.own_tools, day.is_codex = "mcp__sayline.", True
    day.environment |= {"SCRIPTED_KEY": KEY}
    (day.home / ".codex").mkdir()
    (day.home / ".codex/config.toml").write_text(
        f"""model = "scripted"
model_provider = "scripted"
approval_policy = "on-request"
sandbox_mode = "workspace-write"
model_providers.scripted = {{ name = "scripted", base_url = "{day.model.url}/v1", env_key = "SCRIPTED_KEY" }}
projects."{day.work}".trust_level = "trusted"
"""
    )
    events = "UserPromptSubmit", "PreToolUse", "PostToolUse", "PermissionRequest", "Stop"
    (day.home / ".codex/hooks.json").write_text(json.dumps({"hooks": recording(day.home, events)}))
    day.run("sayline", "setup", "codex", "--write")
    with terminal(["codex"], day.environment, day.work) as screen:
        await screen.shows("Trust all")
        await screen.press("2", "\r")
        await screen.shows("Ask Codex")
        await asyncio.sleep(10)
        await screen.press("Join my sayline call", "\r")
        await day.join("Codex")
        escalated = {"cmd": f"rm {day.home}/old", "sandbox_permissions": "require_escalated", "justification": "Tidy"}
        await day.goes_by(("exec_command", escalated))
        assert screen.keys == 4 and "Hook failed" not in screen.text


async def acp_agent(day):
    prepare_claude(day, {})
    with terminal(["sayline", "agent", "--", "claude-agent-acp"], day.environment, day.work) as screen:
        await day.person.hears("this is Claude")
        request = await day.order("Tell me about the project.")
        await request.write("It is a voice line. It has")
        await day.person.hears("It is a voice line.")
        await request.finish(text=" two parts.")
        await day.person.hears("It has two parts.")
        await day.goes_by(day.shell(f"rm {day.home}/old"))
        subprocess.run(["pkill", "-9", "-f", "^[^ ]*node .*claude-agent-acp"], check=True)
        await day.person.hears("has quit unexpectedly")
        await screen.shows("ended by itself")


async def main(scene, folder):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    (home := folder / "home").mkdir()
    (home / "work").mkdir()
    (home / ".config/sayline").mkdir(parents=True)
    (home / ".config/sayline/sayline.toml").write_text(f"data_dir = '{folder / 'data'}'")
    environment = {"HOME": str(home), "PATH": f"{CLIENTS}:{BIN}:/usr/bin:/bin", "TERM": "xterm-256color"}
    with serving(folder, "--llm=false", SAYLINE_RECOGNISER="parakeet") as server:
        async with scripted_model() as model, in_the_call(server) as person:
            await scene(Afternoon(person, model, home, environment))
        assert "Traceback" not in server.log


if __name__ == "__main__":
    asyncio.run(main(globals()[sys.argv[1]], Path(sys.argv[2])))
