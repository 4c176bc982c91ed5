"""What the server itself says to a person, in their language."""

from collections.abc import Sequence

from ...pipeline.voicebot.boards import as_sentence

YES_NO = {"en": ("Yes", "No"), "de": ("Ja", "Nein")}
_DECISION = {
    "en": ("Decision {}: ", " or ", "I recommend: {}"),
    "de": ("Entscheidung {}: ", " oder ", "Ich empfehle: {}"),
}
_GREETING = {"en": "Hi, this is {label}. I'm listening.", "de": "Hallo, hier ist {label}. Ich höre zu."}
# Neither the granting word nor anything that an agent chose, since an echo of it must not grant.
_PERMISSION = {
    "en": ("Permission needed.", "It's on your screen."),
    "de": ("Freigabe nötig.", "Bitte sieh auf den Bildschirm."),
}
# The link comes last, where nothing can get stuck to its end.
_SHARE = {
    "en": "Talk to me in a real browser, such as Chrome, Safari or Firefox: the ones inside apps block the microphone."
    "\n{link}",
    "de": "Sprich mit mir in einem richtigen Browser wie Chrome, Safari oder Firefox: "
    "Browser in Apps sperren das Mikrofon.\n{link}",
}


def greeting(lang: str, label: str) -> str:
    return _GREETING.get(lang, "{label}.").format(label=label)


def choices(lang: str, options: Sequence[str]) -> Sequence[str]:
    return options or YES_NO.get(lang, YES_NO["en"])


def reading_of(lang: str, number: int, question: str, options: Sequence[str], recommend: int | None) -> tuple[str, int]:
    """A decision as it is read aloud, and how far that must get for its question to count as heard.

    That is up to the question's last word, over which people begin to answer.
    """
    opening, either, advice = _DECISION.get(lang, ("{}: ", ", ", ""))
    asked = opening.format(number) + as_sentence(question)
    *others, last = names = choices(lang, options)
    listed = f"{', '.join(others)}{either}{last.rstrip('.!?')}?"
    parts = [asked, listed] if options else [asked]
    if recommend is not None and advice:
        parts.append(as_sentence(advice.format(names[recommend])))
    # It ends on what is asked, so that "yes" answers that and not the advice.
    if not options and lang in YES_NO and not parts[-1].endswith("?"):
        parts.append(listed)
    return " ".join(parts), asked.rindex(" ")


def permission_line(lang: str) -> tuple[str, int]:
    """What announces a permission request, and how far that must get for it to count as heard."""
    news, where = _PERMISSION.get(lang, _PERMISSION["en"])
    return f"{news} {where}", len(news.rstrip("."))


def share_text(lang: str, link: str) -> str:
    return _SHARE.get(lang, _SHARE["en"]).format(link=link)
