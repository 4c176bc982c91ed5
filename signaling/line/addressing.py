"""Makes the log's event of what the person said: who it is for, and which decision it answers."""

import time
from dataclasses import replace

from ...pipeline.language import language_of
from ...pipeline.language.answers import NO, by_number, choice_in, option_named
from ...pipeline.language.names import Naming
from ...pipeline.turn import Turn
from ..calls import events as ev
from ..calls.call import Call
from ..calls.decisions import Decision

# A clear answer that follows an unclear one must come so soon.
CLARIFY_WITHIN_S = 30.0


def placed(call: Call, heard: Turn, naming: Naming) -> ev.Turn:
    turn = ev.Turn(heard.text, None, heard.continues, "typed", incomplete=heard.incomplete)
    if timing := heard.timing:
        stages_s = {"pause": timing.pause_s, "recognition": timing.recognition_s, "patience": timing.patience_s}
        timing_ms, wait_ms = {name: round(s * 1000) for name, s in stages_s.items()}, round(timing.worker_wait_s * 1000)
        turn = replace(turn, by="voice", timing_ms=timing_ms, worker_wait_ms=wait_ms, full_window=timing.full_window)
    # An option may be a name, or look like a question or a decision's number.
    if answer := _answer(call, heard, [], None, exactly=True):
        return replace(turn, to=answer.agent, answer=answer)
    labels = naming.addressed
    if naming.everyone and not labels:
        labels = tuple(agent.label for agent in call.agents.values())
    named = tuple(agent.id for label in labels if (agent := call.holder_of(label)))
    if answer := _answer(call, heard, list(naming.rest), named if labels else None):
        asker = call.agents[answer.agent]
        return replace(turn, to=asker.id, named=named, addressed_to=labels, answer=answer)
    to = next(iter(named), None) if labels else call.in_focus
    return replace(turn, to=to, named=named, addressed_to=labels)


def _bare(text: str) -> str:
    return text.casefold().strip().rstrip(".!")


def _answer(
    call: Call, turn: Turn, words: list[str], named: tuple[str, ...] | None, exactly: bool = False
) -> ev.Answer | None:
    """`named` is None if the turn names nobody. `exactly` takes only an option as it is written."""
    decisions, on_show, spoken = call.decisions, turn.on_show, turn.timing is not None
    closed = decisions.closed_by_last_turn if turn.continues else None
    # "Yes" and then ", but not today": the agent must hear that the answer no longer stands.
    candidates = [closed] if closed else decisions.open
    recent = decisions.before_last_turn if turn.continues else decisions.read_aloud
    unsure = not turn.may_decide or turn.text.rstrip("\"'”»)! ").endswith("?")

    def choice(decision: Decision, among: list[str], numbered: bool = False) -> int | None:
        asked = decision.asked
        # After "I recommend no", an "okay" may well agree with that.
        okay_is_yes = asked.recommend != NO and (numbered or (decision in recent and not decision.talked_on))
        if spoken and not asked.options and language_of(call.lang).answers.no_heard_as & {*among[:1]}:
            among = ["no", *among[1:]]
        return None if unsure else choice_in(among, asked.question, asked.options, call.lang, okay_is_yes)

    if not exactly and (numbered := by_number(words, call.lang)):
        number, rest, surely = numbered
        for decision in candidates:
            if decision.asked.number == number and (surely or choice(decision, rest, numbered=True) is not None):
                return decision.answered_with(choice(decision, rest, numbered=True))
        if surely:
            return closed.answered_with(None) if closed else None

    # A permission request lies over every decision.
    candidates = [each for each in candidates if not call.permission and (named is None or each.asked.agent in named)]
    just_read = [decision for decision in reversed(recent) if decision in candidates and decision.heard]
    last = next((decision for decision in just_read if not decision.talked_past), None)
    if not spoken:
        # Without the page's word, only a lone decision can be the one on show.
        offered = [each for each in candidates if (len(decisions.open) == 1 if on_show is None else each.id in on_show)]
        seen = len(offered) == 1 and (on_show is not None or offered[0].heard)
        meant = offered[0] if seen and not decisions.asked_over else None
    else:
        offered, meant = just_read, last
    if exactly:
        options = meant.asked.options if meant and turn.may_decide else ()
        same = [index for index, option in enumerate(options) if _bare(option) == _bare(turn.text)]
        return meant.answered_with(same[0]) if meant and same else None
    if meant and (chosen := choice(meant, words)) is not None:
        return meant.answered_with(chosen)
    # An option called "Yes" is no more its own than a bare yes is.
    if not unsure and choice_in(words, "", (), call.lang) is None:
        by_name = [
            decision.answered_with(chosen)
            for decision in offered
            if (chosen := option_named(words, decision.asked.question, decision.asked.options, call.lang)) is not None
        ]
        if len(by_name) == 1:
            return by_name[0]
    unclear = decisions.unclear_before_last_turn if turn.continues else decisions.unclear
    if (
        spoken
        and unclear
        and unclear.decision in candidates
        and not unsure
        and time.time() - unclear.at < CLARIFY_WITHIN_S
    ):
        asked = unclear.decision.asked
        if unclear.takes_yes:
            chosen = choice(unclear.decision, words)
        else:
            is_bare = choice_in(words, "", (), call.lang) is not None
            chosen = None if is_bare else option_named(words, asked.question, asked.options, call.lang)
        if chosen is not None:
            return unclear.decision.answered_with(chosen)
    unsettled = closed or (last if last in offered else None)
    return unsettled.answered_with(None) if unsettled else None
