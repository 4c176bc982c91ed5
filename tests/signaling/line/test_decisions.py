import pytest

from sayline.signaling.refusal import Refusal
from tests.signaling.office import later, open_office, refused

DATABASES = {"question": "Which database?", "options": ["Postgres", "SQLite", "Redis"]}


def verdict(event):
    assert event["type"] == "decision", event
    return event["number"], event["verdict"], event["option"]


async def states(office):
    return [decision["state"] for decision in (await office.page())["decisions"]]


@pytest.mark.parametrize(
    ("arguments", "reading"),
    [
        ({}, "Decision one: Deploy now?"),
        ({"question": "Deploy", "recommend": " NO"}, "Decision one: Deploy. I recommend: No. Yes or no?"),
        (
            DATABASES | {"recommend": "sqlite"},
            "Decision one: Which database? post gress, SQLite or reddiss? I recommend: SQLite.",
        ),
        ({"options": ["1", "0"], "recommend": "0"}, "Decision one: Deploy now? one or zero? I recommend: zero."),
    ],
)
async def test_a_decision_is_read_aloud_and_ends_on_what_is_asked(office, arguments, reading):
    person, ada = await office.person(), await office.join()
    await ada.decide(**arguments)
    assert (await person.listen(4)).lower() == reading.lower()


