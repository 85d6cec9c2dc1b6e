"""Whether a recurring error's lesson holds, worked out by replaying the evidence in time order.

Live lessons take the state at the end of the replay. The backtest takes it before each
repeat. So the two cannot disagree about the rules.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

from msgspec.structs import replace

from claude_signals.detect.findings import Occurrence, Session
from claude_signals.detect.kind import SESSIONS_TO_RECUR, History, Repeat, Status
from claude_signals.shell import messages, syntax

REMEDY_FAILS = "its remedy stopped working"
_SESSIONS_TO_WARN = 3
_CLEAN_SESSIONS_IF_INTERMITTENT = 5
# The command fails every time, so a bare warning is true and saves a call.
_CERTAIN = (
    messages.MISSING_PROGRAM, messages.BAD_ARGUMENTS, messages.MISSING_TOOL,
    messages.NEEDS_TERMINAL,
)  # fmt: skip
_COULD_NOT_START = (*_CERTAIN, messages.MISSING_MODULE, messages.MISSING_SCRIPT)


class Basis(NamedTuple):
    """What is known of an error before its evidence is replayed."""

    had_remedy: bool = False  # Even one that is no longer in the evidence.
    is_explained: bool = False  # It has advice of its own, and needs no remedy to be seen.
    is_circumstantial: bool = False  # That a like command worked does not show it to be over.
    is_varied: bool = False  # Commands with other arguments met it, so others may well not.


class LessonState:
    def __init__(
        self, kind: str, fingerprint: str, failing_signatures: set[str], basis: Basis | None = None
    ) -> None:
        self._basis = basis = basis or Basis()
        self._kind = kind
        self._fingerprint = fingerprint
        self._failing = failing_signatures
        self.sessions: set[str] = set()
        self._sessions_by_change: dict[str, set[str]] = {}
        self.change = ""  # The key of the confirmed remedy, if there is one.
        self._worked: dict[str, str] = {}  # For each change, the signature that it leads to.
        self._may_warn = not basis.had_remedy
        self._of_the_moment: set[str] = set()  # Changes that are needed only at times.
        self._last_session = ""
        self._clean_sessions = 0  # In which a failing form ran unchanged, since the last hit.
        self._is_intermittent = basis.is_varied and kind not in _COULD_NOT_START
        self._remedy_fails = False

    def record_hit(self, occurrence: Occurrence) -> None:
        self._is_intermittent = self._is_intermittent or self._clean_sessions > 0
        self._clean_sessions = 0
        self._last_session = occurrence.session_id
        self.sessions.add(occurrence.session_id)
        remedy = occurrence.remedy
        self._may_warn = self._may_warn and remedy is None
        if remedy and not remedy.held_because:
            self._sessions_by_change.setdefault(remedy.key, set()).add(occurrence.session_id)
            if remedy.kind in ("directory", "quoting", "omission", "first"):
                self._of_the_moment.add(remedy.key)
            steps = syntax.parse(remedy.worked)
            self._worked[remedy.key] = steps[-1].signature if steps else ""
            leading = leading_change(self._sessions_by_change)
            if len(self._sessions_by_change[leading]) >= SESSIONS_TO_RECUR:
                self.change = leading

    def record_session(self, session: Session) -> None:
        """Count a session in which the failing command worked, or its remedy failed.

        A session that simply used the remedy is no evidence that the lesson is obsolete.
        """
        if self._basis.is_circumstantial or self.change in self._of_the_moment:
            return
        if not self._failing.isdisjoint(session.clean):
            if self.sessions and session.id != self._last_session:
                self._clean_sessions += 1
            elif self._kind not in _COULD_NOT_START:  # As `git push`, which mostly works.
                self._is_intermittent = True
        worked = self._worked.get(self.change)
        if worked in session.clean:
            self._remedy_fails = False
        elif worked is not None and worked not in self._failing:
            self._remedy_fails = self._remedy_fails or any(
                error.failure.kind in _CERTAIN or error.subject == self._fingerprint
                for error in session.occurrences
                if error.failure and error.failure.signature == worked
            )

    @property
    def retired_because(self) -> str:
        if self._clean_sessions >= (
            _CLEAN_SESSIONS_IF_INTERMITTENT if self._is_intermittent else 1
        ):
            return "the command now works unchanged"
        return REMEDY_FAILS if self._remedy_fails else ""

    @property
    def status(self) -> Status:
        if self.retired_because:
            return "retired"
        is_certain = self._kind in _CERTAIN and len(self.sessions) >= _SESSIONS_TO_WARN
        may_warn = is_certain and self._may_warn
        has_advice = self._basis.is_explained and len(self.sessions) >= SESSIONS_TO_RECUR
        return "active" if self.change or may_warn or has_advice else "candidate"


def leading_change(sessions_by_change: dict[str, set[str]]) -> str:
    """The change that worked most often, and of two such the one that was found later."""
    changes = reversed(sessions_by_change)
    return max(changes, key=lambda change: len(sessions_by_change[change]), default="")


def _telling(
    history: History,
    failing: set[str],
    worked: set[str],
    hits: Sequence[Occurrence],
    scans: Iterable[float],
) -> list[Session]:
    """Return the sessions that can change the state at a hit, at a scan or at the end.

    Of a long stretch of clean runs the last few say it all, so common commands cost no more.
    """
    moments = [*(one.time for one in hits), *scans, float("inf")]
    found = [history.by_id[one.session_id] for one in hits]
    for signature in sorted(failing | worked):
        found += history.latest_clean(signature, moments, _CLEAN_SESSIONS_IF_INTERMITTENT + 1)
        if signature not in failing:
            found += history.failing[signature]
    return list({session.id: session for session in found}.values())


def replay(
    occurrences: Sequence[Occurrence],
    kindred: Sequence[Occurrence],
    history: History,
    basis: Basis,
) -> tuple[LessonState, list[Repeat]]:
    """The state at the end, and each repeat with only what a scan could have known by then.

    `kindred` are other errors of the same cause. They count as hits, and teach no remedy.
    """
    subject = occurrences[0].subject
    failures = [one.failure for one in occurrences if one.failure]
    failing = {failure.signature for failure in failures}
    remedies = [one.remedy for one in failures if one.remedy]
    commands = {one.worked for one in remedies}
    worked = {step.signature for one in commands for step in syntax.parse(one)[-1:]}
    hits = (replace(one, failure=None) for one in kindred)
    occurrences = sorted([*occurrences, *hits], key=lambda one: one.time)
    by_session: dict[str, list[Occurrence]] = {}
    for occurrence in occurrences:
        by_session.setdefault(occurrence.session_id, []).append(occurrence)
    known_by = {  # For each repeat, the latest scan before it.
        session_id: history.scans[max(bisect_right(history.scans, own[0].time - 0.001) - 1, 0)]
        for session_id, own in list(by_session.items())[1:]
    }
    # Of a hit and a session's end at one moment, the hit comes first: the sort is stable.
    evidence: list[tuple[float, Occurrence | Session]] = [(one.time, one) for one in occurrences]
    telling = _telling(history, failing, worked, occurrences, known_by.values())
    evidence += [(session.ended, session) for session in telling]
    unseen = deque(sorted(evidence, key=itemgetter(0)))
    # A remedy that is still in the evidence ends the bare warning only once it has been seen.
    basis = basis._replace(had_remedy=basis.had_remedy and not remedies)
    state = LessonState(failures[0].kind, subject, failing, basis)

    def catch_up(until: float) -> None:
        while unseen and unseen[0][0] <= until:
            item = unseen.popleft()[1]
            if isinstance(item, Occurrence):
                state.record_hit(item)
            else:
                state.record_session(item)

    repeats = []
    for session_id, scan in known_by.items():
        own = by_session[session_id]
        catch_up(until=scan)
        fits = basis.is_explained or state.change in {one.remedy.key for one in own if one.remedy}
        is_covered = fits and state.status == "active"
        repeats.append(Repeat(session_id, own[0].time, is_covered))
    catch_up(until=float("inf"))
    return state, repeats
