"""A project's runs. Each session is measured once, and again only when it changes."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from claude_signals.detect.findings import Session
from claude_signals.detect.protocols import counts_are_reliable
from claude_signals.detect.runs import Run, substantial_runs
from claude_signals.store.store import Store

_CACHE = "runs-1"  # Count this up when runs are measured differently.


class Execution(NamedTuple):
    run: Run
    session: Session

    @property
    def has_true_counts(self) -> bool:
        return self.run.tokens > 0 and counts_are_reliable(self.session.version)


def executions(
    store: Store, project: str, sessions: list[Session], changed: Collection[str] = ()
) -> list[Execution]:
    """Oldest first. `sessions` are all the project's."""
    known = store.cached(_CACHE, project) or {}
    measured = {}
    by_id: dict[str, Execution] = {}
    for session in sessions:
        ended, rows = known.get(session.id, (None, []))
        if ended != session.ended or session.id in changed:
            rows = [
                vars(run) for run in substantial_runs(store.events(session.id), session.headless)
            ]
        measured[session.id] = [session.ended, rows]
        for run in (Run(**row) for row in rows):
            # A fork repeats the runs before it, and may carry the last one further.
            if run.id not in by_id or run.ended > by_id[run.id].run.ended:
                by_id[run.id] = Execution(run, session)
    if measured != known:
        store.cache(_CACHE, project, project, measured)
    return sorted(by_id.values(), key=lambda execution: execution.run.ended)
