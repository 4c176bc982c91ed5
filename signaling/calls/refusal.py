from typing import Literal


class Refusal(Exception):
    """An error for the caller: a code, then the cause and what to do about it."""

    def __init__(self, code: Literal[400, 401, 403, 404, 409, 410, 415, 422, 429, 503], message: str) -> None:
        super().__init__(f"{code} {message}")
        self.code = code
        self.message = message
