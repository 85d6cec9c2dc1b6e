"""Stop: have interwatch look for stale docs, or else point at the lines that commits made stale."""

from __future__ import annotations

import os

from claude_signals.base.exchange.call import HookCall
from claude_signals.base.text import short_hash
from claude_signals.detect import work
from claude_signals.shell import milestones
from claude_signals.turns import work_request
from claude_signals.turns.turn import Turn, is_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from claude_signals.transcripts.events import Event

_WATCH = (
    "Run /interwatch:watch; refresh the docs it rates Certain or High, and mention Medium ones."
)
_UPDATE = "Update those lines if they are now wrong; if they are meant as history, leave them."
_STALE_LINE_WEIGHT = 1  # With its commit, a stale line reaches the default threshold.
_MOST_COMMITS = 30
_MOST_SHOWN = 4


def handle(call: HookCall) -> dict[str, Any] | None:
    if not is_on(call, "drift", "drift.enabled"):
        return None
    with Turn(call, "drift") as turn:
        done = work.Work(turn.state.setdefault("work", {}))
        for event in turn.new_events():
            done.take(event)
            _note_commits(turn, event)
        if turn.state.pop("asked", False) and call.payload.get("stop_hook_active"):
            done.clear()  # Refreshing the docs is no reason to look at them again.
        evidence = done.fresh(turn.memory.clock)
        if not evidence and not turn.state.get("commits"):
            return None
        check = _ask_for_watch if _has_interwatch(call.project) else _point_at_lines
        return check(turn, done)


def _note_commits(turn: Turn, event: Event) -> None:
    for commit_hash, subject in milestones.commits_of(event):
        commit = {
            "hash": commit_hash,
            "subject": short_hash(subject),
            "cwd": event.cwd,
            "between": [event.started, event.time],
        }
        turn.state["commits"] = [*turn.state.get("commits", []), commit][-_MOST_COMMITS:]


def _ask_for_watch(turn: Turn, done: work.Work) -> dict[str, Any] | None:
    turn.state.pop("commits", None)
    evidence = done.fresh(turn.memory.clock)
    if not work_request.claim(turn, done, evidence):
        return None
    return turn.ask(f"this work may have made docs stale: {work.describe(evidence)}.", _WATCH)


def _point_at_lines(turn: Turn, done: work.Work) -> dict[str, Any] | None:
    settings = turn.call.settings
    weight = work.weight_of([*done.fresh(turn.memory.clock), {"signal": work.COMMIT}], settings)
    if not turn.state.get("commits") or weight + _STALE_LINE_WEIGHT < settings["drift.threshold"]:
        return None
    if not turn.may_ask(settings["drift.throttle_seconds"]):
        return None
    from claude_signals.turns import drift

    found = drift.stale_lines(turn.state.pop("commits"), turn.call.cwd, turn.deadline)
    # A thing is raised once, however many lines mention it and wherever those lines move.
    new = {gone for gone in {line.gone for line in found} if turn.claim([gone])}
    lines = [line.describe() for line in found if line.gone in new]
    if not lines:
        return None
    done.clear()
    more = f"; and {len(lines) - _MOST_SHOWN} more" if len(lines) > _MOST_SHOWN else ""
    shown = "; ".join(lines[:_MOST_SHOWN])
    return turn.ask(f"this session's commits left docs behind: {shown}{more}.", _UPDATE)


def _has_interwatch(project: str) -> bool:
    from claude_signals.base.install import installation

    is_named = os.path.isdir(os.environ.get("INTERWATCH_ROOT", ""))
    return is_named or installation.has_plugin("interwatch", project)
