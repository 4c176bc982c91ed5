"""`sayline doctor` with the real models, beside a real server."""

import shutil
import subprocess

from sayline.cli.doctor.network import check_port
from sayline.cli.settings import Settings
from tests.e2e.rig import AGENT_VOICE, SAYLINE, STORE, clean_environment


def sayline(command, *flags):
    flags = ["--port=0", "--media-address=127.0.0.1", "--llm=false", *flags]
    return subprocess.run([*SAYLINE, command, *flags], capture_output=True, text=True, env=clean_environment())


def test_a_sound_installation_passes_while_its_server_runs(server):
    done = sayline("doctor", f"--data-dir={server.data_dir}")
    assert done.returncode == 0 and not done.stderr, done.stdout + done.stderr
    for words in (f"running at {server.url}", "calls.db is sound", "UDP works", "and heard"):
        assert words in done.stdout
    assert server.key not in done.stdout


def test_a_server_of_another_data_dir_is_told_from_a_stranger(server, tmp_path):
    (finding,) = check_port(Settings(data_dir=tmp_path, port=server.port))
    assert finding.verdict == "FAIL" and "sayline server with another data dir" in finding.text


def test_set_up_a_broken_or_half_downloaded_model_is_named_with_the_cure_by_doctor_and_serve(tmp_path):
    cache, whisper, voice = tmp_path / "cache", STORE.whisper(Settings().whisper), STORE.voice(AGENT_VOICE)
    half = shutil.copytree(whisper, cache / whisper.name) / "model.bin"
    half.write_bytes(half.read_bytes()[: half.stat().st_size // 2])
    broken = min(shutil.copytree(voice, cache / voice.name).glob("*.onnx"))
    with broken.open("r+b") as content:
        content.write(b"bit rot")
    before = {file: file.stat().st_mtime_ns for file in cache.rglob("*")}
    flags = f"--cache-dir={cache}", f"--data-dir={tmp_path / 'data'}"

    doctor = sayline("doctor", *flags)
    assert doctor.returncode == 1 and not doctor.stderr and not (tmp_path / "data").exists()
    assert all(f"{file} is damaged. Run `sayline models pull`" in doctor.stdout for file in (half, broken))
    assert {file: file.stat().st_mtime_ns for file in cache.rglob("*")} == before

    serve = sayline("serve", *flags)
    assert serve.returncode == 1 and f"{half} is damaged. Run `sayline models pull`" in serve.stderr
    assert "Traceback" not in serve.stderr
