"""What takes a call to a phone: its link as a QR code, and the certificate to trust."""

from collections.abc import Callable

import segno
from aiohttp import web

from ..access.guard import require_person
from ..line.switchboard import Switchboard
from ..refusal import Refusal

Authority = Callable[[], bytes | None]
"""The certificate, as DER, of the authority behind one that sayline made. It changes when that is renewed."""


class Phone:
    def __init__(self, switchboard: Switchboard, authority: Authority | None) -> None:
        self._switchboard = switchboard
        self._authority = authority or (lambda: None)

    async def link(self, request: web.Request) -> web.Response:
        access, room = self._switchboard.access, request.match_info["room"].lower()
        require_person(request, access, room)
        await self._switchboard.line(room)
        link, is_lan = access.phone_link(room), access.base_url == access.lan_url
        return web.json_response(
            {
                "link": link,
                "qr": _qr_rows(link) if link else [],
                "lan": is_lan,
                "self_made": is_lan and self._authority() is not None,
            }
        )

    async def certificate(self, request: web.Request) -> web.Response:
        """No secret: every TLS handshake shows it."""
        if not (authority := self._authority()):
            raise Refusal(404, "This server has made no certificate. It makes one with --lan and no --tls-cert.")
        # By this type iOS offers to install it.
        return web.Response(body=authority, content_type="application/x-x509-ca-cert")


def _qr_rows(link: str) -> list[str]:
    """A square of modules, in which "1" is dark."""
    return ["".join(map(str, row)) for row in segno.make_qr(link).matrix_iter(border=4)]
