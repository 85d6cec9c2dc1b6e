"""Notice what went out of date without a transcript changing: settings, detectors and files."""

from __future__ import annotations

import os
from collections.abc import Sequence

from msgspec import Struct, convert

from claude_signals import __version__
from claude_signals.actions.cures import offers
from claude_signals.base import files, redaction
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import snapshot
from claude_signals.base.settings.config import Config
from claude_signals.base.text import short_hash
from claude_signals.detect import causes, session
from claude_signals.detect.findings import (
    CheckRun,
    FailedCommand,
    Occurrence,
    Remedy,
    Session,
    WorkRun,
)
from claude_signals.jobs import access
from claude_signals.lessons import expiry
from claude_signals.patterns.pattern import Pattern
from claude_signals.shell.known import table
from claude_signals.store.store import PROJECT, Project, Store

_DETECTION_SETTINGS = ("tagger.", "scope_rules.", "redaction.")
# Stored findings with other fields could not be loaded, so they are never left as they are.
_SHAPE_OF_FINDINGS = repr(
    [
        shape.__struct_fields__
        for shape in (Session, Occurrence, FailedCommand, Remedy, CheckRun, WorkRun, Pattern)
    ]
)


class _Note(Struct):
    """What a project was last brought up to date with."""

    detection: str = ""
    surroundings: str = ""
    has_patterns: bool = False
    rests_on: list[str] = []


def mark_what_is_stale(store: Store, personal: Config, thoroughly: bool) -> None:
    """Unless `thoroughly`, projects are looked at only when the person's settings changed."""
    if personal.masking_problem:
        raise SignalsError(personal.masking_problem)
    rows = table.version()
    personal_stamp = _detection_stamp(personal, rows)
    is_changed = store.cached("stamp", "detection") != personal_stamp
    if not (is_changed or thoroughly):
        return
    with store.transaction():
        if is_changed:
            store.forget_files_without_facts()
            store.cache("stamp", "detection", "", personal_stamp)
        for project in set(map(store.project, (*store.projects(), *store.cached_keys("project")))):
            stamp = _detection_stamp(personal.for_project(project.folder), rows)
            _mark_if_stale(store, project, stamp)


def _mark_if_stale(store: Store, project: Project, detection: str) -> None:
    folder = project.folder
    notes = (store.cached("project", path) for path in (folder, *project.checkouts))
    noted = convert(next(filter(None, notes), {}), _Note)
    if noted.detection not in ("", detection):
        store.mark_sessions_of(folder)
        store.mark(PROJECT, folder)
    elif access.problem_with(folder) or noted.surroundings != _surroundings(folder, noted):
        store.mark(PROJECT, folder)


def is_current(store: Store, personal: Config) -> bool:
    """Whether what is stored, if anything, was found by these detectors and settings."""
    return store.cached("stamp", "detection") in (None, _detection_stamp(personal, table.version()))


def note_fresh(store: Store, config: Config, project: str, patterns: Sequence[Pattern]) -> None:
    advised = (path for one in patterns if one.advice for path in one.advice.rests_on)
    rests_on = sorted({*advised, *expiry.watched(store, project)})
    detection = _detection_stamp(config, table.version())
    noted = _Note(detection, has_patterns=bool(patterns), rests_on=rests_on)
    noted.surroundings = _surroundings(project, noted)
    store.cache("project", project, project, noted)
    for checkout in store.project(project).checkouts:
        store.clear(PROJECT, checkout)


def _detection_stamp(config: Config, rows: str) -> str:
    """Return a stamp of all that findings depend on. `rows` is that of the known errors."""
    values = [item for item in config.values.items() if item[0].startswith(_DETECTION_SETTINGS)]
    versions = (session.VERSION, str(redaction.VERSION), rows)
    return short_hash(*versions, _SHAPE_OF_FINDINGS, repr(values))


def _surroundings(project: str, noted: _Note) -> str:
    """A stamp of the files that a project's patterns, lessons and snapshot depend on."""
    watched = []
    if noted.has_patterns:
        watched = [*causes.files_to_search(project), *offers.depends_on(project)]
    return short_hash(
        __version__,
        *(path + files.stamp(path) for path in watched),
        *(str(os.path.exists(path)) for path in (f"{project}/.git", *noted.rests_on)),
        *snapshot.config_stamps(project),
        snapshot.lessons_stamp(project),
        snapshot.stamp(project),
    )