async def test_a_tap_answers_once_goes_to_the_asker_alone_and_stops_the_reading(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
    asked = await ada.decide(**DATABASES)
    begun = await person.listen(0.14)
    with pytest.raises(Refusal, match="no such option"):
        person.tap(asked, 3)

    person.tap(asked, 1)

    with pytest.raises(Refusal, match="no longer open"):
        person.tap(asked, 0)
    event = await ada.next()
    assert (event["id"], verdict(event), event["text"], event["by"]) == (
        asked["id"],
        (1, "option", "SQLite"),
        "SQLite",
        "tap",
    )
    assert (await ada.types(), await bob.types(), await person.listen()) == ([], [], begun)


async def test_speech_answers_in_the_first_turn_and_the_others_hear_it_as_a_turn(office):
    person, bob, ada = await office.person(), await office.join("Bob"), await office.join()
    await ada.decide(), await person.listen()

    person.speak("Yes, go ahead.")

    event, overheard = await ada.next(), await bob.next()
    assert (verdict(event), event["text"], event["by"]) == ((1, "yes", None), "Yes, go ahead.", "voice")
    assert (overheard["type"], overheard["addressed_to_you"], await ada.types()) == ("user", False, [])
    assert await states(office) == ["answered"]


async def test_after_another_turn_only_its_number_reaches_a_decision(office):
    person, ada = await office.person(), await office.join()
    await ada.decide(), await person.listen()

    person.speak("What time is it?")
    assert verdict(await ada.next()) == (1, "other", None)
    person.speak("Yes."), person.speak("Decision two, yes."), person.speak("Number one is broken.")
    assert (await ada.types(), await states(office)) == (["user"], ["open"])

    person.speak("Decision one: no.")
    assert verdict(await ada.next()) == (1, "no", None)


@pytest.mark.parametrize("by", ["speak", "type"])
@pytest.mark.parametrize("heard_s", [0, 0.24])
async def test_a_yes_before_the_question_was_heard_is_no_consent(office, heard_s, by):
    person, ada = await office.person(), await office.join()
    await ada.decide("Delete all the old backups?"), await person.listen(heard_s)
    getattr(person, by)("Yes, do it.")
    event = await ada.next()
    assert (event["type"], await states(office)) == ("user", ["open"])
    assert event["unspoken"][0].endswith("old backups?")


async def test_an_option_may_be_called_out_over_the_list_but_a_backchannel_decides_nothing(office):
    person, ada = await office.person(), await office.join()
    await ada.decide("The build is red. Which database?", options=DATABASES["options"]), await person.listen(0.24)
    person.speak("Okay.")
    assert (await ada.next())["backchannels"] == ["Okay."]
    while not (await person.listen(0.02)).endswith("post gress,"):
        pass
    person.speak("Postgres.")
    assert verdict(await ada.next()) == (1, "option", "Postgres")


@pytest.mark.parametrize("text", ["Mhm.", "Okay?", "Yes, but not today."])
async def test_what_is_no_clear_answer_leaves_the_decision_open(office, text):
    person, ada = await office.person(), await office.join()
    asked = await ada.decide()
    await person.listen(), person.speak(text)
    assert verdict(await ada.next()) == (1, "other", None)
    person.tap(asked, 0)
    assert verdict(await ada.next()) == (1, "yes", None)


async def test_the_recogniser_expects_the_options_but_a_doubtful_sound_chooses_none(office):
    person, ada = await office.person(), await office.join()
    ear = person.line._driver._ear
    asked = await ada.decide(**DATABASES)
    await person.listen()
    assert ear.expected.options == ("Postgres", "SQLite", "Redis")

    person.speak("Redis.", doubtful=True)

    assert verdict(await ada.next()) == (1, "other", None)
    person.tap(asked, 0)
    assert ear.expected.options == ()


async def test_a_yes_belongs_to_the_last_question_asked(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
    await ada.decide(), await bob.say("Shall I push?"), await person.listen()
    person.speak("Yes.")
    assert (await ada.types(), (await bob.next())["addressed_to_you"]) == (["user"], True)

    await ada.decide(**DATABASES), await ada.decide("Tag it?"), await person.listen(5)
    person.speak("Redis.")
    assert verdict(await ada.next()) == (2, "option", "Redis")

    await ada.decide("Merge it?"), await ada.say("Take your time."), await person.listen()
    person.speak("Yes.")
    assert verdict(await ada.next()) == (4, "yes", None)


@pytest.mark.parametrize(
    ("then", "answer"), [("ada", "Okay, thanks."), ("bob", "Yes."), ("away", "Yes."), ("advice", "Okay.")]
)
async def test_an_answer_that_may_be_to_something_else_is_no_consent(office, then, answer):
    person, agents = await office.person(), {"ada": await office.join(), "bob": await office.join("Bob")}
    await agents["ada"].decide(recommend="no" if then == "advice" else None), await person.listen()
    if then in agents:
        await agents[then].say("The tests are green."), await person.listen()
    elif then == "away":
        person.go(), await person.come()
    person.speak(answer)
    assert await states(office) == ["open"]


async def test_a_tap_withdraws_and_holds_what_its_agent_wrote_without_knowing_of_it(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
    asked = await ada.decide()
    await person.listen(), await ada.say("I will merge."), await bob.say("Mine."), person.frames.clear()

    person.tap(asked, 1)

    assert (await ada.say("Merging."))["held"] and await person.listen() == "Mine."
    assert (await ada.next())["unspoken"] == ["I will merge.", "Merging."]


async def test_a_namesake_inherits_a_places_decisions_only_by_resuming(office):
    await office.person()
    await (await office.join()).decide(), await office.join(resume=True)
    assert await states(office) == ["open"]
    await office.join()
    assert await states(office) == ["withdrawn"]


async def pinned(office):
    return (await office.page())["pinned"]


async def type_under_the_pinned_one(person, office, text):
    person.line.typed(text, None, [await pinned(office)])


@pytest.mark.parametrize("by", ["voice", "typed"])
async def test_the_page_pins_what_was_last_heard_and_a_yes_goes_there(office, by):
    person, ada = await office.person(), await office.join()
    linter, database = await ada.decide("Run the linter?"), await ada.decide("Drop the database?")
    await person.listen(0.1)
    assert await pinned(office) == linter["id"]
    await person.listen()
    assert await pinned(office) == database["id"]

    person.speak("Yes.") if by == "voice" else await type_under_the_pinned_one(person, office, "yes")

    assert (await states(office), await pinned(office)) == (["open", "answered"], linter["id"])


@pytest.mark.parametrize(
    ("on_show", "after"),
    [([0], ["answered", "open"]), ([], ["open"] * 2), ([0, 1], ["open"] * 2), (None, ["open"] * 2)],
)
async def test_a_typed_yes_answers_only_the_one_decision_that_the_page_showed(office, on_show, after):
    person, ada = await office.person(), await office.join()
    asked = [await ada.decide("Run the linter?"), await ada.decide("Drop the database?")]
    await person.listen()
    person.line.typed("yes", None, on_show and [asked[index]["id"] for index in on_show])
    assert await states(office) == after


@pytest.mark.parametrize("when", ["unread", "being read", "reload", "another turn", "tapped", "withdrawn"])
@pytest.mark.parametrize(("arguments", "text"), [(DATABASES, " sqlite"), ({}, "No")])
async def test_an_option_typed_under_its_card_answers_it(office, when, arguments, text):
    person, ada = await office.person(), await office.join()
    await ada.decide(**arguments)
    await person.listen({"unread": 0, "being read": 0.1}.get(when, 3))
    if when == "reload":
        person.go(), await person.come()
    elif when == "another turn":
        person.speak("What time is it?")
    elif when in ("tapped", "withdrawn"):
        other = await ada.decide("Tag it?")
        await person.listen()
        person.tap(other, 0) if when == "tapped" else await ada.call("decide", withdraw=other["id"])

    await type_under_the_pinned_one(person, office, text)

    assert (await office.page())["decisions"][0]["choice"] == 1


@pytest.mark.parametrize(("then", "text"), [("Want a summary?", "yes"), ("The tests are green.", "okay")])
async def test_a_typed_word_that_may_be_for_a_later_say_is_no_consent(office, then, text):
    person, ada = await office.person(), await office.join()
    await ada.decide("Drop the database?"), await person.listen(), person.speak("Later.")
    await ada.next(), await ada.say(then), await person.listen()
    await type_under_the_pinned_one(person, office, text)
    assert await states(office) == ["open"]


@pytest.mark.parametrize("option", ["Ada", "Everyone", "Delta", "Question 2", "Why not?"])
async def test_an_option_is_taken_as_written_whatever_else_it_could_mean(office, option):
    person, ada = await office.person(), await office.join()
    await ada.decide("Who deploys?", options=["Admins", option]), await person.listen()
    await type_under_the_pinned_one(person, office, option.lower())
    assert verdict(await ada.next()) == (1, "option", option)


async def test_a_double_tap_is_one_answer_and_no_failure(office):
    person, ada = await office.person(), await office.join()
    asked = await ada.decide()
    person.tap(asked, 0), person.tap(asked, 0)
    assert await ada.types() == ["decision"]


async def test_a_turn_that_lacks_words_decides_nothing_and_the_agent_is_told(office):
    person, ada = await office.person(), await office.join()
    await ada.decide(), await person.listen(), person.speak("Yes.", incomplete=True)
    event = await ada.next()
    assert (event["verdict"], event["incomplete"]) == ("other", True)


async def test_a_yes_to_another_agent_answers_nothing(office):
    person, ada, _ = await office.person(), await office.join(), await office.join("Bob")
    await ada.decide(), await person.listen(), person.speak("Bob, yes.")
    assert (await ada.types(), await states(office)) == (["user"], ["open"])


@pytest.mark.parametrize("read", [True, False])
async def test_a_yes_that_goes_on_with_a_but_is_taken_back(office, read):
    person, ada = await office.person(), await office.join()
    await ada.decide(), await person.listen(), person.speak("Yes.")
    if read:
        assert verdict(await ada.next()) == (1, "yes", None)

    person.speak("Yes, but only on staging.", continues=True)

    event = await ada.next()
    assert (verdict(event), event["continues"], await ada.types()) == ((1, "other", None), True, [])
    assert await states(office) == ["open"]


async def test_turns_around_an_answer_keep_their_order_and_the_answer_warns_of_them(office):
    person, ada = await office.person(), await office.join()
    await ada.decide(), await person.listen()
    person.speak("Hello."), person.speak("Decision 1, yes."), person.speak("No, wait!")
    events = [await ada.next() for _ in range(3)]
    assert [event["text"] for event in events] == ["Hello.", "Decision 1, yes.", "No, wait!"]
    assert (events[1]["verdict"], events[1]["newer_turns"], events[2]["type"]) == ("yes", 1, "user")


async def test_german_is_read_and_answered_by_voice_and_by_typing(office):
    person, ada = await office.person(), await office.join()
    person.line.set_lang("de"), await ada.next()
    await ada.decide("Welche Datenbank?", options=["Postgres", "SQLite"], recommend=0)
    assert (await person.listen()).endswith("Postgres oder SQLite? Ich empfehle: Postgres.")
    person.speak("Nimm die zweite.")
    assert verdict(await ada.next()) == (1, "option", "SQLite")

    await ada.decide("Soll ich das jetzt ausrollen?"), await person.listen(), person.type("nein danke")
    event = await ada.next()
    assert (verdict(event), event["by"]) == ((2, "no", None), "typed")
    await ada.decide("Jetzt?"), await person.listen(), person.speak("9.")
    assert verdict(await ada.next()) == (3, "no", None)


async def test_a_withdrawn_decision_is_not_read_and_cannot_be_answered(office):
    person, ada, bob = await office.person(), await office.join(), await office.join("Bob")
    asked = await ada.decide()
    with refused("422 withdraw"):
        await bob.call("decide", withdraw=asked["id"])

    assert (await ada.call("decide", withdraw=asked["id"]))["state"] == "withdrawn"

    assert await person.listen() == ""
    person.speak("Decision 1, yes.")
    assert await ada.types() == ["user"]


async def test_withdrawing_too_late_says_so_and_leaving_withdraws_the_rest(office):
    person, ada = await office.person(), await office.join()
    first, _ = await ada.decide(), await ada.decide()
    person.tap(first, 0), await person.listen()
    assert (await ada.call("decide", withdraw=first["id"]))["state"] == "answered"
    await ada.call("leave")
    assert await states(office) == ["answered", "withdrawn"]


async def test_a_full_queue_or_too_many_open_decisions_refuse_one_whole(tmp_path):
    async with open_office(tmp_path, max_says=9) as office:
        person, ada = await office.person(), await office.join()
        for _ in range(9):
            await ada.decide()
        with refused("429 9 says wait"):
            await ada.decide()
        person.type("Later.")
        assert (await ada.decide())["number"] == 10
        with refused("429 You have 10 open decisions"):
            await ada.decide()


@pytest.mark.parametrize(
    ("options", "talk", "outcome"),
    [
        ([], ["Hmm, I don't know.", "Yes."], "yes"),
        ([], ["What does that involve?", "> It takes a minute.", "Yes, go ahead."], "yes"),
        ([], ["Hmm, I don't know.", "Okay."], None),
        ([], ["Why?", "> It frees space, but I would keep them.", "Yeah, that makes sense."], None),
        ([], ["Also run the linter.", "> I could fix its warnings too.", "Yes."], None),
        ([], ["What does that involve?", "> A restart. Shall I explain?", "Yes."], None),
        ([], ["Hmm.", "Run the linter.", "Yes."], None),
        (["Postgres", "Redis"], ["Not sure.", "> Take your time.", "Let me see.", "Postgres."], "option"),
        (["Postgres", "Redis"], ["Not sure.", "Maybe Postgres."], None),
        (["Postgres", "Redis"], ["Not sure.", "Lint it.", "Build it.", "Test it.", "Redis."], None),
    ],
)
async def test_an_unclear_answer_can_be_followed_by_a_clear_one_that_belongs_to_nothing_else(
    office, options, talk, outcome
):
    person, ada = await office.person(), await office.join()
    await ada.decide(options=options)
    for line in talk:
        await person.listen(2)
        if line.startswith(">"):
            await ada.say(line[2:])
        else:
            person.speak(line)
            await ada.types()
    (decision,) = person.line.call.decisions.by_id.values()
    assert (decision.answer and decision.answer.verdict) == outcome


async def test_a_decision_takes_six_options_and_no_more(office):
    person, ada = await office.person(), await office.join()
    colours = ["red", "green", "blue", "black", "white", "pink"]
    with refused("422 options"):
        await ada.decide(options=[*colours, "grey"])
    await ada.decide(options=colours)
    await person.listen()
    person.speak("The fifth one.")
    assert verdict(await ada.next()) == (1, "option", "white")


async def test_a_yes_long_after_an_unclear_answer_decides_nothing(office):
    person, ada = await office.person(), await office.join()
    await ada.decide(), await person.listen()
    person.speak("Hang on, my phone is ringing.")
    with later(60):
        person.speak("Yes.")
    assert await states(office) == ["open"]
