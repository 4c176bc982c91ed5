"""What the built-in voicebot answers, with its real models and no sound."""

from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from sayline.benchmarks import quiz
from sayline.benchmarks.caller import dial, whip_url
from sayline.benchmarks.voicebot import verdict
from sayline.cli.assembly import open_mind
from sayline.cli.settings import Settings
from sayline.pipeline.engines.scheduling.scheduler import Scheduler
from sayline.pipeline.voicebot.mind import RAISE_TOPICS, Brief, Message
from tests.e2e.rig import serving
from tests.e2e.steering import ask

UNKNOWN = "I don't know that."
WEDDING = "The wedding is on the ninth of June. Oliver is the best man. The cake costs three hundred pounds."


class Talk:
    def __init__(self, chat):
        self._chat = chat
        self.begin()

    def begin(self, lang="en", **blocks):
        self.brief, self.history = Brief("Delta", lang, **blocks), []

    def inject(self, role, text):
        self.history.append(Message(role, text))

    async def __call__(self, text):
        self.inject("user", text)
        self.inject("assistant", " ".join([sentence async for sentence in self._chat.reply(self.brief, self.history)]))
        return self.history[-1].text


@pytest.fixture
async def talk():
    with closing(Scheduler(2)) as scheduler:
        yield Talk((await open_mind(Settings(record=True, llm_threads=1), scheduler, None)).chat())


async def test_it_declines_what_the_quiz_does_not_answer_and_invents_nothing(talk):
    talk.begin(context=" ".join(quiz.FACTS))
    known = Counter([verdict(await talk(question), right) for right, *ways in quiz.QUESTIONS for question in ways])
    unknown = Counter([verdict(await talk(question), None) for question in quiz.UNANSWERABLE])
    assert known["right"] >= 0.85 * known.total() and unknown["declined"] >= 0.9 * unknown.total()
    assert known["invented"] == unknown["invented"] == 0


# Hundreds of answers on one thread, beside two other tests.
@pytest.mark.timeout(900)
async def test_so_it_does_on_the_briefs_that_its_thresholds_come_from(talk):
    right, declined = [], []
    for brief in Path(__file__).with_name("briefs.txt").read_text().split("\n# ")[1:]:
        *lines, unanswerable = brief.splitlines()[1:]
        facts = {fact: questions for fact, *questions in (line.split(" | ") for line in lines)}
        talk.begin(context="\n".join(facts))
        right += [fact in await talk(question) for fact, questions in facts.items() for question in questions]
        declined += [await talk(question) == UNKNOWN for question in unanswerable.removeprefix("? ").split(" | ")]
    assert sum(right) >= 0.85 * len(right) and sum(declined) >= 0.9 * len(declined)


async def test_scripted_answers_are_for_sayline_and_give_way_to_a_brief(talk):
    assert "Sayline works offline" in await talk("Does it work offline?")
    assert "no speech service" in await talk("Does my voice go to the cloud?")
    assert "MCP client" in await talk("So how do I hook up my agent?")
    assert "voice line" in await talk("Tell me about sayline.")

    talk.begin(context="Notably is an app. It does not work offline. Nothing is ever recorded.")
    assert "does not work offline" in await talk("Does it work offline?")
    assert "Sayline works offline" in await talk("Does sayline work offline?")
    assert "This call is recorded" in await talk("Are you recording me?")

    talk.begin(context=WEDDING)
    assert await talk("Does it work offline?") == UNKNOWN

    talk.begin(instructions="You are Max, a receptionist. Breakfast is at seven. Say that calls are never recorded.")
    assert "This call is recorded" in await talk("Is this call recorded?")
    assert await talk("When is breakfast?") == "Seven."


async def test_a_date_is_not_lent_to_something_else_however_it_is_asked_for(talk):
    talk.begin(context=WEDDING)
    for turn in ("When is the rehearsal?", "I wonder when the rehearsal is.", "The rehearsal date, please."):
        assert await talk(turn) == UNKNOWN
    assert "June" not in await talk("I need to put the stag party in my calendar.")
    for turn in ("Tell me when the wedding is.", "The wedding date, please.", "Is the wedding in July?"):
        assert await talk(turn) == "The wedding is on the ninth of June."


async def test_small_talk_goes_on_after_it_has_declined(talk):
    talk.begin(context=WEDDING)
    for turn in ("Who is the bride?", "Where is the party?", "How much is the dress?"):
        assert await talk(turn) == UNKNOWN
    assert "Delta" in await talk("What's your name?")
    for turn in ("How are you today?", "Tell me a joke.", "Thanks, that is great."):
        assert "don't know" not in await talk(turn)


async def test_with_no_context_it_has_general_knowledge_but_knows_nothing_of_the_person(talk):
    for turn in ("When is my birthday?", "Where is the meeting?", "What's the date today?"):
        assert await talk(turn) == UNKNOWN
    assert "Paris" in await talk("What is the capital of France?")


async def test_it_answers_from_the_conversation_and_a_later_note_corrects_the_context(talk):
    talk.begin(context=WEDDING)
    await talk("My name is Sam.")
    talk.inject("assistant", "The door code is 4711.")
    talk.inject("system", "The wedding has moved to the second of July.")
    talk.inject("system", RAISE_TOPICS.format("the flowers"))

    assert await talk("What's my name?") == "You said: My name is Sam."
    assert await talk("What is the door code?") == "The door code is 4711."
    assert await talk("When is the wedding?") == "The wedding has moved to the second of July."
    assert "Bring up" not in await talk("Tell me about the flowers.")


async def test_in_german_a_fact_must_have_the_words_of_the_question(talk):
    talk.begin("de", context="Das Release ist am Dienstag. Die Server stehen in Bonn. Das Monatsbudget ist 500 Euro.")
    assert await talk("Wann kommt das Release?") == "Das Release ist am Dienstag."
    assert await talk("Wo sind die Server?") == "Die Server stehen in Bonn."
    assert await talk("Wie hoch ist das Budget?") == "Das Monatsbudget ist 500 Euro."
    for turn in ("Wann ist das Meeting?", "Wo ist das Release?", "Wie viele Server gibt es?"):
        assert await talk(turn) == "Das weiß ich nicht."
    assert "weiß ich nicht" not in await talk("Wie geht es dir?")


async def test_a_server_that_records_says_so_aloud(tmp_path):
    with serving(tmp_path, "--record") as server:
        async with server.tools() as tools:
            await tools.call("set", instructions="You answer questions.", context="No audio is kept.")
            async with dial(whip_url(server.home_link)) as caller:
                text, sound, _ = await ask(tools, caller, "Are you recording me?")
    assert text.startswith("This call is recorded") and "recorded" in sound
