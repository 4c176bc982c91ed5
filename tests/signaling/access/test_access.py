"""Every tool and route against every credential, which is sent in every place where one can go."""

from types import SimpleNamespace

import pytest

from sayline.benchmarks.caller import Caller
from sayline.client import ToolError
from sayline.signaling.access import rate_limits
from sayline.signaling.agents.catalog import TOOLS as ALL_TOOLS
from sayline.signaling.http.app import make_runner
from tests.pipeline.fakes import FakeMind
from tests.signaling.office import KEY, open_office

CREDENTIALS = ["none", "person", "operator", "other session", "owner", "own session", "other invite"]
# A session names its call, so that of another call works there. It must change nothing here.
AGENTS = "404 404 404 there 404 ok 404"
OWNER = "401 401 401 401 ok 401 401"
PERSON = "403 ok 403 403 403 403 403"
ANYONE = "ok ok ok ok ok ok ok"
NOBODY = "404 404 404 404 404 404 404"

TOOLS = [
    ("create_call", OWNER, {}),
    ("join", "403 403 ok 403 403 403 403", {"invite_url": "/r/{room}?invite={token}"}),
    ("join", "403 403 403 403 ok 403 403", {"invite_url": "/r/{room}?invite={person}"}),
    ("join", OWNER, {"timeout": 0}),
    ("next", AGENTS, {"session": "{session}", "timeout": 0}),
    ("next", "404 404 404 404 404 ok 404", {"session": "{room}_{secret}", "timeout": 0}),
    ("next", OWNER, {"room": "{room}", "timeout": 0}),
    ("say", AGENTS, {"session": "{session}", "text": "Hello."}),
    ("status", AGENTS, {"session": "{session}", "doing": "Testing"}),
    ("activity", AGENTS, {"session": "{session}", "text": "Tested"}),
    ("show", AGENTS, {"session": "{session}", "text": "A card"}),
    ("decide", AGENTS, {"session": "{session}", "question": "Deploy?"}),
    ("leave", AGENTS, {"session": "{session}"}),
    ("conversation", OWNER, {"room": "{room}", "action": "status"}),
    ("conversation", OWNER, {"room": "{room}", "action": "pause"}),
    ("set", OWNER, {"room": "{room}", "context": "A fact."}),
    ("inject", OWNER, {"room": "{room}", "role": "system", "message": "A line."}),
    ("html", OWNER, {"room": "{room}"}),
    ("postMessageToHtml", OWNER, {"room": "{room}", "payload": 1}),
    ("voice", OWNER, {"paragraphs": ["News."]}),
]

SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}
LISTING = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}

# For `/`, the manifest and the home room, the invites are the home call's.
ROUTES = [
    ("GET /", PERSON, {}),
    ("GET /r", "403 403 403 403 403 403 403", {}),
    ("GET /r/", "403 403 403 403 403 403 403", {}),
    ("GET /healthz", ANYONE, {}),
    ("GET /metrics", OWNER, {}),
    ("GET /skill.md", ANYONE, {}),
    ("GET /static/{name}", ANYONE, {"name": "main.js"}),
    ("POST /mcp", ANYONE, {"json": LISTING}),
    ("POST /mcp/", ANYONE, {"json": LISTING}),
    ("POST /hooks/stop", OWNER, {"json": {"sessions": []}}),
    ("POST /hooks/permission", OWNER, {"json": {"sessions": [], "tool": "Bash", "input": {}}}),
    ("POST /hooks/step", OWNER, {"json": {"sessions": [], "step": "prompt"}}),
    ("POST /hooks/wake", OWNER, {"json": {"sessions": []}}),
    ("POST /hooks/questions", OWNER, {"json": {"sessions": [], "plan": "Test it."}}),
    ("GET /app.webmanifest", PERSON, {}),
    ("GET /icon.png", ANYONE, {}),
    ("GET /quiet.wav", ANYONE, {}),
    ("GET /r/{room}/earlier", PERSON, {"room": "n1-home"}),
    ("GET /r/{room}/earlier/{call}", PERSON, {"room": "n1-home", "call": "{room}"}),
    ("GET /r/{room}/earlier", "403 403 403 403 403 403 403", {}),
    ("GET /r/{room}", PERSON, {}),
    ("DELETE /r/{room}", OWNER, {"room": "n1-home"}),
    ("GET /r/{room}/socket", PERSON, {"headers": SOCKET}),
    ("GET /r/{room}/audio", PERSON, {"headers": SOCKET}),
    ("POST /r/{room}/phone", PERSON, {}),
    # The office has made no certificate.
    ("GET /sayline.crt", NOBODY, {}),
    ("GET /r/{room}/pushes", OWNER, {}),
    ("POST /r/{room}/whip", PERSON, {"offer": True, "headers": {"Content-Type": "application/sdp"}}),
    ("OPTIONS /r/{room}/whip", "ok ok 403 403 403 403 403", {}),
    ("GET /r/{room}/whip", PERSON, {}),
    ("POST /delete", OWNER, {"json": ["n1-home"]}),
    # Here the address is the credential, and nothing else stands in for it.
    ("GET /r/{room}/images/{name}", ANYONE, {"name": "{image}"}),
    ("GET /r/{room}/images/{name}", NOBODY, {"name": "{session}"}),
    ("GET /r/{room}/stage/{token}/{name}", ANYONE, {"token": "{stage}", "name": "stage.html"}),
    ("GET /r/{room}/stage/{token}/{name}", NOBODY, {"token": "{session}", "name": "stage.html"}),
    ("DELETE /r/{room}/whip/{connection}", ANYONE, {"connection": "{connection}"}),
    ("DELETE /r/{room}/whip/{connection}", NOBODY, {"connection": "{session}"}),
    # With the right address these need a real connection, which test_whip.py has.
    ("GET /r/{room}/whip/{connection}", NOBODY, {"connection": "{session}"}),
    ("OPTIONS /r/{room}/whip/{connection}", NOBODY, {"connection": "{session}"}),
    ("PATCH /r/{room}/whip/{connection}", NOBODY, {"connection": "{session}"}),
    ("GET /r/{room}/whip/{connection}/candidates", NOBODY, {"connection": "{session}"}),
]


