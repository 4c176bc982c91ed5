"""Stock Pipecat as a voice agent. It runs in an environment of its own, as: WHISPER_FOLDER VOICE_FILE,
and to recognise with sayline's Parakeet instead, also: PARAKEET_FOLDER THREADS PACKAGE_FOLDERS...

Commands come as JSON lines on stdin, and reports go out on stdout. Only the models are chosen: every
other setting is Pipecat's default.
"""

import asyncio
import json
import site
import sys
import time
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from aiohttp import web

# Pipecat is not among sayline's dependencies, so its names are looked up here and go unchecked.
frames: Any = import_module("pipecat.frames.frames")
processors: Any = import_module("pipecat.processors.frame_processor")
aggregators: Any = import_module("pipecat.processors.aggregators.llm_response_universal")

LATE_S = 0.02


def stock(module: str, name: str) -> Any:
    return getattr(import_module(f"pipecat.{module}"), name)


def report(call: int = 0, **fields: object) -> None:
    print(json.dumps({"call": call, "at": time.monotonic(), **fields}), flush=True)


def count_frames() -> dict[str, int]:
    """Counts where sayline does: as a frame is handed to the encoder, against the sender's own schedule."""
    tally = {"due": 0, "late": 0}
    track = stock("transports.smallwebrtc.transport", "RawAudioTrack")
    recv = track.recv

    async def counted(self: Any) -> Any:
        frame = await recv(self)
        # Its frames last 10 ms, and every second one completes a packet.
        if frame.pts // frame.samples % 2:
            tally["due"] += 1
            tally["late"] += time.time() - self._start - frame.pts / frame.sample_rate > LATE_S
        return frame

    track.recv = counted
    return tally


class Reporter(processors.FrameProcessor):
    """Reports frames of some kinds as they pass."""

    def __init__(self, call: int, kinds: dict[type, str]) -> None:
        processors.FrameProcessor.__init__(self)
        self._call, self._kinds = call, kinds

    async def process_frame(self, frame: Any, direction: Any) -> None:
        await processors.FrameProcessor.process_frame(self, frame, direction)
        if kind := self._kinds.get(frame.__class__):
            last = frame.context.get_messages()[-1] if kind == "turn" else None
            # Its own notes to the language model start an answer too, but are not what it heard.
            text = last["content"] if last and last["role"] == "user" else ""
            report(self._call, kind=kind, text=text)
        await self.push_frame(frame, direction)


class ParakeetAsWhisper:
    """Takes the model's place in Pipecat's Whisper service, so that all around it stays as it is."""

    def __init__(self, folder: str, threads: str, *package_folders: str) -> None:
        for each in package_folders:
            site.addsitedir(each)
        self._hints = import_module("sayline.pipeline.engines.protocols").Hints
        self._model = import_module("sayline.pipeline.engines.parakeet.model").Parakeet(Path(folder), int(threads))

    def transcribe(self, audio: Any, language: str, **_: object) -> tuple[list[SimpleNamespace], None]:
        *_steps, transcript = self._model.recognise(audio, self._hints(str(language)))
        return [SimpleNamespace(text=transcript.text, no_speech_prob=0.0)] * bool(transcript.text), None


class Bot:
    def __init__(self, whisper: str, voice: Path, parakeet: ParakeetAsWhisper | None) -> None:
        self._whisper, self._voice, self._parakeet = whisper, voice, parakeet
        self._agents: dict[int, Any] = {}
        self._calls: set[asyncio.Task[None]] = set()

    async def whip(self, request: web.Request) -> web.Response:
        call = int(request.query["call"])
        whisper = stock("services.whisper.stt", "WhisperSTTService")
        piper = stock("services.piper.tts", "PiperTTSService")
        language = stock("transcriptions.language", "Language")(request.query["lang"])
        stt = whisper(
            device="cpu",
            compute_type="int8",
            settings=whisper.Settings(model=self._whisper, language=language),
        )
        stt._model = self._parakeet or stt._model
        tts = piper(download_dir=self._voice.parent, settings=piper.Settings(voice=self._voice.stem))

        connection = stock("transports.smallwebrtc.connection", "SmallWebRTCConnection")(ice_servers=[])
        await connection.initialize(await request.text(), "offer")
        params = stock("transports.base_transport", "TransportParams")(audio_in_enabled=True, audio_out_enabled=True)
        transport = stock("transports.smallwebrtc.transport", "SmallWebRTCTransport")(connection, params)
        user, assistant = aggregators.LLMContextAggregatorPair(
            stock("processors.aggregators.llm_context", "LLMContext")(),
            user_params=aggregators.LLMUserAggregatorParams(
                vad_analyzer=stock("audio.vad.silero", "SileroVADAnalyzer")()
            ),
        )
        self._agents[call] = Reporter(call, {frames.LLMContextFrame: "turn", frames.InterruptionFrame: "interrupted"})
        stages = [
            transport.input(),
            stt,
            Reporter(call, {frames.VADUserStoppedSpeakingFrame: "pause", frames.TranscriptionFrame: "recognised"}),
            user,
            self._agents[call],
            tts,
            Reporter(call, {frames.TTSAudioRawFrame: "audio"}),
            transport.output(),
            assistant,
        ]
        worker = stock("pipeline.worker", "PipelineWorker")(
            stock("pipeline.pipeline", "Pipeline")(stages), idle_timeout_secs=None
        )

        async def disconnected(*_: object) -> None:
            self._agents.pop(call, None)
            await worker.cancel()

        transport.add_event_handler("on_client_disconnected", disconnected)
        runner = stock("workers.runner", "WorkerRunner")(handle_sigint=False)
        await runner.add_workers(worker)
        self._calls.add(asyncio.create_task(runner.run()))
        return web.Response(status=201, text=connection.get_answer()["sdp"], content_type="application/sdp")

    async def say(self, call: int, text: str) -> None:
        for frame in (
            frames.LLMFullResponseStartFrame(),
            frames.LLMTextFrame(text),
            frames.LLMFullResponseEndFrame(),
        ):
            if agent := self._agents.get(call):
                await agent.push_frame(frame)


async def main() -> None:
    logger: Any = import_module("loguru").logger
    logger.remove()
    logger.add(sys.stderr, level="ERROR")
    ice: Any = import_module("aioice.ice")

    def loopback(use_ipv4: bool, use_ipv6: bool) -> list[str]:
        return ["127.0.0.1"]

    ice.get_host_addresses = loopback

    tally = count_frames()
    bot = Bot(sys.argv[1], Path(sys.argv[2]), ParakeetAsWhisper(*sys.argv[3:]) if sys.argv[3:] else None)
    app = web.Application()
    app.router.add_post("/whip", bot.whip)
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    report(kind="ready", port=runner.addresses[0][1])

    commands = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(commands), sys.stdin)
    async for line in commands:
        if "say" in (command := json.loads(line)):
            await bot.say(command["call"], command["say"])
        else:
            report(kind="frames", due=tally["due"], late=tally["late"])


if __name__ == "__main__":
    asyncio.run(main())
