"""Each test runs a scene as the first process of new namespaces, so whatever it starts ends with it."""

import os
import subprocess
import sys
from pathlib import Path

from tests.e2e.rig import PERSON_VOICE, STORE, clean_environment

UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]


def play(module, scene, folder):
    STORE.voice(PERSON_VOICE)
    script = f"import asyncio, pathlib, sys, {module}; asyncio.run({module}.{scene}(pathlib.Path(sys.argv[1])))"
    done = subprocess.run(
        [*UNSHARE, sys.executable, "-c", script, folder],
        cwd=Path(__file__).parents[2],
        env=clean_environment(PATH=f"{os.environ['PATH']}:/usr/sbin:/sbin"),
        capture_output=True,
        text=True,
        timeout=280,
    )
    print(done.stdout)
    assert done.returncode == 0, done.stderr


def test_calls_go_through_coturn_where_udp_is_blocked_and_outlive_their_credentials(tmp_path):
    play("tests.network.calls", "through_coturn", tmp_path)


def test_a_phone_behind_mdns_reaches_forwarded_ports_and_keeps_the_call_when_its_address_changes(tmp_path):
    play("tests.network.calls", "through_forwarded_ports", tmp_path)


def test_loss_and_jitter_cost_few_words_and_leave_no_backlog(tmp_path):
    play("tests.network.lossy", "over_a_bad_link", tmp_path)


def test_a_whole_call_in_firefox(tmp_path):
    play("tests.network.firefox", "a_whole_call", tmp_path)
