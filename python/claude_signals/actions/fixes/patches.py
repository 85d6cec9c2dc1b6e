"""Follow the fixes that are patches, until they are applied or dropped."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence

from claude_signals.actions.fixes import outcomes
from claude_signals.actions.fixes.outcomes import FixAttempt
from claude_signals.base import errors, files, projects
from claude_signals.patterns import verdicts
from claude_signals.services import git
from claude_signals.store.store import Store


def notice_applied(store: Store, attempts: Sequence[FixAttempt]) -> None:
    results = [one for one in attempts if one.has_result]
    for position, attempt in enumerate(results, 1):
        # Its folder may be on a disk that is not mounted.
        if attempt.outcome == "patch" and attempt.awaits_review and os.path.isdir(attempt.root):
            later = {pattern_id for one in results[position:] for pattern_id in one.patterns}
            try:
                _look(store, attempt, is_superseded=later.issuperset(attempt.patterns))
            except errors.SignalsError as error:
                errors.log_error("fixes", error)


def _look(store: Store, attempt: FixAttempt, is_superseded: bool) -> None:
    if resolved_at := _resolved_at(store, attempt):
        outcomes.update(store, attempt, merged_at=resolved_at)
    elif is_superseded or not os.path.exists(attempt.patch):
        outcomes.update(store, attempt, deleted=time.time())
    else:
        targets = changed_files(store, attempt)
        stamps = list(map(files.stamp, targets))
        if store.cached("fix", attempt.id) != stamps and is_applied(attempt):
            changed_at = [os.path.getmtime(path) for path in targets if os.path.exists(path)]
            outcomes.note_taken(store, attempt, max(changed_at, default=time.time()))
        store.cache("fix", attempt.id, attempt.project, stamps)


def _resolved_at(store: Store, attempt: FixAttempt) -> float:
    """Return when the person had resolved the last of its patterns by hand, or 0."""
    resolved = store.decisions(verdicts.RESOLVE, project=attempt.project)
    renamed = verdicts.current_ids(store) if resolved else {}
    times = {renamed.get(one.subject, one.subject): one.time for one in resolved}
    ours = [times.get(pattern_id, 0.0) for pattern_id in attempt.patterns]
    return max(ours) if min(ours) > attempt.time else 0.0


def changed_files(store: Store, attempt: FixAttempt) -> list[str]:
    """Return the paths in the person's folder that taking the fix would change."""
    if not attempt.files:
        if attempt.commit:
            command = ("diff-tree", "-r", "-z", "--numstat", attempt.base, attempt.commit)
            listing = git.answer(attempt.root, *command)
        else:
            listing = git.answer("/", "apply", "-z", "--numstat", attempt.patch)
        if names := [row.split("\t", 2)[-1] for row in listing.split("\0") if row]:
            outcomes.update(store, attempt, files=names)
    return [os.path.join(attempt.root, name) for name in attempt.files]


def is_applied(attempt: FixAttempt) -> bool:
    undo = ("apply", "--check", "--reverse", "--ignore-whitespace", *arguments(attempt))
    return git.attempt(attempt.root, *undo).returncode == 0


def arguments(attempt: FixAttempt) -> list[str]:
    """Return the arguments for `git apply`, with the folder if it is not the top.

    Below the top of a repository, such as one for dotfiles, git would silently skip it all.
    """
    root = os.path.realpath(attempt.root)
    below = os.path.relpath(root, projects.git_top_of(root) or root)
    return [attempt.patch] if below == "." else [f"--directory={below}", attempt.patch]
