"""Remove what no longer serves. The manual's page on data says how long each thing is kept."""

from __future__ import annotations

import glob
import os
import time
from contextlib import suppress

from claude_signals.base import clock, files, paths
from claude_signals.base.exchange import announcements, snapshot
from claude_signals.lessons.runs import retro_files
from claude_signals.store.store import Store
from claude_signals.turns.sweep import sweep

_MOST_ANSWERS = 2000  # Of the model. Any change to a pattern makes a new question.
# As `files.write_atomic` names them. None lies deeper than in a project's or a session's folder.
_HALF_WRITTEN = ("*.[0-9]*.tmp", "*/*.[0-9]*.tmp", "*/*/*.[0-9]*.tmp")


def prune(store: Store) -> None:
    """Prune what is quick to find, and once a day what takes a look at every known file."""
    sweep()
    announcements.drop_old_counted()
    if abs(time.time() - (store.cached("stamp", "pruned") or 0.0)) < clock.DAY:
        return
    _remove_half_written()
    retro_files.prune()
    _remove_settings_of_gone_checkouts()
    with store.transaction():
        store.forget_files([path for path in store.files() if _is_gone(path)])
        store.forget_cached("lesson", list(filter(_is_gone, store.cached_keys("lesson"))))
        store.forget_cached("analysis", store.cached_keys("analysis")[:-_MOST_ANSWERS])
        store.cache("stamp", "pruned", "", time.time())


def _is_gone(path: str) -> bool:
    """Return False for a hash that stands for a path, since nothing can be said of it."""
    return os.path.isabs(path) and not os.path.exists(path)


def _remove_half_written() -> None:
    for pattern in _HALF_WRITTEN:
        for path in glob.glob(os.path.join(glob.escape(paths.data_dir()), pattern)):
            with suppress(OSError):  # Its writer has just finished.
                if os.path.getmtime(path) < time.time() - clock.DAY:
                    os.remove(path)


def _remove_settings_of_gone_checkouts() -> None:
    """Each checkout with settings of its own has a copy. One that comes back gets a new copy."""
    for path in snapshot.everywhere("settings"):
        if _is_gone(files.read_json(path).get("project", "")):
            files.remove(path)
            with suppress(OSError):  # The folder that stands for a project has other parts too.
                os.rmdir(os.path.dirname(path))
