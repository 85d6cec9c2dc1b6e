"""Which errors have one cause, and which sessions gave that cause a chance to show."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from claude_signals.base.text import CODE_SPAN
from claude_signals.detect.command_error.changes import ENVIRONMENT
from claude_signals.detect.findings import FailedCommand, Occurrence, Remedy
from claude_signals.detect.kind import by_subject, most_common
from claude_signals.detect.timeline import Timeline
from claude_signals.shell import messages, syntax
from claude_signals.shell.known import table
from claude_signals.shell.known.table import Row

# The remedies that agree with what the rows of a family say.
_OF_A_FAMILY = (ENVIRONMENT, "directory")


def by_cause(occurrences: list[Occurrence]) -> dict[str, list[Occurrence]]:
    """Return the errors by fingerprint, with those of one family under the oldest of theirs."""
    oldest: dict[str, str] = {}
    subjects = {}
    for subject, group in by_subject(occurrences).items():
        family = _family_of(group)
        subjects[subject] = oldest.setdefault(family, subject) if family else subject
    groups: dict[str, list[Occurrence]] = {}
    for occurrence in occurrences:
        groups.setdefault(subjects[occurrence.subject], []).append(occurrence)
    return groups


def _family_of(group: Sequence[Occurrence]) -> str:
    """Return the family of the error's row, unless something else is what usually mends it."""
    row = row_of(group)
    if not row or not row.family:
        return ""
    usual = most_common(one.remedy.key for one in group if one.remedy)
    return row.family if not usual or agrees(row, usual) else ""


def agrees(row: Row, remedy_key: str) -> bool:
    """Return whether a remedy that worked bears out the cause that the row gives."""
    is_about_a_place = row.cure in ("environment", "working_directory") or row.is_about_a_program
    return not (row.family and is_about_a_place) or remedy_key in _OF_A_FAMILY


def row_of(occurrences: Sequence[Occurrence]) -> Row | None:
    """Return the known error that most of them are, if the table still has it."""
    failures = (one.failure for one in occurrences if one.failure)
    return table.rows().get(most_common(failure.row for failure in failures if failure.row))


def chances_in(timeline: Timeline) -> Iterator[str]:
    """Yield each flag that a program was given, and each row whose `chance` a step fits."""
    steps = {step.text: step for call in timeline.calls for step in call.steps}
    for step in steps.values():
        yield from _with_each_flag(step)
    text = "\n".join(step.replace("\n", " ") for step in steps)
    rows = [row for row in table.rows().values() if row.chance] if text else []
    fitting = {one for one in {row.chance for row in rows} if table.compiled(one).search(text)}
    yield from (_chance_of(row) for row in rows if row.chance in fitting)


def chances_for(occurrences: Sequence[Occurrence], remedy: Remedy | None) -> list[str]:
    """Return what a session must have run, rightly or wrongly, for the error to be possible."""
    found: set[str] = set()
    mending = _mending_steps(remedy) if remedy else []
    failed = syntax.parse(remedy.failed) if remedy else ()
    flags_instead = set().union(*map(_with_each_flag, mending))
    flags_instead.difference_update(*map(_with_each_flag, failed))
    for group in by_subject(list(occurrences)).values():
        row = row_of(group)
        if row and row.chance:
            found.add(_chance_of(row))
            continue
        rejected = {flag for one in group if one.failure for flag in _rejected_flags(one.failure)}
        if rejected and flags_instead:
            found.update(rejected, flags_instead)
        else:
            found.update(one.program for one in group)
            found.update(step.program for step in mending if remedy and remedy.worked)
    return sorted(found - {""})


def _chance_of(row: Row) -> str:
    return f"({row.id})"


def _with_each_flag(step: syntax.Step) -> list[str]:
    flags = (word.partition("=")[0] for word in step.unwrapped if word.startswith("-"))
    return [f"{step.program} {flag}" for flag in flags if 1 < len(flag) < 30 and " " not in flag]


def _rejected_flags(failure: FailedCommand) -> list[str]:
    """Return `cat -A` where that flag is the error: other uses of `cat` are no chance."""
    if failure.kind != messages.BAD_ARGUMENTS:
        return []
    if not (step := syntax.main_step(syntax.parse(failure.command))):
        return []
    flagged = _with_each_flag(step)
    if failure.word.startswith("-"):
        return [one for one in flagged if one.endswith(" " + failure.word.partition("=")[0])]
    return flagged if failure.row else []


def _mending_steps(remedy: Remedy) -> list[syntax.Step]:
    """Return the command that worked, or else those that the advice spells out."""
    advised = [span[2] for span in re.finditer(CODE_SPAN, remedy.change)]
    commands = [remedy.worked] if remedy.worked else advised
    return [step for command in commands if (step := syntax.main_step(syntax.parse(command)))]
