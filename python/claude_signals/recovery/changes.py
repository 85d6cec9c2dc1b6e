"""Sleep until a file changes, by inotify or FSEvents."""

from __future__ import annotations

import os
import select
import time
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

from watchdog import events, observers

from claude_signals.recovery.alerts import log

if TYPE_CHECKING:
    from watchdog.observers.api import ObservedWatch

# Not opening or closing: the monitor's own reads would wake it.
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
]
_LEAST_PAUSE = 0.1  # A burst of writes is looked at once.
_PIPE_BYTES = 64 * 1024

_Folder = tuple[str, int]  # With its inode, because a folder that is made anew needs a new watch.


class Changes(events.FileSystemEventHandler):
    def __init__(self) -> None:
        self._observer = observers.Observer()
        self._watches: dict[_Folder, ObservedWatch | None] = {}  # None where it was refused.
        self._awaited: frozenset[str] = frozenset()
        # Unlike threading.Event, a pipe may be used from a signal handler.
        self._woken, self._waker = os.pipe()
        for end in (self._woken, self._waker):
            os.set_blocking(end, False)
        self._observer.start()

    def follow(self, folders: Collection[str], awaited: Collection[str]) -> bool:
        """Watch these folders and no others. Return whether each of them could be watched.

        A wait ends when an `awaited` file changes, or any file in an `awaited` folder.
        """
        self._awaited = frozenset(awaited)
        wanted = {_identify(folder) for folder in folders}
        for gone in self._watches.keys() - wanted:
            if watch := self._watches.pop(gone):
                self._observer.unschedule(watch)
        for new in wanted - self._watches.keys():
            self._watches[new] = self._watch(new)
        return all(self._watches.values())

    def _watch(self, folder: _Folder) -> ObservedWatch | None:
        path, inode = folder
        if not inode:
            return None
        try:
            watch = self._observer.schedule(self, path, event_filter=_WRITES)
        except (OSError, RuntimeError) as error:  # Such as the system's limit on watches.
            log.warning("%s gives no file events (%s), so it is polled.", path, error)
            return None
        self.wake()  # It may have changed before the watch began.
        return watch

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        changed = map(os.fsdecode, filter(None, (event.src_path, event.dest_path)))
        if any(self._awaited & {path, os.path.dirname(path)} for path in changed):
            self.wake()

    def wake(self) -> None:
        with suppress(OSError):  # It is full, and so awake; or a signal came after `close`.
            os.write(self._waker, b".")

    def wait(self, seconds: float) -> None:
        """Sleep for this long, or until something that is awaited changes."""
        time.sleep(_LEAST_PAUSE)
        if select.select([self._woken], [], [], max(0.0, seconds - _LEAST_PAUSE))[0]:
            os.read(self._woken, _PIPE_BYTES)

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()
        os.close(self._woken)
        os.close(self._waker)


def _identify(folder: str) -> _Folder:
    try:
        return folder, os.stat(folder).st_ino
    except (OSError, ValueError):
        return folder, 0
