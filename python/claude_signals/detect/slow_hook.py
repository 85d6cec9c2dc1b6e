"""One of the person's own hooks keeps them waiting."""

from __future__ import annotations

import json
import os
import re
import statistics
from collections.abc import Iterator

from claude_signals.base import files, paths
from claude_signals.base.text import code_span, duration, one_line, plural
from claude_signals.detect.causes import Cause
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import ANY_REPLY, Cure, Description, Kind, Recurrence, Settings
from claude_signals.detect.shares import share_of_sessions
from claude_signals.detect.timeline import Timeline
from claude_signals.transcripts.events import HookRun

NAME = "slow_hook"

# Seconds. A hook is slow in a session by its usual run, or by a shorter one that comes often.
_SLOW = 2.5
_NOTICEABLE = 1.0
_MUCH_IN_A_SESSION = 60.0
# In all its sessions: if it is slow as a rule, and if only now and then.
_WORTH_TELLING = 15.0
_WORTH_TELLING_IF_RARE = 180.0
_RARE = 0.25

_OURS = re.compile(
    r"^Signals\b|(?:CLAUDE_PLUGIN_ROOT\}?\"?|[/-]signals(?:/[\w.-]+)?)/hooks/"
    r"(?:session-(?:start|end)|subagent-start|guard|hint|file-lessons|slash"
    r"|stop(?:-(?:budget|compound|drift|failure|handoff|heal))?)\.sh"
)
_SHARED_SETTINGS = ".claude/settings.json"
_CITED_START = 60  # A stored command is clipped, and may be masked further on.


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    """One for each hook that was slow in the session. Its cost is the time that it held things."""
    by_hook: dict[str, list[HookRun]] = {}
    for run in timeline.header.hook_runs:
        if run.seconds is not None and run.command and not run.is_async:
            by_hook.setdefault(_subject(run), []).append(run)
    slow = [runs for runs in by_hook.values() if _is_slow(runs) and not _is_ours(runs[0])]
    batches: dict[int, list[float]] = {}
    for run in (run for runs in slow for run in runs):
        batches.setdefault(run.batch, []).append(run.seconds or 0.0)
    for runs in slow:
        yield _occurrence(timeline, runs, sum(_held(run, batches[run.batch]) for run in runs))


def _subject(run: HookRun) -> str:
    return f"{run.event} {run.command}"


def _is_slow(runs: list[HookRun]) -> bool:
    times = [run.seconds or 0.0 for run in runs]
    usual = statistics.median(times)
    return usual >= _SLOW or (usual >= _NOTICEABLE and sum(times) >= _MUCH_IN_A_SESSION)


def _is_ours(run: HookRun) -> bool:
    return bool(_OURS.search(run.command)) or f"{paths.plugin_root()}/hooks/" in run.command


def _held(run: HookRun, side_by_side: list[float]) -> float:
    """Its share of the wait: hooks that run side by side take as long as the longest."""
    return run.seconds * max(side_by_side) / sum(side_by_side) if run.seconds else 0.0


def _occurrence(timeline: Timeline, runs: list[HookRun], seconds: float) -> Occurrence:
    first = runs[0]
    usual = statistics.median(run.seconds or 0.0 for run in runs)
    return Occurrence(
        type=NAME,
        severity="low",
        subject=_subject(first),
        context=f"{plural(len(runs), 'run')} of a {first.event} hook, at about {usual:.1f} s each",
        sample=first.command,
        time=first.time,
        indices=[],  # A hook's run is no event.
        uuids=[run.uuid for run in runs],
        session_id=timeline.session_id,
        count=len(runs),
        seconds=seconds,
        is_signal=False,
        details={"usual": str(usual), "timeouts": str(sum(run.timed_out for run in runs))},
    )


def chances(timeline: Timeline) -> set[str]:
    """The hooks that had a say in the session, however quick they were."""
    runs = timeline.header.hook_runs
    return {_had_a_say(_subject(run)) for run in runs if run.blocked or run.printed}


def _had_a_say(subject: str) -> str:
    return f"(a hook spoke) {subject}"


def describe(found: Recurrence) -> Description | None:
    seconds = sum(one.seconds for one in found.occurrences)
    is_rare = share_of_sessions(found) < _RARE
    if seconds < (_WORTH_TELLING_IF_RARE if is_rare else _WORTH_TELLING):
        return None
    event, _, command = found.subject.partition(" ")
    usual = statistics.median(float(one.details["usual"]) for one in found.occurrences)
    runs = plural(sum(one.count for one in found.occurrences), "run")
    timeouts = sum(int(one.details["timeouts"]) for one in found.occurrences)
    declared = list(_declarations(command, found.history.folder))
    is_shared = any(one.path == _SHARED_SETTINGS for one in declared)
    whose = "The" if is_shared else "Your"
    fix, cure = _what_to_do(found, event, command)
    return Description(
        title=f"{whose} {event} hook {code_span(command, 80)} takes {duration(usual)} a run",
        cause=f"Claude Code waits for it: {duration(seconds)} in {runs}, as its transcripts record."
        + (f" It timed out in {timeouts:,} of them." if timeouts else ""),
        fix=fix,
        # A hook that is asynchronous, or gone, leaves no time behind.
        chances=[ANY_REPLY],
        causes=declared,
        is_understood=is_shared,
        is_of_repository=is_shared,
        cure=cure,
    )


def _what_to_do(found: Recurrence, event: str, command: str) -> tuple[str, Cure | None]:
    """Only a silent Stop hook can safely run in the background: any other may be a gate."""
    if "CLAUDE_PLUGIN_ROOT" in command:
        return "It belongs to a plugin. Update that, or disable it with `/plugin`.", None
    if event != "Stop":
        return "Make it faster, or have it run less often: what follows depends on it.", None
    spoke = _had_a_say(found.subject)
    if any(spoke in session.chances for session in found.history.sessions):
        return "Make it faster. It has blocked or spoken, so Claude Code must wait for it.", None
    fix = 'It has never blocked or spoken, so give it `"async": true`, or make it faster.'
    summary = f"Run the Stop hook {code_span(command, 80)} in the background"
    return fix, Cure("async_hook", summary, {"event": event, "command": command})


def _declarations(command: str, folder: str) -> Iterator[Cause]:
    """The lines of Claude Code's settings that give this command."""
    start = command.removesuffix("…")[:_CITED_START]
    closing = '"' if start == command else ""
    quoted = (json.dumps(start), json.dumps(start, ensure_ascii=False))
    spellings = [one.removesuffix('"') + closing for one in quoted]
    *in_project, own = paths.claude_settings(folder)
    places = {path: f".claude/{os.path.basename(path)}" for path in in_project}
    for path, cited_as in {**places, own: own}.items():
        try:
            lines = files.read_text(path).split("\n")
        except OSError:
            continue
        for number, line in enumerate(lines, 1):
            if any(spelling in line for spelling in spellings):
                # The line itself may hold all of the file, with its keys.
                yield Cause(cited_as, number, one_line(command, 160))


KIND = Kind(NAME, detect, describe, chances, is_friction=False)
