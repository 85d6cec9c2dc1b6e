"""Run `gh`. It holds the person's logins; the project's remote says which host to ask.

Nearly all goes through `gh api`, which has changed far less between versions than the rest.
"""

# ruff: noqa: UP045  (msgspec evaluates the annotations, and Python 3.9 cannot evaluate `X | None`)
from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import IO, Optional
from urllib.parse import urlencode

from msgspec import Struct

from claude_signals.base.errors import SignalsError
from claude_signals.services import programs, remotes, replies
from claude_signals.services.replies import Shape

PROGRAM = "gh"

_OLDEST_VERSION = "2.23"
_LOGIN = "gh auth login --hostname"
_TOKENS_FOR_ANY_HOST = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_PUBLIC_HOST = "github.com"
_PATIENCE = 600
_LARGEST_PAGE = 100
_VARIABLES: dict[str, str | None] = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_FORCE_TTY": None,  # This and the next would put colours into JSON.
    "CLICOLOR_FORCE": None,
    "GH_DEBUG": None,
    "DEBUG": None,
}


class NoRepository(SignalsError):
    """The project is not on GitHub."""


class Gone(SignalsError):
    """It was deleted, has expired or is hidden from this login."""


class RateLimited(SignalsError):
    """GitHub wants no more requests for now, and may ban a client that goes on."""


class Run(Struct, frozen=True):
    id: int
    workflow_id: int
    created_at: str
    html_url: str = ""
    head_branch: Optional[str] = None


class _Runs(Struct):
    total_count: int
    workflow_runs: list[Run]


class _Job(Struct):
    id: int
    conclusion: Optional[str] = None


class _Workflow(Struct):
    name: str


class Repository:
    """The repository that a project's remote names. Paths are relative to its address."""

    def __init__(self, project: str) -> None:
        self._project = project
        self._workflow_names: dict[int, str] = {}

    def get(self, path: str, shape: type[Shape], **query: object) -> Shape:
        done = self._run("api", _address(path, query))
        return replies.checked(PROGRAM, replies.parsed(done, done.stdout), shape)

    def get_all(
        self, path: str, shape: type[Shape], items: str = ".[]", **query: object
    ) -> list[Shape]:
        """Return the items of every page. Only newer versions join pages into one array."""
        done = self._run("api", "--paginate", f"--jq={items}", _address(path, query))
        lines = filter(None, done.stdout.split("\n"))
        return [replies.checked(PROGRAM, replies.parsed(done, line), shape) for line in lines]

    def send(self, method: str, path: str, shape: type[Shape], **fields: object) -> Shape:
        """Return the answer. The fields go on standard input, where none can become a flag."""
        arguments = ("api", f"--method={method}", "--input=-", _address(path, {}))
        done = self._run(*arguments, stdin=json.dumps(fields))
        return replies.checked(PROGRAM, replies.parsed(done, done.stdout), shape)

    def runs(self, status: str, limit: int) -> list[Run]:
        """Return the latest workflow runs that ended this way, newest first."""
        query = {"status": status, "per_page": min(limit, _LARGEST_PAGE)}
        found: dict[int, Run] = {}  # A run that ends meanwhile pushes one onto the next page.
        for number in range(1, limit + 1):
            page = self.get("actions/runs", _Runs, **query, page=number)
            found.update((run.id, run) for run in page.workflow_runs)
            if not page.workflow_runs or len(found) >= min(limit, page.total_count):
                break
        return list(found.values())[:limit]

    def workflow_name(self, run: Run) -> str:
        if run.workflow_id not in self._workflow_names:
            try:
                name = self.get(f"actions/workflows/{run.workflow_id}", _Workflow).name
            except Gone:
                name = "a workflow that is gone"
            self._workflow_names[run.workflow_id] = name
        return self._workflow_names[run.workflow_id]

    @contextmanager
    def failed_log(self, run: Run) -> Iterator[IO[bytes]]:
        """Give a file of the failed steps' lines, each as job, tab, step, tab, time and text."""
        with tempfile.TemporaryFile() as log:
            self._run("run", "view", str(run.id), "--log-failed", stdout=log)
            # Older versions print nothing for an archive that has no file for each step.
            if not log.seek(0, os.SEEK_END):
                self._write_failed_jobs(run, log)
            log.seek(0)
            yield log

    def _write_failed_jobs(self, run: Run, log: IO[bytes]) -> None:
        jobs = self.get_all(f"actions/runs/{run.id}/jobs", _Job, items=".jobs[]")
        for job in (one for one in jobs if one.conclusion == "failure"):
            with tempfile.TemporaryFile() as whole:
                self._run("api", _address(f"actions/jobs/{job.id}/logs", {}), stdout=whole)
                whole.seek(0)
                log.writelines(b"%d\t\t%s" % (job.id, line) for line in whole)
            log.write(b"\n")

    @cached_property
    def _variables(self) -> programs.Variables:
        host, name = _remote_of(self._project)
        # Left to itself, `gh api` asks its default host, wherever the remote is.
        return {**_VARIABLES, "GH_HOST": host, "GH_REPO": f"{host}/{name}"}

    def _run(
        self, *arguments: str, stdin: str = "", stdout: IO[bytes] | None = None
    ) -> programs.Done:
        command = [PROGRAM, *arguments]
        done = programs.attempt(command, self._project, self._variables, stdin, stdout, _PATIENCE)
        if not done.returncode:
            return done
        error = programs.failure(done)
        if re.search(r"HTTP 429|rate limit", done.stderr):
            raise RateLimited(f"GitHub's rate limit is reached, so try again later. {error}")
        is_gone = re.search(r"HTTP 404|HTTP 410|log not found", done.stderr)
        raise Gone(str(error)) if is_gone else error


def _address(path: str, query: dict[str, object]) -> str:
    address = f"repos/{{owner}}/{{repo}}/{path}".rstrip("/")
    return f"{address}?{urlencode(query)}" if query else address


def _remote_of(project: str) -> tuple[str, str]:
    """Return the host and owner/name of the first remote on a host that `gh` was told of.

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
    done = programs.attempt(command, project, variables, stdout=subprocess.DEVNULL)
    if re.search("unknown (?:command|flag)", done.stderr):
        raise SignalsError(f"This `gh` is too old: Signals needs {_OLDEST_VERSION} or newer.")
    return not done.returncode
