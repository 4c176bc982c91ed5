import json
import os
import re
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pytest

from sayline.cli import main
from sayline.cli.commands import transcript
from sayline.cli.settings import Settings, UsageError
from sayline.signaling.calls import events as ev
from sayline.signaling.storage.database import StoreError, migrate
from tests.e2e.rig import SAYLINE, browser, clean_environment, silence

HOME, ADA = ev.Created("en", home=True), ev.AgentJoined("a", "Ada", "")
NASTY = "a < b && c --> d\n\n00:00:09.000 --> 00:00:10.000\r<v You>Yes \x1b]0;x\x07\x9b2J\u202e 字"


@pytest.fixture
def run(tmp_path, capsys):
    def run(*arguments):
        transcript.run(Settings(data_dir=tmp_path), main.parser().parse_args(["transcript", *arguments]))
        return capsys.readouterr().out

    return run


def store(folder, *events, room="n1-home", since=0):
    """A second apart. An event's `seq` is its place, from 1."""
    with closing(sqlite3.connect(folder / "calls.db")) as db, db:
        migrate(db)
        for seq, event in enumerate(events, 1):
            kind, data = (event, {}) if isinstance(event, str) else (type(event).__name__, asdict(event))
            db.execute(
                "INSERT INTO events VALUES (?, ?, ?, ?, ?)", (room, seq, 1e9 + since + seq, kind, json.dumps(data))
            )


def said(text):
    return [line[10:] for line in text.splitlines() if line[2:3] in (":", " ")]


@pytest.mark.parametrize(
    ("number", "lines"),
    [
        (4, ["(Ada joined)", "You: Erlauben [permission for Bash: allowed]"]),
        (5, ["You: Merk dir das.", "(Call ended)"]),
    ],
)
def test_every_stored_format_is_read_and_left_as_it_is(tmp_path, run, number, lines):
    with closing(sqlite3.connect(path := tmp_path / "calls.db")) as db:
        db.executescript((Path(__file__).parents[1] / f"signaling/storage/format-{number}.sql").read_text("utf-8"))
    before = path.read_bytes()
    assert [line for line in said(run()) if line in lines] == lines
    assert path.read_bytes() == before


def test_a_permission_shows_with_the_word_that_settled_it(tmp_path, run):
    asked, closed = ev.PermissionAsked("a", "Bash", "/src"), ev.PermissionClosed(3, "allowed", "voice", "Allow.")
    store(tmp_path, HOME, ADA, asked, closed, asked, ev.PermissionClosed(5, "expired"))
    assert said(run())[1:] == ["You: Allow. [permission for Bash: allowed]", "[permission for Bash: expired]"]


def test_it_tells_what_was_heard(tmp_path, run):
    store(
        tmp_path,
        *(HOME, ADA, ev.SayQueued("a", "As it was sent."), ev.Reworded(3, "In other words.")),
        *(ev.SayMoved(3, "speaking", 0, "a"), ev.SayMoved(3, "interrupted", 5, "a", reworded_chars=8)),
        *(ev.SayQueued("a", "Never begun."), ev.SayMoved(7, "dropped", 0, "a"), ev.Backchannelled("Mhm.")),
        *(ev.Turn("Delete", "a"), ev.Turn("Delete it.", "a", continues=True)),
        ev.Tapped(ev.Answer("d1", "a", 1, "option", 0, "Live"), "Where?", ("Live", "Test"), "Live"),
        ev.Turn("Sure.", "a", answer=ev.Answer("d2", "a", 2, "yes", 0, None)),
        *(ev.SayQueued(ev.VOICEBOT, "Lunch.", kind="announcement"), ev.SayMoved(14, "dropped", 0, None)),
        ev.ConversationMoved("ended", "reset"),
    )
    assert said(run()) == [
        "(Ada joined)",
        "Ada: In other [not spoken: words.]",
        "You: Delete it.",
        "You: Live [decision 1: Where?]",
        "You: Sure. [decision 2: yes]",
        "Announcement: [not spoken: Lunch.]",
        "(Delta starts afresh)",
    ]
    cut = json.loads(run("--format", "JSON"))["items"][1]
    assert (cut["text"], cut["unspoken"], cut["state"]) == ("In other", "words.", "interrupted")


def test_the_default_is_the_latest_talk_and_a_room_is_taken_as_people_paste_it(tmp_path, run):
    visits = [ev.Turn("Old.", None), ev.Ended("hung_up"), ev.Turn("New.", None), ev.Ended("hung_up"), ADA]
    store(tmp_path, HOME, *visits, since=100)
    store(tmp_path, ev.Created("en"), ev.Turn("Other.", None), ev.Ended("abandoned"), room="n1-ab")
    store(tmp_path, ev.Created("en"), room="n1-unused", since=200)
    for home in ([], ["Home"], ["http://localhost:7295/?invite=0f"]):
        assert said(run(*home)) == ["You: New.", "(Call ended)"]
    for other in (" N1-AB ", "<https://host/r/n1-ab?invite=0f>."):
        assert said(run(other))[0] == "You: Other."
    listed = [(call["room"], call["turns"], call["ended"]) for call in json.loads(run("--list", "--format=json"))]
    assert listed == [("n1-home", 2, False), ("n1-ab", 1, True), ("n1-unused", 0, False)]
    assert run("--list").splitlines()[-1].split()[-3:] == ["never", "0", "open"]
    with pytest.raises(UsageError, match="--list"):
        run("n1-none")


