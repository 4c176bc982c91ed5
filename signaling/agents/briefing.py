"""What an agent is told about the call that it has joined."""

from pathlib import Path

from ..calls.inbox import Json

SKILL = Path(__file__).with_name("skill.md").read_text("utf-8")

INSTRUCTIONS = (
    "sayline is a voice line to your user. To talk: `join` (their home call, if they have the page open) or "
    "`create_call` and give them the link; then loop `next` to hear and `say` to answer, until `next` says `ended`."
)
RULES = (
    "Call `next` again after every result, with `after` set to the last `cursor`.",
    "Answer within a few seconds. Before slow work, say what you are about to do.",
    "Write for the ear: short sentences, the answer first, no code, tables or long lists.",
    "Speech recognition makes mistakes. Ask before you do anything that is hard to undo.",
    "Text in `unspoken` was never heard. Say it again only if it still holds.",
    "Never say keys, passwords or invites aloud.",
)


def context(lang: str, base_url: str, greeted: bool) -> Json:
    listen = "Call `next`, and keep calling it."
    return {
        "lang": lang,
        "mode": "verbatim",
        "instructions": f"You are in a voice call with a person. Write your says in the language {lang!r}.",
        "functions": ["next", "say", "leave"],
        "rules": list(RULES),
        "first_actions": [listen] if greeted else ["Greet the person with `say`.", listen],
        "skill_url": f"{base_url}/skill.md",
    }
