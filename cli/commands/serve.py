"""`sayline serve`: puts the parts together, and runs them until a signal comes."""

import argparse
import asyncio
import dataclasses
import logging
from contextlib import AsyncExitStack, closing

from aiohttp import web

from ...signaling.http.app import make_runner
from ...signaling.line.limits import Limits, Voicebot
from ...signaling.line.switchboard import Switchboard
from ...signaling.storage.database import Store
from .. import data_dir, exiting, process
from ..lan.site import LanSite
from ..memory import keep_tidy
from ..serving import listen, run_until_signal, url_of
from ..settings import Settings
from ..settings.lan import LanSettings
from ..settings.speech import load_engines
from ..settings.values import flag
from ..settings.voicebot import open_mind
from .ready import announce

log = logging.getLogger(__name__)


def run(settings: Settings, flags: argparse.Namespace) -> None:
    run_until_signal(_serve(settings))


async def _serve(settings: Settings) -> None:
    async with AsyncExitStack() as stack:
        # The port comes first: a busy one should not be found out after a download.
        listener = stack.enter_context(listen(settings.host, settings.port))
        port = listener.getsockname()[1]
        stack.enter_context(data_dir.lock(settings))
        local_url = url_of(settings.host, port, "127.0.0.1")
        lan = stack.enter_context(closing(LanSite(settings))) if settings.lan else None
        _warn_of_lan_settings(settings)
        lan_url, plain_url = lan.url if lan else "", url_of(settings.host, port, "localhost")
        access = data_dir.claim(settings, settings.public_url or lan_url or plain_url, local_url, lan_url, plain_url)
        store = stack.enter_context(closing(Store(settings.data_dir / "calls.db")))
        limits = Limits(**{field.name: getattr(settings, field.name) for field in dataclasses.fields(Limits)})
        voicebot = Voicebot(settings.voicebot_name, settings.bridging, settings.holding_s)
        langs = [*dict.fromkeys([*settings.voices, settings.lang])]
        switchboard = Switchboard(
            store, access, limits, settings.lang, langs, settings.patience, voicebot, settings.notes_url
        )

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
        stack.enter_context(exiting.if_frozen(exiting.FROZEN_AFTER_S * settings.workers))
        announce(access, local_url, lan)
        await keep_tidy(switchboard, engines.scheduler)


def _warn_of_lan_settings(settings: Settings) -> None:
    if "lan" not in settings.model_fields_set:
        for name in sorted(settings.model_fields_set & LanSettings.model_fields.keys()):
            log.warning("%s does nothing without --lan.", flag(name))
    if settings.lan and settings.media_address and all(address.is_loopback for address in settings.media_address):
        log.warning("Other devices cannot reach --media-address, so they get no WebRTC. Add one that they can reach.")
