"""Turn raw terminal output, live or in a log, into the screen that it draws, in bounded memory."""

from __future__ import annotations

import codecs
import errno
import os
import re
import stat
import time
from typing import Any

import pyte

BACKLOG = 1024 * 1024  # Output that is further behind than this is skipped.
_SLICE = 4096
_LONGEST_SEQUENCE = 4096
_CLEAR = "\x1b[H\x1b[2J"
_WIPES = (b"\x1b[2J", b"\x1b[?1049h", b"\x1b[?1049l")
# pyte would print the ends of the sequences that it does not know, or collect a title forever.
_NOT_FOR_PYTE = re.compile(
    r"\x1b\[(?:[<=>][0-9;]*[ -/]*[@-~]|\?[0-9;]*[ -/]*[@-gi-km-~]|[0-9;]*[ -/]+[@-~]"
    r"|[0-9;]*:[0-9;:]*m)|(?:\x1b[\]P_^]|\x9d)[^\x07\x1b]*(?:\x07|\x1b\\)?"
)
_UNFINISHED = re.compile(r"\x1b(?:\[[0-?]*[ -/]*|[\]P_^][^\x07\x1b]*\x1b?)?\Z")
_OTHER_SCREEN = re.compile(r"\x1b\[\?1049[hl]")
_MOVEMENT = re.compile(rb"\x1b(?!\[[0-9;]*[mK])")
_SCROLL = re.compile(r"\x1b\[(\d{0,3})([ST])")

# A log does not say how large its terminal was. What fits a smaller one fits this.
_COLUMNS, _ROWS = 400, 150
_DRAWING_SECONDS = 0.4
_WITNESS_BYTES = 256


class _Screen(pyte.Screen):
    """pyte has no faint attribute, so `blink` holds it. Colours are of no interest."""

    def select_graphic_rendition(self, *attrs: int, **_: Any) -> None:
        style = self.cursor.attrs
        codes = iter(attrs or (0,))
        for code in codes:
            if code in (38, 48, 58):
                for _part in range(1 if next(codes, 0) == 5 else 3):
                    next(codes, 0)
            elif code == 0:
                style = self.default_char
            elif code in (2, 22):
                style = style._replace(blink=code == 2)
            elif code in (7, 27):
                style = style._replace(reverse=code == 7)
        self.cursor.attrs = style

    def scroll(self, count: int, up: bool) -> None:
        row = self.cursor.y
        top, bottom = self.margins or (0, self.lines - 1)
        self.cursor.y = bottom if up else top
        for _ in range(count):
            (self.index if up else self.reverse_index)()
        self.cursor.y = row


class Emulator:
    """A terminal. Drawing is slow, so output waits until there is time or the screen is wanted."""

    def __init__(self, columns: int, rows: int) -> None:
        self._screen = _Screen(columns, rows)
        self._backlog = bytearray()
        self.reset()

    def reset(self) -> None:
        self._backlog.clear()
        self._screen.reset()
        self._screen.set_mode(pyte.modes.LNM)
        self._stream = pyte.Stream(self._screen)
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._unfinished = ""

    def resize(self, columns: int, rows: int) -> None:
        self._screen.resize(rows, columns)

    @property
    def is_behind(self) -> bool:
        return bool(self._backlog)

    def add(self, output: bytes) -> None:
        self._backlog += output
        wiped_at = max(map(output.rfind, _WIPES))
        if wiped_at >= 0 and len(self._backlog) > _SLICE:
            self.skip_to(output[wiped_at:])
        elif len(self._backlog) > 2 * BACKLOG:
            self.skip_to(bytes(self._backlog[-BACKLOG:]))

    def skip_to(self, output: bytes) -> None:
        """Go on after a gap. What was drawn before it can no longer be trusted."""
        self.reset()
        self._backlog += output[max(0, *map(output.rfind, _WIPES)) :]

    def draw_for(self, seconds: float) -> None:
        """Draw what is waiting, or as much of it as there is time for."""
        deadline = time.monotonic() + seconds
        self._drop_what_would_scroll_away()
        while self.is_behind and time.monotonic() < deadline:
            self._draw_a_slice()

    def _drop_what_would_scroll_away(self) -> None:
        movement = _MOVEMENT.search(self._backlog)
        cut = movement.start() if movement else len(self._backlog)
        for _ in range(2 * self._screen.lines):
            cut = self._backlog.rfind(b"\n", 0, max(cut, 0))
        if cut > 0:
            del self._backlog[:cut]
            self._unfinished = ""

    def _draw_a_slice(self) -> None:
        text = self._unfinished + self._decode(self._backlog[:_SLICE])
        del self._backlog[:_SLICE]
        unfinished = _UNFINISHED.search(text, max(0, len(text) - _LONGEST_SEQUENCE))
        self._unfinished = unfinished[0] if unfinished else ""
        text = text[: len(text) - len(self._unfinished)]
        text = _NOT_FOR_PYTE.sub("", _OTHER_SCREEN.sub(_CLEAR, text))
        first, *rest = _SCROLL.split(text)
        self._feed(first)
        for count, direction, piece in zip(rest[::3], rest[1::3], rest[2::3]):
            self._screen.scroll(int(count or 1), up=direction == "S")
            self._feed(piece)

    def _feed(self, text: str) -> None:
        try:
            self._stream.feed(text)
        except (TypeError, ValueError, IndexError, KeyError, UnboundLocalError):
            self._screen.erase_in_display(2)  # A malformed sequence. No screen beats a wrong one.

    def text(self) -> str:
        """Return the screen, with escapes for faint and inverse text; empty while output waits."""
        if self.is_behind:
            return ""
        return "\n".join(self._row(row) for row in range(self._screen.lines)).rstrip("\n")

    def _row(self, row: int) -> str:
        cells = self._screen.buffer[row]
        pieces = []
        plain = style = "\x1b[0m"
        for column in range(max(cells, default=-1) + 1):
            cell = cells[column]
            wanted = f"\x1b[0{';2' * cell.blink}{';7' * cell.reverse}m"
            pieces.append(cell.data if wanted == style else wanted + cell.data)
            style = wanted
        return "".join(pieces) + ("" if style == plain else plain)


class TerminalLog:
    def __init__(self, path: str) -> None:
        self.path = path
        self._emulator = Emulator(_COLUMNS, _ROWS)
        self._descriptor = -1
        self._offset = 0
        self._witness = b""  # What precedes the offset, for as long as the file only grows.
        self._is_at_start = True
        self._text = ""

    @property
    def is_behind(self) -> bool:
        return self._emulator.is_behind

    def screen(self) -> str:
        """Return the screen at the end of the log; empty while it is unknown. Raises OSError."""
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
        """Open the file that now has the name, once it has content: a writer may lag behind."""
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
    """Raise unless it is the person's own regular file.

    In /tmp, anyone could put a file in its place to make the monitor type.
    """
    if not stat.S_ISREG(status.st_mode) or status.st_uid != os.getuid():
        raise PermissionError(errno.EPERM, "not a regular file of yours", path)
