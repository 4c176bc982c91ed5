"""Tool calls as lone HTTP requests. With no handshake, there is nothing to lose when the server restarts."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

import httpx2

from .address import Address
from .errors import NoServer, ToolError

Json = dict[str, Any]

FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.1, 2.0
# The others would take effect twice if only their answer was lost. A `say` has its `id`, and a second `join`
# takes the place of the first.
_REPEATABLE = {"join", "next", "say", "status", "leave"}
# The last two come from a proxy whose server is down.
_UNAVAILABLE = (503, 502, 504)


class Wire:
    def __init__(self, locate: Callable[[], Address], retry_s: float) -> None:
        self.retry_s = retry_s
        self._locate = locate
        self._address = locate()
        self._http = self._address.http()

    async def aclose(self) -> None:
        await self._http.aclose()

    async def call(self, tool: str, /, **arguments: object) -> Json:
        deadline, pause_s = None, FIRST_PAUSE_S
        while True:
            try:
                return await self._post(tool, arguments)
            except (ToolError, httpx2.TransportError) as error:
                deadline = deadline or time.monotonic() + self.retry_s
                if time.monotonic() >= deadline or not _may_retry(tool, error):
                    if isinstance(error, ToolError | NoServer):
                        raise
                    raise NoServer(self._address.url, str(error) or type(error).__name__) from error
            await asyncio.sleep(min(pause_s, deadline - time.monotonic()))
            pause_s = min(2 * pause_s, LONGEST_PAUSE_S)
            # It may come back on another port.
            self._address = self._locate()

    async def hook(self, route: str, body: Json) -> Json:
        """It is sent once, and waits for as long as the server does."""
        address = self._address
        address.require_running()
        url = f"{address.url.rstrip('/').removesuffix('/mcp')}/hooks/{route}"
        try:
            response = await self._http.post(url, json=body, headers=address.headers, timeout=None)
        except httpx2.TransportError as error:
            raise NoServer(address.url, str(error) or type(error).__name__) from error
        if not response.is_success:
            raise ToolError(response.text.strip())
        return response.json()

    async def _post(self, tool: str, arguments: Json) -> Json:
        self._address.require_running()
        # A turn that another result brought would count as known before the inbox has it.
        params = {"name": tool, "arguments": arguments, "_meta": {"sayline/no-turns": True}}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        response = await self._http.post(self._address.url, json=request, headers=self._address.headers)
        try:
            result = response.json()["result"]
            if result.get("isError"):
                raise ToolError("".join(part["text"] for part in result["content"]))
            return result["structuredContent"]
        except (ValueError, LookupError, TypeError, AttributeError):
            code = 500 if response.is_success else response.status_code
            text = " ".join(response.text[:300].removeprefix(str(code)).split())
            raise ToolError(f"{code} {self._address.url} gave no result of a sayline tool, but: {text}") from None


def _may_retry(tool: str, error: ToolError | httpx2.TransportError) -> bool:
    if isinstance(error, ToolError):
        return error.code == 503 or (error.code in _UNAVAILABLE and tool in _REPEATABLE)
    if isinstance(error, httpx2.UnsupportedProtocol | httpx2.LocalProtocolError):
        return False
    return tool in _REPEATABLE or isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
