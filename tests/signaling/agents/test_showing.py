"""Boards, feeds, cards and panels."""

import base64
import io
from xml.etree import ElementTree

import pytest
from PIL import Image

from tests.signaling.office import later, open_office, refused

SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><!--{}--></svg>'


def svg(size):
    return SVG.format("x" * (size - len(SVG) + 2))


def raster(kind="PNG", size=0, pixels=(4, 4)):
    file = io.BytesIO()
    Image.new("1" if kind == "PNG" else "RGB", pixels).save(file, kind)
    return base64.b64encode(file.getvalue().ljust(size, b"\0")).decode()


LIMITS = [
    ("status", "doing", 400, lambda n: {"doing": "🎉" * n}),
    ("status", "open", 10, lambda n: {"open": ["a"] * n}),
    ("status", "done", 10, lambda n: {"done": ["a"] * n}),
    ("status", r"open\[1\]", 200, lambda n: {"open": ["a", "ä" * n]}),
    ("status", r"done\[0\]", 200, lambda n: {"done": ["a" * n]}),
    ("status", "faq", 6, lambda n: {"faq": [{"q": "a", "a": "b"}] * n}),
    ("status", r"faq\[0\].q", 200, lambda n: {"faq": [{"q": "a" * n, "a": "b"}]}),
    ("status", r"faq\[0\].a", 400, lambda n: {"faq": [{"q": "a", "a": "b" * n}]}),
    ("status", "emoji", 16, lambda n: {"emoji": "🎉" * n}),
    ("activity", "text", 120, lambda n: {"text": "a" * n}),
    ("show", "text", 4000, lambda n: {"kind": "code", "text": "a" * n, "panel": "cards"}),
    ("show", "text", 4000, lambda n: {"kind": "link", "text": "https://example.org/".ljust(n, "a")}),
    ("show", "title", 80, lambda n: {"kind": "text", "text": "a", "title": "a" * n}),
    ("show", "image", 102400, lambda n: {"kind": "image", "image": svg(n)}),
    ("show", "image", 1048576, lambda n: {"kind": "image", "image": raster(size=n)}),
    ("decide", "question", 160, lambda n: {"question": "a" * n}),
    ("decide", "options", 6, lambda n: {"question": "a", "options": [*"tuvwxyz"[:n]]}),
    ("decide", r"options\[1\]", 40, lambda n: {"question": "a", "options": ["a", "b" * n]}),
    ("decide", "recommend", 1, lambda n: {"question": "a", "options": ["a", "b"], "recommend": n}),
    ("say", "text", 2000, lambda n: {"text": "a" * n}),
]


@pytest.mark.parametrize(("tool", "field", "limit", "arguments"), LIMITS, ids=[f"{t} {f} {n}" for t, f, n, _ in LIMITS])
async def test_a_limit_holds_at_its_edge_and_one_past_it_changes_nothing(office, tool, field, limit, arguments):
    person, ada = await office.person(), await office.join()
    assert (await ada.call(tool, **arguments(limit)))["ok"]
    before, seq = await office.page(), person.line.call.seq

    with refused(rf"422 {field}: .*\b{limit}\b"):
        await ada.call(tool, **arguments(limit + 1))

    assert (await office.page() | {"agents": 0}, person.line.call.seq) == (before | {"agents": 0}, seq)


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("status", {"open": "one thing"}, "open: .*list"),
        ("status", {"faq": ["How?"]}, r"faq\[0\]: "),
        ("status", {"faq": [{"question": "How?", "a": "So."}]}, r"faq\[0\].q: Field required"),
        ("activity", {"text": " \n"}, "text: "),
        ("show", {}, "kind: give a card"),
        ("show", {"kind": "video", "text": "a"}, "kind: .*'image'"),
        ("show", {"panel": "feed"}, "panel: .*'log'"),
        ("show", {"kind": "code", "text": " "}, "text: "),
        ("show", {"kind": "image", "text": "a"}, "image: "),
        ("show", {"kind": "text", "text": "a", "image": svg(99)}, "image: "),
        *[
            ("show", {"kind": "link", "text": text}, "text: a link is a single address")
            for text in (
                "javascript:alert(1)",
                "java\nscript://a.example/%0aalert(1)",
                "data:text/html,hi",
                "file:///etc/passwd",
                "//a.example",
                "https://",
                "https://[::1",
                "https://a.example https://b.example",
                "See https://a.example",
            )
        ],
        ("show", {"image": "/tmp/plot.png"}, "image: .*no path"),
        ("show", {"image": "grüße"}, "image: .*base64"),
        ("show", {"image": raster("GIF")}, "image: .*PNG, JPEG or WebP"),
        ("show", {"image": raster()[:60]}, "image: .*whole"),
        ("show", {"image": raster(pixels=(8000, 5001))}, "image: .*40,000,000 pixels"),
        ("show", {"image": "<svg><text>a & b</text></svg>"}, "image: .*line 1.*&amp;"),
        ("show", {"image": "<html><script/></html>"}, "image: .*not <svg>"),
        ("show", {"image": '<!DOCTYPE svg [<!ENTITY a "b">]><svg>&a;</svg>'}, "image: .*entities"),
        ("decide", {}, "question: "),
        ("decide", {"question": "🎉"}, "question: "),
        ("decide", {"question": "a", "options": ["b"]}, "options: give 2 to 6"),
        ("decide", {"question": "a", "options": ["b", " B"]}, "options: .*same"),
        ("decide", {"question": "a", "options": ["b", "c"], "recommend": "d"}, "recommend: "),
        ("decide", {"question": "a", "options": [1, 2, 3], "recommend": 2}, "recommend: .*both"),
        ("decide", {"question": "a", "recommend": -1}, "recommend: "),
        ("decide", {"question": "a", "recommend": ["yes"]}, "recommend: "),
        ("decide", {"question": "a", "withdraw": "d1"}, "withdraw: it comes alone"),
        ("decide", {"withdraw": "d1"}, "withdraw: .*none"),
    ],
)
async def test_a_wrong_argument_is_named_and_leaves_nothing(office, tool, arguments, cause):
    person, ada = await office.person(), await office.join()
    seq = person.line.call.seq
    with refused(f"422 {cause}"):
        await ada.call(tool, **arguments)
    assert person.line.call.seq == seq


