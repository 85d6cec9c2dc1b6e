"""Read a file of any size, as lines or as JSON values, in bounded memory."""

from __future__ import annotations

import codecs
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from claude_signals.base import files
from claude_signals.base.errors import SignalsError

LONGEST_LINE = 1024 * 1024
_LARGEST_VALUE = 64 * 1024 * 1024
_BETWEEN_VALUES = re.compile(r"[\s,\[\]]*")
# Stands for bytes that are no text. A log may hold some between the errors that matter.
UNDECODED = "\ufdd0"
_MARK_UNDECODED = "signals-mark-undecoded"

codecs.register_error(_MARK_UNDECODED, lambda error: (UNDECODED, getattr(error, "end", 0)))


@contextmanager
def opened(path: str) -> Iterator[IO[str]]:
    """Open the file, or for "-" standard input: UTF-8, or UTF-16 with its mark; perhaps gzipped."""
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            data = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            yield io.TextIOWrapper(data, files.encoding_of(data.peek(2)), _MARK_UNDECODED)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise SignalsError(f"{path}: the gzip file is damaged or cut short.") from None


def lines_of(file: IO[str]) -> Iterator[str]:
    """Yield the lines, and of one that is too long only the start."""
    while line := file.readline(LONGEST_LINE):
        yield line
        while line and line[-1] != "\n":
            line = file.readline(LONGEST_LINE)


def json_values(path: str, start: str, file: IO[str]) -> Iterator[object]:
    """Yield an array's items, or values that follow each other. `start` was read already."""
    decode = json.JSONDecoder().raw_decode
    text, position, line = start, 0, 1
    while True:
        gap = _BETWEEN_VALUES.match(text, position)
        position = gap.end() if gap else position
        try:
            value, position = decode(text, position)
        except json.JSONDecodeError as error:
            complaint = f"{path}:{line + error.lineno - 1}: not valid JSON: {error.msg}."
        except (RecursionError, ValueError):
            raise SignalsError(f"{path}: the JSON has a value too deep or long to read.") from None
        else:
            yield value
            continue
        # The value may only be incomplete so far.
        line += text.count("\n", 0, position)
        text, position = text[position:], 0
        if len(text) >= _LARGEST_VALUE:
            raise SignalsError(
                f"{path}:{line}: the JSON value that starts here is over the limit of 64 MiB, or is"
                " damaged. Export an array or JSON Lines, which may be of any size."
            )
        if more := file.read(min(max(LONGEST_LINE, len(text)), _LARGEST_VALUE - len(text))):
            text += more
        elif text:
            raise SignalsError(complaint)
        else:
            return
