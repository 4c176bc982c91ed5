import io
import sys
from argparse import Namespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.cli.commands import say
from sayline.cli.settings import Settings, UsageError
from sayline.signaling.agents.speaking import Voice
from sayline.signaling.storage import data_dir
from tests.programs import free_port

UTF_16 = ("utf-16-le", "utf-16-be")
SENTENCE = "Then Dr. Lee, e.g. on a Monday,\nran version 1.2 of it again."


def test_long_text_is_cut_at_the_ends_of_sentences():
    found = say.paragraphs("Done.\r\n \r\n---\r\n\r\n\x1b[32m" + f"{SENTENCE} " * 20)
    assert found == ["Done.", *(" ".join([SENTENCE] * count) for count in (8, 8, 4))]


@pytest.mark.parametrize(
    "written",
    [
        pytest.param("\x1b[1mAll\x1b(B\x1b[m tests pass.", id="tput sgr0"),
        pytest.param("\x1b[1mAll\x1b[m\x0f tests pass.", id="tput sgr0 in screen"),
        pytest.param("All \x1b]8;id=1;https://ci.test/run\x1b\\tests\x1b]8;;\x1b\\ pass.", id="link"),
        pytest.param("\x1b]0;a title\x07All tests pass.\x07", id="title and bell"),
        pytest.param("All \x1b[38:2::0:255:0mtests\x1b[4:3m pass.", id="colons"),
        pytest.param("\x1b[?25l\x1b[2 q\x1b[>4;2m\x1b7\x1b=All tests pass.\x1b8\x1b[K", id="modes"),
        pytest.param("\x1bPq#0;2\n~~@@\x1b\\\x1b_Gf=100;AAAA\x1b\\All tests pass.", id="pictures"),
        pytest.param("\x9b32mAll \x9d8;;file:///a\x9ctests pass.", id="8-bit forms"),
        pytest.param("All\x1b[1Ctests\x1b[11Gpass.", id="cursor between words"),
        pytest.param("A\bAl\bll\bl _\bt_\be_\bs_\bt_\bs pass.", id="overstrike"),
        pytest.param("\x1b]8;;https://cut.test/o\nAll tests pass.\x1b[3", id="cut off"),
    ],
)
def test_what_was_written_for_a_terminal_is_said_as_it_would_be_shown(written):
    assert say.paragraphs(written) == ["All tests pass."]


@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "Ab c. ", "字。", "x, ", "y\n", "z\n\n"]), st.integers(1, 600)),
        min_size=1,
        max_size=4,
    )
)
def test_the_paragraphs_fit_the_tool_and_nothing_is_lost(runs):
    text = "".join(piece * count for piece, count in runs)
    found = Voice(paragraphs=say.paragraphs(text)).paragraphs
    assert [*filter(str.isalnum, "".join(found))] == [*filter(str.isalnum, text)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "nothing to say"),
        ("Grüße".encode("latin-1"), "not UTF-8"),
        *((text.encode(kind), "UTF-16 with no byte order mark") for text in ("Done.", "Grüße") for kind in UTF_16),
        ("Done.".encode("utf-32"), "UTF-32"),
        (b"word " * 5100, "too long"),
        (b"a" * 10**6, "too long"),
    ],
    ids=["empty", "latin-1", "le", "be", "le-umlaut", "be-umlaut", "utf-32", "long", "huge"],
)
def test_unfit_input_is_refused_with_the_cause(monkeypatch, data, cause):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    with pytest.raises(UsageError, match=cause):
        say.paragraphs(say._standard_input())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_input_is_read_as_shells_write_it(monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("Grüße.\r\n".encode(encoding))))
    assert say.paragraphs(say._standard_input()) == ["Grüße."]


def test_it_says_when_no_server_runs(tmp_path):
    with pytest.raises(data_dir.DataDirError, match="No server has run"):
        say.run(Settings(data_dir=tmp_path), Namespace(text=["Hi."]))
    data_dir.claim(Settings(data_dir=tmp_path), url := f"http://127.0.0.1:{free_port()}", url)
    with pytest.raises(data_dir.DataDirError, match=r"No server is running .*sayline serve"):
        say.run(Settings(data_dir=tmp_path), Namespace(text=["Hi."]))
