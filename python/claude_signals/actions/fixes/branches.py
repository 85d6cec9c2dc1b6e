"""Follow fix branches until they are merged, and remove ours, never a person's work."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence

from claude_signals.actions.fixes import outcomes, workspace
from claude_signals.actions.fixes.outcomes import FixAttempt
from claude_signals.base import clock, errors, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.settings.config import Config
from claude_signals.base.text import short_hash
from claude_signals.services import git
from claude_signals.store.store import Store

_USUAL_TRUNKS = ("main", "master", "trunk", "develop")
_MOST_COMMITS = 200
_PLAIN_DIFF = ("-U0", "--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-prefix")

_WARNING_AHEAD = 3 * clock.DAY
_SHORTEST_NOTICE = 20 * 3600  # Until the next daily run, which may come a little early.


def trailer(attempt: FixAttempt) -> str:
    """Return a line for the commit's message, which a rebase keeps and a squash usually does."""
    return f"Signals-Fix: {attempt.pattern}/{attempt.id}"


def notice_merges(store: Store, attempts: Sequence[FixAttempt]) -> None:
    waiting = [attempt for attempt in attempts if attempt.is_open]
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
            outcomes.note_taken(store, attempt, min(arrivals))
        elif not _is_on_a_branch(attempt, tips):
            outcomes.update(store, attempt, deleted=time.time())
        store.cache("fix", attempt.id, attempt.project, stamp)


def ref_files(attempt: FixAttempt) -> list[str]:
    """Return git's files that change when the branch goes, or is merged outside the checkout."""
    current = git.current_branch(attempt.root)
    names = dict.fromkeys((attempt.branch, attempt.base_branch, *_USUAL_TRUNKS))
    refs = [f"refs/heads/{name}" for name in names if name not in ("", current)]
    folder = os.path.join(attempt.root, git.answer(attempt.root, "rev-parse", "--git-common-dir"))
    return [os.path.join(folder, name) for name in (*refs, "packed-refs", "reftable/tables.list")]


def _targets(attempt: FixAttempt, tips: dict[str, str]) -> list[str]:
    """Return the branches that sessions work from. One made to try the fix out is none."""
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
    """Return whether a branch holds the fix, if only under a new name for a pull request."""
    holding = ("for-each-ref", "--count=1", "--contains", attempt.commit, "refs/heads")
    return attempt.branch in tips or bool(git.answer(attempt.root, *holding))


def _landing(attempt: FixAttempt, target: str, tips: dict[str, str]) -> str:
    """Return the commit that brought the fix into the target, or an empty text."""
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
    """Return each changed line with its file, but not its place, which other commits move."""
    changed, file = set(), ""
    for line in diff.split("\n"):
        is_header = line.startswith(("+++ ", "--- "))
        if line.startswith("diff --git "):
            file = line
        elif line.startswith(("new mode ", "+", "-")) and not is_header:
            changed.add((file, line.rstrip()))
    return changed


def _arrival(root: str, branch: str, commit: str) -> float:
    """Return when the branch first held the commit. Only the reflog shows a fast-forward."""
    arrival = time.time()
    for tip, moved_at in _moves(root, branch)[:_MOST_COMMITS]:
        if not git.contains(root, tip, commit):
            break
        arrival = moved_at
    return arrival


def _moves(root: str, branch: str) -> list[tuple[str, float]]:
    """Return where the branch pointed and since when, newest first."""
    log = git.answer(root, "log", "-g", "--date=unix", "--format=%H %gd", f"refs/heads/{branch}")
    lines = (line for line in log.split("\n") if line.endswith("}"))
    return [(line.split()[0], float(line.rpartition("{")[2][:-1])) for line in lines]


