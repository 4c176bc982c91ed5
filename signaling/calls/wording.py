"""What the server itself says to a person, in their language."""

_GREETING = {"en": "Hi, this is {label}. I'm listening.", "de": "Hallo, hier ist {label}. Ich höre zu."}
_SHARE = {
    "en": "Talk to me here: {link}\n"
    "Open it in a real browser, such as Chrome, Safari or Firefox: the ones inside apps block the microphone.",
    "de": "Hier kannst du mit mir sprechen: {link}\n"
    "Öffne den Link in einem richtigen Browser wie Chrome, Safari oder Firefox: "
    "Browser in Apps sperren das Mikrofon.",
}


def greeting(lang: str, label: str) -> str:
    return _GREETING.get(lang, "{label}.").format(label=label)


def share_text(lang: str, link: str) -> str:
    return _SHARE.get(lang, _SHARE["en"]).format(link=link)
