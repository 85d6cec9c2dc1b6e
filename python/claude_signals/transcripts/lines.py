"""Turn a JSON Lines file into records. A bad line is counted and skipped, never fatal."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, BinaryIO

    from claude_signals.transcripts.events import Header

    Decoder = Callable[[bytes], Any]

MAX_LINE_BYTES = 64 * 1024 * 1024
_BUFFER_BYTES = 256 * 1024
# Bulky bookkeeping that is not worth decoding. Inside a JSON string the quotes would be escaped.
_PROGRESS = b'"type":"progress"'
_NO_RECORDS = (type(None), list, str, int, float)
_SKIPPED_STARTS = (b'{"type":"file-history-snapshot"', b'{"type":"api-request')


def open_lines(path: str) -> BinaryIO:
    return open(path, "rb", buffering=_BUFFER_BYTES)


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
        try:
            record = decode(line)
        except Exception:  # Each decoder has its own way to refuse.
            record = _decode_leniently(line, header)
        if not isinstance(record, _NO_RECORDS):
            yield record
        elif line.strip(b" \t\r\n\xef\xbb\xbf"):
            header.bad_lines += 1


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
