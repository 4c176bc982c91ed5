from collections import Counter
from typing import Literal

Code = Literal[400, 401, 403, 404, 409, 410, 413, 415, 422, 429, 503]

# How the 503 begins that does not pass by itself.
CANNOT_STORE = "The server cannot store anything"

# How many have gone out, by way and code.
sent: Counter[tuple[Literal["http", "tool"], int]] = Counter()


class Refusal(Exception):
    """An error for the caller: a code, then the cause and what to do about it."""

    def __init__(self, code: Code, message: str, retry_after_s: int | None = None) -> None:
        super().__init__(f"{code} {message}")
        self.code = code
        self.message = message
        self.retry_after_s = 2 if code == 503 else retry_after_s


class WrongCredential(Refusal):
    """Of a key, an invite or a session that may have been a guess."""

    def __init__(self, code: Code, message: str, given: str) -> None:
        super().__init__(code, message)
        self.given = given
