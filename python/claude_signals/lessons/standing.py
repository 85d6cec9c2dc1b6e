"""Whether a recurring error's lesson holds, worked out by replaying the evidence in time order.

Live lessons take the standing at the end of the replay. The backtest takes it before each
repeat. So the two cannot disagree about the rules.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from claude_signals.detect.findings import DIRECTORY, DONE_FIRST, QUOTING, Occurrence, Session
from claude_signals.lessons.lesson import ACTIVE, CANDIDATE, RETIRED
from claude_signals.patterns.grouping import leading_change
from claude_signals.patterns.pattern import SESSIONS_TO_CONFIRM, Pattern
from claude_signals.shell import messages, syntax

_SESSIONS_TO_WARN = 3
_CLEAN_SESSIONS_IF_INTERMITTENT = 5
# The command fails every time, so a bare warning is true and saves a call.
_CERTAIN = (
    messages.MISSING_PROGRAM, messages.BAD_ARGUMENTS, messages.MISSING_TOOL,
    messages.NEEDS_TERMINAL,
)  # fmt: skip
_COULD_NOT_START = (*_CERTAIN, messages.MISSING_MODULE, messages.MISSING_SCRIPT)
# The same command fails or works depending on where and when it runs.
_CIRCUMSTANTIAL = (
    messages.GLOB, messages.SYNTAX, messages.WRONG_DIRECTORY, messages.MISSING_PATH,
    messages.NOT_A_FILE,
    messages.NETWORK, messages.TIMEOUT,
)  # fmt: skip


class Repeat(NamedTuple):
    session_id: str
    time: float
    is_covered: bool


class LessonState:
    def __init__(self, kind: str, fingerprint: str, failing_signatures: set[str]) -> None:
        self._kind = kind
        self._fingerprint = fingerprint
        self._failing = failing_signatures
        self.sessions: set[str] = set()
        self._sessions_by_change: dict[str, set[str]] = {}
        self._worked: dict[str, str] = {}  # For each change, the signature that it leads to.
        self._has_any_remedy = False
        self._last_session = ""
        self._clean_sessions = 0  # In which a failing form ran unchanged, since the last hit.
        self._is_intermittent = False
        self._remedy_fails = False

    def see_hit(self, occurrence: Occurrence) -> None:
        self._is_intermittent = self._is_intermittent or self._clean_sessions > 0
        self._clean_sessions = 0
        self._last_session = occurrence.session_id
        self.sessions.add(occurrence.session_id)
        remedy = occurrence.remedy
        self._has_any_remedy = self._has_any_remedy or remedy is not None or occurrence.had_remedy
        if remedy and not remedy.held_because:
            self._sessions_by_change.setdefault(remedy.key, set()).add(occurrence.session_id)
            steps = syntax.parse(remedy.worked)
            self._worked[remedy.key] = steps[-1].signature if steps else ""

    def see_session(self, session: Session) -> None:
        """Being obeyed changes nothing: only the failing form's success counts against it."""
        if self._kind in _CIRCUMSTANTIAL or self.change.startswith(
            (DIRECTORY, QUOTING, DONE_FIRST)
        ):
            return
        if not self._failing.isdisjoint(session.clean):
            if self.sessions and session.id != self._last_session:
                self._clean_sessions += 1
            elif self._kind not in _COULD_NOT_START:  # As `git push`, which mostly works.
                self._is_intermittent = True
        worked = self._worked.get(self.change)
        if worked in session.clean:
            self._remedy_fails = False
        elif worked not in self._failing:
            self._remedy_fails = self._remedy_fails or any(
                error.kind in _CERTAIN or error.subject == self._fingerprint
                for error in session.errors
                if error.signature == worked
            )

    @property
    def change(self) -> str:
        """The key of the confirmed remedy, if there is one."""
        leading = leading_change(self._sessions_by_change)
        is_confirmed = len(self._sessions_by_change.get(leading, ())) >= SESSIONS_TO_CONFIRM
        return leading if is_confirmed else ""

    @property
    def retired_because(self) -> str:
        if self._clean_sessions >= (
            _CLEAN_SESSIONS_IF_INTERMITTENT if self._is_intermittent else 1
        ):
            return "the command now works unchanged"
        return "its remedy stopped working" if self._remedy_fails else ""

    @property
    def status(self) -> str:
        if self.retired_because:
            return RETIRED
        is_certain = self._kind in _CERTAIN and len(self.sessions) >= _SESSIONS_TO_WARN
        may_warn = is_certain and not self._has_any_remedy
        return ACTIVE if self.change or may_warn else CANDIDATE


def replay(pattern: Pattern, sessions: Sequence[Session]) -> tuple[LessonState, list[Repeat]]:
    """A repeat knows only what a scan could have: one runs as each session starts and ends."""
    scans = sorted(time for session in sessions for time in (session.started, session.ended))
    evidence: list[tuple[float, int, Occurrence | Session]] = [
        *((occurrence.time, 0, occurrence) for occurrence in pattern.occurrences),
        *((session.ended, 1, session) for session in sessions),
    ]
    unseen = deque(sorted(evidence, key=lambda item: item[:2]))
    standing = LessonState(
        pattern.kind, pattern.subject, {one.signature for one in pattern.occurrences}
    )

    def catch_up(until: float) -> None:
        while unseen and unseen[0][0] <= until:
            item = unseen.popleft()[2]
            if isinstance(item, Occurrence):
                standing.see_hit(item)
            else:
                standing.see_session(item)

    by_session: dict[str, list[Occurrence]] = {}
    for occurrence in pattern.occurrences:
        by_session.setdefault(occurrence.session_id, []).append(occurrence)
    repeats = []
    for session_id, occurrences in list(by_session.items())[1:]:
        time = occurrences[0].time
        catch_up(until=scans[max(bisect_right(scans, time - 0.001) - 1, 0)])
        worked = {occurrence.remedy.key for occurrence in occurrences if occurrence.remedy}
        is_covered = standing.status == ACTIVE and standing.change in worked
        repeats.append(Repeat(session_id, time, is_covered))
    catch_up(until=float("inf"))
    return standing, repeats
