"""What the voicebot says of sayline, by the settings in force. A language model would make up the answers."""

import re
from dataclasses import dataclass

from ..language.words import plain

_LINES = {
    "recorded": (
        "This call is recorded, and its audio is kept on the server's machine.",
        "Dieser Anruf wird aufgezeichnet, und der Ton bleibt auf dem Server gespeichert.",
    ),
    "not recorded": (
        "No audio is kept by sayline in this call.",
        "Sayline zeichnet in diesem Anruf keinen Ton auf.",
    ),
    "stored": (
        "The text is stored on the server's machine, where agents can read it, until someone deletes it.",
        "Der Text bleibt auf dem Server, wo Agenten ihn lesen können, bis ihn jemand löscht.",
    ),
    "stored for days": (
        "The text is stored on the server's machine, where agents can read it, for {days} after the call.",
        "Der Text bleibt nach dem Anruf {days} auf dem Server, wo Agenten ihn lesen können.",
    ),
    "day": ("one day", "einen Tag"),
    "days": ("{:g} days", "{:g} Tage"),
    "heard here": (
        "Your voice is recognised on the server's machine, and goes to no speech service.",
        "Deine Stimme wird auf dem Server erkannt und geht an keinen Sprachdienst.",
    ),
    "heard elsewhere": (
        "Your voice is sent to a separate speech service to be recognised.",
        "Deine Stimme wird zur Erkennung an einen separaten Sprachdienst geschickt.",
    ),
    "spoken elsewhere": (
        "What is said to you is sent to a speech service to be spoken.",
        "Was dir gesagt wird, geht zum Vorlesen an einen Sprachdienst.",
    ),
    "model elsewhere": (
        "The text of our conversation is sent to a separate language model.",
        "Der Text unseres Gesprächs geht an ein separates Sprachmodell.",
    ),
    "notes": (
        "Announcements are also copied to a Redis server.",
        "Ansagen werden auch auf einen Redis-Server kopiert.",
    ),
    "relay": (
        "The audio may pass through a relay, encrypted.",
        "Der Ton kann verschlüsselt über ein Relay laufen.",
    ),
}

# A question about privacy goes by its words, so that it is known with any model, and in German. It must be about this
# call or this person: "Does the app record calls?" is for the brief.
_THIS_CALL = "|".join(
    rf"\b(?:{pattern})\b"
    for pattern in (
        r"(?:this|our) (?:call|conversation|chat|session|line)|the (?:call|conversation)|say ?line",
        r"my (?:voice|audio|words|speech|mic\w*)(?! (?:notes?|memos?|messages?|mails?|files?))",
        r"what (?:i|we) (?:say|said|tell)|what i(?:'m| am) saying",
        r"(?:am i|i am|i'm|are we|we are|we're|this|audio) (?:\w+ )?being|(?:am i|are we) (?:recorded|recording)",
        r"(?:record|tap)\w* (?:me|us|this|right now|now)",
        r"you (?:keep|stor|sav)\w* this$|are you (?:\w+ )?(?:record|tap)ing",
        r"(?:is|does|will) (?:this|any of this|anything|any audio) (?:get |be |all )?(?:recorded|stored|saved|kept)",
        r"is (?:the )?recording (?:on|off|enabled|running)|is this (?:private|confidential|recording)",
        r"(?:anyone|anybody|someone|who) (?:else |is )*listening|(?:hear|listening to) (?:me|us)",
        r"(?:do|will|are) you (?:record|keep|stor|sav)\w*(?: (?:any |the )?(?:audio|recordings?|calls|anything))?$",
        r"(?:dies\w*|unser\w*|das|der|den) (?:anruf|gesprach|unterhaltung)|meine stimme|was ich sage",
        r"(?:werde ich|werden wir|wird (?:das|hier)|du (?:mich|uns|das)|sie (?:mich|uns))(?=.* (?:auf|mitge))",
    )
)
# "Can you keep this call short?"
_A_FAVOUR = r"^(?:can|could|would|shall|should) (?:you|we|i) (?:please )?(?:keep|send|share|leave)\b(?!.* private)"
_KEEPING = (
    r"\b(?:record\w*|tap(?:ed|ing)|stor(?:e|ed|ing)|sav(?:e|ed|ing)|keep\w*|kept|logg\w+|delet\w+|retain\w*|"
    r"aufge(?:nommen|zeichnet)|(?:nimmst|nehmen|zeichne\w+) .*auf|\w*speicher\w*|mitgeschnitten|geloscht)\b"
)
_SENDING = (
    r"\b(?:cloud|private|privacy|confidential|sent|send\w*|shared?|upload\w*|leaves?|third part\w+|listening(?! to)|"
    r"else (?:\w+ )?(?:listen\w*|hear)|who (?:\w+ ){1,2}(?:hear|read|see)|where .* (?:go|going|processed)|locally|"
    r"privat|vertraulich|geschickt|gesendet|wohin)\b"
)

