"""The person brings back the failure of a check that Claude had not run since its last edit."""

from __future__ import annotations

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from claude_signals.base.text import code_span
from claude_signals.detect import check_words
from claude_signals.detect.check_words import CI
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import (
    Advice,
    BeforeCommand,
    Cure,
    Description,
    Kind,
    Recurrence,
    Settings,
)
from claude_signals.detect.timeline import Call, Timeline
from claude_signals.shell import checks, excerpts, safety
from claude_signals.shell.checks import purposes
from claude_signals.shell.checks.commands import runs_of
from claude_signals.shell.checks.findings import findings_in
from claude_signals.shell.checks.runners.row import BUILD, LINT, TEST
from claude_signals.shell.names import is_wordy
from claude_signals.transcripts import events

NAME = "skipped_check"
_MOST_CALLS = 30  # In answer to a report. Later ones are other work.
_NAMES = {
    LINT: "the linter",
    purposes.TYPES: "the type check",
    TEST: "the tests",
    BUILD: "the build",
    CI: "the checks that CI runs",
}
_FAILURES = {LINT: "lint", purposes.TYPES: "type check", TEST: "test", BUILD: "build", CI: "CI"}
_TO_ANOTHER_BRANCH = r"gh pr checkout |git (?:checkout|switch) \w[^.]*$"
_CHANCE = "(edits to check)"
# A run of all of a check: no test's name, and no path but the whole tree or a usual top folder.
_GENERAL_WORD = (
    r"(?:\./|\.venv/bin/)?[a-z][\w:-]*|--?[\w-]+(?:=\w+)?|\.|\./\.{3}|(?:src|lib|tests?)/"
)
_NOT_UNASKED = r"prod|live|stag|fix|write|updat|install| -(?:k|t|m|u|run|-filter|-grep|-files)\b"
_MOST_WORDS = 6
_RECENT_SESSIONS = 50  # In which to look for the command.


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    reports = [(index, event) for index, event in timeline.main if event.kind in events.TYPED]
    ends = [*(index for index, _ in reports[1:]), len(timeline.events)]
    for (index, prompt), end in zip(reports, ends):
        if not timeline.calls or timeline.calls[0].event.time > prompt.time:
            continue
        purpose = _pasted_failure(prompt.text) or check_words.reported_failure(prompt.text)
        if not purpose:
            continue
        answer = [call for call in timeline.threads[""] if index < call.index < end][:_MOST_CALLS]
        purpose = _what_failed(answer) if purpose == CI else purpose
        purpose = LINT if purpose == purposes.FORMAT else purpose
        if purpose and _was_skipped(timeline, purpose, prompt.time):
            purpose = _first_checked(answer) if purpose == CI else purpose
            yield _occurrence(timeline, index, purpose, _until_it_passed(answer, purpose))


def _pasted_failure(prompt: str) -> str:
    """Return the purpose of the check whose output the prompt holds, whatever its language."""
    check = checks.check_in_output(prompt) if ":" in prompt or "\n" in prompt else None
    return _purpose(check) if check and check.passed is False else ""


def _purpose(check: checks.Check) -> str:
    return purposes.purpose_of(check.runner, check.kind)


def _what_failed(answer: list[Call]) -> str:
    """Return the purpose of the check that failed in CI, by its log or by a failure here.

    Where neither tells, it is CI itself, provided that Claude had to change something.
    """
    if any(re.match(_TO_ANOTHER_BRANCH, step.text) for call in answer for step in call.steps):
        return ""  # It is not this session's work that failed.
    for call in answer:
        if call.check and call.check.passed is False and call.check.has_started:
            return _purpose(call.check)
        if call.steps and excerpts.is_ci_log(call.event.target):
            excerpt = call.event.excerpt
            findings = findings_in(excerpt.split("\n"))
            if any((one.rule or one.formatter) and not one.is_warning for one in findings):
                return _pasted_failure(excerpt) or LINT
            job, is_titled, _ = excerpt.partition("\t")
            if is_titled and (purpose := check_words.check_named_in(job)):
                return purpose
    return CI if any(call.event.action == events.EDIT for call in answer) else ""


