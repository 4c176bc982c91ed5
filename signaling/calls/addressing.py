"""Makes the log's event of what the person said: who it is for, and which decision it answers."""

from dataclasses import replace

from ...pipeline.meaning.answers import NO, by_number, choice_in, option_named
from ...pipeline.meaning.names import Naming
from . import events as ev
from .call import Call
from .decisions import Decision


def expected_words(call: Call) -> tuple[str, ...]:
    """The recogniser spells a word far better if it expects it. That takes time, so it gets only what matters now."""
    decisions = call.decisions
    just_read = [each for each in (*decisions.before_last_turn, *decisions.read_aloud) if each.state == "open"]
    labels = [agent.label for agent in call.agents.values()] if len(call.agents) > 1 else []
    return (*labels, *(just_read[-1].asked.options if just_read else ()), *call.vocabulary)


def placed(call: Call, turn: ev.Turn, naming: Naming, doubtful: bool) -> ev.Turn:
    labels = naming.addressed
    if naming.everyone and not labels:
        labels = tuple(agent.label for agent in call.agents.values())
    named = tuple(agent.id for label in labels if (agent := call.holder_of(label)))
    if answer := _answer(call, turn, list(naming.rest), named if labels else None, doubtful):
        asker = call.agents[answer.agent]
        return replace(turn, to=asker.id, named=named, addressed_to=labels, answer=answer)
    to = next(iter(named), None) if labels else call.in_focus
    return replace(turn, to=to, named=named, addressed_to=labels)


def _answer(
    call: Call, turn: ev.Turn, words: list[str], named: tuple[str, ...] | None, doubtful: bool
) -> ev.Answer | None:
    """`named` is None if the turn names nobody."""
    decisions = call.decisions
    closed = decisions.closed_by_last_turn if turn.continues else None
    # "Yes" and then ", but not today": the agent must hear that the answer no longer stands.
    candidates = [closed] if closed else decisions.open
    unsure = doubtful or turn.text.rstrip("\"'”»)! ").endswith("?")

    def choice(decision: Decision, among: list[str], numbered: bool = False) -> int | None:
        asked = decision.asked
        # After "I recommend no", an "okay" may well agree with that.
        okay_is_yes = asked.recommend != NO and (numbered or not decision.talked_on)
        # Whisper writes "nein" as the English number that it sounds like.
        if (call.lang, turn.by, among[:1], asked.options) == ("de", "voice", ["9"], ()):
            among = ["nein", *among[1:]]
        return None if unsure else choice_in(among, asked.question, asked.options, call.lang, okay_is_yes)

    if numbered := by_number(words):
        number, rest, surely = numbered
        for decision in candidates:
            if decision.asked.number == number and (surely or choice(decision, rest, numbered=True) is not None):
                return decision.answered_with(choice(decision, rest, numbered=True))
        if surely:
            return closed.answered_with(None) if closed else None

    just_read = [
        decision
        for decision in reversed(decisions.before_last_turn if turn.continues else decisions.read_aloud)
        if decision in candidates and decision.heard
        if named is None or decision.asked.agent in named
    ]
    last = next((decision for decision in just_read if not decision.talked_past), None)
    if last and (chosen := choice(last, words)) is not None:
        return last.answered_with(chosen)
    for decision in just_read:
        chosen = option_named(words, decision.asked.question, decision.asked.options, call.lang)
        # An option called "Yes" is no more its own than a bare yes is.
        if chosen is not None and not unsure and choice_in(words, "", (), call.lang) is None:
            return decision.answered_with(chosen)
    unsettled = closed or last
    return unsettled.answered_with(None) if unsettled else None
