"""Sends a ring to the address of `notify_url`."""

import asyncio
import logging
from collections.abc import Collection
from dataclasses import dataclass, field

import httpx2

from ...pipeline.language import language_of
from .ringing import Ring

log = logging.getLogger(__name__)

TIMEOUT_S = 10.0
PAUSES_S = (5.0, 30.0)


@dataclass(frozen=True)
class Notifier:
    url: str = field(default="", repr=False)
    """Whoever knows an ntfy topic can read it, so this stays out of the log."""
    as_json: bool = False
    carries: Collection[str] = ()

    async def send(self, ring: Ring, lang: str, link: str) -> None:
        if not self.url:
            return
        text, headers = language_of(lang).work.rings[ring.reason], {"Title": "sayline"}
        fields: dict[str, str] = {"reason": ring.reason}
        if "text" in self.carries:
            text = f"{text} {': '.join(filter(None, (ring.label, ring.text)))}".strip()
        if "link" in self.carries:
            headers["Click"] = fields["link"] = link
        for pause_s in (*PAUSES_S, None):
            try:
                # Making a client reads the system's certificates.
                async with await asyncio.to_thread(httpx2.AsyncClient, timeout=TIMEOUT_S) as http:
                    if self.as_json:
                        response = await http.post(self.url, json={"text": text} | fields)
                    else:
                        response = await http.post(self.url, content=text.encode(), headers=headers)
            except httpx2.HTTPError as error:
                cause, may_pass = type(error).__name__, True
            else:
                if response.is_success:
                    return
                cause, may_pass = f"HTTP {response.status_code}", response.is_server_error
            if pause_s is None or not may_pass:
                log.warning("A ring was not sent (%s). Check --notify-url and --notify-format.", cause)
                return
            await asyncio.sleep(pause_s)
