"""Follow a file of raw terminal output through truncation and rotation."""

from __future__ import annotations

import errno
import os
import stat

from claude_signals.recovery.emulator import BACKLOG, Emulator

# A log does not say how large its terminal was. What fits a smaller one fits this.
_COLUMNS, _ROWS = 400, 150
_DRAWING_SECONDS = 0.4
_WITNESS_BYTES = 256


class TerminalLog:
    def __init__(self, path: str) -> None:
        self.path = path
        self._emulator = Emulator(_COLUMNS, _ROWS)
        self._descriptor = -1
        self._offset = 0
        self._witness = b""  # What precedes the offset, for as long as the file only grows.
        self._is_at_start = True
        self._text = ""

    def screen(self) -> str:
        """The screen at the end of the log; empty while that is not known. Raises OSError."""
        has_grown = self._descriptor >= 0 and self._read()
        if self._open_successor():
            has_grown |= self._read()
        if has_grown or self._emulator.is_behind:
            self._emulator.draw_for(_DRAWING_SECONDS)
            self._text = self._emulator.text()
        return "" if self._is_at_start else self._text

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
        self._descriptor = -1

    def _open_successor(self) -> bool:
        """A writer may go on in a renamed file, so the new one counts only once it has content."""
        named = os.stat(self.path)
        _check_is_ours(named, self.path)
        if self._descriptor >= 0:
            is_same = os.path.samestat(named, os.fstat(self._descriptor))
            if is_same or not named.st_size:
                return False
        self.close()
        self._descriptor = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
        self._start_again()
        return True

    def _start_again(self) -> None:
        self._offset, self._witness, self._is_at_start = 0, b"", True

    def _read(self) -> bool:
        status = os.fstat(self._descriptor)
        _check_is_ours(status, self.path)
        if self._before_offset() != self._witness:
            self._start_again()
        start = max(self._offset, status.st_size - BACKLOG)
        read = os.pread(self._descriptor, max(0, status.st_size - start), start)
        output = read.lstrip(b"\0")  # The hole that a writer leaves in a file emptied under it.
        is_unbroken = start == self._offset or (self._is_at_start and output != read)
        self._offset = start + len(read)
        self._witness = self._before_offset()
        if not output:
            return False
        # Claude Code draws only what changed, so a log that opens with an escape carries on.
        if is_unbroken and (not self._is_at_start or output.startswith(b"\x1b")):
            self._emulator.add(output)
        else:
            self._emulator.skip_to(output)
        self._is_at_start = False
        return True

    def _before_offset(self) -> bytes:
        length = min(self._offset, _WITNESS_BYTES)
        return os.pread(self._descriptor, length, self._offset - length)


def _check_is_ours(status: os.stat_result, path: str) -> None:
    """In /tmp, anyone could put a file in its place to make the monitor type."""
    if not stat.S_ISREG(status.st_mode) or status.st_uid != os.getuid():
        raise PermissionError(errno.EPERM, "not a regular file of yours", path)
