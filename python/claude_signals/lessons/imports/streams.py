"""Read a file of any size, as lines or as JSON values, in bounded memory."""

from __future__ import annotations

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from claude_signals.base.errors import SignalsError

LONGEST_LINE = 1024 * 1024
_LARGEST_VALUE = 64 * 1024 * 1024
_BETWEEN_VALUES = re.compile(r"[\s,\[\]]*")


@contextmanager
def opened(path: str) -> Iterator[IO[str]]:
    """The file, or for "-" standard input. It may be compressed with gzip."""
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            is_packed = file.peek(2)[:2] == b"\x1f\x8b"
            yield as_text(gzip.GzipFile(fileobj=file) if is_packed else file)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise SignalsError(f"{path}: the gzip file is damaged or cut short.") from None


def as_text(file: Any) -> IO[str]:
    """Decode a buffered binary file: UTF-8, or UTF-16 with its byte-order mark."""
    encoding = "utf-16" if file.peek(2)[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    return io.TextIOWrapper(file, encoding, "replace")


def lines_of(file: IO[str]) -> Iterator[str]:
    """Yield the lines, and of one that is too long only the start."""
    while line := file.readline(LONGEST_LINE):
        yield line
        while line and line[-1] != "\n":
            line = file.readline(LONGEST_LINE)


def json_values(path: str, start: str, file: IO[str]) -> Iterator[object]:
    """An array's items, or values that follow each other. `start` was read from the file."""
    decode = json.JSONDecoder().raw_decode
    text, position, lines_before = start, 0, 0
    while True:
        gap = _BETWEEN_VALUES.match(text, position)
        position = gap.end() if gap else position
        try:
            value, position = decode(text, position)
        except json.JSONDecodeError as error:
            rest = text[position:]
            more = file.read(max(LONGEST_LINE, len(rest))) if len(rest) < _LARGEST_VALUE else ""
            if more:
                lines_before += text.count("\n", 0, position)
                text, position = rest + more, 0
            elif rest:
                raise _unreadable(f"{path}:{lines_before + error.lineno}", error) from None
            else:
                return
        except (RecursionError, ValueError):
            raise SignalsError(f"{path}: the JSON has a value too deep or long to read.") from None
        else:
            yield value


def _unreadable(where: str, error: json.JSONDecodeError) -> SignalsError:
    if len(error.doc) >= _LARGEST_VALUE:
        return SignalsError(f"{where}: a JSON value is damaged or over 64 MiB. Use JSON Lines.")
    return SignalsError(f"{where}: not valid JSON: {error.msg}.")
