"""The WebSocket that carries audio where WebRTC cannot. It has one of its own, so that no replay delays a frame."""

import asyncio
from contextlib import suppress

from aiohttp import WSCloseCode, WSMsgType, web

from ...media.websocket import HEARD_FRAME_BYTES, SocketTransport
from ..access.guard import require_person
from ..line.switchboard import Switchboard
from ..refusal import Refusal

MAX_MESSAGE_BYTES = 2 * HEARD_FRAME_BYTES
# A peer that has stopped reading is not waited for.
CLOSE_S = 1.0


class _Channel:
    def __init__(self, socket: web.WebSocketResponse) -> None:
        self._socket = socket

    async def send(self, message: bytes) -> None:
        await self._socket.send_bytes(message)

    async def receive(self) -> bytes | str:
        message = await self._socket.receive()
        if message.type not in (WSMsgType.BINARY, WSMsgType.TEXT):
            raise ConnectionResetError
        return message.data


class AudioSockets:
    def __init__(self, switchboard: Switchboard) -> None:
        self._switchboard = switchboard

    async def get(self, request: web.Request) -> web.StreamResponse:
        room = request.match_info["room"].lower()
        require_person(request, self._switchboard.access, room)
        line = await self._switchboard.line(room)
        await line.until_not_ending()
        socket = web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES, compress=False)
        transport = SocketTransport(_Channel(socket))
        fault = ""
        with suppress(ConnectionError, TimeoutError):
            await socket.prepare(request)
            try:
                # The call may have ended meanwhile.
                line = self._switchboard.line_of(line.log)
                name = line.connect(transport, "listen" in request.query, stands_in=True)
            except Refusal as refusal:
                # A page cannot read why an upgrade was refused.
                fault = refusal.message
            else:
                try:
                    await socket.send_json({"connection": name})
                    await transport.finished.wait()
                finally:
                    line.disconnect(name)
            async with asyncio.timeout(CLOSE_S):
                if fault := fault or transport.fault:
                    await socket.send_json({"error": fault})
                await socket.close(code=WSCloseCode.POLICY_VIOLATION if fault else WSCloseCode.OK)
        return socket
