"""A session's checks in order, and what became of each failure."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from claude_signals.base.text import clip
from claude_signals.detect.findings import CheckRun
from claude_signals.detect.timeline import Call, Timeline
from claude_signals.shell import checks, edits, syntax
from claude_signals.shell.checks.runners.row import TEST
from claude_signals.shell.failing import FailingChecks
from claude_signals.transcripts import events

if TYPE_CHECKING:
    from claude_signals.shell.failing import Failure

    class _Streak(Failure):
        positions: list[int]  # Of the calls in which the check failed.


_REWRITES = ("fix", "--write", "format", "fmt", "--update", " -u")
_MOST_FILES = 5
_WARNINGS = r"\b[1-9]\d* warning"
_RERUNS = r"\b[1-9]\d* (?:rerun|flaky)"


def check_runs(timeline: Timeline, project: str) -> list[CheckRun]:
    """Return every run of a check, in time order."""
    calls = sorted(timeline.calls, key=lambda call: call.event.time)
    checked = enumerate(call.check for call in calls)
    found = {position: check for position, check in checked if check and check.has_started}
    closed_at: dict[int, float] = {}
    mended_in: dict[int, list[str]] = {}
    for streak, passed in _recoveries(found):
        closed_at.update(dict.fromkeys(streak, calls[passed].event.time))
        last = streak[-1]
        mended_in[last] = _mended_in(found[last], calls[last + 1 : passed], project)
    flaky = set(_flaky(found, calls, timeline))
    return [
        CheckRun(
            command=clip(calls[position].event.target, 500),
            passed=check.passed,
            uuid=calls[position].event.uuid,
            time=calls[position].event.time,
            key=check.key,
            runner=check.runner,
            kind=check.kind,
            summary=check.summary if check.passed is False else "",
            failures=check.failures if check.passed is False else [],
            files=check.files if check.passed is False else [],
            closed_at=closed_at.get(position, 0.0),
            mended_in=mended_in.get(position, []),
            flaky=position in flaky,
            has_warnings=_has_warnings(check),
        )
        for position, check in found.items()
    ]


def _has_warnings(check: checks.Check) -> bool:
    """Test runners count every deprecation as a warning, so there only reruns matter."""
    doubts = _RERUNS if check.kind == TEST else _WARNINGS
    return bool(check.passed and re.search(doubts, check.summary))


def _recoveries(found: dict[int, checks.Check]) -> Iterator[tuple[list[int], int]]:
    """Yield the positions at which a check failed, with that of the pass that ended them."""
    failing: FailingChecks[_Streak] = FailingChecks()
    for position, check in found.items():
        if check.passed:
            for streak in failing.end_with_pass(check.key):
                yield streak["positions"], position
        elif check.passed is False:
            earlier = failing[check.key]["positions"] if check.key in failing else []
            scope = checks.scope_of(check.key, check)
            failing.add(check.key, {"scope": scope, "positions": [*earlier, position]})


def _mended_in(failed: checks.Check, until_pass: list[Call], project: str) -> list[str]:
    """Return the files that were edited between a check's last failure and its pass."""
    names = set(failed.failures)
    mending: list[Call] = []
    for call in until_pass:
        mending.append(call)
        # An edit after which the same test failed again, under any command, did not mend it.
        if call.check and names.intersection(call.check.failures):
            mending.clear()
    changed = dict.fromkeys(path for call in mending for path in edits.files_changed(call.event))
    return [path.removeprefix(project + "/") for path in changed][:_MOST_FILES]


def _flaky(found: dict[int, checks.Check], calls: list[Call], timeline: Timeline) -> Iterator[int]:
    """Yield the position of each failure that passed when it was merely run again."""
    previous: dict[str, int] = {}
    for position, check in found.items():
        if check.passed is None:
            continue
        start = previous.get(check.key, position)
        previous[check.key] = position
        recovered = check.passed and not found[start].passed and found[start].summary
        if recovered and _is_mere_repeat(calls[start : position + 1], timeline):
            yield start


def _is_mere_repeat(calls: list[Call], timeline: Timeline) -> bool:
    """Whether the last call is the first one again, with nothing changed in between."""
    first, last = calls[0], calls[-1]
    person_spoke = any(
        event.kind == events.PROMPT for event in timeline.events[first.index : last.index]
    )
    untouched = not any(map(_may_change_files, calls))
    return _as_run(first) == _as_run(last) and untouched and not person_spoke


def _as_run(call: Call) -> list[list[str]]:
    """Return the command without its filters, and where it ran."""
    steps = syntax.pipeline_heads(call.steps)
    return [[call.event.cwd], *(step.words for step in steps)]


def _may_change_files(call: Call) -> bool:
    event = call.event
    if not event.is_shell:
        is_outside = event.tool.startswith("mcp__")
        return is_outside or event.tool in (*events.EDIT_TOOLS, *events.AGENT_TOOLS)
    if edits.files_changed(event) or any(word in event.target for word in _REWRITES):
        return True
    working = [step for step in call.steps if not syntax.only_shows(step)]
    check_count = len(call.check.key.split(" && ")) if call.check else 0
    return len(working) > check_count
