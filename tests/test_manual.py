import re
from pathlib import Path

import pytest

from sayline.cli.manual import pages
from sayline.signaling.agents.catalog import listing
from sayline.signaling.agents.protocol import SKILL
from tests.signaling.office import KEY, open_office

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = {file: file.read_text("utf-8") for file in (ROOT / "README.md", *DOCS.glob("*.md"))}


@pytest.mark.parametrize("name", ["settings.md", "tools.md"])
def test_a_generated_page_is_what_make_docs_writes(name):
    assert PAGES[DOCS / name] == pages()[name]


def test_the_manual_has_at_most_fourteen_pages_and_twenty_two_thousand_words():
    assert len(PAGES) <= 14
    assert sum(len(text.split()) for text in PAGES.values()) <= 22_000


def test_the_readme_leads_to_every_page():
    assert {*re.findall(r"\(docs/(\w+\.md)\)", PAGES[ROOT / "README.md"])} == {file.name for file in DOCS.glob("*.md")}


def test_every_path_in_the_architecture_exists():
    paths = re.findall(r"`([\w./-]+(?:/|\.(?:py|js|sql|md)))`", PAGES[DOCS / "architecture.md"])
    assert len(paths) > 40
    assert [path for path in paths if not (ROOT / path).exists()] == []


async def test_the_manual_names_every_metric(tmp_path):
    async with open_office(tmp_path) as office:
        scraped = await (await office.http.get("/metrics", headers={"Authorization": f"Bearer {KEY}"})).text()
    served = {*re.findall(r"^# TYPE (\w+)", scraped, re.MULTILINE)}
    assert served == {*re.findall(r"`((?:sayline|process)_\w+)", PAGES[DOCS / "scaling.md"])}


def test_no_tool_lets_an_agent_wait_longer_than_fifty_seconds():
    waits = [tool.input_schema["properties"].get("timeout") for tool in listing().values()]
    assert [(wait["default"], wait["maximum"]) for wait in waits if wait] == [(50, 50), (50, 50)]


def test_the_skill_knows_every_tool_and_error_of_the_manual():
    codes = re.findall(r"^\| (\d{3}) \|", PAGES[DOCS / "agents.md"], re.MULTILINE)
    assert codes == re.findall(r"^\| (\d{3}) \|", SKILL, re.MULTILINE)
    assert [name for name in listing() if f"`{name}`" not in SKILL] == []


async def test_the_skill_is_a_prompt(tmp_path):
    async with open_office(tmp_path) as office, office.client() as tools:
        (prompt,) = (await tools._client.list_prompts()).prompts
        (message,) = (await tools._client.get_prompt(prompt.name)).messages
    assert message.content.text.startswith("# Being in a voice call") and SKILL[-200:].strip() in message.content.text


def test_every_link_in_the_manual_leads_somewhere():
    def anchors(file):
        headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for file, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = file.parent / path if path else file
            assert target.exists() and (not anchor or anchor in anchors(target)), (file.name, path, anchor)
