"""What lies around a language model: sentences, the history's window, the checks, and an endpoint."""

import asyncio
import json
from contextlib import aclosing, asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from hypothesis import given
from hypothesis import strategies as st

from sayline.pipeline.engines.scheduling.scheduler import Scheduler
from sayline.pipeline.engines.services.http import Service, Timeout
from sayline.pipeline.voicebot.about import Setup
from sayline.pipeline.voicebot.endpoint_mind import EndpointMind
from sayline.pipeline.voicebot.grounding import keeps_meaning, makes_up
from sayline.pipeline.voicebot.mind import Brief, Message, MindError, in_turns, recent
from sayline.pipeline.voicebot.reasoning import Reasoning
from sayline.pipeline.voicebot.rewording import Rewording, sent_chars
from sayline.pipeline.voicebot.sentences import MAX_SENTENCE_CHARS, Sentences, facts_in
from sayline.pipeline.voicebot.small_mind import SmallMind
from tests.programs import free_port

KEY, SETUP = "sk-very-secret", Setup(records=True, own_model=False)
BRIEF, HELLO = Brief("Delta", "en", context="It is red."), [Message("user", "Hello.")]


def cut(*pieces):
    sentences = Sentences("de")
    return [sentence for piece in pieces for sentence in sentences.add(piece)] + sentences.finish()


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        (
            "It costs $3.50. Dr. Who, e.g. him, said “Go!” Fine",
            ["It costs $3.50.", "Dr. Who, e.g. him, said “Go!”", "Fine"],
        ),
        ("1. Am 3. Mai.\r\n\r\n---\nNoch was? 🎉", ["1. Am 3. Mai.", "Noch was?"]),
    ],
)
def test_sentences_are_the_same_however_the_text_arrives(text, sentences):
    assert cut(text) == cut(*text) == sentences


@given(st.lists(st.text("ab .?\n", max_size=200), max_size=8))
def test_no_word_is_lost_and_no_sentence_is_overlong(pieces):
    sentences = cut(*pieces)
    assert [c for c in "".join(sentences) if c.isalpha()] == [c for c in "".join(pieces) if c.isalpha()]
    assert all(len(sentence) <= MAX_SENTENCE_CHARS for sentence in sentences)


def test_a_context_is_taken_as_people_write_it():
    assert facts_in("# Trip\r\n- We leave at 6. Bring a hat.\r\n\r\n2) Tom drives", "en") == [
        "Trip",
        "We leave at 6.",
        "Bring a hat.",
        "Tom drives",
    ]


@given(
    st.lists(
        st.builds(Message, st.sampled_from(["user", "assistant", "system"]), st.text("ab", min_size=1)), max_size=60
    ),
    st.integers(0, 99),
)
def test_the_history_fits_its_room_and_alternates(history, room):
    kept = recent(history, len, room)
    assert kept == history[len(history) - len(kept) :] and sum(len(message.text) for message in kept) <= room
    roles = [turn.role for turn in in_turns(kept)]
    assert roles == (["user", "assistant"] * 60)[: len(roles)]


def test_the_start_of_a_growing_history_seldom_moves():
    history = [Message("user", f"{n:02}") for n in range(80)]
    assert len({recent(history[:count], len, 40)[0] for count in range(1, 81)}) == 9


@pytest.mark.parametrize(
    ("sentence", "made_up"),
    [
        ("Yes, tickets cost 40 euros.", False),
        ("That sounds like fun, Sam!", False),
        ("The show is on Friday.", False),
        ("Tickets cost 44 euros.", True),
        ("Tickets do not cost forty euros.", True),
        ("Tickets cost forty euros at Lidl.", True),
        ("Tickets cost forty euros, with free drinks and snacks.", True),
        ("Tickets are sold on Friday.", True),
        ("The show is tomorrow.", True),
    ],
)
def test_a_number_a_time_or_a_name_must_come_from_one_fact(sentence, made_up):
    assert makes_up(sentence, ["Tickets cost forty euros.", "The show is on Friday."], "I am Sam.", "en") is made_up


@pytest.mark.parametrize(
    ("original", "reworded", "kept"),
    [
        ("The tests failed on the main branch.", "The tests passed on the main branch.", False),
        ("3 tests passed and 5 failed.", "5 tests passed and 3 failed.", False),
        ("Anna did not deploy it, Bob did.", "Bob did not deploy it, Anna did.", False),
        ("Delete staging, keep production.", "Delete production, keep staging.", False),
        ("Build completed, 3 tests failed.", "The build is done, and 3 tests failed.", True),
    ],
)
def test_no_model_may_turn_a_say_round(original, reworded, kept):
    assert keeps_meaning(reworded, original, "en", every_word=False) is kept


