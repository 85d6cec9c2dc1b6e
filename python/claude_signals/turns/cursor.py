"""Read only what a session and its subagents have written since the last time."""

from __future__ import annotations

import os
import time
import zlib

from claude_signals.base import files
from claude_signals.transcripts import lines
from claude_signals.transcripts.reader import Reader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, BinaryIO, TypedDict

    from claude_signals.transcripts.events import Event

    class Place(TypedDict, total=False):
        offset: int
        reread: list[int]  # The offsets of records that later lines may complete.
        forks: dict[str, float]  # The latest records to which the person could rewind.


_CHECKED_BYTES = 1024
_MOST_OPEN_CALLS = 20
_MOST_FORKS = 200
# A file that is this large when it is first seen is old history, and only its end is read.
_MOST_HISTORY_BYTES = 16 * 1024 * 1024
_RECENT_BYTES = 1024 * 1024


class Cursor:
    """A place in each of a session's files, kept in `places`. It holds ids and no text."""

    def __init__(self, transcript: str, places: dict[str, Place]) -> None:
        self._transcript = transcript
        self.places = places
        self.version = ""  # Of Claude Code, as the new lines give it.
        self.headless = False  # As the latest event gives it.
        self.caught_up = True

    def checksum(self) -> int:
        """Return that of the bytes before the place, to tell a file that was replaced or cut."""
        offset = self._offset(self._transcript)
        try:
            with open(self._transcript, "rb") as file:
                file.seek(max(0, offset - _CHECKED_BYTES))
                return zlib.crc32(file.read(min(offset, _CHECKED_BYTES)))
        except OSError:
            return 0

    def new_events(self, deadline: float) -> Iterator[Event]:
        """Yield them in time order. What is not read by the monotonic `deadline` waits."""
        folder = os.path.join(self._transcript.removesuffix(".jsonl"), "subagents")
        agents = [f"{folder}/{name}" for name in files.names_in(folder) if name.endswith(".jsonl")]
        streams = [self._read(path, deadline) for path in agents if self._has_grown(path)]
        if os.path.isfile(self._transcript):
            streams.append(self._read(self._transcript, deadline))
        if len(streams) == 1:
            return streams[0]
        import heapq

        return iter(heapq.merge(*streams, key=lambda event: event.time))

    def _offset(self, path: str) -> int:
        place = self.places.get(os.path.basename(path))
        return place["offset"] if place else 0

    def _has_grown(self, path: str) -> bool:
        return os.path.isfile(path) and os.path.getsize(path) > self._offset(path)

    def _read(self, path: str, deadline: float) -> Iterator[Event]:
        size = os.path.getsize(path)
        start = size - _RECENT_BYTES if size > _MOST_HISTORY_BYTES else 0
        place = self.places.setdefault(os.path.basename(path), {"offset": start, "reread": []})
        forks = place.setdefault("forks", {})
        reader = Reader(forks)
        starts: dict[str, int] = {}  # Where each assistant record begins, by uuid.
        with lines.open_lines(path) as file:
            last = _recall(file, reader, place["reread"], starts)
            for event in reader.read(self._records(file, reader, place, starts, deadline)):
                last, self.headless = event, reader.header.headless
                yield event
        # Calls still await their results, and the last message may go on with the same usage.
        unfinished = [call.call_uuid for call in reader.waiting.values()][-_MOST_OPEN_CALLS:]
        unfinished += [last.uuid] if last else []
        place["reread"] = sorted({starts[uuid] for uuid in unfinished if uuid in starts})
        place["forks"] = dict(list(forks.items())[-_MOST_FORKS:])
        if path == self._transcript:
            self.version = reader.header.version

    def _records(
        self,
        file: BinaryIO,
        reader: Reader,
        place: Place,
        starts: dict[str, int],
        deadline: float,
    ) -> Iterator[dict[str, Any]]:
        file.seek(place["offset"])
        for record in lines.records(file, reader.header):
            if record.get("type") == "assistant":
                starts[str(record.get("uuid") or "")] = place["offset"]
            place["offset"] = file.tell()
            yield record
            if time.monotonic() > deadline:
                self.caught_up = False
                return
        end = file.tell()
        file.seek(max(0, end - 1))
        if file.read(1) == b"\n":  # Otherwise the last line is still being written.
            place["offset"] = end


def _recall(
    file: BinaryIO, reader: Reader, offsets: list[int], starts: dict[str, int]
) -> Event | None:
    """Show the reader some records again. Their events were passed on the first time."""
    seen: list[Event] = []
    for offset in offsets:
        file.seek(offset)
        record = next(lines.records(file, reader.header), {})
        starts[str(record.get("uuid") or "")] = offset
        seen += reader.read([record])
    return seen[-1] if seen else None
