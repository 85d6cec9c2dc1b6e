"""A project's runs, each with its session."""

from __future__ import annotations

from typing import NamedTuple

from claude_signals.detect.findings import Run, Session
from claude_signals.detect.protocols import counts_are_reliable


class Execution(NamedTuple):
    run: Run
    session: Session

    @property
    def has_true_counts(self) -> bool:
        return self.run.tokens > 0 and counts_are_reliable(self.session.version)


def executions(sessions: list[Session]) -> list[Execution]:
    """Oldest first. `sessions` are all of one project's."""
    by_id: dict[str, Execution] = {}
    for session in sessions:
        for run in session.runs:
            # A fork repeats the runs before it, and may carry the last one further.
            if run.id not in by_id or run.ended > by_id[run.id].run.ended:
                by_id[run.id] = Execution(run, session)
    return sorted(by_id.values(), key=lambda execution: execution.run.ended)
