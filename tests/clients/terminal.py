"""A program in a terminal, with a screen to read and keys to press."""

import asyncio
import os
import subprocess
import termios
from contextlib import contextmanager, suppress

import pyte

ROWS, COLUMNS = 60, 160


class Screen(pyte.Screen):
    def write_process_input(self, data):
        os.write(self.keyboard, data.encode())

    def report_device_status(self, mode, **private):
        super().report_device_status(mode)

    def select_graphic_rendition(self, *looks, **private):
        pass


class Terminal:
    def __init__(self, device):
        self._screen, self._device, self.keys = Screen(COLUMNS, ROWS), device, 0
        self._screen.keyboard, self._stream = device, pyte.ByteStream(self._screen)

    def read(self):
        try:
            self._stream.feed(os.read(self._device, 65536))
        except OSError:
            asyncio.get_running_loop().remove_reader(self._device)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self._screen.display if line.strip())

    async def shows(self, *texts, timeout_s=60):
        """The first of them that it does."""
        for _ in range(timeout_s * 5):
            if found := next((text for text in texts if text in self.text), None):
                return found
            await asyncio.sleep(0.2)
        raise AssertionError(f"None of {texts} is in:\n{self.text}")

    async def press(self, *keys):
        for key in keys:
            self.keys += 1
            os.write(self._device, key.encode())
            # Or the Enter is taken for a part of a paste.
            await asyncio.sleep(0.7)


@contextmanager
def terminal(command, environment, folder):
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (ROWS, COLUMNS))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(["setsid", "--ctty", *command], env=environment, cwd=folder, **streams)
    os.close(theirs)
    opened = Terminal(ours)
    asyncio.get_running_loop().add_reader(ours, opened.read)
    try:
        yield opened
    finally:
        print(opened.text)
        asyncio.get_running_loop().remove_reader(ours)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, 9)
        os.close(ours)
