"""What can be fixed, how to start on it from a session, and what to do with the result."""

from __future__ import annotations

import os
import shlex
import time

from claude_signals.actions.fixes import fixer, outcomes
from claude_signals.actions.fixes.outcomes import FixAttempt
from claude_signals.actions.fixes.unattended import needs_a_fix
from claude_signals.base import files, paths, projects
from claude_signals.base.exchange import wakeup
from claude_signals.base.install import invocation
from claude_signals.base.settings.config import Config
from claude_signals.base.text import code_span, plural
from claude_signals.patterns import catalog
from claude_signals.patterns.pattern import Pattern
from claude_signals.services import git
from claude_signals.store.store import Store

_MOST_LISTED = 10
_MOST_ATTEMPTS = 5
_SECONDS_TO_START = 10


def fixable(store: Store, project: str | None, since: float = 0.0) -> list[Pattern]:
    """The patterns whose cause or remedy is known, and that have no fix under way."""
    attempts = outcomes.attempts(store, project)
    busy = {one.pattern for one in attempts if one.is_open or one.outcome == outcomes.RUNNING}
    patterns = catalog.load(store, project, since)
    return [one for one in patterns if one.auto_fixable and needs_a_fix(one) and one.id not in busy]


def listing(
    store: Store, project: str | None, since: float = 0.0, command: str = "/signals:fix"
) -> str:
    """What is fixable and the latest attempts, short enough for a slash command."""
    patterns = fixable(store, project, since)
    lines = [_offer(pattern, with_project=project is None) for pattern in patterns[:_MOST_LISTED]]
    if len(patterns) > _MOST_LISTED:
        lines.append(f"…and {len(patterns) - _MOST_LISTED} more.")
    if patterns:
        lines.append(f"`{command} ID` has Claude prepare a fix for you to review.")
    else:
        lines.append("Nothing to fix: it takes a known cause or remedy, in a folder that exists.")
    if latest := outcomes.attempts(store, project)[-_MOST_ATTEMPTS:]:
        lines += ["", *(attempt.describe() for attempt in latest)]
    return "\n".join(lines)


def _offer(pattern: Pattern, with_project: bool) -> str:
    where = f" in {projects.name_of(pattern.project)}" if with_project else ""
    seen = f"{pattern.frequency} of {plural(pattern.total_sessions, 'session')}{where}"
    return f"{pattern.id}  {pattern.title} ({seen})\n    {pattern.fix}"


def start_in_background(store: Store, config: Config, given_id: str) -> str:
    """Start a fix and return the line to show. What keeps it from starting is raised here."""
    pattern = catalog.find(store, given_id)
    fixer.check_ready(store, config, pattern)
    known = len(outcomes.attempts(store, pattern.project))
    wakeup.start_detached("fix", pattern.id, "--announce")
    # So that a status asked for at once already shows it.
    deadline = time.monotonic() + _SECONDS_TO_START
    while len(outcomes.attempts(store, pattern.project)) == known and time.monotonic() < deadline:
        time.sleep(0.05)
    return (
        f"Started a fix for {pattern.id} in the background, using {fixer.allowance(config)}."
        " Your files stay as they are. /signals:status reports on it."
    )


def review(attempt: FixAttempt) -> str:
    """The diff of an attempt that has a result, and the commands that take it or leave it."""
    in_root = f"git -C {shlex.quote(attempt.root)}"
    diffs, steps = [], []
    if attempt.commit:
        diffs.append(git.run(attempt.root, "diff-tree", "-p", attempt.base, attempt.commit))
        steps.append(f"Committed {attempt.commit[:12]} on the branch {attempt.branch}.")
        steps.append(f"  To merge it:    {in_root} merge {attempt.branch}")
        steps.append(f"  To discard it:  {in_root} branch -D {attempt.branch}")
    if attempt.patch:
        diffs.append(files.read_text(attempt.patch).rstrip("\n"))
        what = "The part under .claude/" if attempt.commit else "The fix"
        steps.append(f"{what} is a patch for you to apply: {paths.abbreviate(attempt.patch)}")
        steps.append(f"  To apply it:    {in_root} apply {_patch_arguments(attempt)}")
    if not attempt.commit:
        steps.append(f"  Then:           {invocation.command('resolve ' + attempt.pattern)}")
    said = [f"From the run: {code_span(attempt.detail, 500)}"] if attempt.detail else []
    caution = f"The change is untested: review it first. It cost {attempt.spent}."
    return "\n".join([*diffs, "", *said, caution, "", *steps])


def _patch_arguments(attempt: FixAttempt) -> str:
    """Return the arguments for `git apply`, with the folder if it is not the top.

    Below the top of a repository, such as one for dotfiles, git would silently skip it all.
    """
    root = os.path.realpath(attempt.root)
    below = os.path.relpath(root, projects.git_top_of(root) or root)
    return shlex.join([attempt.patch] if below == "." else [f"--directory={below}", attempt.patch])