# Of cosines: only the same question in other words comes so near.
SAME_QUESTION = 0.62
_QUESTIONS = {
    "sending": ("Is my voice sent to the cloud?", "Is this conversation private?", "Where does my audio go?"),
    "keeping": ("Are you recording me?", "Are calls recorded?", "Is the audio stored?", "Do you store my data?"),
    "offline": ("Does this work offline?", "Does it need the internet?"),
    "agent": ("How do I connect my agent?", "How can my agent join this call?", "How do I talk to Claude Code?"),
    "model": ("How do I use a better model?", "Can I connect another language model?"),
    "itself": ("What can you do?", "What model are you?", "Can you run commands for me?"),
    "sayline": ("What is this?", "What is this for?", "What does this do?"),
}
SUBJECTS = {question: subject for subject, questions in _QUESTIONS.items() for question in questions}


@dataclass(frozen=True)
class Setup:
    """The settings that decide what becomes of a person's words. What is `own` runs in this server."""

    records: bool = False
    keep_days: float = 0
    own_recogniser: bool = True
    own_voice: bool = True
    own_model: bool = True
    copies_notes: bool = False
    has_relay: bool = False

    def on_privacy(self, question: str, lang: str) -> list[str]:
        """The answer, if it asks outright what becomes of this call."""
        asked = " ".join(plain(question, lang))
        if not re.search(_THIS_CALL, asked) or re.search(_A_FAVOUR, asked):
            return []
        if re.search(_SENDING, asked):
            return self.privacy(lang)
        return self._keeping(lang) if re.search(_KEEPING, asked) else []

    def privacy(self, lang: str) -> list[str]:
        applies = {
            "heard here": self.own_recogniser,
            "heard elsewhere": not self.own_recogniser,
            "spoken elsewhere": not self.own_voice,
            "model elsewhere": not self.own_model,
            "notes": self.copies_notes,
            "relay": self.has_relay,
        }
        return [*(_line(name, lang) for name in applies if applies[name]), *self._kept(lang)]

    def on(self, subject: str) -> list[str]:
        """In English, for one of SUBJECTS."""
        return {
            "sending": self.privacy("en"),
            "keeping": self._keeping("en"),
            "offline": [
                "Sayline works offline, once it has its models. An agent may need a network of its own."
                if self.own_recogniser and self.own_voice and self.own_model
                else "As it is set up, sayline needs a connection to the services that it uses for speech or language."
            ],
            "agent": [
                "Run sayline setup with the name of your MCP client. Then tell your agent to join your sayline call."
            ],
            "model": ["Start the server with the LLM URL setting, and the address of any OpenAI-compatible model."],
            "itself": [
                "I'm sayline's voicebot, on a small model. I can chat, and answer from facts that an agent gives me. "
                "I cannot run or look up anything."
            ],
            "sayline": ["Sayline is a self-hosted voice line between you and your AI agents."],
        }[subject]

    def scripts(self, lang: str) -> set[str]:
        return {*self.privacy(lang), *(line for subject in _QUESTIONS for line in self.on(subject))}

    def _keeping(self, lang: str) -> list[str]:
        """What a service keeps is beyond sayline's knowledge, so the person hears what goes to one."""
        elsewhere = {"heard elsewhere": not self.own_recogniser, "model elsewhere": not self.own_model}
        return [*self._kept(lang), *(_line(name, lang) for name in elsewhere if elsewhere[name])]

    def _kept(self, lang: str) -> list[str]:
        days = _line("day" if self.keep_days == 1 else "days", lang).format(self.keep_days)
        return [
            _line("recorded" if self.records else "not recorded", lang),
            _line("stored for days" if self.keep_days else "stored", lang).format(days=days),
        ]


def _line(name: str, lang: str) -> str:
    return _LINES[name][lang == "de"]
