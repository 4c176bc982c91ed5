"""The log, which goes to standard error."""

import logging
import re

_SECRET = re.compile(r"(?i)(invite=|bearer )[^\s&'\"]+")


class _WithoutSecrets(logging.Formatter):
    """sayline logs none itself, but a library quotes the request that it could not parse."""

    def format(self, record: logging.LogRecord) -> str:
        return _SECRET.sub(r"\1…", super().format(record))


def start() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_WithoutSecrets("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("sayline").setLevel(logging.INFO)
