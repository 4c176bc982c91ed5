import asyncio
import json
import os

import pytest
from yarl import URL

from tests.signaling.office import open_office, refused


@pytest.fixture
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    folder = root / "my stäge"
    for name in ("index.html", "css/a b.css", ".env", ".git/config", "css/.hidden", "../secret.txt", "../my stäge 2/x"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("hunter2" if name not in ("index.html", "css/a b.css") else name)
    for name, target in (
        ("out.txt", "../secret.txt"),
        ("up", ".."),
        ("env.txt", ".env"),
        ("in.css", "css/a b.css"),
        ("loop", "loop"),
    ):
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")
    # Naming a file does not get it past the folder's bounds.
    named = ("css/a b.css", "in.css", "late.js", "out.txt", "up/secret.txt", "env.txt", ".env", "../secret.txt", "pipe")
    named += ("css", "loop", "data/calls.db", "alias/page.html")
    (folder / "index.html").write_text("index.html" + "".join(f'<embed src="{name}">' for name in named))
    return folder


async def mounted(office, file):
    await office.tool("html", path=str(file))
    return (await office.page())["stage"]["url"].rpartition("/")[0]


async def get(office, path, **headers):
    """As it is written: a client would take the dots out."""
    return await office.http.get(URL(path, encoded=True), headers=headers)


async def test_the_page_and_its_assets_are_served_sandboxed_and_the_stage_gets_nothing_else(office, folder):
    base = await mounted(office, f' "{folder}/index.html"\n')
    for name, text in (("index.html", "index.html"), ("css/a%20b.css", "css/a b.css"), ("in.css", "css/a b.css")):
        response = await get(office, f"{base}/{name}", Origin="null")
        policy = response.headers["Content-Security-Policy"]
        assert (await response.text()).startswith(text)
        assert policy.startswith("sandbox allow-scripts") and "same-origin" not in policy
    assert (await get(office, f"{base}/index.html", Origin="http://evil.example")).status == 403
    assert (await get(office, "/skill.md", Origin="null")).status == 403


@pytest.mark.parametrize(
    "name",
    [
        *("../secret.txt", "%2e%2e/secret.txt", "..%2fsecret.txt", "css/../../secret.txt", "..%5csecret.txt"),
        *("../my%20st%C3%A4ge%202/x", "out.txt", "up/secret.txt", "env.txt", ".env", "%2eenv", ".git/config"),
        *("css/.hidden", "css", "css/", "loop", "pipe", "index.html%00", "none.css", "a" * 300, "ABSOLUTE"),
    ],
)
async def test_nothing_outside_the_folder_and_no_dotfile_is_served(office, folder, name):
    base = await mounted(office, folder / "index.html")
    response = await get(office, f"{base}/{name.replace('ABSOLUTE', str(folder.parent / 'secret.txt'))}")
    assert (response.status, "hunter2" in await response.text()) == (404, False)


async def test_the_data_dir_is_not_served_even_from_inside_the_folder(folder):
    (data := folder / "data").mkdir(), (data / "page.html").write_text("secret"), (folder / "alias").symlink_to("data")
    async with open_office(data) as office:
        base = await mounted(office, folder / "index.html")
        assert [(await get(office, f"{base}/{name}")).status for name in ("data/calls.db", "alias/page.html")] == [
            404,
            404,
        ]
        with refused("422 path: .*data dir"):
            await office.tool("html", path=str(data / "page.html"))


async def test_a_token_is_for_one_mount_which_outlasts_a_reset_and_a_wrong_path(office, folder):
    first, second = [await mounted(office, folder / "index.html") for _ in range(2)]
    (folder / "old.html").write_bytes("Grüße".encode("utf-16")), (folder / ".page.html").write_text("")
    for path, cause in (
        ("index.html", "absolute"),
        (folder / "none.html", "no file"),
        (folder, "no file"),
        (folder / "in.css", ".html"),
        (folder / ".page.html", "dotfiles"),
        (folder / "old.html", "UTF-8"),
        ("/a\0.html", "null"),
    ):
        with refused(f"422 path: .*{cause}"):
            await office.tool("html", path=str(path))
    await office.tool("conversation", action="reset")
    assert [(await get(office, f"{base}/index.html")).status for base in (first, second)] == [404, 200]

    await office.tool("html")

    assert ((await office.page())["stage"], (await get(office, f"{second}/index.html")).status) == (None, 404)


@pytest.mark.parametrize("name", ["css/a b.css", "late.js"])
async def test_saving_a_file_that_the_stage_asked_for_tells_the_page(office, folder, name):
    base = await mounted(office, folder / "index.html")
    await office.http.get(f"{base}/{name}")
    async with office.socket() as socket:
        saves = (await socket.receive_json())["state"]["stage"]["saves"]
        (folder / "draft").write_text("new"), (folder / "draft").replace(folder / name)
        while "stage" not in (state := (await socket.receive_json())["state"]):
            pass
    assert state["stage"]["saves"] == saves + 1


async def test_a_message_that_is_posted_after_a_save_goes_to_the_new_version(office, folder):
    base = await mounted(office, folder / "index.html")
    await office.http.get(f"{base}/index.html")
    async with office.socket() as socket:
        saves = (await socket.receive_json())["state"]["stage"]["saves"]
        for version in range(1, 6):
            (folder / "index.html").write_text("new" * version)
            await office.tool("postMessageToHtml", payload=version)
            shown = None
            while True:
                news = await socket.receive_json()
                shown = news["state"].get("stage", shown)
                if news["posts"]:
                    break
            assert news["posts"] == [version] and shown["saves"] > saves
            saves = shown["saves"]


async def test_a_click_before_start_is_still_there_after_it(office, folder):
    await mounted(office, folder / "index.html")
    async with office.socket() as socket:
        await socket.send_json({"type": "stage_click", "tag": "button", "id": "go", "text": "Go"})
        await office.tool("next", timeout=30)
        await office.person()
        assert [event["type"] for event in await office.events()][:2] == ["html.click", "conversation.started"]


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ("", "utf-8"),
        ("", "utf-8-sig"),
        ('<meta charset="Windows-1252">', "cp1252"),
        ("<META HTTP-EQUIV=Content-Type CONTENT='text/html; charset=iso-8859-15'>", "iso8859-15"),
        ('<!-- <meta charset="koi8-r"> --><meta charset=windows-1252>', "cp1252"),
        ('<meta charset="windows-1252">', "utf-8"),
    ],
)
async def test_a_page_is_served_in_the_encoding_that_it_has(office, folder, head, encoding):
    (folder / "index.html").write_bytes(f'{head}<p>Grüße, 5 €<link href="größe.css">'.encode(encoding))
    (folder / "größe.css").write_text("p {}")
    base = await mounted(office, folder / "index.html")
    assert "Grüße, 5 €" in await (await office.http.get(f"{base}/index.html")).text()
    assert (await office.http.get(f"{base}/größe.css")).status == 200


