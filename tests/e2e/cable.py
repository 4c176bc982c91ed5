"""A page's way to the server, which a test can cut and mend."""

import asyncio
import re
from contextlib import asynccontextmanager, suppress

from tests.e2e.visit import NO_WEBRTC, visiting

NETWORK_ERROR = re.compile("net::ERR_|WebSocket connection to")


class Cable:
    def __init__(self, port):
        self._port = port
        self._whole = True
        self._ends = set()

    def cut(self):
        self._whole = False
        for end in self._ends:
            end.transport.abort()
        self._ends.clear()

    def mend(self):
        self._whole = True

    async def carry(self, from_page, to_page):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self._port)
        self._ends |= {to_page, to_server}
        if not self._whole:
            self.cut()
        await asyncio.gather(_copy(from_page, to_server), _copy(from_server, to_page))


async def _copy(reader, writer):
    with suppress(ConnectionError):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
    writer.close()


@asynccontextmanager
async def visiting_by_cable(server, folder, *scripts, **options):
    """With no WebRTC, the audio goes through the cable too."""
    cable = Cable(server.port)
    async with (
        await asyncio.start_server(cable.carry, "127.0.0.1", 0) as listener,
        visiting(server, folder, NO_WEBRTC, *scripts, **options) as visit,
    ):
        port = listener.sockets[0].getsockname()[1]
        await visit.page.goto(re.sub(r"//[^/]+", f"//127.0.0.1:{port}", visit.created["human_url"], count=1))
        try:
            yield visit, cable
        finally:
            cable.cut()
        # First, since the page goes on trying until then.
        await visit.page.close()
        visit.errors[:] = [error for error in visit.errors if not NETWORK_ERROR.search(error)]