def _first_checked(answer: list[Call]) -> str:
    """Return the purpose of the check with which Claude tried its change, or else CI."""
    checked = (_purpose(call.check) for call in answer if call.check and call.check.has_started)
    purpose = next(checked, CI)
    return purpose if purpose in _NAMES else LINT


def _was_skipped(timeline: Timeline, purpose: str, until: float) -> bool:
    checked = purposes.Checked()
    earlier = [call for call in timeline.calls if call.event.time <= until]
    for call in sorted(earlier, key=lambda call: call.event.time):
        checked.take(call.event)
        if call.check and call.check.has_started:  # A script or a git hook shows what it ran.
            checked.purposes.add(_purpose(call.check))
    has_run = bool(checked.purposes) if purpose == CI else purpose in checked.purposes
    return checked.has_edited_code and not has_run


def _until_it_passed(answer: list[Call], purpose: str) -> list[Call]:
    for count, call in enumerate(answer, 1):
        if call.check and call.check.passed and purpose in purposes.served_by(call.event.target):
            return answer[:count]
    return answer


def _occurrence(timeline: Timeline, index: int, purpose: str, answer: list[Call]) -> Occurrence:
    context = f"You reported a {_FAILURES[purpose]} failure that Claude had not checked for"
    one = replace(timeline.occurrence(NAME, "medium", [index], context, purpose), is_signal=False)
    if not answer:
        return one
    cost = timeline.wasted(NAME, "medium", answer, context)
    tokens = timeline.prices.between(one.time, answer[-1].event.time)
    return replace(one, calls=cost.calls, seconds=cost.seconds, tokens=tokens)


def chances(timeline: Timeline) -> Iterable[str]:
    has_edited = any(call.event.action == events.EDIT for call in timeline.calls)
    return [_CHANCE] if has_edited else []


def describe(found: Recurrence) -> Description:
    purpose, instructions = found.subject, found.history.instructions
    command = _usual_command(found)
    check = f"{_NAMES[purpose]} ({code_span(command)})" if command else _NAMES[purpose]
    line = f"Run {check} after your last edit, before you commit or say that you are done."
    lesson = f"Run {check} before you commit: the person has had to bring back such failures."
    return Description(
        title=f"Claude skips {_NAMES[purpose]}, and failures come back",
        cause=f"Claude ends its work without running {check} after its last edit.",
        fix=f"Name the check in {instructions}, or run it in a pre-commit hook.",
        chances=[_CHANCE],
        command=command,
        is_understood=bool(command),
        is_of_repository=True,
        is_cost_inferred=True,
        cure=Cure("instruction", f"Name the check in {instructions}", {"line": line}),
        advice=Advice(text=lesson, tags=[purpose]),
        triggers=[BeforeCommand(["git", "commit"], unless_checked=purpose)],
    )


def _usual_command(found: Recurrence) -> str:
    """Return the whole run of the check that passed in most sessions, if it is safe to ask for."""
    counts: Counter[str] = Counter()
    latest = heapq.nlargest(_RECENT_SESSIONS, found.history.sessions, key=lambda one: one.ended)
    for session in latest:
        passed = {run.command for run in session.checks if run.passed}
        counts.update({step for command in passed for step in _whole_runs(command, found.subject)})
    return min(counts, key=lambda command: (-counts[command], len(command), command), default="")


def _whole_runs(command: str, purpose: str) -> Iterator[str]:
    for step, run in runs_of(command):
        if not run or purposes.purpose_of(run.name, run.kind) != purpose:
            continue
        text = " ".join(step.words)
        is_general = len(step.words) <= _MOST_WORDS and all(map(_is_general, step.words))
        is_held = re.search(_NOT_UNASKED, run.key) or safety.why_stand_in_is_held(text)
        if is_general and not is_held:
            yield text


def _is_general(word: str) -> bool:
    return bool(re.fullmatch(_GENERAL_WORD, word)) and not is_wordy(word)


KIND = Kind(NAME, detect, describe, chances, needs_person=True)
