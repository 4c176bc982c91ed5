import pytest

from sayline.signaling.page import earlier


async def get(office, path="", room="n1-home", role="person", **query):
    query["invite"] = office.board.access.invite(room, role)
    async with office.http.get(f"/r/{room}/earlier{path}", params=query) as response:
        return await response.json() if response.ok else response.status


@pytest.fixture
async def room(office):
    for text in "Ändere die Größe, 100%.", "Fix the login test.":
        person, ada = await office.person(), await office.join()
        person.speak(text)
        await ada.next()
        await ada.say(f"Done with {text.split()[-1]}")
        await person.listen()
        await person.line.hang_up()
    room = (await office.tool("create_call"))["room"]
    person = await office.person(room)
    person.speak("Test the")
    person.speak("Test the deployment.", continues=True)
    await person.line.log.written()
    return room


async def test_visits_and_calls_are_listed_newest_first_and_each_is_read_alone(office, room, monkeypatch):
    found = (await get(office))["visits"]
    assert [(visit["room"], visit["turns"]) for visit in found] == [(room, 1), ("n1-home", 1), ("n1-home", 1)]
    lines = (await get(office, "/n1-home", after=found[1]["after"]))["lines"]
    assert [(line["who"], line["text"]) for line in lines] == [
        ("person", "Fix the login test."),
        ("say", "Done with test."),
    ]
    monkeypatch.setattr(earlier, "VISITS_A_PAGE", 2)
    assert (await get(office))["more"] and await get(office, **{"from": 2}) == {"visits": found[2:], "more": False}


@pytest.mark.parametrize(
    ("query", "lines"),
    [
        (" GRÖßE  ändere", ["Ändere die Größe, 100%."]),
        ("A\u0308ndere", ["Ändere die Größe, 100%."]),
        ("done test", ["Done with test."]),
        ("login' OR [a-z]* --", []),
        ("deploy", ["Test the deployment."]),
    ],
)
async def test_a_search_finds_the_line_with_all_its_words(office, room, query, lines):
    assert [visit["line"] for visit in (await get(office, q=query))["visits"]] == lines


async def test_only_the_home_link_reads_earlier_calls(office, room):
    assert [await get(office, room=room), await get(office, "/n1-home", room), await get(office, role="operator")] == [
        403
    ] * 3
    assert [await get(office, q="x" * 201), await get(office, "/n1-home", after="-1")] == [422, 400]
