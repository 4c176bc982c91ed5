"""What the voicebot asks of a language model."""

from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from ..engines.protocols import ModelError
from ..language import LANGUAGES

Role = Literal["user", "assistant", "system"]

# Old messages go so many at a time, so that the start of the prompt, which is cached, seldom changes.
FORGET_MESSAGES = 8
RAISE_TOPICS = "Bring up this subject now, in a sentence of your own: {}"


class MindError(ModelError):
    """No reply can be had. The text names the cause and the cure, and holds no key."""


@dataclass(frozen=True)
class Brief:
    name: str
    lang: str
    instructions: str = ""
    personality: str = ""
    context: str = ""
    topics: str = ""
    converses: bool = True
    """False where the messages are texts to work on, so that a question among them is not answered."""

    @classmethod
    def of(cls, name: str, lang: str, blocks: Mapping[str, str]) -> "Brief":
        return replace(cls(name, lang), **blocks)

    @property
    def has_subject(self) -> bool:
        """Then "it" in a question means that subject, and not sayline."""
        return bool(self.context or self.instructions or self.topics)


@dataclass(frozen=True)
class Message:
    role: Role
    text: str


class Chat(Protocol):
    """One conversation's use of the model. Each method raises MindError."""

    async def prepare(self, brief: Brief, history: Sequence[Message]) -> None:
        """Get ready for a reply to whatever comes after this."""

    def reply(self, brief: Brief, history: Sequence[Message]) -> AsyncGenerator[str]:
        """Sentence by sentence. Closing it ends the work."""
        ...

    def close(self) -> None: ...


class Mind(Protocol):
    @property
    def small(self) -> bool: ...

    def too_long(self, brief: Brief) -> str | None:
        """Why this brief leaves the model no room to talk, if it does."""
        ...

    def chat(self) -> Chat: ...


def persona(brief: Brief) -> str:
    language = LANGUAGES[brief.lang].name if brief.lang in LANGUAGES else f"the language {brief.lang}"
    parts = [
        brief.instructions or f"You are {brief.name}, a friendly voice assistant.",
        "Your words are spoken aloud. Answer in one or two short sentences, with no lists or markdown.",
        "" if brief.lang == "en" else f"Answer in {language}.",
        brief.personality and f"Your manner: {brief.personality}",
        brief.topics and f"Subjects to bring up: {brief.topics}",
    ]
    return "\n".join(filter(None, parts))


def in_turns(history: Sequence[Message]) -> list[Message]:
    """Many models take only user and assistant, by turns, with the user first."""
    turns = [Message("user", "")]
    for message in history:
        role = "assistant" if message.role == "assistant" else "user"
        text = f"(Note, not from the user: {message.text})" if message.role == "system" else message.text
        earlier = turns.pop().text if turns[-1].role == role else ""
        turns.append(Message(role, f"{earlier}\n{text}".strip()))
    return [Message(turn.role, turn.text or "Hello.") for turn in turns] if history else []


def recent(history: Sequence[Message], size: Callable[[str], int], room: int) -> Sequence[Message]:
    """The end of the history that fits."""
    start, used = len(history), 0
    while start and (used := used + size(history[start - 1].text)) <= room:
        start -= 1
    in_step = start + -start % FORGET_MESSAGES
    # With long messages, a whole step would leave nothing.
    return history[in_step if len(history) - in_step >= 2 else start :]
