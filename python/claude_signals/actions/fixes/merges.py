"""Notice that a fix branch was merged, whether by a merge, a rebase, a cherry-pick or a squash."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence

from claude_signals.actions.fixes import record
from claude_signals.actions.fixes.record import FixAttempt
from claude_signals.base import errors
from claude_signals.base.text import short_hash
from claude_signals.patterns import verdicts
from claude_signals.services import git
from claude_signals.store.store import Store

_USUAL_TRUNKS = ("main", "master", "trunk", "develop")
_MOST_COMMITS = 200
_PLAIN_DIFF = ("-U0", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-prefix")


def trailer(attempt: FixAttempt) -> str:
    """A line of the commit's message, which a rebase keeps and a squash usually does."""
    return f"Signals-Fix: {attempt.pattern}/{attempt.id}"


def notice(store: Store, waiting: Sequence[FixAttempt]) -> None:
    for root in {attempt.root for attempt in waiting}:
        if not os.path.exists(os.path.join(root, ".git")):
            continue  # It may be on a disk that is not mounted.
        try:
            tips = git.branch_tips(root)
            for attempt in waiting:
                if attempt.root == root:
                    _look(store, attempt, tips)
        except errors.SignalsError as error:
            errors.log_error("fixes", error)


def _look(store: Store, attempt: FixAttempt, tips: dict[str, str]) -> None:
    stamp = short_hash(repr(tips))
    if store.cached("fix", attempt.id) == stamp:
        return
    with_fix = ((name, _landing(attempt, name, tips)) for name in _targets(attempt, tips))
    arrivals = [_arrival(attempt.root, name, commit) for name, commit in with_fix if commit]
    with store.transaction():
        if arrivals:
            store.decide(verdicts.MERGE, attempt.pattern, attempt.project, min(arrivals))
            record.update(store, attempt, merged_at=min(arrivals))
        elif not _is_on_a_branch(attempt, tips):
            record.update(store, attempt, deleted=time.time())
        store.cache("fix", attempt.id, attempt.project, stamp)


def _targets(attempt: FixAttempt, tips: dict[str, str]) -> list[str]:
    """The branches that sessions work from. One made just to try the fix out is none."""
    default = git.answer(attempt.root, "symbolic-ref", "-q", "refs/remotes/origin/HEAD")
    names = [attempt.base_branch, default.removeprefix("refs/remotes/origin/"), *_USUAL_TRUNKS]
    current = git.current_branch(attempt.root)
    if current in tips and not _was_cut_from_the_fix(attempt, current):
        names.append(current)
    return [name for name in dict.fromkeys(names) if name in tips and name != attempt.branch]


def _was_cut_from_the_fix(attempt: FixAttempt, branch: str) -> bool:
    moves = _moves(attempt.root, branch)
    return bool(moves) and git.contains(attempt.root, moves[-1][0], attempt.commit)


def _is_on_a_branch(attempt: FixAttempt, tips: dict[str, str]) -> bool:
    """Under its own name or another, as when it was renamed for a pull request."""
    holding = ("for-each-ref", "--count=1", "--contains", attempt.commit, "refs/heads")
    return attempt.branch in tips or bool(git.answer(attempt.root, *holding))


def _landing(attempt: FixAttempt, target: str, tips: dict[str, str]) -> str:
    """The commit that brought the fix into the target, or an empty text."""
    root, since_base = attempt.root, f"{attempt.base}..{tips[target]}"
    if git.contains(root, tips[target], attempt.commit):
        return attempt.commit
    if marked := git.answer(root, "rev-list", f"--grep=Signals-Fix: .*/{attempt.id}", since_base):
        return marked.split()[-1]
    # The person may have reworked it on its branch.
    for version in dict.fromkeys((attempt.commit, tips.get(attempt.branch, attempt.commit))):
        if commit := _commit_with_the_changes_of(root, version, tips[target], since_base):
            return commit
    return ""


def _commit_with_the_changes_of(root: str, version: str, target: str, commits: str) -> str:
    own = f"{target}...{version}"
    names = git.answer(root, "diff", "--name-only", "--no-renames", "-z", own).split("\0")[:-1]
    wanted = _changed_lines(git.answer(root, "diff", *_PLAIN_DIFF, own))
    if not wanted:
        return ""
    log = ("log", "-p", "-m", "--first-parent", f"-{_MOST_COMMITS}", "--format=%x00%H")
    history = git.answer(root, "--literal-pathspecs", *log, *_PLAIN_DIFF, commits, "--", *names)
    for entry in reversed(history.split("\0")):
        commit, _, diff = entry.partition("\n")
        if wanted <= _changed_lines(diff):
            return commit
    return ""


def _changed_lines(diff: str) -> set[tuple[str, str]]:
    """With their file but without their place in it, which other commits move."""
    changed, file = set(), ""
    for line in diff.split("\n"):
        if line.startswith("diff --git "):
            file = line
        elif line.startswith("new mode ") or (
            line.startswith(("+", "-")) and not line.startswith(("+++ ", "--- "))
        ):
            changed.add((file, line.rstrip()))
    return changed


def _arrival(root: str, branch: str, commit: str) -> float:
    """When the branch first held the commit. A fast-forward or a pull shows only in the reflog."""
    arrival = time.time()
    for tip, moved_at in _moves(root, branch)[:_MOST_COMMITS]:
        if not git.contains(root, tip, commit):
            break
        arrival = moved_at
    return arrival


def _moves(root: str, branch: str) -> list[tuple[str, float]]:
    """Where the branch pointed and since when, newest first."""
    log = git.answer(root, "log", "-g", "--date=unix", "--format=%H %gd", f"refs/heads/{branch}")
    lines = (line for line in log.split("\n") if line.endswith("}"))
    return [(line.split()[0], float(line.rpartition("{")[2][:-1])) for line in lines]
