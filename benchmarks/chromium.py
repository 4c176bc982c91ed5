"""A person in a real Chromium, with its gain control, noise suppression and jitter buffer."""

import shutil
import tempfile
import time
import wave
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..cli.settings import UsageError
from ..media.audio import Pcm
from .caller import RATE_HZ

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, Page

# Its own toolbar takes half of Chromium's start. This list replaces Playwright's, so it repeats what we need of that.
LEAN = [
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,AimEnabled,LensOverlay,"
    "MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,PreconnectToSearch,HttpsUpgrades,PaintHolding,"
    "HttpsFirstBalancedModeAutoEnable,DestroyProfileOnBrowserClose,AvoidUnnecessaryBeforeUnloadCheckSync",
]
# No real microphone gives only zeros, and the page would say so.
HISS = 1e-4

# It notes the power of the microphone and of the answer in blocks of 4 ms, on the one clock of an audio graph.
BLOCK_S = 0.004
_NOTE_TAKER = """
const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = async (wish) => {
    window.microphone = await open(wish);
    window.openedAt ??= Date.now();
    return microphone;
};
window.notePower = () => {
    const context = new AudioContext({sampleRate: 16000});
    const both = context.createChannelMerger(2);
    [microphone, document.querySelector("audio").srcObject].forEach((stream, side) =>
        context.createMediaStreamSource(stream).connect(both, 0, side));
    window.tap = context.createScriptProcessor(4096, 2, 1);
    window.power = [[], []];
    tap.onaudioprocess = ({inputBuffer}) => power.forEach((blocks, side) => {
        const samples = inputBuffer.getChannelData(side);
        for (let at = 0; at < samples.length; at += 64)
            blocks.push(samples.subarray(at, at + 64).reduce((sum, sample) => sum + sample * sample, 0) / 64);
    });
    both.connect(tap).connect(context.destination);
};
"""


@dataclass(frozen=True)
class Tab:
    page: "Page"
    start: float
    """About the monotonic time of the microphone's first sample."""


def is_at_hand() -> bool:
    return find_spec("playwright") is not None


@asynccontextmanager
async def browser(
    folder: Path, microphone: Pcm, prompt: str = "accept", hiss: float = HISS, **options: Any
) -> AsyncGenerator["BrowserContext"]:
    """With these samples as its microphone, played once from when it is opened."""
    from playwright.async_api import Error, async_playwright

    with wave.open(str(folder / "microphone.wav"), "wb") as file:
        file.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
        samples = np.clip(microphone + np.random.default_rng(0).normal(0, hiss, len(microphone)), -1, 1)
        file.writeframes((samples * 32767).astype(np.int16).tobytes())
    flags = [
        f"--use-fake-ui-for-media-stream={prompt}",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={folder / 'microphone.wav'}%noloop",
    ]
    async with async_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        try:
            chromium = await playwright.chromium.launch(executable_path=path, args=[*LEAN, *flags])
        except Error as error:
            raise UsageError(f"Chromium did not start; `make browser` installs it. {error.message}") from None
        try:
            yield await chromium.new_context(**options)
        finally:
            await chromium.close()


@asynccontextmanager
async def calling(human_url: str, microphone: Pcm) -> AsyncGenerator[Tab]:
    with tempfile.TemporaryDirectory() as folder:
        async with browser(Path(folder), microphone, reduced_motion="reduce") as context:
            page = await context.new_page()
            await page.add_init_script(_NOTE_TAKER)
            await page.goto(human_url)
            await page.locator("#start").click()
            await page.locator("body[data-phase=live]").wait_for()
            yield Tab(page, await page.evaluate("openedAt") / 1000 - time.time() + time.monotonic())
