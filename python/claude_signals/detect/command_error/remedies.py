"""Choose the remedy that a recurring error's history bears out, in a form that is general."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from claude_signals.base.text import code_span
from claude_signals.detect.command_error.expiry import Expiry
from claude_signals.detect.command_error.state import leading_change
from claude_signals.detect.command_error.tries import without_pager
from claude_signals.detect.findings import Occurrence, Remedy
from claude_signals.detect.kind import SESSIONS_TO_RECUR, History, most_common
from claude_signals.shell import syntax

_OF_ONE_DAY = r"(?<![\w.-])\d{2,}\b|\b(?=[a-f]*\d)[0-9a-f]{7,}\b|(?<!\w)/tmp/|/var/folders/"
_NAMES_A_FILE = r"/(?!\.\.\.)|\w\.\w"


def acceptance_of(subject: str, remedy: Remedy) -> str:
    """What is noted when the person accepts this remedy for this error."""
    return f"{subject}: {remedy.change}"


def as_the_person_wants(error: Occurrence, subject: str, history: History) -> Occurrence:
    """With its remedy freed if they accepted it, and without it if they ever objected to it."""
    remedy = error.remedy
    if remedy and acceptance_of(subject, remedy) in history.accepted:
        return _with(error, replace(remedy, held_because=""))
    return _with(error, None) if remedy and remedy.change in history.objected else error


def without_outdated(errors: Sequence[Occurrence], expiry: Expiry) -> tuple[list[Occurrence], str]:
    """Return the errors without the remedies that no longer hold, and why, if that ends it."""
    last_worked = {one.remedy.change: (one.remedy, one.time) for one in errors if one.remedy}
    reasons = {change: expiry.why_outdated(*latest) for change, latest in last_worked.items()}
    kept = [
        _with(one, None) if one.remedy and reasons[one.remedy.change] else one for one in errors
    ]
    latest = errors[-1].remedy
    has_another = any(one.remedy for one in kept)
    return kept, reasons[latest.change] if latest and not has_another else ""


def _with(error: Occurrence, remedy: Remedy | None) -> Occurrence:
    return replace(error, failure=error.failure and replace(error.failure, remedy=remedy))


def best_remedy(occurrences: Sequence[Occurrence]) -> tuple[Remedy | None, int]:
    """The change that worked in the most sessions, in its usual form, and how many those were."""
    plain = cache(_without_pager)
    tried = [(one.session_id, plain(remedy)) for one in occurrences if (remedy := one.remedy)]
    tried = [(session, remedy) for session, remedy in tried if not remedy.held_because] or tried
    sessions: dict[str, set[str]] = {}
    for session_id, remedy in tried:
        sessions.setdefault(remedy.key, set()).add(session_id)
    if not sessions:
        return None, 0
    key = leading_change(sessions)
    remedies = [remedy for _, remedy in tried if remedy.key == key]
    # Quoting a word keeps what the command meant, which leaving it out does not.
    remedies = [remedy for remedy in remedies if remedy.kind != "omission"] or remedies
    change = most_common(remedy.change for remedy in remedies)
    remedies = [remedy for remedy in remedies if remedy.change == change]
    example = most_common(remedy.example for remedy in remedies if remedy.example)
    remedies = [remedy for remedy in remedies if remedy.example == example]
    worked = most_common(remedy.worked for remedy in remedies)
    best = next(remedy for remedy in remedies if remedy.worked == worked)
    count = len(sessions[key])
    return (best if best.held_because else _in_general(best, tried, count)), count


def _without_pager(remedy: Remedy) -> Remedy:
    return replace(remedy, example=without_pager(remedy.example).removesuffix(" 2>&1"))


def for_any_checkout(remedy: Remedy, folder: str) -> Remedy:
    """Return the remedy without a path that would lead out of a worktree."""
    if remedy.kind != "directory" or remedy.held_because:
        return remedy
    top = f"the {code_span(os.path.basename(folder))} directory"
    is_absolute = bool(re.match(r"cd [\"']?(?:[/~]|\w:)", remedy.example))
    example = "" if is_absolute else remedy.example
    return replace(
        remedy, change=remedy.change.replace(top, "the top of the project"), example=example
    )


def _in_general(remedy: Remedy, tried: list[tuple[str, Remedy]], sessions: int) -> Remedy:
    """Return the remedy without what was true of one session only."""
    same_change = {session for session, one in tried if one.change == remedy.change}
    if remedy.kind == "directory" and len(same_change) < min(sessions, SESSIONS_TO_RECUR):
        change = "`cd` to the directory that it belongs in, by absolute path, in the same command"
        return replace(remedy, change=change, example="")
    same_example = {session for session, one in tried if one.example == remedy.example}
    rest = " ".join(word for word in remedy.example.split() if word not in remedy.change)
    is_particular = re.search(_NAMES_A_FILE, rest) or len(same_change) >= SESSIONS_TO_RECUR
    is_usual = len(same_example) >= SESSIONS_TO_RECUR or not is_particular
    is_general = is_usual and remedy.kind != "omission" and not is_of_one_day(rest)
    return remedy if remedy.example and is_general else replace(remedy, example=launcher_of(remedy))


def is_of_one_day(command: str) -> bool:
    """Return whether it holds a number, a commit or a scratch file."""
    return bool(re.search(_OF_ONE_DAY, command))


def launcher_of(remedy: Remedy) -> str:
    """Return `uv run pytest` for a remedy that put a launcher before `pytest` and its arguments."""
    failed, worked = syntax.parse(remedy.failed), syntax.parse(remedy.worked)
    if remedy.kind != "program" or len(failed) != 1 or len(worked) != 1:
        return ""
    if failed[0].unwrapped != failed[0].words:  # Its first word is a launcher too.
        return ""
    program, words = failed[0].written[0], worked[0].written
    launcher = words[: words.index(program)] if program in words else []
    is_the_change = launcher and f"`{' '.join(launcher)}`" in remedy.change
    return " ".join([*launcher, program]) if is_the_change else ""
