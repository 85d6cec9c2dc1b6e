"""How often a useless fix is praised, and how soon a real one is. Seeded, so it repeats exactly.

Patterns are picked by the rule that activates a lesson. The verdict is read after every session.
"""

from __future__ import annotations

import random
import statistics
from collections.abc import Iterator
from itertools import compress, count, islice

from msgspec.structs import replace

from claude_signals.detect.command_error.state import LessonState
from claude_signals.detect.findings import FailedCommand, Occurrence, Remedy
from claude_signals.lessons.lesson import ACTIVE
from claude_signals.patterns import significance
from claude_signals.patterns.significance import FIXED, IMPROVED
from claude_signals.shell.messages import MISSING_PROGRAM

RATES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8)
RARE_AND_LONG = ((0.005, 300), (0.01, 300), (0.02, 300), (0.05, 300), (0.01, 1000))
SMALL_PATTERNS = ((5, 5), (3, 3), (2, 2), (3, 5), (5, 20), (2, 5), (2, 10))
SESSIONS_BEFORE = 40
SESSIONS_AFTER = 100
_REMEDY = Remedy("python run.py", "python3 run.py", "use `python3`", "program", "python3")
_FAILURE = FailedCommand(kind=MISSING_PROGRAM, command="python run.py", signature="python")
_HIT = Occurrence(
    type="recurring_error",
    severity="medium",
    subject="",
    context="",
    sample="",
    time=0.0,
    indices=[],
    uuids=[],
)
_REMEDY_IS_FOUND = 0.8


def _hit(session: int, chance: random.Random) -> Occurrence:
    remedy = _REMEDY if chance.random() < _REMEDY_IS_FOUND else None
    return replace(_HIT, session_id=str(session), failure=replace(_FAILURE, remedy=remedy))


def _draw(rate: float, sessions: int, chance: random.Random) -> list[bool]:
    return [chance.random() < rate for _ in range(sessions)]


def picked_histories(rate: float, at_once: bool, chance: random.Random) -> Iterator[list[bool]]:
    """Those that activate: live, and fixed `at_once`, or in the history that a first scan finds."""
    while True:
        outcomes = _draw(rate, SESSIONS_BEFORE, chance)
        state = LessonState(MISSING_PROGRAM, "", set())
        for session in compress(count(), outcomes):
            state.record_hit(_hit(session, chance))
            if state.status == ACTIVE:
                yield outcomes[: session + 1] if at_once else outcomes
                break


def share_praised(
    rate: float, at_once: bool, patterns: int, sessions: int = SESSIONS_AFTER
) -> float:
    """Of fixes that change nothing, those that are ever called fixed or improved."""
    chance = random.Random(f"{rate} {at_once}")
    praised = 0
    for before in islice(picked_histories(rate, at_once, chance), patterns):
        after = _draw(rate, sessions, chance)
        statuses = significance.statuses(significance.baseline(before), after)
        praised += not {FIXED, IMPROVED}.isdisjoint(statuses)
    return praised / patterns


def opportunities_until_fixed(before: list[bool]) -> int:
    statuses = significance.statuses(significance.baseline(before), [False] * 1000)
    return next(number for number, status in enumerate(statuses, 1) if status == FIXED)


def waits_after_a_cure(patterns: int) -> list[int]:
    """The error came with a chance of 80% in each of twenty opportunities, and then never."""
    chance = random.Random("cure")
    return [opportunities_until_fixed(_draw(0.8, 20, chance)) for _ in range(patterns)]


def main() -> None:
    from harness import report

    for at_once, when in ((True, "on activation"), (False, "after a first scan")):
        for rate in RATES:
            share = share_praised(rate, at_once, 2000)
            report(f"Useless fix {when}, rate {rate:.0%}: ever praised", 100 * share, 5, "%")
    for rate, sessions in RARE_AND_LONG:
        share = share_praised(rate, True, 2000, sessions)
        report(f"  the hardest cases: rate {rate:.1%}, {sessions} sessions", 100 * share, 5, "%")
    exactly = opportunities_until_fixed([True] * 16 + [False] * 4)
    report("16 of 20, then none: opportunities until fixed", exactly, 8, "")
    waits = waits_after_a_cure(2000)
    report("80% drawn 20 times, then none: median", statistics.median(waits), 8, "")
    report("  not fixed within eight", 100 * statistics.mean(one > 8 for one in waits), unit="%")
    for hits, opportunities in SMALL_PATTERNS:
        wait = opportunities_until_fixed([True] * hits + [False] * (opportunities - hits))
        report(f"{hits} of {opportunities}, then none: opportunities until fixed", wait, unit="")


if __name__ == "__main__":
    main()
