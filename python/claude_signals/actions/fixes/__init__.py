"""Fix a pattern's cause on a branch, and follow that branch until it is merged or deleted.

Every scan imports this module, so whatever runs a program is imported only when it is needed.
"""

from __future__ import annotations

from claude_signals.actions.fixes.outcomes import Acceptance, FixAttempt, acceptance, attempts
from claude_signals.base.settings.config import Config
from claude_signals.store.store import Store

__all__ = [
    "Acceptance",
    "FixAttempt",
    "acceptance",
    "attempts",
    "clean_up",
    "notice_merges",
    "run_unattended",
]


def notice_merges(store: Store) -> None:
    """Record the fix branches that were merged or deleted since the last look."""
    if waiting := [attempt for attempt in attempts(store) if attempt.is_open]:
        from claude_signals.actions.fixes import branches

        branches.notice_merges(store, waiting)


def run_unattended(store: Store, config: Config, dry_run: bool) -> list[str]:
    """Fix what is due today. Each line says what was or would be done and spent."""
    from claude_signals.actions.fixes import unattended

    return unattended.run(store, config, dry_run)


def clean_up(store: Store, config: Config, dry_run: bool) -> list[str]:
    """Warn of old branches, delete those that were warned of, and clear up after killed runs."""
    from claude_signals.actions.fixes import branches

    return branches.clean_up(store, config, dry_run)
