"""POST /mcp: hands an aiohttp request to the MCP library's ASGI application."""

import asyncio
import re
from collections.abc import AsyncIterator, MutableMapping
from functools import partial
from itertools import islice
from typing import Any, cast

from aiohttp import web
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings

from ..access.guard import bearer, judged
from ..agents.bodies import fault_in, parsed, read_body
from ..agents.protocol import CLIENT_HEADER
from ..agents.server import CALLER, mcp_server
from ..agents.tool import Caller
from ..line.switchboard import Switchboard
from ..refusal import Refusal

Message = MutableMapping[str, Any]
# No tool has more.
MAX_ARGUMENTS = 10


class McpRoute:
    def __init__(self, switchboard: Switchboard) -> None:
        self._switchboard = switchboard
        self._manager = StreamableHTTPSessionManager(
            mcp_server(switchboard),
            stateless=True,
            json_response=True,
            json_cancel_on_disconnect=True,
            # The guard checks Host and Origin, for every route alike.
            security_settings=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        )

    async def lifetime(self, app: web.Application) -> AsyncIterator[None]:
        async with self._manager.run():
            yield

    async def post(self, request: web.Request) -> web.StreamResponse:
        client = request.headers.get(CLIENT_HEADER, "")
        client, sent = client if re.fullmatch("[0-9a-f]{16}", client) else "", await read_body(request)
        if refused := _refused_arguments(parsed(sent)):
            return web.json_response(refused)
        caller = Caller(self._switchboard, bearer(request), client, len(sent), partial(judged, request))
        unread: list[Message] = [{"type": "http.request", "body": sent}]
        response, body = web.Response(), bytearray()

        async def receive() -> Message:
            # When the client goes, aiohttp cancels this handler, so there is no disconnect to report.
            return unread.pop() if unread else await asyncio.Future[Message]()

        async def send(message: Message) -> None:
            if message["type"] == "http.response.start":
                response.set_status(message["status"])
                response.headers.extend((name.decode(), value.decode()) for name, value in message["headers"])
            else:
                body.extend(message.get("body", b""))

        # Only JSON is spoken here, so a bare `curl -d` need not say so.
        headers = {name.lower(): value for name, value in request.raw_headers}
        headers |= {b"content-type": b"application/json", b"accept": b"application/json, text/event-stream"}
        scope = {
            "type": "http",
            "method": "POST",
            "path": "/mcp",
            "query_string": b"",
            "headers": [*headers.items()],
        }
        await self._manager.handle_request(scope | {CALLER: caller}, receive, send)

        response.body = bytes(body)
        try:
            await response.prepare(request)
            await response.write_eof()
        except ConnectionError:
            return response
        if caller.on_delivered:
            caller.on_delivered()
        return response


def _refused_arguments(message: object) -> Message | None:
    """The library would call these a parse error, which names no cause and answers no request."""
    if not (fault := fault_in(message)):
        return None
    match message:
        case {"method": "tools/call", "id": int() | str() as request_id, "params": {"arguments": dict()}}:
            arguments: dict[str, object] = cast(Any, message)["params"]["arguments"]
            # Wrapped as deep as it lies in the message.
            name = next((name for name, value in islice(arguments.items(), MAX_ARGUMENTS) if fault_in([[[value]]])), "")
            place = name[:40] if name.isidentifier() else "arguments"
            text = f"422 {place}: {fault}. Nothing was done: mend it and call again."
            result = {"content": [{"type": "text", "text": text}], "isError": True, "resultType": "complete"}
            return {"jsonrpc": "2.0", "id": request_id, "result": result}
        case _:
            raise Refusal(422, f"The request cannot be used: {fault}.")
