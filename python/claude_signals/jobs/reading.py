"""The work on one session: read its changed files, and analyse it whole. No database here."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from claude_signals.base import paths, projects
from claude_signals.base.exchange import snapshot
from claude_signals.base.redaction import redact_identifier
from claude_signals.base.settings.config import Config
from claude_signals.base.text import printable, short_hash
from claude_signals.detect.facets import is_ignored
from claude_signals.detect.session import analyse
from claude_signals.jobs.checkouts import remote_shown
from claude_signals.shell.facts import distill, distill_header, redact_again
from claude_signals.store import codec, facts
from claude_signals.store.facts import Part
from claude_signals.transcripts import dating, events, sources
from claude_signals.transcripts.events import Thread
from claude_signals.transcripts.format import Owner, Source

_OPENINGS = (*events.OPENS_A_TURN, events.NOTICE)


class Task(NamedTuple):
    session_id: str
    changed: list[tuple[str, Source]]  # Each with the name of its part.
    stored: list[Part]
    project: str  # If it is known already.


@dataclass
class Result:
    session_id: str
    read: list[Source] = field(default_factory=list)
    stored_as: dict[str, str] = field(default_factory=dict)  # A file's path, or else its hash.
    parts: list[Part] = field(default_factory=list)
    project: str = ""
    ended: float = 0.0
    remote: str = ""
    findings: bytes = b""  # Empty when there is no conversation, or it is left out.
    is_left_out: bool = False
    bad_lines: int = 0
    problems: list[str] = field(default_factory=list)


class SessionReader:
    def __init__(self, config: Config, excluded: set[str]) -> None:
        self._config = config
        self._excluded = excluded
        self._own_folders = os.path.realpath(paths.state_dir()), paths.state_dir()
        self._projects: dict[str, str] = {}
        self._settings: dict[str, Config] = {}

    def __call__(self, task: Task) -> Result:
        result = Result(task.session_id)
        threads = self._threads(task, result)
        whole = facts.assemble(threads)
        headers = [whole[0]] if whole else [header for header, _ in threads.values()]
        cwd = printable(headers[0].cwd) if headers else ""
        project = result.project = task.project or self._project_of(cwd)
        if self.leaves_out(project, cwd) or (whole and _is_our_own_run(whole)):
            result.is_left_out, result.parts = True, []
            return result
        # A folder that exists is found again only by its path.
        if not task.project and not os.path.isdir(project):
            project = result.project = redact_identifier(project)
        if whole and whole[1] and whole[0].ended:
            if project not in self._settings:
                self._settings[project] = self._config.for_project(snapshot.home_of(project))
            session = analyse(task.session_id, project, *whole, self._settings[project].values)
            result.ended, result.findings = session.ended, codec.dumps(session)
            result.remote = remote_shown(project, whole)
        return result

    def _threads(self, task: Task, result: Result) -> dict[str, Thread]:
        parts = {part.name: part for part in task.stored}
        threads: dict[str, Thread] = {}
        for name, source in task.changed:
            known = parts.get(name)
            is_same_file = known and known.path in (source.key, short_hash(source.key))
            if not known or is_same_file or known.size <= source.size:
                if not (found := read_file(source, result)):
                    continue
                (threads[name],) = found.values()
                header, read = threads[name]
                # Claude Code names a transcript's folder after the working directory.
                is_telling = redact_identifier(header.cwd) != header.cwd
                path = result.stored_as[source.key] = (
                    short_hash(source.key) if is_telling else source.key
                )
                parts[name] = Part(name, path, source.size, facts.pack(header, read))
            result.read.append(source)
        for name in parts.keys() - threads.keys():
            threads[name] = _stored_thread(parts[name])
            parts[name] = parts[name]._replace(content=facts.pack(*threads[name]))
        result.parts = [part for part in parts.values() if part not in task.stored]
        return threads

    def _project_of(self, cwd: str) -> str:
        if cwd not in self._projects:
            self._projects[cwd] = projects.project_of(cwd)
        return self._projects[cwd]

    def leaves_out(self, project: str, cwd: str) -> bool:
        if any(paths.is_within(cwd, folder) for folder in (*self._own_folders, *self._excluded)):
            return True
        if any(paths.is_within(project, folder) for folder in self._excluded):
            return True
        # A repository that merely lives under a folder called `build` is no build output.
        is_checkout = os.path.exists(os.path.join(project, ".git"))
        ignored = self._config["scope_rules.ignore_paths"]
        by_location = [entry for entry in ignored if entry[:1] in "/~" or "*" in entry]
        return is_ignored(project, by_location if is_checkout else ignored)


def read_file(source: Source, result: Result) -> dict[Owner, Thread] | None:
    """The file's threads, fit to keep, or None if it cannot be read. Problems go to `result`."""
    try:
        threads, damage = sources.format_of(source.path).read(source, distill)
        for thread in threads.values():
            distill_header(thread[0])
            dating.bring_back(thread, lambda: os.path.getmtime(source.path))
    except OSError as error:
        result.problems.append(f"{source.key}: cannot be read: {error.strerror}.")
        return None
    result.bad_lines += damage.bad_lines
    if damage.oversized_lines:
        limit = "the limit of 64 MiB, or of 500,000 values,"
        result.problems.append(f"{source.key}: a line over {limit} was skipped.")
    if damage.overnested_lines:
        result.problems.append(f"{source.key}: a line whose nesting is too deep was skipped.")
    return threads


def _stored_thread(part: Part) -> Thread:
    """Its facts, as today's rules would have kept them."""
    header, stored = facts.unpack(part.content)
    distill_header(header)
    thread = header, list(map(redact_again, stored))
    dating.bring_back(thread)
    return thread


def _is_our_own_run(whole: Thread) -> bool:
    header, session_events = whole
    opening = next((event for event in session_events if event.kind in _OPENINGS), None)
    return (
        header.headless
        and opening is not None
        and opening.text.startswith(events.OWN_PROMPT_PREFIX)
    )