async def test_every_tool_and_route_has_a_row(office):
    routes = make_runner(office.board, []).app.router.routes()
    assert {row[0] for row in ROUTES} == {f"{r.method} {r.resource.canonical}" for r in routes if r.method != "HEAD"}
    assert {row[0] for row in TOOLS} == ALL_TOOLS.keys()
    assert {len(row[1].split()) for row in TOOLS + ROUTES} == {len(CREDENTIALS)}


async def busy_call(office, stage):
    call = await office.tool("create_call")
    person, agent = await office.person(call["room"]), await office.join(invite_url=call["operator_invite_url"])
    await agent.call("show", image="<svg/>")
    await office.tool("html", room=call["room"], path=str(stage))
    return SimpleNamespace(room=call["room"], line=person.line, connection=person.connection, session=agent.session)


def places(access, credential, here, other, room):
    token = {
        "none": "",
        "person": access.invite(room, "person"),
        "operator": access.invite(room, "operator"),
        "other session": other.session,
        "owner": KEY,
        "own session": here.session,
        "other invite": access.invite(other.room, "person"),
    }[credential]
    return {
        "room": here.room,
        "token": token,
        "session": token or "none",
        "secret": token.rpartition("_")[2],
        "person": access.invite(room, "person"),
        "image": here.line.call.cards[0].shown.image,
        "stage": access.stage_token(here.room, here.line.call.stage[0]),
        "connection": here.connection,
    }


def filled(row, known):
    return {name: value.format(**known) if isinstance(value, str) else value for name, value in row.items()}


async def use_tool(office, tool, arguments, known):
    try:
        await office.tool(tool, known["token"], **filled(arguments, known))
    except ToolError as error:
        return str(error.code)
    return "ok"


async def use_route(office, route, options, known):
    method, path = route.format(**known | filled(options, known)).split()
    token, body = known["token"], None
    headers = {"Authorization": f"Bearer {token}", "Cookie": f"sayline_7295={token}"} if token else {}
    headers |= {"Origin": office.url} | options.get("headers", {})
    if options.get("offer"):
        body = await (caller := Caller()).offer()
        await caller.peer.close()
    query = {"invite": token, "after": "0"}
    sent = office.http.request(method, path, params=query, headers=headers, json=options.get("json"), data=body)
    async with sent as response:
        return "ok" if response.status in (101, 200, 201, 204) else str(response.status)


async def everything(office):
    """What is stored, and what is only in memory."""
    store, lines = office.board._store, office.board._lines
    await store.written()
    counts = [store._db.execute(f"SELECT count(*) FROM {name}").fetchone() for name in ("images", "notes")]
    stored = store._db.execute("SELECT room, count(*) FROM events GROUP BY room").fetchall()
    live = {
        room: (*line._people.connections._carriers, len(line.live.pages), line.live.stage.posted, line.live.permission)
        for room, line in lines.items()
    }
    return counts, stored, live


@pytest.mark.parametrize("credential", CREDENTIALS)
async def test_a_credential_opens_what_the_table_says_and_a_refusal_changes_nothing(credential, tmp_path, monkeypatch):
    monkeypatch.setattr(rate_limits, "MAX_WRONG", 1000)
    (stage := tmp_path / "stage.html").write_text("<p>Hello")
    (folder := tmp_path / "data").mkdir()
    rows = [(use_tool, *row) for row in TOOLS] + [(use_route, *row) for row in ROUTES]
    async with open_office(folder, mind=FakeMind(), max_calls=1000) as office:
        here, other = await busy_call(office, stage), await busy_call(office, stage)
        # Refusals first, while nothing that was allowed is still at work.
        rows = [(row[2].split()[CREDENTIALS.index(credential)], *row) for row in rows]
        for expected, use, name, _, given in sorted(rows, key=lambda row: not row[0].isdigit()):
            if expected == "ok":
                here = await busy_call(office, stage)
            if expected == "there":
                other = await busy_call(office, stage)
            is_home = name in ("GET /", "GET /app.webmanifest") or given.get("room") == "n1-home"
            known = places(office.board.access, credential, here, other, "n1-home" if is_home else here.room)
            before = here.line.call.seq if expected == "there" else await everything(office)

            outcome = await use(office, name, given, known)

            assert outcome == expected.replace("there", "ok"), f"{name} {given}"
            if expected != "ok":
                assert before == (here.line.call.seq if expected == "there" else await everything(office)), name
