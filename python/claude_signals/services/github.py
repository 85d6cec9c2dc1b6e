"""Run `gh`. It holds the person's logins; the project's remote says which host to ask."""

from __future__ import annotations

import json
import os
import subprocess
from typing import IO
from urllib.parse import urlencode

from claude_signals.base.errors import SignalsError
from claude_signals.services import programs, remotes

PROGRAM = "gh"

_LOGIN = "gh auth login --hostname"
_TOKENS_FOR_ANY_HOST = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_PUBLIC_HOST = "github.com"
_PATIENCE = 600
_VARIABLES: dict[str, str | None] = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_FORCE_TTY": None,  # This and the next would put colours into JSON.
    "CLICOLOR_FORCE": None,
    "GH_DEBUG": None,
}


class NoRepository(SignalsError):
    """The project is not on GitHub."""


class Gone(SignalsError):
    """It was deleted, has expired or is hidden from this login."""


def get(project: str, path: str, *keys: str) -> programs.Foreign:
    """One object under the project's repository, which has these keys."""
    return _object(_run(project, "api", _address(path)), keys)


def get_all(project: str, path: str, *keys: str, **query: str) -> list[programs.Foreign]:
    """Every page of a list."""
    done = _run(project, "api", "--paginate", f"{_address(path)}?{urlencode(query)}")
    return programs.objects(programs.reply(done), PROGRAM, *keys)


def send(project: str, method: str, path: str, *keys: str, **fields: object) -> programs.Foreign:
    """The answer to a request. Its fields go on standard input, where none can become a flag."""
    arguments = ("api", f"--method={method}", "--input=-", _address(path))
    return _object(_run(project, *arguments, stdin=json.dumps(fields)), keys)


def runs(project: str, status: str, limit: int, *fields: str) -> list[programs.Foreign]:
    """The latest workflow runs that ended this way, newest first."""
    options = (f"--status={status}", f"--limit={limit}", f"--json={','.join(fields)}")
    listed = programs.reply(_run(project, "run", "list", *options))
    return programs.objects(listed, PROGRAM, *fields)


def save_failed_log(project: str, run_id: int, file: IO[bytes]) -> None:
    """Write the failed steps' lines, each as job, tab, step, tab, time and text."""
    _run(project, "run", "view", str(run_id), "--log-failed", stdout=file)


def _address(path: str) -> str:
    return f"repos/{{owner}}/{{repo}}/{path}".rstrip("/")


def _object(done: programs.Done, keys: tuple[str, ...]) -> programs.Foreign:
    return programs.objects([programs.reply(done)], PROGRAM, *keys)[0]


def _repository_of(project: str) -> tuple[str, str]:
    """The host and owner/name of the first remote on a host that the person has named to `gh`.

    No other host is ever sent a request or a token.
    """
    found = remotes.of(project)
    chosen = os.environ.get("GH_HOST", "").lower()
    for remote in found:
        hosts = [chosen] if chosen.partition(":")[0] == remote.host else []
        hosts += [f"{remote.host}:{remote.port}"] if remote.port else []
        for host in (*hosts, remote.host):
            if _is_logged_in(project, host, is_chosen=host == chosen):
                return host, remote.repository
        if remote.host == _PUBLIC_HOST or chosen in hosts:
            raise SignalsError(f"`gh` is not logged in. Run `{_LOGIN} {remote.host}`.")
    remedy = "Add one with `git remote add`."
    if found:
        remedy = f"If {found[0].host} is one, run `{_LOGIN} {found[0].host}`."
    raise NoRepository(f"{project} has no remote on GitHub. {remedy}")


def _is_logged_in(project: str, host: str, is_chosen: bool) -> bool:
    variables = {**_VARIABLES, **dict.fromkeys(() if is_chosen else _TOKENS_FOR_ANY_HOST)}
    command = [PROGRAM, "auth", "token", f"--hostname={host}"]
    return not programs.attempt(command, project, variables, stdout=subprocess.DEVNULL).returncode


def _run(
    project: str, *arguments: str, stdin: str = "", stdout: IO[bytes] | None = None
) -> programs.Done:
    host, repository = _repository_of(project)
    # Left to itself, `gh api` asks its default host, wherever the remote is.
    variables = {**_VARIABLES, "GH_HOST": host, "GH_REPO": f"{host}/{repository}"}
    done = programs.attempt([PROGRAM, *arguments], project, variables, stdin, stdout, _PATIENCE)
    if not done.returncode:
        return done
    error = programs.failure(done)
    is_gone = any(words in done.stderr for words in ("HTTP 404", "HTTP 410", "log not found"))
    raise Gone(str(error)) if is_gone else error
