"""What the voicebot says of itself. In a language that has no lines here, it keeps quiet."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lines:
    joined: str
    thinking: str
    busy: str
    no_agent: str
    cannot_tell: str
    nothing_posted: str
    doing: str
    doing_then: str
    latest: str
    latest_then: str
    faq: str
    faq_then: str
    minutes: tuple[str, str]
    hello: str
    hello_small: str
    unknown: str
    you_said: str
    no_more: str
    apology: str
    say_again: str
    cannot_hear: str
    two_minutes: str
    seconds_left: str
    time_up: str


LINES = {
    "en": Lines(
        joined="{label} has joined.",
        thinking="One moment, {label} is on it.",
        busy="{label} is busy. Your message is waiting.",
        no_agent="No agent is in this call yet. What you say is kept for the first one.",
        cannot_tell="That is not on the boards. Please ask {label}.",
        nothing_posted="{label} has not posted anything yet.",
        doing="{label}'s board says: {text}",
        doing_then="{age} ago, {label}'s board said: {text}",
        latest="The latest from {label}: {text}",
        latest_then="{age} ago, from {label}: {text}",
        faq="From {label}'s board: {text}",
        faq_then="From {label}'s board, {age} ago: {text}",
        minutes=("A minute", "{count} minutes"),
        hello="Hi, I'm {name}. Talk to me, or tell your agent to join your sayline call.",
        hello_small="Hi, I'm {name}. I run on a very small built-in model, so I often get things wrong. For real work, "
        "tell your agent to join your sayline call, or give me a better model with the LLM URL setting.",
        unknown="I don't know that.",
        you_said="You said: {}",
        no_more="I don't know any more about that.",
        apology="Sorry, my language model did not answer. Please try again.",
        say_again="Sorry, I missed that. Please say it again.",
        cannot_hear="Sorry, speech recognition keeps failing. Please type instead.",
        two_minutes="This call reaches its time limit in two minutes.",
        seconds_left="This call reaches its time limit in about {} seconds.",
        time_up="The time limit is reached, so the call ends now.",
    ),
    "de": Lines(
        joined="{label} ist jetzt dabei.",
        thinking="Einen Moment, {label} ist dran.",
        busy="{label} ist beschäftigt. Deine Nachricht wartet.",
        no_agent="In diesem Anruf ist noch kein Agent. Was du sagst, wird für den ersten aufgehoben.",
        cannot_tell="Das steht auf keinem Board. Frag bitte {label}.",
        nothing_posted="{label} hat noch nichts eingetragen.",
        doing="Auf dem Board von {label} steht: {text}",
        doing_then="Vor {age} stand auf dem Board von {label}: {text}",
        latest="Das Neueste von {label}: {text}",
        latest_then="Vor {age}, von {label}: {text}",
        faq="Vom Board von {label}: {text}",
        faq_then="Vom Board von {label}, vor {age}: {text}",
        minutes=("einer Minute", "{count} Minuten"),
        hello="Hallo, ich bin {name}. Sprich mit mir, oder sag deinem Agenten, dass er dem Anruf beitreten soll.",
        hello_small="Hallo, ich bin {name}. Mein eingebautes Modell ist sehr klein, kann kaum Deutsch und irrt sich "
        "oft. Sag deinem Agenten, dass er dem Anruf beitreten soll, oder gib mir per LLM URL ein besseres.",
        unknown="Das weiß ich nicht.",
        you_said="Du hast gesagt: {}",
        no_more="Mehr weiß ich dazu nicht.",
        apology="Entschuldigung, mein Sprachmodell hat nicht geantwortet. Bitte versuch es noch einmal.",
        say_again="Entschuldigung, das habe ich verpasst. Bitte sag es noch einmal.",
        cannot_hear="Entschuldigung, die Spracherkennung fällt immer wieder aus. Bitte schreib stattdessen.",
        two_minutes="Dieser Anruf erreicht in zwei Minuten sein Zeitlimit.",
        seconds_left="Dieser Anruf erreicht in etwa {} Sekunden sein Zeitlimit.",
        time_up="Das Zeitlimit ist erreicht, deshalb endet der Anruf jetzt.",
    ),
}