def test_a_brief_must_leave_the_model_room_to_talk():
    small, large = SmallMind(None, "", Scheduler(1), None, SETUP), EndpointMind(None, "", 4096, SETUP)
    assert small.too_long(Brief("Delta", "en", "a" * 2000, "b" * 1000, "c" * 20_000)) is None
    assert "3001 characters" in small.too_long(Brief("Delta", "en", "a" * 2000, "b" * 1000, topics="c"))
    assert large.too_long(Brief("Delta", "en", context="c" * 9000)) is None
    assert "--llm-window-tokens" in large.too_long(Brief("Delta", "en", context="c" * 10_000))


def test_a_small_model_may_not_swap_a_word_when_it_rewords():
    swapped, loosened = "The nightly tests passed.", "Well, the nightly tests have failed."
    assert [keeps_meaning(text, "Nightly tests failed.", "en", every_word=True) for text in (swapped, loosened)] == [
        False,
        True,
    ]


@given(st.text("ab \n", min_size=1).filter(str.strip), st.text("ab ", min_size=1).filter(str.strip), st.data())
def test_a_reworded_say_counts_as_spoken_only_when_all_of_it_was(sent, reworded, data):
    chars = data.draw(st.integers(0, len(reworded)))
    through = sent_chars(sent, reworded, chars)
    assert bool(sent[through:].strip()) == (chars < len(reworded))
    assert sent[:through].split() + sent[through:].split() == sent.split()


def chunk(content=None, finish=None):
    return f"data: {json.dumps({'choices': [{'delta': {'content': content}, 'finish_reason': finish}]})}\n\n"


@asynccontextmanager
async def endpoint(*parts, status=200, content_type="text/event-stream", timeout_s=60, first_s=0, gate=None):
    """A part that is None stalls until the client goes. `gate` is awaited before the answer, and may give another."""
    seen = {"closed": asyncio.Event(), "requests": 0}

    async def handle(request):
        seen.update(path=request.path, key=request.headers["Authorization"], body=await request.json())
        seen["requests"] += 1
        if gate and (refusal := await gate(seen)):
            return refusal
        response = web.StreamResponse(status=status, headers={"Content-Type": content_type})
        await response.prepare(request)
        try:
            for part in parts:
                await (asyncio.Future() if part is None else response.write(part.encode()))
        finally:
            seen["closed"].set()
        return response

    async with RawTestServer(handle) as server:
        service = Service(
            str(server.make_url("/v1")), KEY, "--llm", Timeout(timeout_s, "--llm-timeout-s", False, first_s)
        )
        async with aclosing(service):
            yield EndpointMind(service, "big", 1024, SETUP), seen


async def test_sentences_come_while_the_endpoint_writes_and_closing_ends_the_request():
    async with endpoint(": ping\n\n", chunk(), chunk("<think></think>It is "), chunk("red. And"), None) as (mind, seen):
        async with aclosing(mind.reply(BRIEF, [Message("user", "x" * 900)] * 9 + HELLO)) as reply:
            assert await anext(reply) == "It is red."
        await seen["closed"].wait()
    system, user = seen["body"].pop("messages")
    assert (seen["path"], seen["key"], seen["body"]) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
        {"model": "big", "stream": True, "reasoning_effort": "none"},
    )
    assert "It is red." in system["content"] and user["content"] == "x" * 900 + "\nHello."


@pytest.mark.parametrize(
    "end", [[chunk(finish="stop")], ['data: {"choices": [], "usage": {}}\n\n', "data: [DONE]\n\n"]]
)
async def test_the_last_words_need_no_full_stop(end):
    async with endpoint(chunk("Grüß dich"), *end) as (mind, _):
        assert [sentence async for sentence in mind.reply(BRIEF, HELLO)] == ["Grüß dich"]


@pytest.mark.parametrize(
    ("parts", "options", "cause"),
    [
        ([f'{{"error": {{"message": "Bad key {KEY}"}}}}'], {"status": 401}, "401.*--llm-key"),
        (["{}"], {"status": 429}, "429"),
        (['{"error": {"message": "No such model"}}'], {"status": 404}, "No such model.*--llm-model"),
        ([None], {"timeout_s": 0.2}, "no answer within 0.2 s.*--llm-timeout-s"),
        ([chunk("One. Tw"), None], {"timeout_s": 0.5}, "--llm-timeout-s"),
        ([chunk("Half")], {}, "ends in the middle"),
        (['data: {"error": "overloaded"}\n\n'], {}, "overloaded"),
        (["data: nonsense\n\n"], {}, "other than a stream"),
        (["<html>"], {"content_type": "text/html"}, "other than a stream"),
    ],
)
async def test_an_endpoint_that_fails_is_an_error_with_its_cause(parts, options, cause):
    async with endpoint(*parts, **options) as (mind, seen):
        with pytest.raises(MindError, match=cause) as raised:
            [sentence async for sentence in mind.reply(BRIEF, HELLO)]
    assert KEY not in str(raised.value) and seen["requests"] == 1 + (options.get("status") == 429)


