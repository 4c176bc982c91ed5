"""Installs outside the checkout, and a call with no network."""

import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import httpx2
import pytest

from tests.e2e.rig import PERSON_VOICE, STORE, call, serving, speech

ROOT = Path(__file__).parents[2]
FOLDERS = ("benchmarks", "cli", "client", "media", "pipeline", "plugin", "signaling", "web")


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def checkout(tmp_path):
    """A git repository of the files that are, or would be, committed."""
    folder = tmp_path / "checkout"
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-m", "t"],
    ):
        run("git", *command, cwd=folder)
    return folder


def install(requirement, folder):
    """Into a new environment, which borrows this one's libraries but not its editable sayline."""
    venv.create(folder)
    python = folder / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", requirement)
    packages = Path(run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "import sayline.web; print(sayline.web.__file__)", cwd=folder).startswith(str(packages))
    return [str(folder / "bin" / "sayline")]


def test_a_wheel_has_every_source_file_and_holds_calls_with_no_network_but_loopback(checkout, tmp_path):
    names = run("git", "ls-files", *FOLDERS, ":!web/vscode", cwd=checkout).splitlines()
    sources = {f"sayline/{name}" for name in names}
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, checkout)
    (wheel,) = tmp_path.glob("*.whl")
    assert {name for name in zipfile.ZipFile(wheel).namelist() if "dist-info" not in name} == sources
    (command,) = install(wheel, tmp_path / "venv")
    STORE.voice(PERSON_VOICE)
    run("unshare", "--net", "--map-root-user", sys.executable, "-m", "tests.e2e.offline", tmp_path, command, cwd=ROOT)
    assert (tmp_path / "data" / "calls.db").exists()


async def test_a_call_works_from_a_git_url(checkout, tmp_path):
    with serving(tmp_path, "--llm=false", command=install(f"git+{checkout.as_uri()}", tmp_path / "venv")) as server:
        assert 'id="start"' in httpx2.get(server.home_link, trust_env=False).text
        async with call(server) as (caller, agent):
            caller.speak(speech("Can you start the server again?"))
            await agent.hears("start the server again")
            assert (await agent.receipt(await agent.say("Yes.")))["state"] == "spoken"


def test_torch_is_not_needed():
    assert "torch" not in run(sys.executable, "-m", "pip", "freeze").lower()