def clean_up(store: Store, config: Config, dry_run: bool) -> list[str]:
    lifetime = config["actions.autofix.branch_ttl_days"] * clock.DAY
    lines = []
    for attempt in _brought_up_to_date(store):
        if is_abandoned(attempt):
            verb = "Would remove" if dry_run else "Removed"
            lines.append(f"{verb} what an interrupted fix for {attempt.subject} left behind.")
            if not dry_run:
                clear_away(store, attempt)
        elif attempt.is_open:
            lines.append(_expire(store, attempt, lifetime, dry_run))
    return list(filter(None, lines))


def _expire(store: Store, attempt: FixAttempt, lifetime: float, dry_run: bool) -> str:
    now = time.time()
    end = _made_at(attempt) + lifetime
    if now < end - _WARNING_AHEAD or not is_ours(attempt):
        if attempt.delete_after and not dry_run:
            outcomes.update(store, attempt, delete_after=0.0)
        return ""
    if not attempt.delete_after:
        if dry_run:
            return f"Would warn that {attempt.branch} is going to be deleted."
        outcomes.update(
            store, attempt, delete_after=max(end, now + min(lifetime, _SHORTEST_NOTICE))
        )
        return attempt.describe()
    if now < max(end, attempt.delete_after):
        return ""
    if dry_run:
        return f"Would delete {attempt.branch} ({attempt.commit[:12]}), which was never merged."
    return attempt.describe() if _delete_unmerged(store, attempt) else ""


def _made_at(attempt: FixAttempt) -> float:
    committed = git.answer(attempt.root, "show", "-s", "--format=%ct", attempt.commit)
    return float(committed) if committed.isdigit() else attempt.time


def leftovers(store: Store) -> list[str]:
    """Name what `remove_leftovers` would remove."""
    return [_name(attempt) for attempt in _removable(store)]


def remove_leftovers(store: Store) -> list[str]:
    """Remove worktrees and unmerged branches, whatever their age, and name them."""
    removed = []
    for attempt in _removable(store):
        name = _name(attempt)
        if is_abandoned(attempt):
            clear_away(store, attempt)
        elif not _delete_unmerged(store, attempt):
            continue
        removed.append(name)
    return removed


def _removable(store: Store) -> list[FixAttempt]:
    everything = _brought_up_to_date(store)
    return [one for one in everything if is_abandoned(one) or (one.is_open and is_ours(one))]


def _name(attempt: FixAttempt) -> str:
    if is_abandoned(attempt):
        return f"the worktree {paths.abbreviate(attempt.workspace)}"
    where = paths.abbreviate(attempt.root)
    return f"the unmerged branch {attempt.branch} ({attempt.commit[:12]}) in {where}"


def _brought_up_to_date(store: Store) -> list[FixAttempt]:
    everything = outcomes.attempts(store)
    notice_merges(store, everything)
    return everything


def is_abandoned(attempt: FixAttempt) -> bool:
    """Return whether it was killed before it could clear up."""
    return attempt.outcome == "interrupted" and bool(attempt.workspace)


def clear_away(store: Store, attempt: FixAttempt) -> None:
    workspace.remove(attempt)
    if is_ours(attempt):
        delete_branch(attempt)
    outcomes.update(store, attempt, outcome="interrupted", workspace="", branch="")


def is_ours(attempt: FixAttempt) -> bool:
    """Return whether its branch is as Signals left it, and is checked out nowhere."""
    if not attempt.branch or not os.path.exists(os.path.join(attempt.root, ".git")):
        return False
    tip = git.answer(attempt.root, "rev-parse", "-q", "--verify", f"refs/heads/{attempt.branch}")
    is_unchanged = tip == (attempt.commit or attempt.base)
    return is_unchanged and attempt.branch not in git.checked_out_branches(attempt.root)


def delete_branch(attempt: FixAttempt) -> bool:
    """Delete it, and say if that worked. git refuses one that is checked out or being rebased."""
    try:
        git.run_without_hooks(attempt.root, "branch", "-D", attempt.branch)
    except SignalsError:
        return False
    return True


def _delete_unmerged(store: Store, attempt: FixAttempt) -> bool:
    if was_deleted := delete_branch(attempt):
        outcomes.update(store, attempt, deleted=time.time())
    return was_deleted
