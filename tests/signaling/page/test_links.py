"""A link that opens no call says what happened."""

from typing import get_args

import pytest

from sayline.pipeline.language import LANGUAGES
from sayline.signaling.access.credentials import LinkFault
from sayline.signaling.calls import events as ev
from tests.signaling.office import KEY, refused


async def notice(office, path, lang="en"):
    response = await office.http.get(path, headers={"Accept-Language": lang})
    return f"{response.status} {await response.text()}"


async def a_link(office):
    call = await office.tool("create_call")
    return call["room"], "/r/" + call["human_url"].partition("/r/")[2]


def test_every_cause_has_its_words_in_every_language():
    for language in LANGUAGES.values():
        assert (
            language.notices.keys() == LANGUAGES["en"].notices.keys() >= {*get_args(LinkFault), *get_args(ev.EndDetail)}
        )


@pytest.mark.parametrize(
    ("how", "english", "german"),
    [
        ("unopened", "Nobody opened it", "rechtzeitig"),
        ("hung_up", "hung up", "aufgelegt"),
        ("abandoned", "away for too long", "zu lange weg"),
        ("time_limit", "time limit", "Zeitlimit"),
    ],
)
async def test_the_link_of_an_ended_call_says_how_it_ended_and_then_that_it_was_deleted(office, how, english, german):
    room, link = await a_link(office)
    (await office.board.line(room)).end(how)
    assert (told := await notice(office, link)).startswith("410") and english in told
    assert german in await notice(office, link, "de-AT")

    await office.http.delete(f"/r/{room}", headers={"Authorization": f"Bearer {KEY}"})

    assert (told := await notice(office, link)).startswith("410") and "was deleted" in told


async def test_a_link_that_is_cut_says_so_and_where(office):
    _, link = await a_link(office)
    mark, home = link.index("?"), f"/?invite={office.board.access.invite('n1-home', 'person')}"
    for clipped, missing in (
        *((link[:length], "Part of the call’s name") for length in range(2, mark)),
        *((link[:length], "Its invite") for length in range(mark, mark + 9)),
        *((each, "Part of its invite") for each in (link[: mark + 9], link[:-1], f"{link[:-1]}…", home[:-5])),
        (home[:5], "Its invite"),
    ):
        told = await notice(office, clipped)
        assert told.startswith("403") and "cut short" in told and f"{missing} is missing" in told, clipped
    with refused("403 .*cut short"):
        await office.join(key=None, invite_url=link[:-3])


async def test_a_rotated_a_mistyped_and_an_agents_link_are_told_apart(office):
    access = office.board.access
    home, (room, link) = f"/?invite={access.invite('n1-home', 'person')}", await a_link(office)
    assert "mistyped" in await notice(office, f"{home[:-1]}x")

    access.home_salt = "new"

    assert "sayline rotate home" in await notice(office, home)
    assert "mistyped" in await notice(office, f"{link[:-1]}x")
    assert "for an agent" in await notice(office, f"/r/{room}?invite={access.invite(room, 'operator')}")
