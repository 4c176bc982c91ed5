"""How the owner likes to talk, and what is known of their voice. It lasts for every call."""

import asyncio
import logging
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ...pipeline.turn import Voiceprint

log = logging.getLogger(__name__)

VOICES = 4


class Preferred(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    speed: float = Field(default=1.0, gt=0)
    voice: int = Field(default=0, ge=0, lt=VOICES)
    everyone: bool = False
    """Other voices count too."""
    voiceprints: dict[str, tuple[Voiceprint, ...]] = {}
    """By microphone, the one last used last."""


class Preferences:
    def __init__(self, data_dir: Path) -> None:
        self._file = data_dir / "preferences.json"
        self._writing = asyncio.Lock()
        try:
            self.now = self._written = Preferred.model_validate_json(
                self._file.read_bytes().removeprefix(b"\xef\xbb\xbf")
            )
        except (FileNotFoundError, ValidationError) as error:
            if isinstance(error, ValidationError):
                log.warning("%s cannot be read, so the speed and the voices start anew.", self._file)
            self.now = self._written = Preferred()

    async def store(self) -> None:
        async with self._writing:
            if (now := self.now) != self._written:
                try:
                    await asyncio.to_thread(self._write, now)
                    self._written = now
                except OSError as error:
                    log.warning(
                        "%s cannot be written (%s), so it holds only until a restart.", self._file, error.strerror
                    )

    def _write(self, preferred: Preferred) -> None:
        draft = self._file.with_suffix(".new")
        draft.write_text(preferred.model_dump_json(), "utf-8")
        draft.replace(self._file)
