"""Run `gh`. It holds the person's login, and knows which repository a folder belongs to."""

from __future__ import annotations

import json
import subprocess
from typing import IO, Any
from urllib.parse import urlencode

from claude_signals.errors import SignalsError
from claude_signals.services import programs

PROGRAM = "gh"

_NOT_LOGGED_IN = 4
_NO_REPOSITORY = ("no git remotes", "none of the git remotes", "not a git repository")
_PATIENCE = 600
_VARIABLES: dict[str, str | None] = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_REPO": None,  # It would stand for every project.
    "GH_FORCE_TTY": None,  # This and the next would put colours into JSON.
    "CLICOLOR_FORCE": None,
    "GH_DEBUG": None,
}


class NoRepository(SignalsError):
    """The project is not on GitHub."""


class Gone(SignalsError):
    """It was deleted, has expired or is hidden from this login."""


def get(project: str, path: str, *keys: str) -> dict[str, Any]:
    """One object under the project's repository, which has these keys."""
    return _object(_run(project, "api", _address(path)), keys)


def get_all(project: str, path: str, *keys: str, **query: str) -> list[dict[str, Any]]:
    """Every page of a list."""
    done = _run(project, "api", "--paginate", f"{_address(path)}?{urlencode(query)}")
    return programs.objects(programs.reply(done), PROGRAM, *keys)


def send(project: str, method: str, path: str, *keys: str, **fields: object) -> dict[str, Any]:
    """The fields travel as JSON on standard input, where none can become a flag."""
    arguments = ("api", f"--method={method}", "--input=-", _address(path))
    return _object(_run(project, *arguments, stdin=json.dumps(fields)), keys)


def runs(project: str, status: str, limit: int, *fields: str) -> list[dict[str, Any]]:
    """The latest workflow runs that ended this way, newest first."""
    options = (f"--status={status}", f"--limit={limit}", f"--json={','.join(fields)}")
    listed = programs.reply(_run(project, "run", "list", *options))
    return programs.objects(listed, PROGRAM, *fields)


def save_failed_log(project: str, run_id: int, file: IO[bytes]) -> None:
    """Write the failed steps' lines, each as job, tab, step, tab, time and text."""
    _run(project, "run", "view", str(run_id), "--log-failed", stdout=file)


def _address(path: str) -> str:
    return f"repos/{{owner}}/{{repo}}/{path}".rstrip("/")


def _object(done: subprocess.CompletedProcess[str], keys: tuple[str, ...]) -> dict[str, Any]:
    return programs.objects([programs.reply(done)], PROGRAM, *keys)[0]


def _run(
    project: str, *arguments: str, stdin: str = "", stdout: int | IO[bytes] = subprocess.PIPE
) -> subprocess.CompletedProcess[str]:
    done = programs.attempt([PROGRAM, *arguments], project, _VARIABLES, stdin, stdout, _PATIENCE)
    if not done.returncode:
        return done
    if done.returncode == _NOT_LOGGED_IN:
        raise SignalsError("`gh` is not logged in. Run `gh auth login`.")
    if any(words in done.stderr for words in _NO_REPOSITORY):
        raise NoRepository(f"{project} has no remote on GitHub. Add one with `git remote add`.")
    error = programs.failure(done)
    is_gone = any(words in done.stderr for words in ("HTTP 404", "HTTP 410", "log not found"))
    raise Gone(str(error)) if is_gone else error
