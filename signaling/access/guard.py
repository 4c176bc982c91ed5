"""What every request must pass, and who it is from."""

import asyncio
import hmac
import logging
import re
from collections.abc import Callable, Sequence
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from ..refusal import Refusal, WrongCredential
from .credentials import Access
from .rate_limits import Allowance, Guesses, Network, client_of

log = logging.getLogger(__name__)

STAGE_ROUTE = "stage"
INVALID_REQUEST = -32600
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; media-src 'self'; frame-src 'self'; manifest-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    # The page's address holds the invite.
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Earlier versions kept the home invite in this cookie, which browsers send to every port of the host.
_OLD_COOKIE = re.compile(r"(?:^|;) *(sayline_[0-9]{0,5})=")


class Rotation:
    """Follows `sayline rotate`, and throws out whoever came in by a home invite that is void now."""

    def __init__(self, access: Access, clear_home: Callable[[bool], None]) -> None:
        """`clear_home` is told whether the home invite has just changed."""
        self._access = access
        self._clear_home = clear_home
        self._at_home: dict[asyncio.Task[Any], asyncio.Transport] = {}

    def came_home(self, request: web.Request) -> None:
        """The request was let in by the home invite."""
        if (task := asyncio.current_task()) and request.transport:
            self._at_home[task] = request.transport

    def request_done(self) -> None:
        if task := asyncio.current_task():
            self._at_home.pop(task, None)

    def follow(self) -> None:
        """Before every request, so that none is judged by what the files held earlier."""
        access = self._access
        key, salt = access.key, access.home_salt
        access.read_again()
        if access.key != key:
            log.info("The owner key was rotated.")
        if access.home_salt != salt:
            log.info("The home invite was rotated.")
            for task, transport in self._at_home.items():
                transport.abort()
                task.cancel()
        # Not only on a change, which may have come while no server ran.
        self._clear_home(access.home_salt != salt)


