"""Turn a JSON Lines file into records. A bad line is counted and skipped, never fatal."""

from __future__ import annotations

import io
import json
import os
import re

from claude_signals.base import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, BinaryIO

    from claude_signals.transcripts.events import Header

    Decoder = Callable[[bytes], Any]

MAX_LINE_BYTES = 64 * 1024 * 1024
# Decoded, a line can take twenty times its size. So a long one is abridged first.
_LONG_LINE_BYTES = 8 * 1024 * 1024
_EACH_END_BYTES = 512 * 1024
_MOST_VALUES = 500_000
_BUFFER_BYTES = 256 * 1024
# Bulky bookkeeping that is not worth decoding. Inside a JSON string the quotes would be escaped.
_PROGRESS = b'"type":"progress"'
_NO_RECORDS = (type(None), list, str, int, float)
_SKIPPED_STARTS = (b'{"type":"file-history-snapshot"', b'{"type":"api-request')


def open_lines(path: str) -> BinaryIO:
    return open(path, "rb", buffering=_BUFFER_BYTES)


def open_as_saved(path: str) -> BinaryIO:
    """Open a whole file as lines, also if it is one array, is UTF-16 or ends its lines with CR."""
    file = open_lines(path)
    start = file.readline(_LONG_LINE_BYTES) + file.readline(_BUFFER_BYTES)
    is_utf16 = files.encoding_of(start) == "utf-16"
    is_array = start.lstrip(b" \t\r\n\xef\xbb\xbf").startswith(b"[")
    if not (is_utf16 or is_array or b"\r{" in start) or os.path.getsize(path) > MAX_LINE_BYTES:
        file.seek(0)
        return file
    file.close()
    text = files.read_text(path)
    if text.lstrip().startswith("["):
        try:
            text = "\n".join(map(json.dumps, json.loads(text)))
        except (ValueError, RecursionError):
            pass  # Only its first line is damaged.
    return io.BytesIO(text.encode())


def records(
    file: BinaryIO, header: Header, decode: Decoder = json.loads
) -> Iterator[dict[str, Any]]:
    """Yield each line as a dict, or as the record that a faster `decode` makes of it.

    That one may be strict: what it refuses is tried again with json.
    """
    while line := file.readline(MAX_LINE_BYTES + 1):
        if len(line) > MAX_LINE_BYTES:
            header.oversized_lines += 1
            while line and not line.endswith(b"\n"):
                line = file.readline(_BUFFER_BYTES)
            continue
        is_bookkeeping = line.startswith(_SKIPPED_STARTS) or line.find(_PROGRESS, 0, 400) > 0
        if is_bookkeeping and line.endswith(b"}\n"):
            continue
        if len(line) > _LONG_LINE_BYTES and not (line := _abridged(line)):
            header.oversized_lines += 1
            continue
        try:
            record = decode(line)
        except Exception:  # Each decoder has its own way to refuse.
            record = _decode_leniently(line, header)
        if not isinstance(record, _NO_RECORDS):
            yield record
        elif line.strip(b" \t\r\n\xef\xbb\xbf"):
            header.bad_lines += 1


def _abridged(line: bytes) -> bytes:
    """The line without the middle of each long string; nothing if it has too many values."""
    # In this copy every quote bounds a string, and every backslash begins an escape.
    plain = line.replace(b"\\\\", b"\\_").replace(b'\\"', b"\\_")
    if plain.count(b'"') > 4 * _MOST_VALUES:
        return b""
    pieces = []
    kept_from = 0
    values = plain.count(b",")
    for string in re.finditer(rb'"[^"]*"', plain):
        start, end = string.span()
        values -= plain.count(b",", start, end)
        if end - start > 3 * _EACH_END_BYTES:
            pieces.append(line[kept_from : _between_escapes(plain, start + _EACH_END_BYTES)])
            kept_from = _between_escapes(plain, end - _EACH_END_BYTES)
    return "…".encode().join([*pieces, line[kept_from:]]) if values <= _MOST_VALUES else b""


def _between_escapes(plain: bytes, position: int) -> int:
    escape = plain.rfind(b"\\", position - len(r"\u000"), position)
    return escape if escape >= 0 else position


def _decode_leniently(line: bytes, header: Header) -> object:
    """Accepts a byte-order mark, invalid UTF-8 and lone surrogates."""
    try:
        record = json.loads(line.decode("utf-8-sig", "replace"))
        return json.loads(json.dumps(record, ensure_ascii=False).encode("utf-8", "replace"))
    except RecursionError:
        header.overnested_lines += 1
    except ValueError:
        pass
    return None
