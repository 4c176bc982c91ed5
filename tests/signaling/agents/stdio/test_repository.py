import subprocess

import pytest

from sayline.signaling.agents.stdio.repository import names_in


def repository(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8", newline="")
    for command in ["init", "--initial-branch=feature/fix-login"], ["add", "."]:
        subprocess.run(["git", "-C", folder, *command], check=True, capture_output=True)
    return folder


@pytest.mark.parametrize(
    ("manifest", "text", "names"),
    [
        ("pyproject.toml", '[project]\ndependencies = ["httpx[h2]>=1", "Loguru"]', ["httpx", "Loguru"]),
        ("requirements.txt", "\ufeffhttpx==1\r\n# note\r\n-r more.txt\r\nhttps://me:hunter2@host/x.zip\r\n", ["httpx"]),
        ("package.json", '{"dependencies": {"@trpc/server": "1", "@types/node": "2"}}', ["trpc", "server"]),
        ("Cargo.toml", '[dependencies]\nserde = "1"\n[dev-dependencies]\ninsta = "1"', ["serde", "insta"]),
        (
            "go.mod",
            "module x\n\nrequire (\n\tgithub.com/go-chi/chi/v5 v5.1.0\n\tx.io/a/sys v0.1.0 // indirect\n)",
            ["chi"],
        ),
        ("package.json", '{"dependencies": ', []),
        ("pyproject.toml", "project = 3", []),
    ],
)
def test_the_project_its_branch_its_dependencies_and_its_files_are_named(tmp_path, manifest, text, names):
    folder = repository(tmp_path / "orbitron", {manifest: text, "src/billing.py": "KEY = 'hunter2'", "src/run": ""})
    (folder / "untracked.env").write_text("")
    assert names_in(folder / "src") == ["orbitron", "fix-login", *names, manifest, "billing.py"]


def test_a_large_repository_gives_only_so_many_and_another_folder_none(tmp_path):
    assert names_in(tmp_path) == []
    assert len(names_in(repository(tmp_path / "big", {f"file{number}.py": "" for number in range(400)}))) == 300


def test_the_repositorys_settings_run_no_program(tmp_path):
    folder = repository(tmp_path / "orbitron", {"a.py": ""})
    subprocess.run(["git", "-C", folder, "config", "core.fsmonitor", f"touch {tmp_path / 'ran'} #"], check=True)
    assert "a.py" in names_in(folder) and not (tmp_path / "ran").exists()
