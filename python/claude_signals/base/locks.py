"""File locks. The kernel releases them when the holder dies, so none is ever stale."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager

from claude_signals.base import files


class Busy(Exception):
    """Another process holds the lock."""


@contextmanager
def locked(path: str, wait: bool = True) -> Iterator[int]:
    """Hold an exclusive lock and yield its descriptor. Without `wait`, raise Busy if taken."""
    descriptor = files.open_private(path, os.O_RDWR)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            raise Busy(path) from None
        yield descriptor
    finally:
        os.close(descriptor)


def is_held(path: str) -> bool:
    if not os.path.exists(path):
        return False
    try:
        with locked(path, wait=False):
            return False
    except Busy:
        return True
