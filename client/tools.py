from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager
from typing import Any, cast

import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

# No tool waits longer than 50 s.
_TIMEOUT_S = 70.0


class ToolError(Exception):
    """A tool refused. `code` is the number that its message starts with, such as 410 for a call that is over."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.code = int(message[:3])


class Tools:
    """Get one from `connect`."""

    def __init__(self, client: Client) -> None:
        self._client = client

    async def call(self, tool: str, /, **arguments: object) -> dict[str, Any]:
        result = await self._client.call_tool(tool, arguments)
        if result.is_error:
            raise ToolError("".join(part.text for part in result.content if isinstance(part, types.TextContent)))
        return result.structured_content


@asynccontextmanager
async def connect(url: str = "http://127.0.0.1:7295/mcp", key: str | None = None) -> AsyncGenerator[Tools]:
    """`key` is the owner key. An agent that has an operator invite needs none."""
    headers = {"Authorization": f"Bearer {key}"} if key else None
    try:
        async with (
            httpx2.AsyncClient(headers=headers, timeout=_TIMEOUT_S) as http,
            Client(streamable_http_client(url, http_client=http)) as client,
        ):
            yield Tools(client)
    except ExceptionGroup as group:
        # The MCP client's task groups wrap whatever passes through them, which would hide it from `except`.
        errors: Sequence[Exception] = group.exceptions
        while len(errors) == 1 and isinstance(errors[0], ExceptionGroup):
            errors = cast(ExceptionGroup[Exception], errors[0]).exceptions
        if len(errors) == 1:
            raise errors[0] from errors[0].__cause__
        raise