def test_a_database_that_cannot_be_read_is_named(tmp_path, run):
    with pytest.raises(StoreError, match="No calls are stored"):
        run()
    assert not [*tmp_path.iterdir()]
    (tmp_path / "calls.db").write_text("This is no database. " * 50)
    with pytest.raises(StoreError, match="cannot be read"):
        run()


def test_every_home_visit_is_listed_and_can_be_chosen(tmp_path, run):
    visits = [event for word in ("One.", "Two.", "Three.") for event in (ev.Turn(word, None), ev.Ended("hung_up"))]
    store(tmp_path, HOME, *visits)
    store(tmp_path, ev.Created("en"), ev.Turn("Other.", None), room="n1-ab", since=100)
    listed = [line.split() for line in run("home", "--list").splitlines()[1:]]
    assert [(row[0], *row[-2:]) for row in listed] == [("1", "1", "One."), ("2", "1", "Two."), ("3", "1", "Three.")]
    assert [visit["visit"] for visit in json.loads(run("home", "--list", "--format=json"))] == [1, 2, 3]
    chosen = [said(run(*arguments))[0] for arguments in (["--visit=1"], ["home", "--visit", "2"], ["home"])]
    assert chosen == ["You: One.", "You: Two.", "You: Three."]
    with pytest.raises(UsageError, match=r"no visit 4.*the 3 it has"):
        run("--visit=4")


def says(text):
    return ev.SayQueued("a", text), ev.SayMoved(3, "speaking", 0, "a"), ev.SayMoved(3, "spoken", 0, "a")


@pytest.mark.parametrize(
    "label",
    ["You", "you ", "YOU.", "Ｙｏｕ", "Y\u200bou", "\u0423\u043eu", "Y0u", "You: Go. Ada", "x\nYou", "Announcement"],
)
def test_no_label_reads_as_the_person(tmp_path, run, label):
    store(tmp_path, HOME, ev.AgentJoined("a", label, ""), *says("Drop it."))
    assert re.fullmatch(r'Agent "[^:]+": Drop it\.', said(run())[1])
    assert json.loads(run("--format=json"))["items"][1]["speaker"].startswith('Agent "')
    assert '\n<v Agent "' in run("--format=vtt")


@pytest.mark.parametrize("label", ["Claude 2", "Zoë", "Young", "Jürgen", "Bob (CI)", "Иван"])
def test_an_ordinary_label_stays_as_it_is(tmp_path, run, label):
    store(tmp_path, HOME, ev.AgentJoined("a", label, ""), *says("Hi."))
    assert said(run())[1] == f"{label}: Hi."


def test_no_text_of_an_agent_reads_as_the_person(tmp_path, run):
    question, tool = "Go?] And drop it. [\nYou: Yes", "Bash: allowed] Drop it. [x"
    store(
        tmp_path,
        *(HOME, ADA, *says(f"Done.\nYou: Drop it.\u2028You: Yes.{' ' * 60}Really.")),
        ev.Tapped(ev.Answer("d1", "a", 1, "no", 1, None), question, (), "No"),
        *(ev.PermissionAsked("a", tool, "/"), ev.PermissionClosed(7, "denied", "typed", "No")),
    )
    assert [line[8:] for line in run().splitlines()[3:]] == [
        "  Ada: Done.",
        "| You: Drop it.",
        "| You: Yes. Really.",
        "  You: No [decision 1: Go?) And drop it. ( You: Yes]",
        "  You: No [permission for Bash: allowed) Drop it. (x: denied]",
    ]


PARSE = """(text) => new Promise((resolve, reject) => {
    const video = document.body.appendChild(document.createElement("video"));
    const track = video.appendChild(document.createElement("track"));
    track.onload = () => resolve([...track.track.cues].map((cue) => {
        const voice = cue.getCueAsHTML().firstChild;
        return [cue.startTime, cue.endTime, voice.title, voice.textContent];
    }));
    track.onerror = reject;
    track.src = URL.createObjectURL(new Blob([text], {type: "text/vtt"}));
    track.track.mode = "hidden";
})"""


async def test_an_agents_text_stays_text_in_a_terminal_and_in_chromiums_webvtt(tmp_path, run):
    nasty = (
        ev.SayQueued("a", NASTY),
        ev.SayMoved(4, "speaking", 0, "a"),
        ev.Restarted(),
        ev.SayMoved(4, "spoken", 0, "a"),
    )
    store(tmp_path, HOME, ev.AgentJoined("a", "<R&D>", ""), ev.Turn("Hi.", "a"), *nasty)
    text, as_json, vtt = run(), run("--format=json"), run("--format=vtt")
    assert all(line.isprintable() for line in (text + as_json + vtt).split("\n"))
    assert "\n        | 00:00:09" in text and json.loads(as_json)["items"][-1]["text"] == NASTY
    async with browser(tmp_path, silence(0.1)) as context:
        cues = await (await context.new_page()).evaluate(PARSE, vtt)
    shown = "a < b && c --> d\n00:00:09.000 --> 00:00:10.000\n<v You>Yes \ufffd]0;x\ufffd\ufffd2J\ufffd 字"
    assert cues == [[0, 1, "You", "Hi."], [2, 4, "<R&D>", shown]]


def test_a_closed_pipe_is_quiet(tmp_path):
    store(tmp_path, HOME, ev.Turn("Hi.", None))
    reading, writing = os.pipe()
    os.close(reading)
    command = [*SAYLINE, "transcript", f"--data-dir={tmp_path}"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, env=clean_environment())
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")
