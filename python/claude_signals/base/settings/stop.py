"""Settings for the Stop hooks, retrospectives and velocity."""

from claude_signals.base.settings.setting import (
    DOWN,
    NUMBER,
    NUMBERS_BY_NAME,
    SWITCH,
    UP,
    Setting,
    whole,
)

_WEIGHTS = {
    "commit": 1,
    "resolution": 2,
    "investigation": 2,
    "bead-closed": 1,
    "insight": 1,
    "recovery": 2,
    "version-bump": 2,
}

_ROWS = [
    *(
        (f"work.weights.{signal}", weight, NUMBER, f"The weight of the work signal `{signal}`")
        for signal, weight in _WEIGHTS.items()
    ),
    ("compound.enabled", True, SWITCH, "Ask Claude for the lesson after work that taught one"),
    ("compound.threshold", 3, NUMBER, "The weight of work at which Claude is asked for a lesson"),
    ("compound.throttle_seconds", 300, NUMBER, "The least time between two requests for a lesson"),
    ("drift.enabled", True, SWITCH, "Tell Claude about docs that its work made stale"),
    ("drift.threshold", 2, NUMBER, "The weight of work at which stale docs are raised"),
    ("drift.throttle_seconds", 600, NUMBER, "The least time between two requests about docs"),
    ("handoff.enabled", True, SWITCH, "Keep a note on unfinished work for the next session"),
    ("handoff.ask", False, SWITCH, "Also ask Claude, once, to write that note in its own words"),
    ("visibility.auto_retro", True, SWITCH, "Write a retrospective for each substantial run"),
    ("visibility.cost_tracking", True, SWITCH, "Split a run's tokens by phase and by subagent"),
    ("memory.auto_codify", True, SWITCH, "Turn a recommendation that recurs into a lesson"),
    ("velocity.budgets", {}, NUMBERS_BY_NAME, "Token budgets by protocol, until calibrated"),
    ("velocity.default_budget", 0, whole(0), "The budget of any other protocol; 0 is none"),
    ("velocity.notice", True, SWITCH, "Tell the person, once, when a run passes its budget"),
]


def _louder(key: str) -> int:
    if key.startswith(("velocity.", "visibility.")):
        return 0  # They speak only to the person.
    return DOWN if key.endswith((".threshold", ".throttle_seconds")) else UP


SETTINGS = [Setting(*row, per_project=True, louder=_louder(row[0])) for row in _ROWS]
