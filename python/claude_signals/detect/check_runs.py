"""A session's checks in order, and what became of each failure."""

from __future__ import annotations

from claude_signals.detect import edits, shell
from claude_signals.detect.findings import CheckRun
from claude_signals.detect.timeline import Call, Timeline
from claude_signals.text import clip
from claude_signals.transcripts import events

_REWRITES = ("fix", "--write", "format", "fmt", "--update", " -u")
_MOST_FILES = 5


def check_runs(timeline: Timeline, project: str) -> list[CheckRun]:
    runs = []
    failing: dict[str, list[tuple[Call, CheckRun]]] = {}
    calls = sorted(timeline.calls, key=lambda call: call.event.time)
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
            failing.setdefault(check.key, []).append((call, run))
        elif check.passed:
            for key in {check.key, *check.key.split(" && ")}.intersection(failing):
                _close(failing.pop(key), calls[: position + 1], timeline, project)
    return runs


def _close(
    failures: list[tuple[Call, CheckRun]], calls: list[Call], timeline: Timeline, project: str
) -> None:
    """`calls` ends with the one that passed."""
    failed, last = failures[-1]
    passed = calls[-1]
    for _, run in failures:
        run.closed_at = passed.event.time
    between = calls[calls.index(failed) + 1 : -1]
    changed = (path for call in between for path in edits.files_changed(call.event))
    last.mended_in = [path.removeprefix(project + "/") for path in dict.fromkeys(changed)]
    del last.mended_in[_MOST_FILES:]
    person_spoke = any(
        event.kind == events.PROMPT for event in timeline.events[failed.index : passed.index]
    )
    is_same_run = _as_run(failed) == _as_run(passed)
    untouched = not any(map(_may_change_files, [failed, *between, passed]))
    last.flaky = bool(last.summary) and is_same_run and untouched and not person_spoke


def _as_run(call: Call) -> list[list[str]]:
    """The command without its filters, and where it ran."""
    steps = shell.pipeline_heads(call.steps)
    return [[call.event.cwd], *(step.words for step in steps)]


def _may_change_files(call: Call) -> bool:
    event = call.event
    if not event.is_shell:
        is_outside = event.tool.startswith("mcp__")
        return is_outside or event.tool in (*events.EDIT_TOOLS, *events.AGENT_TOOLS)
    if edits.files_changed(event) or any(word in event.target for word in _REWRITES):
        return True
    working = [step for step in call.steps if not shell.only_shows(step)]
    return len(working) > (call.check.key.count(" && ") + 1 if call.check else 0)
