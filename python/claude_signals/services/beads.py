"""Run `bd`, the Beads issue tracker. Never `bd init`: that commits whatever is staged."""

# ruff: noqa: UP045  (msgspec evaluates the annotations, and Python 3.9 cannot evaluate `X | None`)
from __future__ import annotations

import os
from typing import Optional

from msgspec import Struct
from msgspec.structs import replace

from claude_signals.base import files
from claude_signals.services import programs, replies

PROGRAM = "bd"
CLOSED = "closed"

_BUILT_IN_STATUSES = ("open", "in_progress", "blocked", "deferred", "pinned", "hooked", CLOSED)


class Bead(Struct, frozen=True):
    id: str
    title: str = ""
    description: Optional[str] = None
    status: str = "open"
    labels: Optional[list[str]] = None


def is_set_up(project: str) -> bool:
    return os.path.isdir(os.path.join(project, ".beads"))


def issues(project: str) -> list[Bead]:
    """Return every issue. A status of the project's own that means done is given as `closed`."""
    found = _list(project, "--all")
    if all(one.status in _BUILT_IN_STATUSES for one in found):
        return found
    unfinished = {one.id for one in _list(project)}  # `bd` knows which statuses end the work.
    return [
        one
        if one.status in _BUILT_IN_STATUSES or one.id in unfinished
        else replace(one, status=CLOSED)
        for one in found
    ]


def _list(project: str, *options: str) -> list[Bead]:
    done = _run(project, "list", "--json", "--limit=0", *options)  # It would stop at 50.
    return replies.checked(PROGRAM, _data(done) or [], list[Bead])


def create_bug(project: str, title: str, body: str, priority: int, labels: list[str]) -> str:
    """File a bug, and return its id."""
    fields = (f"--title={title}", f"--priority={priority}", f"--labels={','.join(labels)}")
    done = _write(project, "create", "--json", "--type=bug", *fields, "--body-file=-", stdin=body)
    return replies.checked(PROGRAM, _data(done), Bead).id


def comment(project: str, issue_id: str, text: str) -> None:
    _write(project, "comments", "add", "--json", "--", issue_id, text)


def reopen(project: str, issue_id: str) -> None:
    _write(project, "reopen", "--json", "--", issue_id)


def _write(project: str, *arguments: str, stdin: str = "") -> programs.Done:
    """Run `bd`, and leave the "last touched" issue as it was: a bare `bd close` closes that one."""
    marker = os.path.join(_workspace(project), "last-touched")
    before = _text_of(marker)
    done = None
    try:
        done = _run(project, *arguments, stdin=stdin)
        return done
    finally:
        touched = _text_of(marker).strip()
        # Any other id is one that the person touched meanwhile.
        is_ours = not done or touched in arguments or f'"{touched}"' in done.stdout
        if is_ours and before:
            files.write_atomic(marker, before)
        elif is_ours:
            files.remove(marker)


def _workspace(project: str) -> str:
    """Return the database's folder. A `redirect` file names one that checkouts share."""
    own = os.path.join(project, ".beads")
    lines = map(str.strip, _text_of(os.path.join(own, "redirect")).splitlines())
    target = next((line for line in lines if line and not line.startswith("#")), own)
    return os.path.join(project, target)


def _text_of(path: str) -> str:
    return files.read_text(path) if os.path.isfile(path) else ""


def _run(project: str, *arguments: str, stdin: str = "") -> programs.Done:
    variables = {
        # Inherited, these two would send every project's tickets to one database.
        "BEADS_DIR": os.path.join(project, ".beads"),
        "BEADS_DB": None,
        # What `bd` stages would join the person's next commit.
        "BD_EXPORT_GIT_ADD": "false",
        "BD_BACKUP_GIT_PUSH": "false",
    }
    done = programs.attempt([PROGRAM, *arguments], project, variables, stdin)
    if done.returncode:
        raise programs.failure(done)
    return done


def _data(done: programs.Done) -> object:
    """Return the reply, without the envelope that newer versions can wrap it in."""
    reply = replies.parsed(done, done.stdout)
    return reply["data"] if isinstance(reply, dict) and "data" in reply else reply
