"""Secrets go to a terminal only. Anywhere else, the commands that stand in their place really give them."""

import argparse
import re
import shlex
import subprocess
from types import SimpleNamespace

import pytest

from sayline.cli.commands import ready, rotate
from sayline.cli.settings import Settings
from sayline.signaling.storage import data_dir
from tests.e2e.rig import SAYLINE, clean_environment
from tests.qr_reading import terminal

URL, LAN_URL = "http://127.0.0.1:7295", "https://192.168.1.20:7296"
LAN = SimpleNamespace(url=LAN_URL, authority=lambda: None, certificate=SimpleNamespace(chain=[None]))


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setattr(ready, "fingerprint", lambda _: "AB:CD")
    (folder := tmp_path / "Ada's calls").mkdir()
    return Settings(data_dir=folder)


def links_from(printed, settings):
    _, *words = shlex.split(re.search(r"sayline open --no-browser.*", printed)[0])
    with data_dir.lock(settings).acquire():
        done = subprocess.run([*SAYLINE, *words], capture_output=True, text=True, env=clean_environment(), check=True)
    return re.findall(r"http\S+", done.stdout)


@pytest.mark.parametrize("lan", [None, LAN], ids=["plain", "lan"])
def test_a_log_gets_commands_that_give_the_key_and_the_links(settings, lan, capsys):
    access = data_dir.claim(settings, *((LAN_URL, URL, LAN_URL, URL) if lan else (URL, URL)))
    invite = access.invite(access.home_room, "person")

    ready.announce(access, URL, lan)

    printed = capsys.readouterr().out
    assert access.key not in printed and invite not in printed and ("AB:CD" in printed) == bool(lan)
    header = subprocess.check_output(f"echo {re.search('--header (.*)', printed)[1]}", shell=True, text=True)
    assert header == f"Authorization: Bearer {access.key}\n"
    assert links_from(printed, settings) == [f"{url}/?invite={invite}" for url in (URL, LAN_URL)[: 2 if lan else 1]]


def test_a_key_of_ones_own_is_not_looked_for_in_the_key_file(settings, capsys):
    access = data_dir.claim(settings.model_copy(update={"key": "my-own-key"}), URL, URL)
    ready.announce(access, URL, None)
    printed = capsys.readouterr().out
    assert "my-own-key" not in printed and "$(cat" not in printed and "SAYLINE_KEY" in printed
    assert links_from(printed, settings) == [access.link(access.home_room, "person")]


def test_a_terminal_gets_the_key_and_the_link(settings, monkeypatch):
    access = data_dir.claim(settings, URL, URL)
    with terminal() as (out, shown), monkeypatch.context() as patch:
        patch.setattr("sys.stdout", out)
        ready.announce(access, URL, None)
        rotate.run(settings, argparse.Namespace(what="home"))
    for secret in (access.key, access.invite(access.home_room, "person"), data_dir.known_server(settings).home_link):
        assert secret in shown[0]


def test_a_rotated_link_goes_into_no_log(settings, capsys):
    data_dir.claim(settings, URL, URL)
    rotate.run(settings, argparse.Namespace(what="home"))
    printed = capsys.readouterr().out
    assert "invite=" not in printed
    assert links_from(printed, settings) == [data_dir.known_server(settings).home_link]
