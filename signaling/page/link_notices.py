"""What a person is told when their link opens no call: a title and what to do, in each language of the page."""

from typing import Literal

from ..access.credentials import LinkFault
from ..calls import events as ev

Cause = LinkFault | ev.EndDetail | Literal["for_agent", "deleted", "starting"]

_COPY = {
    "en": "Copy the whole link again, with all of its invite.",
    "de": "Kopiere den ganzen Link noch einmal, mit der ganzen Einladung.",
}
_ASK = {"en": "Ask your agent for a new link.", "de": "Bitte deinen Agenten um einen neuen Link."}

OTHER_TITLE = {"en": "This link does not open the call.", "de": "Dieser Link öffnet den Anruf nicht."}

NOTICES: dict[str, dict[Cause, tuple[str, str]]] = {
    "en": {
        "room_cut": ("This link is cut short.", f"Part of the call’s name is missing. {_COPY['en']}"),
        "no_invite": ("This link is cut short.", f"Its invite is missing. {_COPY['en']}"),
        "invite_cut": ("This link is cut short.", f"Part of its invite is missing. {_COPY['en']}"),
        "rotated": (
            "The home link was replaced.",
            "“sayline rotate home” has made a new one. Run “sayline open” on the server’s machine.",
        ),
        "wrong": (OTHER_TITLE["en"], f"Its invite is mistyped, or is for another call or server. {_COPY['en']}"),
        "for_agent": ("This link is for an agent.", "Give this invite to your agent, and ask it for your own link."),
        "unopened": ("This link has expired.", f"Nobody opened it in time. {_ASK['en']}"),
        "hung_up": ("This call is over.", f"It was hung up. {_ASK['en']}"),
        "abandoned": ("This call is over.", f"It ended because you were away for too long. {_ASK['en']}"),
        "time_limit": ("This call is over.", f"It reached its time limit. {_ASK['en']}"),
        "deleted": ("This call was deleted.", f"The server no longer has it. {_ASK['en']}"),
        "starting": ("The server is starting.", "Load the page again in a moment."),
    },
    "de": {
        "room_cut": ("Dieser Link ist abgeschnitten.", f"Vom Namen des Anrufs fehlt ein Teil. {_COPY['de']}"),
        "no_invite": ("Dieser Link ist abgeschnitten.", f"Seine Einladung fehlt. {_COPY['de']}"),
        "invite_cut": ("Dieser Link ist abgeschnitten.", f"Von seiner Einladung fehlt ein Teil. {_COPY['de']}"),
        "rotated": (
            "Der Home-Link wurde ersetzt.",
            "„sayline rotate home“ hat einen neuen erzeugt. Führe „sayline open“ auf dem Rechner des Servers aus.",
        ),
        "wrong": (
            OTHER_TITLE["de"],
            f"Seine Einladung ist vertippt oder gilt für einen anderen Anruf oder Server. {_COPY['de']}",
        ),
        "for_agent": (
            "Dieser Link ist für einen Agenten.",
            "Gib diese Einladung deinem Agenten und bitte ihn um deinen eigenen Link.",
        ),
        "unopened": ("Dieser Link ist abgelaufen.", f"Niemand hat ihn rechtzeitig geöffnet. {_ASK['de']}"),
        "hung_up": ("Dieser Anruf ist vorbei.", f"Es wurde aufgelegt. {_ASK['de']}"),
        "abandoned": ("Dieser Anruf ist vorbei.", f"Er wurde beendet, weil du zu lange weg warst. {_ASK['de']}"),
        "time_limit": ("Dieser Anruf ist vorbei.", f"Er hat sein Zeitlimit erreicht. {_ASK['de']}"),
        "deleted": ("Dieser Anruf wurde gelöscht.", f"Der Server hat ihn nicht mehr. {_ASK['de']}"),
        "starting": ("Der Server startet.", "Lade die Seite gleich noch einmal."),
    },
}
