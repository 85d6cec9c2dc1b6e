"""Fix a pattern's cause on a branch or in a patch, and follow that until it is taken or dropped.

Every scan imports this module, so whatever runs a program is imported only when it is needed.
"""

from __future__ import annotations

from claude_signals.actions.fixes.outcomes import (
    Acceptance,
    FixAttempt,
    FixRecord,
    acceptance,
    attempts,
    offered,
)
from claude_signals.base.settings.config import Config
from claude_signals.store.store import Store

__all__ = [
    "Acceptance",
    "FixAttempt",
    "FixRecord",
    "acceptance",
    "attempts",
    "clean_up",
    "notice_merges",
    "offered",
    "run_unattended",
]


def notice_merges(store: Store) -> None:
    """Record the fixes that were taken or dropped since the last look, and keep their news true."""
    if found := attempts(store):
        from claude_signals.actions.fixes import branches, news, patches

        branches.notice_merges(store, found)
        patches.notice_applied(store, found)
        news.keep_true(store, found)


def run_unattended(store: Store, config: Config, dry_run: bool) -> list[str]:
    """Fix what is due today. Each line says what was or would be done and spent."""
    from claude_signals.actions.fixes import unattended

    return unattended.run(store, config, dry_run)


def clean_up(store: Store, config: Config, dry_run: bool) -> list[str]:
    """Warn of old branches, delete those that were warned of, and clear up after killed runs."""
    from claude_signals.actions.fixes import branches

    return branches.clean_up(store, config, dry_run)
