"""A copy of sayline gets two more files, and nothing else is touched."""

import shutil
from pathlib import Path

from playwright.async_api import expect

from tests.e2e.rig import AGENT_VOICE, SAYLINE, serving
from tests.e2e.visit import next_of, post, visiting

ROOT = Path(__file__).parents[2]
DUTCH = ROOT / "tests" / "pipeline" / "language" / "dutch"


async def test_a_language_is_one_python_file_one_strings_file_and_a_voice(tmp_path):
    copy = tmp_path / "copy" / "sayline"
    for top in "benchmarks", "cli", "client", "media", "pipeline", "signaling", "web":
        shutil.copytree(ROOT / top, copy / top, ignore=shutil.ignore_patterns("vscode"))
    shutil.copy(DUTCH / "nl.py", copy / "pipeline" / "language")
    shutil.copy(DUTCH / "nl.js", copy / "web" / "strings")
    command = ["env", f"PYTHONPATH={copy.parent}", *SAYLINE]
    voices = "--more-voices=en=", f"--voice=de={AGENT_VOICE}"

    with serving(tmp_path, "--llm=false", "--bridging=false", *voices, command=command) as server:
        async with visiting(server, tmp_path, lang="nl", locale="nl-NL") as visit:
            page, link = visit.page, visit.created["human_url"]
            assert visit.created["share_text"] == f"Bel {link}"
            await expect(page.locator("#start")).to_have_text("Begin het gesprek")
            await visit.start()
            ada = await visit.join()

            decision = await post(ada, "decide", question="Nu uitrollen?")
            assert (await ada.receipt(decision["seq"]))["state"] == "spoken"
            await visit.type("Besluit één, jazeker.")
            assert (await next_of(ada, "decision"))["verdict"] == "yes"
            await expect(page.locator("#transcript")).to_contain_text("Jij")

            await page.locator("#open-settings").click()
            await expect(page.get_by_label("Language").locator("option:checked")).to_have_text("Nederlands")
            await page.get_by_label("Language").select_option("de")
            await expect(page.locator("#transcript")).to_contain_text("Du")

            notice = await page.context.new_page()
            await notice.goto(link[:-4])
            await expect(notice.locator("body")).to_contain_text("Deze link is afgeknipt.")
    assert "Traceback" not in server.log
