"""Publish what the hook needs to know of known errors beside lessons.

That is which of them a project has met before, and what is true of the machine and so holds in
every project. Only a program's name and words from the gate's own lists ever leave a project.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TypedDict

from claude_signals.base import files
from claude_signals.base.exchange import snapshot
from claude_signals.base.text import CODE_SPAN, code_span
from claude_signals.detect.command_error.remedies import launcher_of
from claude_signals.detect.findings import Remedy, Session
from claude_signals.detect.kind import SESSIONS_TO_RECUR
from claude_signals.lessons.delivery.hints import MACHINE_PART, SEEN_PART
from claude_signals.shell import safety
from claude_signals.shell.known import table


class _Sighting(TypedDict):
    """One error of the machine, in one project or in all."""

    key: str
    last: float
    forms: dict[str, tuple[int, float]]  # What mended it: in how many sessions, and when last.


def _count(sighting: _Sighting, form: str, sessions: int, time: float) -> None:
    earlier, last = sighting["forms"].get(form, (0, 0.0))
    sighting["forms"][form] = earlier + sessions, max(last, time)


def note(project: str, sessions: Sequence[Session]) -> None:
    """Publish the known errors that one project has met."""
    met: set[str] = set()
    sightings: dict[str, _Sighting] = {}
    errors = [session.errors for session in sessions]
    remedies = (error.remedy for own in errors for error in own)
    objected = {remedy.change for remedy in remedies if remedy and remedy.was_objected_to}
    for own in errors:
        mended: set[str] = set()
        for error in own:
            if not error.failure or not (row := table.rows().get(error.failure.row)):
                continue
            key = error.subject
            met.add(key)
            if row.reach != table.MACHINE:
                continue
            sighting = sightings.setdefault(key, {"key": key, "last": 0.0, "forms": {}})
            sighting["last"] = max(sighting["last"], error.time)
            remedy = error.remedy if row.is_about_a_program and key not in mended else None
            is_wanted = remedy and remedy.change not in objected
            if remedy and is_wanted and (form := _for_any_project(remedy, error.failure.named)):
                _count(sighting, form, 1, error.time)
                mended.add(key)
    content = {"met": sorted(met), "of_the_machine": list(sightings.values())}
    snapshot.publish(SEEN_PART, project, content if met else {})


@lru_cache(maxsize=1024)
def _for_any_project(remedy: Remedy, missing: str) -> str:
    """Return the remedy in words that belong to no project, or nothing if it has others."""
    words = [word for span in re.finditer(CODE_SPAN, remedy.change) for word in span[2].split()]
    is_safe = not remedy.held_because and remedy.kind in ("program", "setting")
    if not is_safe or not all(safety.is_of_the_machine(word, missing) for word in words):
        return ""
    launcher = launcher_of(remedy)
    return f"{remedy.change}, as in {code_span(launcher)}" if launcher else remedy.change


def publish() -> None:
    """Publish what all the projects together show of the machine."""
    sightings: dict[str, _Sighting] = {}
    silenced: set[str] = set()
    overruled: set[str] = set()
    for path in snapshot.everywhere(SEEN_PART):
        hints = files.read_json(os.path.join(os.path.dirname(path), "hints.json"))
        for one in files.read_json(path).get("of_the_machine", []):
            key = one["key"]
            total = sightings.setdefault(key, {"key": key, "last": 0.0, "forms": {}})
            total["last"] = max(total["last"], one["last"])
            for form, (sessions, time) in one["forms"].items():
                _count(total, form, sessions, time)
            # The person's word on a lesson holds everywhere. Their own words stay in their project.
            if key in hints and not hints[key]["text"]:
                silenced.add(key)
            elif key in hints and hints[key].get("is_own"):
                overruled.add(key)
    errors = [
        {
            "key": key,
            "last": sighting["last"],
            "is_silenced": key in silenced,
            "form": "" if key in overruled else _confirmed_form(sighting, sightings),
        }
        for key, sighting in sightings.items()
    ]
    snapshot.publish(MACHINE_PART, "", {"errors": errors} if errors else {})


def _confirmed_form(sighting: _Sighting, sightings: dict[str, _Sighting]) -> str:
    """Return the form that worked in the most sessions, unless its own program has gone since."""
    forms = sighting["forms"]
    form = max(forms, key=forms.__getitem__, default="")
    sessions, last_worked = forms.get(form, (0, 0.0))
    if sessions < SESSIONS_TO_RECUR:
        return ""
    keys = {f"{word}: command not found" for word in re.findall(r"[\w.-]+", form)}
    gone = (sightings[key]["last"] for key in keys & sightings.keys() - {sighting["key"]})
    return "" if max(gone, default=0.0) > last_worked else form
