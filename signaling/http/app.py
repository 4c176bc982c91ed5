"""The table of routes."""

from collections.abc import Sequence

from aiohttp import web
from pydantic import TypeAdapter, ValidationError

from ...media.webrtc.ice import DIRECT, Reach
from ...pipeline.engines import progress
from ..access.guard import STAGE_ROUTE, Guard, Rotation, add_headers, bearer
from ..access.rate_limits import Network
from ..agents.hooks.routes import Hooks
from ..agents.protocol import SKILL
from ..agents.pushes import Pushes
from ..line.switchboard import Switchboard
from ..monitoring.metrics import Metrics
from ..monitoring.slow_turns import log_if_slow
from ..page.app_files import AppFiles
from ..page.earlier import Earlier
from ..page.files import Pages
from ..page.images import Images
from ..page.phone import Authority, Phone
from ..page.socket import Sockets
from ..page.stage_files import StageFiles
from ..refusal import Refusal
from .audio_socket import AudioSockets
from .mcp_route import McpRoute
from .whip import Whip

MAX_BODY_BYTES = 2 * 1024 * 1024
_ROOMS = TypeAdapter(list[str])


def make_runner(
    switchboard: Switchboard,
    media_addresses: Sequence[str],
    authority: Authority | None = None,
    proxies: Sequence[Network] = (),
    reach: Reach = DIRECT,
) -> web.AppRunner:
    async def health(request: web.Request) -> web.Response:
        if switchboard.ready:
            return web.json_response({"status": "ok"})
        return web.json_response({"status": "starting", "doing": str(progress.current)}, status=503)

    async def delete(request: web.Request) -> web.Response:
        switchboard.access.require_owner(bearer(request))
        await switchboard.delete(request.match_info["room"].lower())
        return web.json_response({"ok": True})

    async def delete_many(request: web.Request) -> web.Response:
        switchboard.access.require_owner(bearer(request))
        try:
            rooms = _ROOMS.validate_json(await request.read())
        except ValidationError:
            raise Refusal(422, "Send the rooms to delete as a JSON list of strings.") from None
        return web.json_response({"refused": await switchboard.delete_many([room.lower() for room in rooms])})

    async def skill(request: web.Request) -> web.Response:
        return web.Response(text=SKILL, content_type="text/markdown")

    mcp, pages, whip = McpRoute(switchboard), Pages(switchboard), Whip(switchboard, media_addresses, reach)
    hooks, metrics = Hooks(switchboard), Metrics(switchboard)
    phone, earlier = Phone(switchboard, authority), Earlier(switchboard)
    app_files = AppFiles(switchboard.access)
    guard = Guard(Rotation(switchboard.access, switchboard.clear_home), switchboard.access, proxies)
    switchboard.observers.append(log_if_slow)
    app = web.Application(middlewares=[guard.middleware], client_max_size=MAX_BODY_BYTES)
    app.on_response_prepare.append(add_headers)
    app.on_response_prepare.append(metrics.count_refusal)
    app.cleanup_ctx.append(mcp.lifetime)
    app.add_routes(
        [
            web.get("/", pages.home),
            web.get("/healthz", health),
            web.get("/metrics", metrics.get),
            web.get("/skill.md", skill),
            web.get("/sayline.crt", phone.certificate),
            web.get("/app.webmanifest", app_files.manifest),
            web.get("/icon.png", app_files.icon),
            web.get("/quiet.wav", app_files.quiet),
            web.get("/static/{name:.+}", pages.asset),
            web.post("/mcp", mcp.post),
            web.post("/mcp/", mcp.post),
            web.post("/hooks/stop", hooks.stop),
            web.post("/hooks/permission", hooks.permission),
            web.post("/hooks/step", hooks.step),
            web.post("/hooks/wake", hooks.wake),
            web.post("/hooks/questions", hooks.questions),
            # Links that are cut short before the call's name.
            web.get("/r", pages.room),
            web.get("/r/", pages.room),
            web.get("/r/{room}", pages.room),
            web.delete("/r/{room}", delete),
            web.post("/delete", delete_many),
            web.get("/r/{room}/socket", Sockets(switchboard).get),
            web.get("/r/{room}/earlier", earlier.find),
            web.get("/r/{room}/earlier/{call}", earlier.read),
            web.post("/r/{room}/phone", phone.link),
            web.get("/r/{room}/audio", AudioSockets(switchboard).get),
            web.get("/r/{room}/pushes", Pushes(switchboard).get),
            web.get("/r/{room}/images/{name}", Images(switchboard).get),
            web.get("/r/{room}/stage/{token}/{name:.+}", StageFiles(switchboard).get, name=STAGE_ROUTE),
            web.post("/r/{room}/whip", whip.post),
            web.options("/r/{room}/whip", whip.options),
            web.get("/r/{room}/whip", whip.get),
            web.get("/r/{room}/whip/{connection}", whip.get_connection),
            web.options("/r/{room}/whip/{connection}", whip.connection_options),
            web.patch("/r/{room}/whip/{connection}", whip.patch),
            web.get("/r/{room}/whip/{connection}/candidates", whip.candidates),
            web.delete("/r/{room}/whip/{connection}", whip.delete),
        ]
    )
    # No access log: it would record every invite. Cancellation is how a waiting `next` learns that its client went.
    return web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=2.0, auto_decompress=False)
