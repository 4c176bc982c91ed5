"""WHIP (RFC 9725): an offer in, an answer out, and an address to PATCH and DELETE. Here audio flows both ways."""

import re
from collections.abc import Sequence
from weakref import WeakValueDictionary

from aiohttp import web

from ...media.webrtc.candidates import Paths, sdp_lines
from ...media.webrtc.ice import Reach
from ...media.webrtc.offer import BadOffer
from ...media.webrtc.transport import WebRtcTransport
from ...media.webrtc.udp_ports import NoPort
from ..access.guard import invite_of, require_person
from ..line.line import Line
from ..line.switchboard import Switchboard
from ..refusal import Refusal

MAX_OFFER_BYTES = 64 * 1024
FRAGMENT = "application/trickle-ice-sdpfrag"
GONE = "There is no such connection. It may have closed already."


class Whip:
    def __init__(self, switchboard: Switchboard, media_addresses: Sequence[str], reach: Reach) -> None:
        self._switchboard = switchboard
        self._media_addresses = media_addresses
        self._reach = reach
        self._transports = WeakValueDictionary[tuple[str, str], WebRtcTransport]()

    async def options(self, request: web.Request) -> web.Response:
        """For a client that gathers its candidates before it offers. A preflight has no invite, and gets none."""
        headers = [("Accept-Post", "application/sdp")]
        if invite_of(request):
            await self._persons_line(request)
            headers += self._links()
        return web.Response(headers=headers)

    async def get(self, request: web.Request) -> web.Response:
        await self._persons_line(request)
        return web.Response(status=204)

    async def get_connection(self, request: web.Request) -> web.Response:
        self._paths(request)
        return web.Response(status=204)

    async def connection_options(self, request: web.Request) -> web.Response:
        self._paths(request)
        return web.Response(headers={"Accept-Patch": FRAGMENT})

    async def post(self, request: web.Request) -> web.Response:
        line = await self._persons_line(request)
        await line.until_not_ending()
        if request.content_type != "application/sdp":
            raise Refusal(415, "Send the offer with `Content-Type: application/sdp`.")
        offer = await request.clone(client_max_size=MAX_OFFER_BYTES).read()
        transport = WebRtcTransport(self._media_addresses, self._reach)
        try:
            answer = await transport.answer(offer.decode("utf-8-sig", "replace"), line.live.connection is not None)
            # The call may have ended meanwhile.
            connection = self._switchboard.line_of(line.log).connect(transport, transport.only_listens)
        except BaseException as error:
            await transport.close()
            if isinstance(error, BadOffer):
                raise Refusal(400, f"The offer cannot be used: {error}.") from None
            if isinstance(error, NoPort):
                raise Refusal(503, str(error)) from None
            raise
        room = line.call.room
        self._transports[room, connection] = transport
        headers = [("Location", f"/r/{room}/whip/{connection}"), *self._links()]
        return web.Response(status=201, body=answer.encode(), content_type="application/sdp", headers=headers)

    async def patch(self, request: web.Request) -> web.Response:
        """The caller's later candidates."""
        paths = self._paths(request)
        if request.content_type != FRAGMENT:
            raise Refusal(415, f"Send candidates with `Content-Type: {FRAGMENT}`.")
        fragment = (await request.clone(client_max_size=MAX_OFFER_BYTES).read()).decode("utf-8-sig", "replace")
        if paths.restarts(fragment):
            raise Refusal(422, "A connection cannot restart ICE. Send a new offer, which takes over.")
        try:
            await paths.add_remote(fragment)
        except BadOffer as error:
            raise Refusal(400, f"The fragment cannot be used: {error}.") from None
        return web.Response(status=204)

    async def candidates(self, request: web.Request) -> web.Response:
        """The server's later candidates, for which WHIP has no way."""
        paths = self._paths(request)
        if not re.fullmatch("[0-9]{1,4}", known := request.query.get("known", "0")):
            raise Refusal(400, "`known` is the number of candidates that this address has given so far.")
        await paths.more_than(int(known))
        return web.Response(text=sdp_lines(paths.found[int(known) :], paths.complete), content_type=FRAGMENT)

    async def delete(self, request: web.Request) -> web.Response:
        """The address cannot be guessed, so knowing it is the right to use it."""
        line = await self._switchboard.line(request.match_info["room"].lower())
        if not line.disconnect(request.match_info["connection"], on_purpose=True):
            raise Refusal(404, GONE)
        return web.Response()

    async def _persons_line(self, request: web.Request) -> Line:
        room = request.match_info["room"].lower()
        require_person(request, self._switchboard.access, room)
        return await self._switchboard.line(room)

    def _paths(self, request: web.Request) -> Paths:
        transport = self._transports.get((request.match_info["room"].lower(), request.match_info["connection"]))
        if not (transport and transport.paths):
            raise Refusal(404, GONE)
        return transport.paths

    def _links(self) -> list[tuple[str, str]]:
        given = self._reach.credentials()
        login = f'; username="{given.username}"; credential="{given.password}"'
        return [
            *(("Link", f'<{server}>; rel="ice-server"') for server in self._reach.stun),
            *(("Link", f'<{server}>; rel="ice-server"{login}') for server in self._reach.turn),
        ]
