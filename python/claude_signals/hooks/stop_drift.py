"""Stop: have interwatch look for stale docs, or else point at the lines that commits made stale."""

from __future__ import annotations

import os

from claude_signals.base.text import short_hash
from claude_signals.detect import work
from claude_signals.shell import milestones
from claude_signals.turns.turn import StopHook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall
    from claude_signals.transcripts.events import Event
    from claude_signals.turns.drift import Commit
    from claude_signals.turns.turn import Words

_WATCH = (
    "Run /interwatch:watch; refresh the docs it rates Certain or High, and mention Medium ones."
)
_UPDATE = "Update those lines if they are now wrong; if they are meant as history, leave them."
_STALE_LINE_WEIGHT = 1  # With its commit, a stale line reaches the default threshold.
_MOST_COMMITS = 30
_MOST_SHOWN = 4


class Hook(StopHook):
    @staticmethod
    def is_wanted(call: HookCall) -> bool:
        return bool(call.settings["drift.enabled"])

    def __init__(self, call: HookCall, hook: str) -> None:
        super().__init__(call, hook)
        self._done = work.Work(self.state.setdefault("work", {}))

    def take(self, event: Event) -> None:
        self._done.take(event)
        for commit_hash, subject in milestones.commits_of(event):
            commit: Commit = {
                "hash": commit_hash,
                "subject": short_hash(subject),
                "cwd": event.cwd,
                "between": [event.started, event.time],
            }
            self.state["commits"] = [*self.state.get("commits", []), commit][-_MOST_COMMITS:]

    def finish(self) -> Words | None:
        if self.state.pop("asked", False) and self.call.payload.get("stop_hook_active"):
            self._done.clear()  # Refreshing the docs is no reason to look at them again.
        evidence = self._done.fresh(self.memory.clock)
        if not evidence and not self.state.get("commits"):
            return None
        if not _has_interwatch(self.call.project):
            return self._point_at_lines(evidence)
        self.state.pop("commits", None)
        if not self._claim_work(self._done, evidence):
            return None
        finding = f"this work may have made docs stale: {work.describe(evidence)}."
        return self._request(finding, _WATCH)

    def _point_at_lines(self, evidence: list[work.Evidence]) -> Words | None:
        settings = self.call.settings
        weight = work.weight_of([*evidence, {"signal": work.COMMIT}], settings) + _STALE_LINE_WEIGHT
        if not self.state.get("commits") or weight < settings["drift.threshold"]:
            return None
        if not self.may_ask(settings["drift.throttle_seconds"]):
            return None
        from claude_signals.turns import drift

        found = drift.stale_lines(self.state.pop("commits"), self.call.cwd, self.deadline)
        # A thing is raised once, however many lines mention it and wherever those lines move.
        new = {gone for gone in {line.gone for line in found} if self.claim([gone])}
        lines = [line.describe() for line in found if line.gone in new]
        if not lines:
            return None
        self._done.clear()
        more = f"; and {len(lines) - _MOST_SHOWN} more" if len(lines) > _MOST_SHOWN else ""
        shown = "; ".join(lines[:_MOST_SHOWN])
        return self._request(f"this session's commits left docs behind: {shown}{more}.", _UPDATE)


def _has_interwatch(project: str) -> bool:
    from claude_signals.base.install import installation

    is_named = os.path.isdir(os.environ.get("INTERWATCH_ROOT", ""))
    return is_named or installation.has_plugin("interwatch", project)
