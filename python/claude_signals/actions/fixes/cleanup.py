"""Remove the branches and worktrees that Signals made, and never a person's work."""

from __future__ import annotations

import os
import time

from claude_signals.actions.fixes import merges, record, workspace
from claude_signals.actions.fixes.record import FixAttempt
from claude_signals.base import paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.settings.config import Config
from claude_signals.services import git
from claude_signals.store.store import Store

_DAY = 86400
_WARNING_AHEAD = 3 * _DAY
_SHORTEST_NOTICE = 20 * 3600  # Until the next daily run, which may come a little early.


def clean_up(store: Store, config: Config, dry_run: bool) -> list[str]:
    lifetime = config["actions.autofix.branch_ttl_days"] * _DAY
    lines = []
    for attempt in _brought_up_to_date(store):
        if is_abandoned(attempt):
            verb = "Would remove" if dry_run else "Removed"
            lines.append(f"{verb} what an interrupted fix for {attempt.pattern} left behind.")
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
            record.update(store, attempt, delete_after=0.0)
        return ""
    if not attempt.delete_after:
        if dry_run:
            return f"Would warn that {attempt.branch} is going to be deleted."
        record.update(store, attempt, delete_after=max(end, now + min(lifetime, _SHORTEST_NOTICE)))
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
    """What `remove_leftovers` would remove."""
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
    everything = record.attempts(store)
    merges.notice(store, [attempt for attempt in everything if attempt.is_open])
    return everything


def is_abandoned(attempt: FixAttempt) -> bool:
    """It was killed before it could clear up."""
    return attempt.outcome == record.INTERRUPTED and bool(attempt.workspace)


def clear_away(store: Store, attempt: FixAttempt) -> None:
    workspace.remove(attempt)
    if is_ours(attempt):
        delete_branch(attempt)
    record.update(store, attempt, outcome=record.INTERRUPTED, workspace="", branch="")


def is_ours(attempt: FixAttempt) -> bool:
    """Its branch is as Signals left it, and is checked out nowhere."""
    if not attempt.branch or not os.path.exists(os.path.join(attempt.root, ".git")):
        return False
    tip = git.answer(attempt.root, "rev-parse", "-q", "--verify", f"refs/heads/{attempt.branch}")
    is_unchanged = tip == (attempt.commit or attempt.base)
    return is_unchanged and attempt.branch not in git.checked_out_branches(attempt.root)


def delete_branch(attempt: FixAttempt) -> bool:
    """git itself refuses one that is checked out, or being rebased or bisected."""
    try:
        git.run_without_hooks(attempt.root, "branch", "-D", attempt.branch)
    except SignalsError:
        return False
    return True


def _delete_unmerged(store: Store, attempt: FixAttempt) -> bool:
    if was_deleted := delete_branch(attempt):
        record.update(store, attempt, deleted=time.time())
    return was_deleted
