"""A session's checks in order, and what became of each failure."""

from __future__ import annotations

from claude_signals.base.text import clip
from claude_signals.detect.findings import CheckRun
from claude_signals.detect.timeline import Call, Timeline
from claude_signals.shell import checks, edits, syntax
from claude_signals.transcripts import events

_REWRITES = ("fix", "--write", "format", "fmt", "--update", " -u")
_MOST_FILES = 5


def check_runs(timeline: Timeline, project: str) -> list[CheckRun]:
    runs = []
    calls = sorted(timeline.calls, key=lambda call: call.event.time)
    unclosed: dict[str, list[CheckRun]] = {}
    scopes: dict[str, checks.Scope] = {}
    latest: dict[str, tuple[int, CheckRun]] = {}  # A key's last failure, until that key passes.
    for position, call in enumerate(calls):
        check, event = call.check, call.event
        if check is None:
            continue
        command = clip(event.target, 500)
        run = CheckRun(
            command, check.passed, event.uuid, event.time, check.key, check.runner, check.kind
        )
        runs.append(run)
        if check.passed is False:
            run.summary, run.failures, run.files = check.summary, check.failures, check.files
            unclosed.setdefault(check.key, []).append(run)
            scopes[check.key] = checks.scope_of(check.key, check)
            latest[check.key] = position, run
        elif check.passed:
            for key in [key for key in unclosed if checks.covers(check.key, scopes[key])]:
                _close(unclosed.pop(key), calls[latest[key][0] : position + 1], project)
            if check.key in latest:
                start, failed = latest.pop(check.key)
                is_repeat = _is_mere_repeat(calls[start : position + 1], timeline)
                failed.flaky = bool(failed.summary) and is_repeat
    return runs


def _close(failures: list[CheckRun], calls: list[Call], project: str) -> None:
    """`calls` go from the last failure to the pass."""
    for run in failures:
        run.closed_at = calls[-1].event.time
    # An edit after which the same test failed again, under any command, did not mend it.
    names = set(failures[-1].failures)
    between: list[Call] = []
    for call in calls[1:-1]:
        between.append(call)
        if call.check and names.intersection(call.check.failures):
            between.clear()
    changed = (path for call in between for path in edits.files_changed(call.event))
    mended_in = [path.removeprefix(project + "/") for path in dict.fromkeys(changed)]
    failures[-1].mended_in = mended_in[:_MOST_FILES]


def _is_mere_repeat(calls: list[Call], timeline: Timeline) -> bool:
    """The last call is the first one again, and nothing can have changed in between."""
    first, last = calls[0], calls[-1]
    person_spoke = any(
        event.kind == events.PROMPT for event in timeline.events[first.index : last.index]
    )
    untouched = not any(map(_may_change_files, calls))
    return _as_run(first) == _as_run(last) and untouched and not person_spoke


def _as_run(call: Call) -> list[list[str]]:
    """The command without its filters, and where it ran."""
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
    return len(working) > (call.check.key.count(" && ") + 1 if call.check else 0)