class Guard:
    def __init__(self, rotation: Rotation, access: Access, proxies: Sequence[Network]) -> None:
        self.access = access
        self.proxies = proxies
        self.rotation = rotation
        # Counted apart, so that only wrong keys can ever stand in the way of the right one.
        self.keys, self.handles = Guesses("keys"), Guesses("invites and sessions")
        # A page sends one offer, and one more for each change of network.
        self.offers = Allowance("offers", burst=30, per_s=2)
        self.requests = Allowance("requests", burst=200, per_s=10)

    @web.middleware
    async def middleware(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        request[_GUARD] = self
        try:
            self.rotation.follow()
            _check_host(request, self.access)
            # The sandboxed stage has no origin, and may ask for its own files only.
            is_stage = request.match_info.route.name == STAGE_ROUTE and request.headers.get("Origin") == "null"
            if "Origin" in request.headers and not is_stage and not _is_own_origin(request, self.access):
                raise Refusal(403, "The request comes from another site's page. Use sayline's own page.")
            return await _within_size(request, handler)
        except Refusal as error:
            refusal = judged(request, error)
            if refusal.code != 429 or not refusal.retry_after_s:
                resource = request.match_info.route.resource
                log.info("%s %s: %s", request.method, resource.canonical if resource else "", refusal)
            if request.path.rstrip("/") == "/mcp" and refusal.code in (413, 422):
                # MCP clients show the cause only if it comes in this form.
                fault = {"code": INVALID_REQUEST, "message": str(refusal)}
                return web.json_response({"jsonrpc": "2.0", "id": None, "error": fault}, status=refusal.code)
            return web.Response(status=refusal.code, body=f"{refusal}\n".encode(errors="replace"), headers=_TEXT)
        finally:
            self.rotation.request_done()

    def client(self, request: web.Request) -> str:
        return client_of(request.remote or "", request.headers.getall("X-Forwarded-For", ()), self.proxies)


_GUARD = web.RequestKey("guard", Guard)
_KEY_REFUSAL = web.RequestKey("key refusal", Refusal)
_RETRY_AFTER_S = web.RequestKey("retry after", int)
_TEXT = {"Content-Type": "text/plain; charset=utf-8"}


async def _within_size(request: web.Request, handler: Handler) -> web.StreamResponse:
    limit = request.client_max_size
    try:
        if (request.content_length or 0) > limit:
            raise Refusal(413, f"The request's size is over {limit} bytes, the limit. Nothing was done: send less.")
        return await handler(request)
    except web.HTTPRequestEntityTooLarge as error:
        raise Refusal(413, f"{(error.text or '').rstrip('.')}. Nothing was done: send less.") from None


def judged(request: web.Request, refusal: Refusal) -> Refusal:
    """Counts a wrong credential, and gives the refusal to answer with."""
    guard = request[_GUARD]
    if refusal.code == 401:
        refusal = request.get(_KEY_REFUSAL, refusal)
    elif isinstance(refusal, WrongCredential):
        client, given = guard.client(request), refusal.given
        refusal = guard.handles.refusal(client, given) or refusal
        guard.handles.count(client, given)
    if refusal.retry_after_s:
        request[_RETRY_AFTER_S] = refusal.retry_after_s
    return refusal


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    if _RETRY_AFTER_S in request:
        response.headers["Retry-After"] = str(request[_RETRY_AFTER_S])
    for name in set(_OLD_COOKIE.findall(request.headers.get("Cookie", ""))):
        response.headers.add("Set-Cookie", f"{name}=; Max-Age=0; Path=/")


def _check_host(request: web.Request, access: Access) -> None:
    """A site can point a name of its own at this machine (DNS rebinding). It cannot do that with an address."""
    try:
        name = urlsplit(f"//{request.host}").hostname or ""
        if name not in (
            "localhost",
            urlsplit(access.base_url).hostname,
            urlsplit(access.lan_url).hostname,
        ):
            ip_address(name)
    except ValueError:
        raise Refusal(
            403, "This server does not go by the name in the Host header. Set it with --public-url or --lan-name."
        ) from None


def _is_own_origin(request: web.Request, access: Access) -> bool:
    return request.headers.get("Origin", "").lower() in (
        f"{request.scheme}://{request.host}".lower(),
        access.base_url,
    )


def bearer(request: web.Request) -> str | None:
    """What may be the owner key. From a client that has guessed too often, one that could be a guess is left out."""
    guard, token = request[_GUARD], _token(request)
    if not token or hmac.compare_digest(token.encode(errors="replace"), guard.access.strong_key.encode()):
        return token
    client = guard.client(request)
    if refusal := guard.keys.refusal(client, token):
        request[_KEY_REFUSAL] = refusal
        return None
    if not guard.access.is_owner(token):
        guard.keys.count(client, token)
    return token


def _token(request: web.Request) -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").strip().partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def is_local(request: web.Request, access: Access) -> bool:
    """From the server's own machine. Behind a proxy every request may seem so, and none counts."""
    has_proxy = access.reach != "this machine" and access.base_url != access.lan_url
    is_direct = not (has_proxy or "X-Forwarded-For" in request.headers)
    return is_direct and request.remote is not None and ip_address(request.remote).is_loopback


def invite_of(request: web.Request) -> str:
    return request.query.get("invite") or _token(request) or ""


def require_person(request: web.Request, access: Access, room: str) -> None:
    guard = request[_GUARD]
    try:
        if access.role_of(room, invite_of(request)) != "person":
            raise Refusal(
                403,
                f"This invite is for an agent. Give it to yours, which passes it to `join` at {access.near_url}/mcp.",
            )
        # By invite, so that a rotation leaves the new one a whole allowance.
        (guard.offers if request.path.endswith("/whip") else guard.requests).take(access.invite(room, "person"))
    except Refusal as refusal:
        raise judged(request, refusal) from None
    if room == access.home_room:
        guard.rotation.came_home(request)
