"""News that waits for the person's next session, where all of it is shown once, in one line."""

from __future__ import annotations

import os
import re
import time

from claude_signals.base import files, paths
from claude_signals.base.exchange import snapshot
from claude_signals.base.install import invocation
from claude_signals.base.redaction import VERSION, redact
from claude_signals.base.text import one_line, plural

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any, Literal

    # "counted" holds the words of what a line had room only to count.
    Stage = Literal["waiting", "counted", "shown"]

_LONGEST_LINE = 400
_LONGEST_MESSAGE = 4000
_COUNTED_KEPT_FOR = 7 * 86400
# By a key's first word, the most pressing first. News of any other kind comes before these.
_NOUNS = {
    "first": ("report of the first scan", ""),
    "fix": ("report on a fix", "reports on fixes"),
    "verdict": ("verdict", ""),
    "les": ("new lesson", ""),
}
_OTHER = ("notice", "")


def post(key: str, message: str, project: str = "", watched: Iterable[str] = ()) -> None:
    """Queue whole sentences, or replace those that wait under this key. A key is shown once.

    With `project`, it waits for a session there. If a file in `watched` changes, it is held
    back until a scan renews or withdraws it.
    """
    if not os.path.exists(_path("shown", key)):
        entry = {
            "message": one_line(redact(message), _LONGEST_MESSAGE),
            "project": project,
            "masked": VERSION,
            "watched": _stamps(watched),
        }
        files.write_json(_path("waiting", key), entry)


def renew(key: str, watched: Iterable[str]) -> None:
    """Say that a waiting message still holds, with these files as they are now."""
    if entry := files.read_json(_path("waiting", key)):
        files.write_json(_path("waiting", key), {**entry, "watched": _stamps(watched)})


def was_posted(key: str) -> bool:
    return is_waiting(key) or os.path.exists(_path("shown", key))


def is_waiting(key: str) -> bool:
    return os.path.exists(_path("waiting", key))


def withdraw(key: str) -> bool:
    """Count a message as shown. Return True to the one caller that does so first."""
    files.remove(_path("waiting", key))
    files.remove(_path("counted", key))
    return files.claim(_path("shown", key))


def withdraw_others(prefix: str, keep: Iterable[str] = (), project: str = "") -> None:
    """Withdraw the project's news whose key has this beginning and is no longer in `keep`."""
    kept = set(map(paths.safe_name, keep))
    for key, entry in (*_entries("waiting", prefix), *_entries("counted", prefix)):
        if key not in kept and _is_of(project, entry):
            withdraw(key)


def is_in_doubt(project: str) -> bool:
    """Return whether some of the project's news needs a scan to tell if it is still true."""
    return any(_is_in_doubt(entry) for _, entry in _for_project("waiting", project))


def take(project: str) -> list[str]:
    """Return the one line that tells all the project's news, or none. It is then shown."""
    ready = [one for one in _for_project("waiting", project) if not _is_in_doubt(one[1])]
    taken = sorted(((key, entry) for key, entry in ready if withdraw(key)), key=_rank)
    told: list[str] = []
    counted: list[str] = []
    for position, (key, entry) in enumerate(taken):
        message = _whole_words(entry["message"])
        later = [one for one, _ in taken[position + 1 :]]
        if len(_line([*told, message], counted + later)) <= _LONGEST_LINE:
            told.append(message)
        else:
            counted.append(key)
            files.write_json(_path("counted", key), entry)
    return [_line(told, counted)] if taken else []


def drop_old_counted() -> None:
    for key, _ in _entries("counted"):
        if os.path.getmtime(_path("counted", key)) < time.time() - _COUNTED_KEPT_FOR:
            withdraw(key)


def only_counted(project: str) -> list[str]:
    """Return the past week's news that a line had no room for."""
    drop_old_counted()
    return [entry["message"] for _, entry in sorted(_for_project("counted", project), key=_rank)]


def release_masked() -> None:
    """Let those that were posted under older rules be shown. The caller has masked them again."""
    for key, entry in _entries("waiting"):
        if entry.get("masked") != VERSION:
            files.write_json(_path("waiting", key), {**entry, "masked": VERSION})


def discard(project: str) -> None:
    for stage in ("waiting", "counted"):
        for key, entry in _entries(stage):
            if entry.get("project") == project:
                files.remove(_path(stage, key))


def _path(stage: Stage, key: str) -> str:
    return paths.data_dir("announcements", stage, paths.safe_name(key))


def _entries(stage: Stage, prefix: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    for key in files.names_in(paths.data_dir("announcements", stage)):
        # A temporary file would be shown again under its own name.
        is_wanted = key.startswith(prefix) and not key.endswith(".tmp")
        if is_wanted and (entry := files.read_json(_path(stage, key))):
            yield key, entry


def _for_project(stage: Stage, project: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, entry in _entries(stage):
        is_masked = entry.get("masked") == VERSION  # Or else it waits for the scan that does so.
        is_for_here = entry.get("project") == "" or _is_of(project, entry)
        if is_masked and is_for_here and entry.get("message"):
            yield key, entry


def _is_of(project: str, entry: dict[str, Any]) -> bool:
    """Return whether it is this project's news, wherever that was checked out at the time."""
    posted_for = str(entry.get("project"))
    return posted_for == project or snapshot.home_of(posted_for) == snapshot.home_of(project)


def _stamps(watched: Iterable[str]) -> list[tuple[str, str]]:
    return [(path, files.stamp(path)) for path in watched]


def _is_in_doubt(entry: dict[str, Any]) -> bool:
    return any(files.stamp(path) != stamp for path, stamp in entry.get("watched", ()))


def _noun(key: str) -> tuple[str, str]:
    return _NOUNS.get(key.partition("-")[0], _OTHER)


def _rank(news: tuple[str, object]) -> int:
    return [_OTHER, *_NOUNS.values()].index(_noun(news[0]))


def _whole_words(message: str) -> str:
    """Return the message without the part of a word that a clipped quotation ends in."""
    return re.sub(r"(?<= )[\w./-]+…", "…", message) if "…" in message else message


def _line(told: list[str], counted: list[str]) -> str:
    parts = told[:1] + [message.removeprefix("Signals: ") for message in told[1:]]
    if counted:
        nouns = list(map(_noun, counted))
        counts = ", ".join(plural(nouns.count(noun), *noun) for noun in dict.fromkeys(nouns))
        opening = "Also" if told else "Signals has"
        parts.append(f"{opening} {counts}: {invocation.in_claude_code('status')}")
    return " · ".join(parts)
