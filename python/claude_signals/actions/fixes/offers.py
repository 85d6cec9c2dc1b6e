"""What can be fixed, and how to start on it from a session."""

from __future__ import annotations

import time
from collections.abc import Iterator

from claude_signals.actions.fixes import fixer, outcomes
from claude_signals.actions.fixes.outcomes import FixAttempt
from claude_signals.base import projects
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import wakeup
from claude_signals.base.install import invocation
from claude_signals.base.settings.config import Config
from claude_signals.base.text import plural
from claude_signals.lessons import ids, library
from claude_signals.patterns import catalog
from claude_signals.patterns.pattern import Pattern
from claude_signals.store.store import Store

_MOST_LISTED = 10
_MOST_ATTEMPTS = 5
_SECONDS_TO_START = 10


def find(store: Store, *given_ids: str) -> list[Pattern]:
    """Return the patterns with these ids, each once. A lesson's id stands for its pattern."""
    found = (catalog.find(store, _pattern_id(store, given)) for given in given_ids)
    return list({pattern.id: pattern for pattern in found}.values())


def _pattern_id(store: Store, given: str) -> str:
    if not given.startswith(ids.PREFIX):
        return given
    lesson = library.find(library.read(store), given)
    if not lesson.pattern:
        raise SignalsError(f"{lesson.id} does not come from a pattern. Give a pattern's id.")
    return lesson.pattern


def fixable(store: Store, project: str | None, since: float = 0.0) -> list[Pattern]:
    return outcomes.offered(catalog.load(store, project, since), outcomes.attempts(store, project))


def listing(store: Store, project: str | None, since: float = 0.0) -> str:
    """Return what is fixable and the latest attempts, short enough for a slash command."""
    patterns = fixable(store, project, since)
    lines = [line for one in patterns[:_MOST_LISTED] for line in _offer(one, project is None)]
    if len(patterns) > _MOST_LISTED:
        lines.append(f"…and {len(patterns) - _MOST_LISTED} more.")
    if patterns:
        lines.append(
            f"`{invocation.command('fix ID')}` has Claude prepare a fix for you to review."
        )
    else:
        lines.append("Nothing to fix: that takes an open pattern whose cause or remedy is known.")
    if len(patterns) > 1:
        lines.append("Several ids of one project make one branch, which spares you a conflict.")
    if latest := outcomes.attempts(store, project)[-_MOST_ATTEMPTS:]:
        lines += ["", *map(_with_next_step, latest)]
    return "\n".join(lines)


def _offer(pattern: Pattern, with_project: bool) -> Iterator[str]:
    where = f" in {projects.name_of(pattern.project)}" if with_project else ""
    seen = f"{pattern.frequency} of {plural(pattern.total_sessions, 'session')}{where}"
    yield f"{pattern.id}  {pattern.title} ({seen})"
    yield f"    {pattern.fix}"
    if has_untried_cure(pattern):
        yield f"    `{invocation.command(f'apply {pattern.id}')}` removes it with no model call."


def has_untried_cure(pattern: Pattern) -> bool:
    return bool(pattern.cure) and not pattern.is_cure_applied


def _with_next_step(attempt: FixAttempt) -> str:
    show = invocation.command(f"show {attempt.pattern}")
    return attempt.describe() + (f" To review it: {show}" if attempt.awaits_review else "")


def start_in_background(store: Store, config: Config, *given_ids: str) -> str:
    """Start a fix and return the line to show. What keeps it from starting is raised here."""
    patterns = find(store, *given_ids)
    fixer.check_ready(store, config, patterns)
    pattern_ids, project = [pattern.id for pattern in patterns], patterns[0].project
    known = len(outcomes.attempts(store, project))
    wakeup.start_detached("fix", *pattern_ids, "--announce")
    # So that a status asked for at once already shows it.
    deadline = time.monotonic() + _SECONDS_TO_START
    while len(outcomes.attempts(store, project)) == known and time.monotonic() < deadline:
        time.sleep(0.05)
    show = invocation.command(f"show {pattern_ids[0]}")
    return (
        f"Started a fix for {', '.join(pattern_ids)} in the background, using"
        f" {fixer.allowance(config)}. Your files stay as they are. When it ends, {show} has the"
        " diff and the command that merges it."
    )
