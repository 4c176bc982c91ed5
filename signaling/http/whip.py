"""WHIP (RFC 9725): an offer in, an answer out, and an address to DELETE. Here audio flows both ways."""

from collections.abc import Sequence

from aiohttp import web

from ...media.offer import BadOffer
from ...media.webrtc import WebRtcTransport
from ..calls.refusal import Refusal
from ..switchboard import Switchboard
from .guard import require_person

MAX_OFFER_BYTES = 64 * 1024


class Whip:
    def __init__(self, switchboard: Switchboard, media_addresses: Sequence[str]) -> None:
        self._board = switchboard
        self._media_addresses = media_addresses

    async def post(self, request: web.Request) -> web.Response:
        room = request.match_info["room"].lower()
        require_person(request, self._board.access, room)
        line = await self._board.line(room)
        if request.content_type != "application/sdp":
            raise Refusal(415, "Send the offer with `Content-Type: application/sdp`.")
        offer = await request.clone(client_max_size=MAX_OFFER_BYTES).read()
        transport = WebRtcTransport(self._media_addresses)
        try:
            answer = await transport.answer(offer.decode("utf-8-sig", "replace"))
            # The call may have ended meanwhile.
            connection = self._board.line_of(line.log).connections.connect(transport, transport.only_listens)
        except BaseException as error:
            await transport.close()
            if isinstance(error, BadOffer):
                raise Refusal(400, f"The offer cannot be used: {error}.") from None
            raise
        location = {"Location": f"/r/{room}/whip/{connection}"}
        return web.Response(status=201, body=answer.encode(), content_type="application/sdp", headers=location)

    async def delete(self, request: web.Request) -> web.Response:
        """The address cannot be guessed, so knowing it is the right to use it."""
        line = await self._board.line(request.match_info["room"].lower())
        if not line.connections.disconnect(request.match_info["connection"]):
            raise Refusal(404, "There is no such connection. It may have closed already.")
        return web.Response()
