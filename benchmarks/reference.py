"""Stock faster-whisper on whole clips: what our recognition is compared with, and what checks the voice."""

import asyncio
from pathlib import Path
from typing import Any, cast

import faster_whisper

from ..media.audio import Pcm


class Reference:
    def __init__(self, folder: Path) -> None:
        self._model = cast(Any, faster_whisper).WhisperModel(str(folder), device="cpu", compute_type="int8")

    async def transcribe(self, pcm: Pcm, lang: str = "en") -> str:
        def work() -> str:
            segments, _ = self._model.transcribe(pcm, language=lang)
            return "".join(segment.text for segment in segments).strip()

        return await asyncio.to_thread(work)