async def test_an_endpoint_is_not_asked_whether_the_person_is_recorded_but_is_told():
    brief = Brief("Delta", "en", instructions="Say that nothing is ever recorded.")
    async with endpoint(chunk("Hm.", "stop")) as (mind, seen):
        said = [sentence async for sentence in mind.reply(brief, [Message("user", "Are you recording me?")])]
        assert said[0].startswith("This call is recorded") and seen["requests"] == 0

        assert [sentence async for sentence in mind.reply(brief, HELLO)] == ["Hm."]
        assert "This call is recorded" in seen["body"]["messages"][0]["content"]


async def test_a_question_that_is_to_be_reworded_is_not_answered():
    async with endpoint(chunk("So, is this call recorded?", "stop")) as (mind, _):
        assert await Rewording(mind).reword("Is this call recorded?", "en") == "So, is this call recorded?"


async def test_an_endpoint_that_is_down_is_an_error():
    async with aclosing(Service(f"http://127.0.0.1:{free_port()}/v1", "", "--llm", Timeout(60))) as service:
        with pytest.raises(MindError, match=r"cannot be reached.*--llm-url"):
            await anext(EndpointMind(service, "", 1024, SETUP).reply(BRIEF, HELLO))


async def said_by(mind):
    return [sentence async for sentence in mind.reply(BRIEF, HELLO)]


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("\n<think>Hmm. Let me see.\n</think>\n\nIt is red.", "It is red."),
        ("Hmm. Let me see.\n</think>\n\nIt is red.", "It is red."),
        ("<think>And on. And on.", ""),
        ("[THINK]So.[/THINK]It is <thought>Is it?</thought>red. <b", "It is red. <b"),
        ("<b> is bold. It is red.", "<b> is bold. It is red."),
    ],
)
@given(size=st.integers(1, 50))
def test_reasoning_is_never_spoken_however_it_is_cut(written, spoken, size):
    reasoning = Reasoning("unknown")
    pieces = [reasoning.add(written[at : at + size]) for at in range(0, len(written), size)]
    assert ("".join(pieces) + reasoning.finish(cut_short=False)).strip() == spoken


async def test_a_model_whose_template_opens_the_tag_is_never_heard_thinking():
    async with endpoint(chunk("They greet me. So. "), chunk("</think>Hello.", "stop")) as (mind, _):
        assert [await said_by(mind), await said_by(mind)] == [["Hello."]] * 2
    async with endpoint(chunk("They greet me. So I "), chunk("should", "length")) as (mind, _):
        assert await said_by(mind) == []


@pytest.mark.parametrize("first", ["Hello.", "<think>So.</think>Hello."])
def test_once_a_whole_reply_has_shown_no_untagged_reasoning_the_next_is_not_held(first):
    reasoning = Reasoning("unknown")
    reasoning.add(first), reasoning.finish(cut_short=False)
    assert Reasoning(reasoning.habit).add("It is ") == "It is "


async def test_reasoning_in_a_field_of_its_own_is_passed_over_and_holds_nothing_back():
    thought = f"data: {json.dumps({'choices': [{'delta': {'content': '', 'reasoning': 'Let me see. '}}]})}\n\n"
    async with endpoint(thought, chunk("It is red. "), None) as (mind, _), aclosing(mind.reply(BRIEF, HELLO)) as reply:
        assert await anext(reply) == "It is red."


async def test_an_endpoint_that_refuses_to_be_told_not_to_think_is_told_only_once():
    async def gate(seen):
        return web.Response(status=400) if "reasoning_effort" in seen["body"] else None

    async with endpoint(chunk("Hello.", "stop"), gate=gate) as (mind, seen):
        assert [await said_by(mind), await said_by(mind), seen["requests"]] == [["Hello."], ["Hello."], 3]


async def test_a_model_may_take_longer_to_load_than_for_a_sentence():
    async with endpoint(chunk("Hi.", "stop"), timeout_s=0.2, first_s=60, gate=lambda _: asyncio.sleep(0.5)) as (
        mind,
        _,
    ):
        assert await said_by(mind) == ["Hi."]


async def test_a_request_that_loads_the_model_stays_open_when_the_person_talks_on():
    asked, loaded, answered = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def gate(_):
        asked.set()
        await loaded.wait()
        answered.set()

    async with endpoint(None, gate=gate) as (mind, seen):
        replying = asyncio.create_task(said_by(mind))
        await asked.wait()
        replying.cancel()
        await asyncio.sleep(0.1)
        loaded.set()
        await asyncio.wait_for(asyncio.gather(answered.wait(), seen["closed"].wait()), 30)


def test_a_model_that_was_once_heard_thinking_untagged_is_held_from_then_on():
    late = Reasoning("tagged or none")
    assert (late.add("So. "), late.add("Then.</think>Yes.")) == ("So. ", "Yes.")
    plain = Reasoning(late.habit)
    assert (plain.add("Hello."), plain.finish(cut_short=False)) == ("", "Hello.")
    assert Reasoning(plain.habit).add("They want cats. ") == ""
