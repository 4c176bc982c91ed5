"""`sayline serve`: runs the server until a signal comes."""

import argparse
import asyncio
import logging
from contextlib import AsyncExitStack, closing, suppress

from aiohttp import web

from ...pipeline.engines.scheduling.scheduler import Scheduler
from ...signaling.access.lan import LanSite
from ...signaling.calls import events as ev
from ...signaling.calls.call import Call
from ...signaling.http.app import make_runner
from ...signaling.line.switchboard import Switchboard
from ...signaling.storage import data_dir
from ...signaling.storage.database import Store
from .. import extras, process
from ..assembly import load_engines, new_switchboard, open_mind
from ..settings import Settings
from ..settings.network import LanSettings
from ..settings.values import flag
from .ready import announce

log = logging.getLogger(__name__)


def run(settings: Settings, flags: argparse.Namespace) -> None:
    if settings.notes_url:
        extras.require("redis", "--notes-url")
    process.run_until_signal(_serve(settings))


async def _serve(settings: Settings) -> None:
    async with AsyncExitStack() as stack:
        # The port comes first: a busy one should not be found out after a download.
        listener = stack.enter_context(process.listen(settings.host, settings.port))
        port = listener.getsockname()[1]
        stack.enter_context(data_dir.lock(settings))
        local_url = process.url_of(settings.host, port, "127.0.0.1")
        lan = stack.enter_context(closing(LanSite(settings))) if settings.lan else None
        _warn_of_lan_settings(settings)
        lan_url, plain_url = lan.url if lan else "", process.url_of(settings.host, port, "localhost")
        access = data_dir.claim(settings, settings.public_url or lan_url or plain_url, local_url, lan_url, plain_url)
        store = stack.enter_context(closing(Store(settings.data_dir / "calls.db")))
        switchboard = new_switchboard(settings, store, access)

        runner = make_runner(
            switchboard,
            [str(address) for address in settings.media_address],
            authority=lan.authority if lan else None,
            proxies=settings.trusted_proxy,
            reach=settings.reach,
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.SockSite(runner, listener).start()
        if lan:
            await stack.enter_async_context(lan.serving(runner))

        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(switchboard.open_logs())
            engines = await load_engines(settings, stack)
            mind = await open_mind(settings, engines.scheduler, stack)
        await stack.enter_async_context(switchboard.running(engines, mind))
        process.after_loading()
        stack.enter_context(process.exit_if_frozen(process.FROZEN_AFTER_S * settings.workers))
        announce(access, local_url, lan)
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(engines.fetch_the_rest(settings.lang))
            await _keep_tidy(switchboard, engines.scheduler)


async def _keep_tidy(switchboard: Switchboard, scheduler: Scheduler) -> None:
    """Gives memory back after each call and now and then, in a moment when nobody speaks. It never returns."""
    call_ended = asyncio.Event()

    def observe(call: Call, entry: ev.Entry) -> None:
        if isinstance(entry.event, ev.Ended):
            call_ended.set()

    def is_quiet() -> bool:
        return not any(line.live.speaking or line.live.hearing is not None for line in switchboard.lines)

    switchboard.observers.append(observe)
    while True:
        with suppress(TimeoutError):
            async with asyncio.timeout(process.TIDY_EVERY_S):
                await call_ended.wait()
        call_ended.clear()
        await asyncio.sleep(process.IDLE_LOOK_S)
        await process.tidy_when_idle(scheduler, is_quiet)


def _warn_of_lan_settings(settings: Settings) -> None:
    if "lan" not in settings.model_fields_set:
        for name in sorted(settings.model_fields_set & LanSettings.model_fields.keys()):
            log.warning("%s does nothing without --lan.", flag(name))
    if settings.lan and settings.media_address and all(address.is_loopback for address in settings.media_address):
        log.warning("Other devices cannot reach --media-address, so they get no WebRTC. Add one that they can reach.")
