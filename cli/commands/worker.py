"""`sayline worker`: the recogniser and the voices for call servers, until a signal comes."""

import argparse
import asyncio
from contextlib import AsyncExitStack

from aiohttp import web

from ...signaling.http.speech_worker import SpeechWorker
from .. import process
from ..assembly import load_engines
from ..settings import Settings, UsageError

# Wrong keys are not counted here, so the key must be out of reach of guessing.
MIN_KEY_CHARS = 16


def run(settings: Settings, flags: argparse.Namespace) -> None:
    if len(settings.speech_key.get_secret_value()) < MIN_KEY_CHARS:
        raise UsageError(
            f"A worker needs a key of {MIN_KEY_CHARS} characters or more. Make one with `openssl rand -hex 24`, and "
            "give it to the workers and the call servers as SAYLINE_SPEECH_KEY or --speech-key."
        )
    # One settings file may serve the call servers too.
    settings = settings.model_copy(update={"speech_url": ""})
    if not (settings.recognises_locally and settings.synthesises_locally):
        raise UsageError("A worker runs its own models. Give the settings of a speech service to `sayline serve`.")
    process.run_until_signal(_work(settings))


async def _work(settings: Settings) -> None:
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(process.listen(settings.host, settings.port))
        worker = SpeechWorker(settings.speech_key.get_secret_value())
        runner = worker.runner()
        await runner.setup()
        models = await stack.enter_async_context(AsyncExitStack())
        # Open requests get their time to end before the models go.
        stack.push_async_callback(runner.cleanup)
        await web.SockSite(runner, listener).start()
        engines = worker.engines = await load_engines(settings, models)
        process.after_loading()
        stack.enter_context(process.exit_if_frozen(process.FROZEN_AFTER_S * settings.workers))
        print(
            f"The worker is ready at {process.url_of(settings.host, listener.getsockname()[1], '127.0.0.1')}",
            flush=True,
        )
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(engines.fetch_the_rest(settings.lang))
            while True:
                await asyncio.sleep(process.TIDY_EVERY_S)
                await process.tidy_when_idle(engines.scheduler)
