"""Tell the person of a fix that ended unwatched, for as long as that is still true."""

from __future__ import annotations

from collections.abc import Sequence

from claude_signals.actions.fixes import branches, patches
from claude_signals.actions.fixes.outcomes import FixAttempt
from claude_signals.base import errors
from claude_signals.base.exchange import announcements
from claude_signals.base.install import invocation
from claude_signals.store.store import Store


def announce(store: Store, attempt: FixAttempt) -> None:
    show = invocation.in_claude_code(f"show {attempt.pattern}")
    if attempt.has_result:
        what = attempt.branch or f"A patch for {attempt.subject}"
        message = f"Signals: {what} awaits review: {show}"
    else:
        message = f"Signals: {attempt.failure}. See {show}"
    announcements.post(_key(attempt), message, attempt.project, _watched(store, attempt))


def keep_true(store: Store, attempts: Sequence[FixAttempt]) -> None:
    """Withdraw the news of fixes that were taken, dropped or tried again, and renew the rest."""
    latest = {pattern_id: one for one in attempts for pattern_id in one.patterns}
    for attempt in attempts:
        is_current_failure = not attempt.has_result and latest[attempt.pattern] is attempt
        if not announcements.is_waiting(_key(attempt)) or is_current_failure:
            continue
        if attempt.awaits_review:
            announcements.renew(_key(attempt), _watched(store, attempt))
        else:
            announcements.withdraw(_key(attempt))


def _key(attempt: FixAttempt) -> str:
    return f"fix-{attempt.id}"


def _watched(store: Store, attempt: FixAttempt) -> list[str]:
    """Return files of which one changes when the fix is taken or dropped, for a hook to check."""
    if not attempt.has_result:
        return []
    try:
        kept_in = branches.ref_files(attempt) if attempt.commit else [attempt.patch]
        return [*kept_in, *patches.changed_files(store, attempt)]
    except errors.SignalsError as error:
        errors.log_error("fixes", error)
        return []
