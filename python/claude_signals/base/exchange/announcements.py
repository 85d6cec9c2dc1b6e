"""One-line messages that wait for the person's next session, and are shown once."""

from __future__ import annotations

from claude_signals.base import files, paths
from claude_signals.base.redaction import VERSION, redact
from claude_signals.base.text import one_line

_MOST_AT_ONCE = 3


def post(key: str, message: str, project: str = "") -> None:
    """Queue a message, unless one with this key ever was. With `project`, it waits for that one."""
    if not was_posted(key):
        entry = {"message": one_line(redact(message), 400), "project": project, "masked": VERSION}
        files.write_json(paths.data_dir("announcements", "waiting", paths.safe_name(key)), entry)


def was_posted(key: str) -> bool:
    places = (paths.data_dir("announcements", state) for state in ("shown", "waiting"))
    return any(files.stamp(f"{place}/{paths.safe_name(key)}") for place in places)


def withdraw(key: str) -> bool:
    """Count a message as shown. True for the one caller that does so first."""
    name = paths.safe_name(key)
    files.remove(paths.data_dir("announcements", "waiting", name))
    return files.claim(paths.data_dir("announcements", "shown", name))


def take(project: str) -> list[str]:
    messages: list[str] = []
    for name in files.names_in(paths.data_dir("announcements", "waiting")):
        if name.endswith(".tmp"):
            continue  # It is being written, and would be shown again under its own name.
        entry = files.read_json(paths.data_dir("announcements", "waiting", name))
        if entry.get("masked") != VERSION:
            continue  # It waits for the scan that masks it again.
        if entry.get("project") in ("", project) and withdraw(name):
            messages.append(entry["message"])
        if len(messages) == _MOST_AT_ONCE:
            break
    return messages


def release_masked() -> None:
    """Let those that were posted under older rules be shown. The caller has masked them again."""
    for name in files.names_in(paths.data_dir("announcements", "waiting")):
        path = paths.data_dir("announcements", "waiting", name)
        if (entry := files.read_json(path)) and entry.get("masked") != VERSION:
            files.write_json(path, {**entry, "masked": VERSION})


def discard(project: str) -> None:
    for name in files.names_in(paths.data_dir("announcements", "waiting")):
        path = paths.data_dir("announcements", "waiting", name)
        if files.read_json(path).get("project") == project:
            files.remove(path)
