"""Follow a file of raw terminal output through truncation and rotation."""

from __future__ import annotations

import errno
import os
import stat

from claude_signals import files
from claude_signals.recovery.emulator import BACKLOG, Emulator

# A log does not say how large its terminal was. What fits a smaller one fits this.
_COLUMNS, _ROWS = 400, 150
_DRAWING_SECONDS = 0.4
_WITNESS_BYTES = 256


class TerminalLog:
    def __init__(self, path: str) -> None:
        self.path = path
        self._emulator = Emulator(_COLUMNS, _ROWS)
        self._offset = 0
        self._witness = b""  # What precedes the offset, for as long as the file only grows.
        self._stamp = ""
        self._text = ""

    def create_if_missing(self) -> bool:
        return not os.path.lexists(self.path) and files.claim(self.path)

    def screen(self) -> str:
        """The screen at the end of the log; empty while catching up. Raises OSError."""
        stamp = files.stamp(self.path)
        if stamp and stamp == self._stamp and not self._emulator.is_behind:
            return self._text
        self._read()
        self._stamp = stamp
        self._emulator.draw_for(_DRAWING_SECONDS)
        self._text = self._emulator.text()
        return self._text

    def _read(self) -> None:
        descriptor = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            status = os.fstat(descriptor)
            # In /tmp, anyone could have put a file there to make the monitor type.
            if not stat.S_ISREG(status.st_mode) or status.st_uid != os.getuid():
                raise PermissionError(errno.EPERM, "not a regular file of yours", self.path)
            self._read_from(descriptor, status.st_size)
        finally:
            os.close(descriptor)

    def _read_from(self, descriptor: int, size: int) -> None:
        if _before(descriptor, self._offset) != self._witness:
            # Begun again. Rotation in mid-session leaves the screen blank until it is redrawn.
            self._emulator.reset()
            self._offset = 0
        start = max(self._offset, size - BACKLOG)
        output = os.pread(descriptor, max(0, size - start), start)
        if start > self._offset:
            self._emulator.skip_to(output)
        else:
            self._emulator.add(output)
        self._offset = start + len(output)
        self._witness = _before(descriptor, self._offset)


def _before(descriptor: int, offset: int) -> bytes:
    length = min(offset, _WITNESS_BYTES)
    return os.pread(descriptor, length, offset - length)
