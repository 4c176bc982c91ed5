"""What the voicebot says of sayline, by the settings in force. A language model would make up the answers."""

from dataclasses import dataclass

from ..language import language_of
from ..language.en import ASKED_OF_SAYLINE, SAID_OF_SAYLINE
from ..language.words import has, plain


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
    rings_with_text: bool = False

    def on_privacy(self, question: str, lang: str) -> list[str]:
        """The answer, if it asks outright what becomes of this call: "Does the app record calls?" is for the brief.

        It goes by the words, so that it is known with any model, and in any language.
        """
        asked, known = " ".join(plain(question, lang)), language_of(lang).questions
        if not has(known.this_call, asked) or has(known.favour, asked):
            return []
        if has(known.sending, asked):
            return self.privacy(lang)
        return self._keeping(lang) if has(known.keeping, asked) else []

    def on(self, subject: str) -> list[str]:
        """In English, for a subject of ASKED_OF_SAYLINE."""
        match subject:
            case "sending":
                return self.privacy("en")
            case "keeping":
                return self._keeping("en")
            case "offline" if not (self.own_recogniser and self.own_voice and self.own_model):
                return [SAID_OF_SAYLINE["online"]]
            case _:
                return [SAID_OF_SAYLINE[subject]]

    def scripts(self, lang: str) -> set[str]:
        return {*self.privacy(lang), *(line for subject in ASKED_OF_SAYLINE for line in self.on(subject))}

    def privacy(self, lang: str) -> list[str]:
        lines = language_of(lang).privacy
        applies = {
            lines.heard_here: self.own_recogniser,
            lines.heard_elsewhere: not self.own_recogniser,
            lines.spoken_elsewhere: not self.own_voice,
            lines.model_elsewhere: not self.own_model,
            lines.notes: self.copies_notes,
            lines.rings: self.rings_with_text,
            lines.relay: self.has_relay,
        }
        return [*filter(applies.get, applies), *self._kept(lang)]

    def _keeping(self, lang: str) -> list[str]:
        """What a service keeps is beyond sayline's knowledge, so the person hears what goes to one."""
        lines = language_of(lang).privacy
        applies = {lines.heard_elsewhere: not self.own_recogniser, lines.model_elsewhere: not self.own_model}
        return [*self._kept(lang), *filter(applies.get, applies)]

    def _kept(self, lang: str) -> list[str]:
        lines = language_of(lang).privacy
        days = lines.days[self.keep_days != 1].format(self.keep_days)
        return [
            lines.recorded if self.records else lines.not_recorded,
            lines.stored_for.format(days=days) if self.keep_days else lines.stored,
        ]
