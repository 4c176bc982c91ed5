"""Text that can be rewritten while each character remembers where it came from."""

import re
from collections.abc import Callable

Rule = tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]


class TracedText:
    def __init__(self, text: str) -> None:
        self.text = text
        self.origins = list(range(len(text)))

    def rewrite(self, rule: Rule) -> None:
        pattern, replacement = rule
        parts: list[str] = []
        origins: list[int] = []
        done = 0
        for match in pattern.finditer(self.text):
            new = replacement if isinstance(replacement, str) else replacement(match)
            if new == match[0]:
                continue
            parts += [self.text[done : match.start()], new]
            origins += self.origins[done : match.start()] + [self.origins[match.start()]] * len(new)
            done = match.end()
        self.text = "".join(parts) + self.text[done:]
        self.origins = origins + self.origins[done:]
