"""What the other agents learn of a say, and whom it wakes."""

from ...pipeline.language.names import find_names
from ..calls import events as ev
from ..calls.call import Agent, Call

WAKE_EVERY_S = 5.0
# A question and its answer wake. What is said back to the answer does not, so two agents cannot keep each other going.
MAX_HOPS = 2


def overheard(call: Call, say: ev.SayQueued, heard: str, whole: bool, now: float) -> tuple[ev.Overheard, list[Agent]]:
    """`heard` is the part of the say that was played.

    Also gives those to be woken as soon as they may be: a mere mention must not use up the wake that a question needs.
    """
    speaker = call.agents.get(say.agent)
    if speaker is None:
        return ev.Overheard(say.agent, "", "", heard), []
    naming = find_names(heard, [agent.label for agent in call.agents.values()], call.lang)
    others = [agent for agent in call.agents.values() if agent is not speaker]
    addressed = [agent for agent in others if agent.label in naming.addressed]
    may_wake = say.asked_for and whole and speaker.hops < MAX_HOPS
    woken = [a for a in others if may_wake and a.label in naming.mentioned and now - a.woken_at >= WAKE_EVERY_S]
    put_off = [agent for agent in addressed if may_wake and agent.only_mentioned and agent not in woken]
    event = ev.Overheard(
        speaker.id,
        speaker.label,
        speaker.model,
        heard,
        {agent.id: agent.label for agent in addressed},
        tuple(agent.id for agent in woken),
    )
    return event, put_off
