"""What a run's evidence recommends. It quotes commands, and never a tool's output."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from claude_signals.base.text import code_span, plural
from claude_signals.detect.findings import CheckRun, Occurrence
from claude_signals.lessons.runs.velocity import Execution
from claude_signals.shell.cues import GIT_HOOKS
from claude_signals.shell.names import without_wordy

_STUBBORN = 3  # Failing runs of one check. Fewer is ordinary work.
_ADVICE = {
    "tool_failure_cascade": "Write the commands that work here into CLAUDE.md.",
    "retry_loop": "Find the cause before running it again.",
    "permission_friction": "Allow it, or say in CLAUDE.md what to do instead.",
    "context_churn": "Split work of this size, or give wide searches to subagents.",
    "user_correction": "If the correction is a lasting rule, record it with /signals:learn.",
    "rephrase_storm": "Put what had to be repeated into CLAUDE.md.",
}


@dataclass
class Recommendation:
    text: str
    evidence: str
    uuids: list[str]
    lesson: str = ""  # What to tell later sessions if it recurs.
    signature: str = ""  # It recurs only where this is the same too.


def checks_of(execution: Execution) -> list[CheckRun]:
    return [check for check in execution.session.checks if execution.run.covers(check.time)]


def signals_of(execution: Execution) -> list[Occurrence]:
    return [one for one in execution.session.friction() if execution.run.covers(one.time)]


def for_run(execution: Execution) -> list[Recommendation]:
    found = [*for_checks(execution), *_for_errors(execution), *_for_signals(execution)]
    return list({one.text: one for one in found}.values())


def for_checks(execution: Execution) -> Iterator[Recommendation]:
    failures: dict[str, list[CheckRun]] = {}
    checks = checks_of(execution)
    for check in checks:
        if check.passed is False and check.summary:
            failures.setdefault(check.key, []).append(check)
    for failed in failures.values():
        last = failed[-1]
        if flaky := [check for check in failed if check.flaky]:
            yield _flaky(flaky)
        elif len(failed) >= _STUBBORN:
            yield _stubborn(failed)
        elif _is_last_word(last, checks):
            yield _left_failing(last)


def _is_last_word(failed: CheckRun, checks: list[CheckRun]) -> bool:
    """A git hook that passes may print nothing, so its failure is never known to be the last."""
    later = (check for check in checks if check.time > failed.time)
    return failed.key not in GIT_HOOKS and not any(check.kind == failed.kind for check in later)


def _flaky(failed: list[CheckRun]) -> Recommendation:
    command = _command(failed[0])
    return Recommendation(
        f"Make {command} deterministic: it is flaky.",
        f"It failed and then passed with no edit between, {plural(len(failed), 'time')}.",
        [check.uuid for check in failed],
        f"{command} is flaky here: it has failed and then passed with no edit between. "
        "Run it once more before changing code for it.",
    )


def _stubborn(failed: list[CheckRun]) -> Recommendation:
    command = _command(failed[0])
    return Recommendation(
        f"Read the whole failure of {command} and find its cause before the next edit.",
        f"It failed {len(failed)} times.",
        [check.uuid for check in failed],
        f"The same failure of {command} has taken several attempts in more than one session. "
        "Read all of its output and find the cause before editing.",
        _signature(failed[-1]),
    )


def _left_failing(last: CheckRun) -> Recommendation:
    command = _command(last)
    return Recommendation(
        f"Get {command} to pass before ending the work.",
        "Its last run failed.",
        [last.uuid],
        f"{command} has been left failing in the same way more than once. "
        "Run it before editing, to tell an old failure from your own.",
        _signature(last),
    )


def _command(check: CheckRun) -> str:
    return code_span(without_wordy(check.key), 100)


def _signature(check: CheckRun) -> str:
    return " ".join(sorted(check.failures or check.files)) or check.summary.partition(" in ")[0]


def _for_errors(execution: Execution) -> Iterator[Recommendation]:
    """Errors that the project repeats. They become lessons through their pattern, not here."""
    for error in signals_of(execution):
        remedy = error.remedy
        if remedy and not remedy.held_because and not remedy.was_objected_to:
            failed = code_span(without_wordy(remedy.failed), 100)
            evidence = f"{failed} failed first, as it has in other sessions."
            text = f"Go straight to {code_span(remedy.example)}." if remedy.example else ""
            yield Recommendation(text or f"Next time, {remedy.change}.", evidence, error.uuids)


def _for_signals(execution: Execution) -> Iterator[Recommendation]:
    for signal in signals_of(execution):
        if advice := _ADVICE.get(signal.type):
            yield Recommendation(advice, signal.context.rstrip(".") + ".", signal.uuids)
