"""Whatever is sent: no 500, no hang, no traceback in the log, and no harm to another call."""

import asyncio
import base64
import io
import json
import re
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from sayline.benchmarks.caller import Caller
from sayline.pipeline.language.speakable import speakable
from sayline.pipeline.speaking.phrases import MAX_PHRASE_CHARS, phrases
from sayline.signaling.access import rate_limits
from sayline.signaling.agents import joining, tool
from sayline.signaling.agents.catalog import listing
from sayline.signaling.agents.hooks import bodies as hooks
from sayline.signaling.page import taps
from tests.signaling.fuzzing import (
    JSON,
    NUMBER,
    PIECES,
    TEXT,
    WHOLE_TEXT,
    bench_in,
    damaged,
    examples,
    fitting,
    spoiled,
)
from tests.signaling.office import KEY

OWNER = {"Authorization": f"Bearer {KEY}"}
SDP = {"Content-Type": "application/sdp"}


@pytest.fixture
def bench(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(rate_limits, "MAX_WRONG", 10**9)
    # Nobody plays a goodbye here, for which `leave` would wait.
    monkeypatch.setattr(joining, "MAX_WAIT_S", 1)
    with bench_in(tmp_path, caplog) as bench:
        yield bench


def shaped(schema):
    return spoiled(fitting(schema, schema))


def encoded(value):
    return json.dumps(value).encode()


def picture(kind):
    Image.new("RGB", (8, 8), "red").save(file := io.BytesIO(), kind)
    return file.getvalue()


SVG = b'<?xml version="1.0" encoding="utf-8"?><!DOCTYPE svg><svg><use xlink:href="#a"/>&amp;</svg>'
PICTURES = st.sampled_from([SVG, *map(picture, ("PNG", "JPEG", "WEBP"))])
IMAGE = (PICTURES | damaged(PICTURES)).map(lambda data: base64.b64encode(data).decode())
SHAPES = [
    ("show", st.fixed_dictionaries({"session": st.just(""), "image": IMAGE})),
    *((name, shaped(listing()[name].input_schema)) for name in sorted(listing(), key=lambda name: name == "leave")),
]


def tool_call(name, given):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": given}}


@examples(20)
@given(st.tuples(*(st.tuples(st.just(name), shape, st.integers(0, 7)) for name, shape in SHAPES)))
def test_tool_arguments(bench, calls):
    """Each tool in turn. With a `luck` of 6 the key is missing, and with 7 the session, invite and room are fuzzed."""

    async def scene(call):
        for name, sent, luck in calls:
            real = {"session": call.agent.session, "invite_url": call.operator_invite_url, "room": call.room}
            fields = listing()[name].input_schema["properties"]
            sent = sent | {field: real[field] for field in real if field in fields and luck < 7}
            if "timeout" in fields and not isinstance(sent.get("timeout"), list | dict):
                sent["timeout"] = 0
            headers = OWNER if luck != 6 else {}
            response = await bench.office.http.post("/mcp", data=encoded(tool_call(name, sent)), headers=headers)
            answer = await response.json()
            assert response.status == 200 and "result" in answer, answer
            if answer["result"].get("isError"):
                assert re.match(r"(40[1349]|410|422|429) \S", answer["result"]["content"][0]["text"]), answer
        async with bench.office.socket(call.room) as page:
            assert (await page.receive_json())["state"]

    bench.trial(scene)


METHODS = ["initialize", "ping", "tools/list", "tools/call", "prompts/get", "notifications/cancelled", "other"]
PARAMS = st.fixed_dictionaries({"name": st.sampled_from(["say", "call"]), "arguments": JSON}, optional={"_meta": JSON})
ENVELOPE = st.fixed_dictionaries(
    {"jsonrpc": st.just("2.0"), "id": NUMBER | TEXT, "method": st.sampled_from(METHODS), "params": spoiled(PARAMS)}
)
POST = st.one_of(
    st.tuples(st.just(path), (bodies := (objects | JSON).map(encoded)) | damaged(bodies))
    for path, objects in {
        "/mcp": spoiled(ENVELOPE),
        "/hooks/stop": shaped(hooks.Stop.model_json_schema()),
        "/hooks/permission": shaped(hooks.Permission.model_json_schema()),
        "/hooks/step": shaped(hooks.Step.model_json_schema()),
        "/hooks/questions": shaped(hooks.Questions.model_json_schema()),
    }.items()
)
HEADER = st.dictionaries(
    st.sampled_from(["MCP-Protocol-Version", "Mcp-Method", "Content-Encoding", "Cookie", "X-Forwarded-For", "Origin"]),
    st.sampled_from(["2025-06-18", "2026-07-28", "gzip", "tools/call", "é", '"=;', "[", ""]),
    max_size=1,
)


@examples(30)
@given(st.lists(st.tuples(POST, HEADER), min_size=3, max_size=6))
def test_bodies_of_mcp_and_the_hooks(bench, posts):
    async def scene(call):
        async with bench.office.socket(call.room) as page:
            for (path, body), headers in posts:
                body = body.replace(b'"sessions": []', b'"sessions": ' + encoded([call.agent.session]))
                posting = asyncio.ensure_future(bench.office.http.post(path, data=body, headers=OWNER | headers))
                while not (await asyncio.wait([posting], timeout=0.02))[0]:
                    if shown := call.line.live.permission:
                        await page.send_json({"type": "permit", "id": shown.seq, "allow": False})
                answer = await posting.result().text()
                assert posting.result().status < 500 and "-32603" not in answer, answer

    bench.trial(scene)


TAP = shaped(taps.TAP.json_schema()).filter(lambda tap: tap.get("type") != "hang_up")
FRAME = st.one_of(
    TAP, TAP.map(dict), JSON.map(json.dumps), damaged(TAP.map(encoded)).map(lambda b: b.decode("latin-1")), st.binary()
)


@examples(40)
@given(st.lists(FRAME, min_size=4, max_size=12))
def test_socket_messages(bench, frames):
    async def scene(call):
        async with bench.office.socket(call.room) as page:
            for frame in frames:
                if isinstance(frame, dict):
                    real = {
                        "decide": {"id": call.decision["id"]},
                        "status_request": {"agent": call.line.call.in_focus},
                    }
                    frame = json.dumps(frame | real.get(str(frame.get("type")), {}))
                await (page.send_bytes(frame[:9999]) if isinstance(frame, bytes) else page.send_str(frame[:30_000]))
            await page.send_json({"type": "hang_up"})
            async for _ in page:
                pass
        assert call.line.call.ended == "hung_up"
        while (await call.agent.next())["type"] != "ended":
            pass

    bench.trial(scene)


@pytest.fixture
def offer():
    """A real one, whose only candidate is a port of the test's own on loopback."""

    async def made():
        caller = Caller()
        caller.peer.addTransceiver("video"), caller.peer.createDataChannel("chat")
        text = await caller.offer()
        await caller.peer.close()
        return [line for line in text.splitlines() if "candidate" not in line]

    with socket.socket(type=socket.SOCK_DGRAM) as sink:
        sink.bind(("127.0.0.1", 0))
        yield asyncio.run(made()), sink.getsockname()[1]


WORD = (
    st.sampled_from(
        [
            *[
                "",
                "0",
                "-1",
                "96",
                "256",
                "9" * 30,
                "audio",
                "video",
                "application",
                "opus/0",
                "opus/48000/9",
                "BUNDLE",
            ],
            *["active", "passive", "holdconn", "md5", "sha-1", "a" * 300],
        ]
    )
    | PIECES
)
LINE = st.sampled_from(
    [
        *[
            "a=recvonly",
            "a=sendonly",
            "a=inactive",
            "a=ice-lite",
            "a=group:BUNDLE 9",
            "a=group:BUNDLE",
            "a=mid:0",
            "a=mid",
        ],
        *["m=video 9 UDP/TLS/RTP/SAVPF 96", "m=application 9 DTLS/SCTP 5000", "m=text 0 RTP/AVP 0", "a=setup:active"],
        *["a=extmap:300 urn:ietf:params:rtp-hdrext:sdes:mid", "a=fmtp:96 apt=1", "a=ssrc:-1 cname:x", "a=rtcp-mux"],
    ]
)
EDIT = st.tuples(
    st.sampled_from(["drop", "drop all", "copy", "word", "add"]), st.integers(0, 999), st.integers(0, 999), WORD, LINE
)
# The address and the port are never fuzzed, so that no packet goes anywhere else.
CANDIDATE = st.tuples(
    st.sampled_from(["1", "", "é"]),
    st.sampled_from(["1", "2", "0", "-1", "x"]),
    st.sampled_from(["udp", "UDP", "tcp", "x"]),
    st.sampled_from(["1", "-1", "9" * 30, "x"]),
    st.sampled_from(["typ host", "typ relay", "typ x", "typ", "typ srflx rport x", "typ host tcptype active"]),
)


def edited(lines, edits):
    lines = list(lines)
    for kind, at, other, word, line in edits:
        at %= len(lines)
        if kind == "word":
            parts = re.split("([ :=/])", lines[at])
            parts[other % len(parts)] = word
            lines[at] = "".join(parts)
        elif kind == "drop all":
            lines = [each for each in lines if each[:7] != lines[at][:7]]
        else:
            lines[at : at + 1] = {"drop": [], "copy": [lines[at], lines[other % len(lines)]], "add": [lines[at], line]}[
                kind
            ]
    return lines


@examples(40)
@given(st.lists(st.tuples(st.lists(EDIT, max_size=3), st.lists(CANDIDATE, max_size=2)), min_size=1, max_size=3))
def test_offers(bench, offer, offers):
    lines, port = offer

    async def scene(call):
        whip = f"/r/{call.room}/whip?{call.human_url.partition('?')[2]}"
        for edits, candidates in offers:
            sent = edited(lines, edits)
            at = next((number + 1 for number, line in enumerate(sent) if line.startswith("m=audio")), len(sent))
            sent[at:at] = [f"a=candidate:{' '.join(parts[:4])} 127.0.0.1 {port} {parts[4]}" for parts in candidates]
            response = await bench.office.http.post(whip, data="\r\n".join(sent).encode(), headers=SDP)
            assert response.status in (201, 400), await response.text()
        await asyncio.sleep(0.025)
        assert call.line.live.connection == call.person.connection

    bench.trial(scene)


@examples(300)
@given(WHOLE_TEXT.map(lambda text: text[: tool.MAX_SAY_CHARS]), st.sampled_from(["en", "de", "fr"]))
def test_speakable_text(text, lang):
    words = speakable(text, lang)
    through = [word.through for word in words]
    assert through == sorted(through) and through[-1:] in ([], [len(text)])
    cut = phrases(words)
    assert [word for phrase in cut for word in phrase.words] == words
    assert all(0 < sum(len(word.spoken) + 1 for word in phrase.words) <= MAX_PHRASE_CHARS for phrase in cut)
