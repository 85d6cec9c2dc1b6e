"""Run `bd`, the Beads issue tracker. Never `bd init`: that commits whatever is staged."""

from __future__ import annotations

import os
from typing import Any

from claude_signals.base import files
from claude_signals.services import programs

PROGRAM = "bd"


def is_set_up(project: str) -> bool:
    return os.path.isdir(os.path.join(project, ".beads"))


def issues(project: str) -> list[programs.Foreign]:
    """Every issue. Left to itself, `bd list` hides the closed ones and stops at 50."""
    listed = _data(_run(project, "list", "--json", "--all", "--limit=0"))
    return programs.objects(listed or [], PROGRAM, "id", "title")


def create_bug(project: str, title: str, body: str, priority: int, labels: list[str]) -> str:
    """File a bug, and return its id."""
    fields = (f"--title={title}", f"--priority={priority}", f"--labels={','.join(labels)}")
    done = _write(project, "create", "--json", "--type=bug", *fields, "--body-file=-", stdin=body)
    return str(programs.objects([_data(done)], PROGRAM, "id")[0]["id"])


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
    """The folder of the database. A `redirect` file names one that several checkouts share."""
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


def _data(done: programs.Done) -> Any:
    """The reply, without the envelope that newer versions can wrap it in."""
    reply = programs.reply(done)
    return reply["data"] if isinstance(reply, dict) and "data" in reply else reply
