"""Read only what a session and its subagents have written since the last time."""

from __future__ import annotations

import os
import time
import zlib

from claude_signals import files
from claude_signals.transcripts import lines
from claude_signals.transcripts.reader import Reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, BinaryIO

    from claude_signals.transcripts.events import Event

_CHECKED_BYTES = 1024
_MOST_OPEN_CALLS = 20


class Cursor:
    """A place in each of a session's files, kept in `places`. It holds offsets and no text."""

    def __init__(self, transcript: str, places: dict[str, Any]) -> None:
        self._transcript = transcript
        self._places = places
        self.version = ""  # Of Claude Code, as the new lines give it.
        self.caught_up = True

    def is_valid(self) -> bool:
        """False when the transcript was replaced or cut short, so that the place means nothing."""
        place = self._places.get(os.path.basename(self._transcript))
        if not place:
            return not self._places
        try:
            with open(self._transcript, "rb") as file:
                return bool(_checksum(file, place["offset"]) == place["checksum"])
        except OSError:
            return False

    def new_events(self, deadline: float) -> Iterator[Event]:
        """In time order. What is not read by the monotonic `deadline` waits for the next call."""
        folder = os.path.join(self._transcript.removesuffix(".jsonl"), "subagents")
        agents = [f"{folder}/{name}" for name in files.names_in(folder) if name.endswith(".jsonl")]
        streams = [self._read(path, deadline) for path in agents if self._has_grown(path)]
        if os.path.isfile(self._transcript):
            streams.append(self._read(self._transcript, deadline))
        if len(streams) == 1:
            return streams[0]
        import heapq

        return iter(heapq.merge(*streams, key=lambda event: event.time))

    def _has_grown(self, path: str) -> bool:
        offset: int = self._places.get(os.path.basename(path), {}).get("offset", 0)
        return os.path.isfile(path) and os.path.getsize(path) > offset

    def _read(self, path: str, deadline: float) -> Iterator[Event]:
        place = self._places.setdefault(os.path.basename(path), {"offset": 0, "reread": []})
        reader = Reader()
        starts: dict[str, int] = {}  # Where each assistant record begins, by uuid.
        with lines.open_lines(path) as file:
            # These records were seen before, but their calls await a result or their message may
            # go on. The reader needs to know them; the caller has had their events.
            for start in place["reread"]:
                file.seek(start)
                for record in lines.records(file, reader.header):
                    starts[str(record.get("uuid"))] = start
                    list(reader.read([record]))
                    break
            yield from reader.read(self._records(file, reader, place, starts, deadline))
            place["checksum"] = _checksum(file, place["offset"])
        awaited = [starts.get(call.call_uuid or "None") for call in reader.waiting.values()]
        reread = {*awaited[-_MOST_OPEN_CALLS:], max(starts.values(), default=None)}
        place["reread"] = sorted(start for start in reread if start is not None)
        if path == self._transcript:
            self.version = reader.header.version

    def _records(
        self,
        file: BinaryIO,
        reader: Reader,
        place: dict[str, Any],
        starts: dict[str, int],
        deadline: float,
    ) -> Iterator[dict[str, Any]]:
        file.seek(place["offset"])
        for record in lines.records(file, reader.header):
            if record.get("type") == "assistant":
                starts[str(record.get("uuid"))] = place["offset"]
            place["offset"] = file.tell()
            yield record
            if time.monotonic() > deadline:
                self.caught_up = False
                return
        end = file.tell()
        file.seek(max(0, end - 1))
        if file.read(1) == b"\n":  # Otherwise the last line is still being written.
            place["offset"] = end


def _checksum(file: BinaryIO, offset: int) -> int:
    file.seek(max(0, offset - _CHECKED_BYTES))
    return zlib.crc32(file.read(min(offset, _CHECKED_BYTES)))
