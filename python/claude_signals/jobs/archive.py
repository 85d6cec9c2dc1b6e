"""Move old days of the JSON Lines export out of the way."""

from __future__ import annotations

import os
import re
import time

from claude_signals.base import clock, files, locks, paths
from claude_signals.base.settings.config import Config
from claude_signals.base.text import plural
from claude_signals.store.exports import DAY_FILE


def archive_old_days(config: Config, dry_run: bool) -> list[str]:
    """Returns what was done, or would be."""
    days = config["actions.archive.after_days"]
    oldest_kept = clock.day(clock.start_of_window(days + 1, time.time()))
    with locks.locked(paths.scan_lock()):  # A scan rewrites these files.
        names = files.names_in(paths.history_dir())
        old = [name for name in names if re.fullmatch(DAY_FILE, name) and name[:10] < oldest_kept]
        if not dry_run:
            for name in old:
                _move(paths.history_dir(name), paths.history_dir("archive", name))
    if not old:
        return []
    what = f"{plural(len(old), 'file')} older than {plural(days, 'day')}"
    where = paths.abbreviate(paths.history_dir("archive"))
    return [f"{'Would move' if dry_run else 'Moved'} {what} to {where}."]


def _move(source: str, target: str) -> None:
    if not os.path.exists(target):
        files.make_dir(os.path.dirname(target))
        os.replace(source, target)
        return
    # The day is in both places, as after a restore from a backup. Lose neither.
    lines = (files.read_text(target) + "\n" + files.read_text(source)).split("\n")
    files.write_atomic(target, "".join(f"{line}\n" for line in dict.fromkeys(lines) if line))
    files.remove(source)
