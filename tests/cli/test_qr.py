import io

import pytest

from sayline.cli.commands import qr, ready
from sayline.signaling.access.credentials import Access
from tests.qr_reading import scan_terminal, terminal

LINK = f"https://192.168.178.120:7296/?invite={'0123456789abcdef' * 2}"


@pytest.fixture(autouse=True)
def colours(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")


@pytest.mark.parametrize("background", [0, 255])
@pytest.mark.parametrize("encoding", ["utf-8", "ascii", "cp1252"])
def test_the_code_scans_on_light_and_dark_terminals_of_any_encoding(background, encoding):
    with terminal(encoding=encoding) as (out, _):
        drawn = qr.for_terminal(LINK, out)
    assert scan_terminal(drawn.encode(encoding).decode(encoding), background) == [LINK]


def test_no_code_goes_into_a_log_or_where_it_would_be_garbled(monkeypatch):
    assert qr.for_terminal(LINK, io.StringIO()) == ""
    with terminal(columns=30) as (out, _):
        assert qr.for_terminal(LINK, out).startswith("The QR code needs a window 39 columns wide.")
        monkeypatch.setenv("TERM", "dumb")
        assert qr.for_terminal(LINK, out) == ""


@pytest.mark.parametrize(
    ("url", "works"),
    [
        ("https://voice.example.org", True),
        ("http://localhost:7295", False),
        ("https://localhost:8443", False),
        ("http://192.168.1.20:7295", False),
    ],
)
def test_serve_draws_a_code_only_for_a_link_that_works_on_a_phone(url, works, monkeypatch):
    access = Access("n1", url, "key", "secret")
    with terminal() as (out, shown), monkeypatch.context() as patch:
        patch.setattr("sys.stdout", out)
        ready.announce(access, "http://127.0.0.1:7295", None)
    assert scan_terminal(shown[0], 0) == ([access.link("n1-home", "person")] if works else [])
    assert ("--lan" in shown[0]) != works
