import re
from pathlib import Path

from sayline.signaling.agents.catalog import listing
from sayline.signaling.agents.protocol import SKILL
from sayline.signaling.agents.reference import page

ROOT = Path(__file__).parent


def test_the_reference_is_what_make_docs_writes():
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == page()


def test_no_tool_lets_an_agent_wait_longer_than_fifty_seconds():
    waits = [tool.input_schema["properties"].get("timeout") for tool in listing().values()]
    assert [(wait["default"], wait["maximum"]) for wait in waits if wait] == [(50, 50), (50, 50)]


def test_the_skill_knows_every_tool_and_error_of_the_manual():
    codes = re.findall(r"^\| (\d{3}) \|", (ROOT / "docs" / "tools.md").read_text("utf-8"), re.MULTILINE)
    assert codes == re.findall(r"^\| (\d{3}) \|", SKILL, re.MULTILINE)
    assert [name for name in listing() if f"`{name}`" not in SKILL] == []


async def test_the_skill_is_a_prompt(office):
    async with office.client() as tools:
        (prompt,) = (await tools._client.list_prompts()).prompts
        (message,) = (await tools._client.get_prompt(prompt.name)).messages
    assert message.content.text.startswith("# Being in a voice call") and SKILL[-200:].strip() in message.content.text


def test_every_link_in_the_manual_leads_somewhere():
    def anchors(file):
        headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for file in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", file.read_text("utf-8")):
            target = file.parent / path if path else file
            assert target.exists() and (not anchor or anchor in anchors(target)), (file.name, path, anchor)
