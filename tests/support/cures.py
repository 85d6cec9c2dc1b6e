"""Patterns that name any cure, and what a cure must leave as it was."""

import os

from claude_signals.actions.cures import offers, plan
from claude_signals.base.text import short_hash
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import Cure
from claude_signals.patterns import catalog
from claude_signals.patterns.pattern import Pattern, Recent
from claude_signals.store.store import open_store


def planted(project, kind, **values):
    """Store a pattern with this cure, with no history behind it. Returns its id."""
    seen = Occurrence(
        type="recurring_error", severity="low", subject="", context="", sample="", time=1.0,
        indices=[0], uuids=["u"],
    )  # fmt: skip
    pattern = Pattern(
        id="pat-" + short_hash(str(project), kind, repr(values)), project=str(project), scope="",
        signal=seen.type, subject=kind, occurrences=[seen], total_sessions=1, severity="low",
        trend="new", auto_fixable=False, title="It recurs", cause="", fix="", chances=[],
        cure=Cure(kind, "Cure it", values), recent=Recent(1, 1, 0.0, False),
    )  # fmt: skip
    with open_store() as store:
        others = [one for one in catalog.stored(store) if one.project == pattern.project]
        catalog.save(store, pattern.project, [*others, pattern])
    return pattern.id


def is_offered(name):
    with open_store() as store:
        return offers.where_possible([catalog.find(store, name)])[0].cure is not None


def apply(*names, **options):
    with open_store() as store:
        return plan.apply(store, names, **options)


def undo(*names, **options):
    with open_store() as store:
        return plan.undo(store, names, **options)


def put(path, content, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    path.chmod(mode)
    return path


def program(folder, name):
    """A program that says where it is."""
    return put(folder / name, '#!/bin/sh\necho "ran $0"\n', 0o755)


def tree(home):
    """The person's files and folders, with their modes and where links lead."""
    theirs = (home.data, home.claude / "history", home.claude / "projects", home.path / ".cache")
    return {
        path: (
            path.lstat().st_mode,
            os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in home.path.rglob("*")
        if not any(map(path.is_relative_to, theirs))
    }
