"""Has a language model put a say into its own words. If in doubt, the say stays as it was."""

import asyncio
import logging
from contextlib import aclosing

from ..engines.scheduling import failures
from ..language import LANGUAGES
from .grounding import keeps_meaning
from .mind import Brief, Message, Mind

log = logging.getLogger(__name__)

# The person waits meanwhile.
REWORD_WITHIN_S = 3.0
# The built-in model would not get through more in that time.
MAX_SMALL_CHARS = 240

_INSTRUCTIONS = (
    "You reword each message for speaking aloud, in a relaxed way. Keep every fact, name and number, and add none. "
    "Never answer the message. Give only the new wording."
)


def _setting(lang: str) -> tuple[Brief, list[Message]]:
    examples = LANGUAGES[lang].rewordings if lang in LANGUAGES else ()
    history = [each for old, new in examples for each in (_asking(old), Message("assistant", new))]
    return Brief("", lang, _INSTRUCTIONS, converses=False), history


def _asking(text: str) -> Message:
    return Message("user", f"Reword: {text}")


class Rewording:
    def __init__(self, mind: Mind) -> None:
        self._chat = mind.chat()
        self._small = mind.small
        self._one_at_a_time = asyncio.Lock()

    async def get_ready(self, lang: str) -> None:
        try:
            await self._chat.prepare(*_setting(lang))
        except Exception as error:  # A model's crash must not end the call.
            failures.note("language_model", "Says may be spoken as written", error)

    async def reword(self, text: str, lang: str) -> str:
        if self._small and len(text) > MAX_SMALL_CHARS:
            return text
        brief, history = _setting(lang)
        try:
            async with (
                asyncio.timeout(REWORD_WITHIN_S),
                self._one_at_a_time,
                aclosing(self._chat.reply(brief, [*history, _asking(text)])) as reply,
            ):
                reworded = " ".join([sentence async for sentence in reply])
        except TimeoutError:
            log.warning("A say is spoken as written. Rewording it took too long.")
            return text
        except Exception as error:
            failures.note("language_model", "A say is spoken as written", error)
            return text
        return reworded if keeps_meaning(reworded, text, lang, every_word=self._small) else text


def sent_chars(sent: str, reworded: str, spoken_chars: int) -> int:
    """How far into the text as it was sent the same share of words reaches. It is a guess, so it errs low."""
    if spoken_chars >= len(reworded):
        return len(sent)
    words = sent.split()
    count = min(len(words) * len(reworded[:spoken_chars].split()) // len(reworded.split()), len(words) - 1)
    return len(sent[: len(sent) - len(sent.split(maxsplit=count)[-1])].rstrip()) if count else 0
