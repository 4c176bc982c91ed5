"""`make test-clients`. Each scene is the first process of new namespaces, so no client can reach any network."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.e2e.rig import PERSON_VOICE, STORE, clean_environment
from tests.network.test_namespaces import UNSHARE


@pytest.mark.parametrize("scene", ["claude_code", "codex", "acp_agent"])
def test_an_afternoon_without_the_keyboard(scene, tmp_path):
    STORE.voice(PERSON_VOICE)
    done = subprocess.run(
        [*UNSHARE, sys.executable, "-m", "tests.clients.scenes", scene, tmp_path],
        cwd=Path(__file__).parents[2],
        env=clean_environment(PATH=f"{os.environ['PATH']}:/usr/sbin:/sbin"),
        capture_output=True,
        text=True,
    )
    print(done.stdout)
    assert done.returncode == 0, done.stderr