async def test_a_board_is_replaced_whole_in_silence_and_comes_back_once(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
    await ada.call("status", doing="Old", open=["One"], emoji="🔧")
    await ada.call("status", doing=" Fixing\r\nit ", faq=[{"q": "When?", "a": "Soon."}])
    for number in range(17):
        await ada.call("activity", text=number)

    event = await ada.next()

    board = {"doing": "Fixing it", "open": [], "done": [], "faq": [{"q": "When?", "a": "Soon."}], "emoji": ""}
    assert (event["type"], event["board_now"]) == ("timeout", board)
    assert event["activity_now"] == [str(number) for number in range(2, 17)]
    assert not {"board_now", "activity_now", "stale_error"} & {*await ada.next(), *await bob.next()}
    assert await person.listen() == ""
    assert (await (await office.join(resume=True)).next())["board_now"] == board


async def test_a_board_or_feed_that_stops_moving_is_reported_only_while_doing_is_set(office):
    await office.person()
    ada = await office.join()
    await ada.call("status", doing="Fixing it")
    with later(55):
        assert "stale_error" not in await ada.next()
        await ada.call("status", doing="Still fixing it")
    with later(65):
        error = (await ada.next())["stale_error"]
        assert error["status_age_s"] < 60 < error["activity_age_s"] and "`status`" not in error["message"]
        await ada.call("activity", text="Ran it")
        assert "stale_error" not in await ada.next()
    with later(120):
        assert "`status`" in (await ada.next())["stale_error"]["message"]
        await ada.call("status", done=["Fixed it"])
    with later(900):
        assert "stale_error" not in await ada.next()


async def test_a_status_request_goes_to_one_agent_at_most_once_in_eight_seconds(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
    asked = person.line.call.holder_of("Ada").id
    for seconds in (0, 0, 7, 9):
        with later(seconds):
            person.line.request_status(asked)
    assert (await ada.types(), await bob.types()) == (["status_request"] * 2, [])


@pytest.mark.parametrize(
    ("image", "content_type"),
    [
        (raster("PNG"), "image/png"),
        (f"data:image/jpeg;base64,{raster('JPEG')}", "image/jpeg"),
        (base64.encodebytes(base64.b64decode(raster("WEBP"))).decode().replace("\n", "\r\n"), "image/webp"),
        (f'\ufeff\n<?xml version="1.0"?>\r\n{svg(99)}', "image/svg+xml"),
        (base64.b64encode(svg(99).encode()).decode(), "image/svg+xml"),
    ],
)
async def test_an_image_is_served_sandboxed_by_a_name_of_its_own(office, image, content_type):
    await office.person()
    await (await office.join()).call("show", image=image)
    (card,) = (await office.page())["cards"]

    response = await office.http.get(card["image"])

    assert (card["kind"], response.content_type) == ("image", content_type)
    assert response.headers["Content-Security-Policy"].startswith("sandbox; default-src 'none'")
    other = (await office.tool("create_call"))["room"]
    for wrong in (card["image"][:-1], card["image"].replace("n1-home", other)):
        assert (await office.http.get(wrong)).status == 404


async def test_an_svg_without_its_namespace_gets_it(office):
    await office.person()
    await (await office.join()).call("show", image="<!-- ä <svg> --><svg><g/></svg>")
    served = await (await office.http.get((await office.page())["cards"][0]["image"])).text()
    assert served == '<!-- ä <svg> --><svg xmlns="http://www.w3.org/2000/svg"><g/></svg>'


@pytest.mark.parametrize("pasted", ["{}", " {}\r\n", "<{}>", "<{}>."])
async def test_a_link_works_as_people_paste_it(office, pasted):
    await office.person()
    await (await office.join()).call("show", kind=" Link", text=pasted.format("HTTPS://example.org/a?b=c"))
    assert (await office.page())["cards"][0]["text"] == "HTTPS://example.org/a?b=c"


@pytest.mark.parametrize("end", ["compare/main...", "wiki/Apple_Inc.", "a/..", "?ids=1,2,", "a;b;", "?q=<b>"])
async def test_a_link_is_never_altered_into_another(office, end):
    await office.person()
    ada, address = await office.join(), f"https://example.org/{end}"
    await ada.call("show", kind="link", text=address)
    assert (await office.page())["cards"][0]["text"] == address


async def test_a_saved_picture_is_a_download_and_an_svg_in_it_is_only_an_image(office):
    await office.person()
    ada, drawing = await office.join(), '<svg xmlns="http://www.w3.org/2000/svg" width="9&quot;" onload="a()"/>'
    await ada.call("show", image=raster()), await ada.call("show", image=drawing)
    photo, vector = [await office.http.get(f"{card['image']}?save") for card in (await office.page())["cards"]]

    assert photo.headers["Content-Disposition"] == 'attachment; filename="picture.png"'
    assert await photo.read() == base64.b64decode(raster())
    saved = ElementTree.fromstring(await vector.read())
    assert saved.attrib == {"width": '9"'} and [each.tag.partition("}")[2] for each in saved.iter()] == ["svg", "image"]
    assert base64.b64decode(saved[0].get("{http://www.w3.org/1999/xlink}href").partition(",")[2]).decode() == drawing


async def test_a_page_gets_the_twenty_newest_cards_and_all_else_after_a_restart(tmp_path):
    async with open_office(tmp_path) as office:
        await office.person()
        ada = await office.join()
        for number in range(21):
            await ada.call("show", kind="code", text=f"  line {number}\n")
        await ada.call("show", image=svg(99)), await ada.call("show", panel="log")
        await ada.call("status", doing="This"), await ada.call("activity", text="That"), await ada.decide()
        before = await office.page()
    async with open_office(tmp_path) as office:
        after = await office.page()
        assert await (await office.http.get(after["cards"][-1]["image"])).text() == svg(99)

    assert [card["text"] for card in after["cards"]] == [*(f"  line {number}\n" for number in range(2, 21)), ""]
    kept = ("cards", "panel", "boards", "feeds", "decisions")
    assert all(after[name] and after[name] == before[name] for name in kept)


async def test_a_board_outlasts_its_agent_and_goes_with_the_visit(office):
    person, ada = await office.person(), await office.join()
    await ada.call("status", doing="This"), await ada.call("show", image=svg(99), panel="cards")
    await ada.call("leave")
    page = await office.page()
    assert [board["doing"] for board in page["boards"].values()] == ["This"]
    assert (page["departed"][0]["label"], page["cards"][0]["label"]) == ("Ada", "Ada")

    await person.line.hang_up()

    assert ((await office.page())["cards"], (await office.http.get(page["cards"][0]["image"])).status) == ([], 404)


async def test_a_long_call_is_replayed_whole_and_state_is_sent_only_when_it_changes(office):
    person = await office.person()
    for number in range(1100):
        person.type(f"Turn {number}")
    messages = []
    async with office.socket() as socket:
        while not (messages and messages[-1]["caught_up"]):
            messages.append(await socket.receive_json())
    assert [event["text"] for message in messages for event in message["events"]] == [f"Turn {n}" for n in range(1100)]
    assert [bool(message["state"]) for message in messages] == [True, False, False]
