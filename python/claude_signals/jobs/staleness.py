"""Notice what went out of date without a transcript changing: settings, detectors and files."""

from __future__ import annotations

from typing import Any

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
from claude_signals.patterns.pattern import Pattern
from claude_signals.store.store import PROJECT, Store

_DETECTION_SETTINGS = ("tagger.", "scope_rules.", "redaction.")
# Stored findings with other fields could not be loaded, so they are never left as they are.
_SHAPE_OF_FINDINGS = repr(
    [
        shape.__struct_fields__
        for shape in (Session, Occurrence, FailedCommand, Remedy, CheckRun, WorkRun, Pattern)
    ]
)


def mark_what_is_stale(store: Store, personal: Config, thoroughly: bool) -> None:
    """Unless `thoroughly`, projects are looked at only when the person's settings changed."""
    if personal.masking_problem:
        raise SignalsError(personal.masking_problem)
    personal_stamp = _detection_stamp(personal)
    if store.cached("stamp", "detection") != personal_stamp:
        with store.transaction():
            store.forget_files_without_facts()
            store.cache("stamp", "detection", "", personal_stamp)
    elif not thoroughly:
        return
    for project in {
        store.project(path) for path in (*store.projects(), *store.cached_keys("project"))
    }:
        stamp = _detection_stamp(personal.for_project(project.folder))
        notes = (store.cached("project", path) for path in (project.folder, *project.checkouts))
        noted: dict[str, Any] = next(filter(None, notes), {})
        if noted.get("detection", stamp) != stamp:
            store.mark_sessions_of(project.folder)
            store.mark(PROJECT, project.folder)
        elif noted.get("surroundings") != _surroundings(
            project.folder, noted.get("has_errors", False)
        ):
            store.mark(PROJECT, project.folder)


def is_current(store: Store, personal: Config) -> bool:
    """Whether what is stored, if anything, was found by these detectors and settings."""
    return store.cached("stamp", "detection") in (None, _detection_stamp(personal))


def note_fresh(store: Store, config: Config, project: str, has_errors: bool) -> None:
    noted = {
        "detection": _detection_stamp(config),
        "surroundings": _surroundings(project, has_errors),
        "has_errors": has_errors,
    }
    store.cache("project", project, project, noted)
    for checkout in store.project(project).checkouts:
        store.clear(PROJECT, checkout)


def _detection_stamp(config: Config) -> str:
    values = [item for item in config.values.items() if item[0].startswith(_DETECTION_SETTINGS)]
    return short_hash(session.VERSION, _SHAPE_OF_FINDINGS, repr(values), str(redaction.VERSION))


def _surroundings(project: str, has_errors: bool) -> str:
    """The files that a project's patterns and snapshot depend on."""
    watched = causes.files_to_search(project) + offers.depends_on(project) if has_errors else []
    stamps = [path + files.stamp(path) for path in watched]
    is_checkout = bool(files.stamp(f"{project}/.git"))
    own = [*snapshot.config_stamps(project), snapshot.lessons_stamp(project)]
    return short_hash(__version__, *own, *stamps, snapshot.stamp(project), str(is_checkout))
