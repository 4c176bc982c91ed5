import json

from sayline.signaling.agents.catalog import listing
from sayline.signaling.agents.protocol import INSTRUCTIONS, SKILL

# The first release's tools, skill and `join`, at four characters a token.
FIRST_RELEASE_TOKENS = 5900


async def test_all_that_an_agent_is_told_is_at_most_three_fifths_of_what_it_was(office):
    await office.person()
    tools = [tool.model_dump(include={"name", "description", "input_schema"}) for tool in listing().values()]
    told = json.dumps([tools, await office.tool("join"), INSTRUCTIONS], separators=(",", ":")) + SKILL
    assert len(told) / 4 <= 0.6 * FIRST_RELEASE_TOKENS


def test_every_argument_has_its_type_in_place():
    def untyped(schema):
        inner = [*schema.get("properties", {}).values(), *([schema["items"]] if "items" in schema else [])]
        return "type" not in schema or bool({"$ref", "$defs", "anyOf"} & schema.keys()) or any(map(untyped, inner))

    assert [name for name, tool in listing().items() if untyped(tool.input_schema)] == []


def test_only_tools_that_forget_or_reach_outside_the_call_are_marked_so():
    hints = {name: tool.annotations for name, tool in listing().items()}
    asks = [name for name, hint in hints.items() if (hint.destructive_hint, hint.open_world_hint) != (False, False)]
    assert asks == ["conversation", "set", "html"] and not any(hint.read_only_hint for hint in hints.values())


async def test_next_with_a_say_is_a_whole_exchange_and_a_retry_is_not_spoken_twice(office):
    person, ada = await office.person(), await office.join()
    first, again = [await ada.next(say="Ready.", id="a") for _ in range(2)]
    assert first["said"] == again["said"] and await person.listen() == "Ready."
    person.speak("Wait, not yet.")
    event = await ada.next(say="Deploying.")
    assert (event["said"]["held"], event["text"], event["unspoken"]) == (True, "Wait, not yet.", ["Deploying."])
    await person.line.hang_up()
    assert (await ada.next(say="Bye."))["type"] == "ended"


async def test_each_result_brings_the_turns_that_wait_once_and_next_marks_them(office):
    person = await office.person()
    person.speak("First.")
    joined = await office.tool("join", greet=False)
    assert [turn["text"] for turn in joined["turns"]] == ["First."]
    calls = {
        "status": {},
        "activity": {"text": "x"},
        "show": {"text": "x"},
        "say": {"text": "x"},
        "decide": {"question": "x"},
    }
    for tool, arguments in calls.items():
        person.type(f"Before {tool}.")
        result = await office.tool(tool, session=joined["session"], **arguments)
        assert [turn["text"] for turn in result["turns"]] == [f"Before {tool}."]
    event = await office.tool("next", session=joined["session"], timeout=0)
    assert [turn["repeated"] for turn in (*event["missed"], event)] == [True] * 6
    person.type("Last.")
    assert (await office.tool("leave", session=joined["session"]))["turns"][0]["text"] == "Last."
