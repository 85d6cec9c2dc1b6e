"""Run `bd`, the Beads issue tracker. Never `bd init`: that commits whatever is staged."""

from __future__ import annotations

import os
import subprocess
from typing import Any

from claude_signals.services import programs

PROGRAM = "bd"


def is_set_up(project: str) -> bool:
    return os.path.isdir(os.path.join(project, ".beads"))


def issues(project: str) -> list[dict[str, Any]]:
    """Open and closed. Left to itself, `bd list` hides the closed ones and stops at 50."""
    listed = _data(_run(project, "list", "--json", "--all", "--limit=0"))
    return programs.objects(listed or [], PROGRAM, "id", "title")


def create_bug(project: str, title: str, body: str, priority: int, labels: list[str]) -> str:
    """Returns its id."""
    fields = (f"--title={title}", f"--priority={priority}", f"--labels={','.join(labels)}")
    done = _run(project, "create", "--json", "--type=bug", *fields, "--body-file=-", stdin=body)
    return str(programs.objects([_data(done)], PROGRAM, "id")[0]["id"])


def comment(project: str, issue_id: str, text: str) -> None:
    _run(project, "comments", "add", "--json", "--", issue_id, text)


def reopen(project: str, issue_id: str) -> None:
    _run(project, "reopen", "--json", "--", issue_id)


def _run(project: str, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    # Inherited, these would send every project's tickets to one database.
    place = {"BEADS_DIR": os.path.join(project, ".beads"), "BEADS_DB": None}
    done = programs.attempt([PROGRAM, *arguments], project, place, stdin)
    if done.returncode:
        raise programs.failure(done)
    return done


def _data(done: subprocess.CompletedProcess[str]) -> Any:
    """Newer versions can wrap every reply in an envelope."""
    reply = programs.reply(done)
    return reply["data"] if isinstance(reply, dict) and "data" in reply else reply