async def test_a_page_in_ascii_passes_its_declaration_on_to_its_scripts(office, folder):
    (folder / "index.html").write_text('<meta charset="windows-1252"><script src="old.js"></script>')
    base = await mounted(office, folder / "index.html")
    assert (await office.http.get(f"{base}/index.html")).charset == "windows-1252"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<p>Hello".encode("utf-16-le"), "UTF-16 with no byte order mark"),
        ("<p>Hello".encode("utf-16-be"), "UTF-16 with no byte order mark"),
        ("<p>\nGrüße".encode("cp1252"), "line 2 is not UTF-8"),
        ("<meta charset=utf-8>Grüße".encode("cp1252"), "line 1 is not UTF-8"),
        ("<meta charset=base64>Grüße".encode("cp1252"), "line 1 is not UTF-8"),
    ],
)
async def test_a_page_that_cannot_be_read_names_the_cause_when_mounted_or_saved(office, folder, content, cause):
    base = await mounted(office, folder / "index.html")
    (folder / "index.html").write_bytes(content)

    assert cause in await (await office.http.get(f"{base}/index.html")).text()
    assert cause in (await office.events())[-1]["message"]
    with refused(f"422 path: .*{cause}"):
        await office.tool("html", path=str(folder / "index.html"))


async def test_after_a_restart_the_page_is_told_to_load_the_stage_again(folder, tmp_path):
    async with open_office(tmp_path) as office:
        await office.tool("html", path=(folder / "index.html").as_uri())
        before = (await office.page())["stage"]
    async with open_office(tmp_path) as office:
        after = (await office.page())["stage"]
    assert before["url"] == after["url"] and before["saves"] != after["saves"]


async def test_messages_go_both_ways_in_order_and_a_flood_is_refused(office, folder):
    async with office.socket() as socket:
        assert await office.tool("postMessageToHtml", payload="early") == {"ok": True, "delivered": False}
        await office.tool("html", path=str(folder / "index.html"))
        payloads = [{"a": [1, None]}, json.loads("[" * 32 + "]" * 32), "x" * (65536 - 2)]
        for payload in payloads:
            assert (await office.tool("postMessageToHtml", payload=payload))["delivered"]
        with refused("422 payload: .*65536"):
            await office.tool("postMessageToHtml", payload="x" * (65536 - 1))
        with refused("422 payload: .*32 deep"):
            await office.tool("postMessageToHtml", payload=payloads[1:2])
        posts = []
        while len(posts) < 3:
            posts += (await socket.receive_json())["posts"]
        assert posts == payloads

        await socket.send_json({"type": "stage_click", "tag": "button", "id": "go", "text": "Go"})
        await asyncio.gather(*(socket.send_json({"type": "stage_message", "payload": {"n": n}}) for n in range(200)))
        while "error" not in (message := await socket.receive_json()):
            pass

    click, *messages = await office.events()
    assert (click, message["tap"]) == (
        {"type": "html.click", "tag": "button", "id": "go", "text": "Go"},
        "stage_message",
    )
    assert messages[:19] == [{"type": "html.message", "payload": {"n": n}} for n in range(19)] and len(messages) < 200
