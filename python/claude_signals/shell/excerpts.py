"""The little of a tool's output that is kept whatever it says, for detectors yet to be written."""

from __future__ import annotations

import re

from claude_signals.shell.checks.findings import findings_in
from claude_signals.shell.checks.output import clipped, readable

OPENING = 120
_LINE_OF_WORDS = re.compile(r"^[ \t]*(?!Exit code )(?=\S+ +\S)", re.MULTILINE)
_MOST_DIAGNOSTICS = 2400
_PLACES_FOR_A_RULE = 3
# The job, the step and the time that GitHub puts before each line, and its mark of an annotation.
_CI_PREFIX = r"(?m)^(?:[^\t\n]*\t[^\t\n]*\t)?\ufeff?\d{4}-[\d-]+T[\d:.]+Z (?:##\[\w+\])?"


def opening(output: str, margin: int) -> str:
    """The first line that says anything, with `margin` more than is kept for masking to see.

    A line of one word is passed over: a bare password has nothing by which to be masked.
    """
    found = _LINE_OF_WORDS.search(output, 0, 600)
    if not found:
        return ""
    return output[found.end() : found.end() + OPENING + margin].partition("\n")[0].rstrip()


def diagnostics(output: str) -> str:
    """The lines of a failed check that name a file and line, each with its rule's id.

    A formatter's complaints count as a rule. Every rule gets a place before any gets another,
    so that a common one hides no other.
    """
    lines = readable(output).split("\n")
    counts: dict[str, int] = {}
    ranked = []
    for finding in findings_in(lines):
        rule = finding.rule or finding.formatter
        counts[rule] = counts.get(rule, 0) + 1
        if rule or counts[rule] <= _PLACES_FOR_A_RULE:
            ranked.append((counts[rule], not rule, finding.positions))
    kept: dict[int, str] = {}
    room = _MOST_DIAGNOSTICS
    for *_, entry in sorted(ranked):
        added = {at: clipped(lines[at]) for at in entry if at not in kept}
        room -= sum(len(line) + 1 for line in added.values())
        if room < 0:
            break
        kept.update(added)
    return "\n".join([kept[at] for at in sorted(kept)])


def fetched_diagnostics(command: str, output: str) -> str:
    """The diagnostics in a log of CI that the command fetched. Empty for any other command."""
    return diagnostics(re.sub(_CI_PREFIX, "", output)) if is_ci_log(command) else ""


def is_ci_log(command: str) -> bool:
    """Whether the command may fetch a log of CI."""
    return "gh run view" in command or "/actions/jobs/" in command or "glab ci trace" in command
