"""What a kind of friction is: how it is found, when it could have happened, and its words."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Optional, Union

from msgspec import Struct

from claude_signals.base.instructions import file_in_force
from claude_signals.detect.causes import Cause, Sources
from claude_signals.detect.findings import Occurrence, Remedy, Session
from claude_signals.detect.timeline import Timeline

Settings = Mapping[str, Any]
Status = Literal["candidate", "active", "retired"]

SESSIONS_TO_RECUR = 2
# Chances that need no kind to note them. So is each program that ran, such as "git push".
ANY_WORK = "(any work)"
ANY_REPLY = "(any reply)"


# A trigger says when a lesson is told. Hooks match triggers, and know no kinds.


class AtStart(Struct, frozen=True, tag=True):
    """In the briefing of a session or a subagent."""


class OnError(Struct, frozen=True, tag=True):
    """When a command fails with this error."""

    fingerprint: str
    # What the lesson fits: how the failing step starts, or a known error's scope. Empty for any.
    commands: list[str] = []


class OnFile(Struct, frozen=True, tag=True):
    """When one of these files, folders or globs is first read or changed."""

    files: list[str]


class BeforeCommand(Struct, frozen=True, tag=True):
    """The command is refused, once a session, if a step has all `words` and none of `unless`."""

    words: list[str]
    unless: list[str] = []
    # From `shell.checks.purposes`. It is refused only if no such check ran since the last edit.
    unless_checked: str = ""
    expression: str = ""  # If given, a word of any step that it matches is refused instead.
    matches: str = ""  # What `expression` matches, in words.


Trigger = Union[AtStart, OnError, OnFile, BeforeCommand]


class Repeat(Struct, frozen=True, array_like=True, gc=False):
    """A later session that met the pattern, and whether the right lesson was there by then."""

    session_id: str
    time: float
    is_covered: bool


class Advice(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What Claude should be told of a pattern. It holds commands and our own words alone."""

    text: str
    status: Status = "active"
    held_because: str = ""
    retired_because: str = ""
    tags: list[str] = []
    only_updates: bool = False  # It replaces a lesson that exists, and makes no new one.
    rests_on: dict[str, bool] = {}  # Paths that were looked for, and whether each was there.
    once_there: list[str] = []  # Files of its remedy that some scan has seen.


class Cure(Struct, frozen=True, omit_defaults=True):
    """A change to the person's set-up that would remove the cause."""

    kind: str  # The name of a module in `actions.cures`.
    summary: str
    values: dict[str, str] = {}  # What that module needs to know.


class Description(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a kind says of one of its patterns."""

    title: str
    cause: str
    fix: str
    # A session that has one of these is an opportunity. Verdicts count only those.
    chances: list[str]
    example: str = ""  # From a transcript. By default the usual sample.
    command: str = ""  # The usual command, if it is about one.
    causes: list[Cause] = []
    remedy: Optional[Remedy] = None
    remedy_sessions: int = 0  # In how many sessions that remedy worked.
    is_understood: bool = False  # Enough is known to attempt a fix.
    is_of_repository: bool = False  # A change to the repository can mend it, so it may be filed.
    is_cost_inferred: bool = False  # Transcripts do not record what it cost.
    cure: Optional[Cure] = None
    # Where no cure can remove it, a command that can: Claude Code's (with its slash) or ours.
    step: str = ""
    advice: Optional[Advice] = None
    triggers: list[Trigger] = []  # When its lesson is told. By default at the start.
    guard: Optional[BeforeCommand] = None  # What `signals lessons guard` would refuse.
    repeats: list[Repeat] = []


@dataclass
class History:
    """One project, as a kind sees it when it describes a pattern."""

    folder: str
    sessions: Sequence[Session]  # In the order of their end.
    settings: Settings
    accepted: frozenset[str] = frozenset()  # Held remedies that the person has accepted.
    once_there: frozenset[str] = frozenset()  # See `Advice.once_there`.

    @cached_property
    def instructions(self) -> str:
        """The name of the instructions file that is in force."""
        return file_in_force(self.folder)

    @cached_property
    def sources(self) -> Sources:
        return Sources(self.folder)

    @cached_property
    def scans(self) -> list[float]:
        """When a scan could have run: as each session started and ended."""
        return sorted(time for one in self.sessions for time in (one.started, one.ended))

    @cached_property
    def objected(self) -> set[str]:
        """The changes that the person has objected to, in any session."""
        remedies = (error.remedy for session in self.sessions for error in session.errors)
        return {remedy.change for remedy in remedies if remedy and remedy.was_objected_to}

    @cached_property
    def by_id(self) -> dict[str, Session]:
        return {session.id: session for session in self.sessions}

    @cached_property
    def slash_commands(self) -> set[str]:
        """Those that were typed in any session, each with its slash."""
        chances = set[str]().union(*(session.chances for session in self.sessions))
        return {chance for chance in chances if chance.startswith("/")}

    @cached_property
    def failing(self) -> Mapping[str, list[Session]]:
        """By a command's signature, the sessions in which it failed."""
        index: dict[str, list[Session]] = defaultdict(list)
        for session in self.sessions:
            for one in session.occurrences:
                if one.failure:
                    index[one.failure.signature].append(session)
        return index

    def latest_clean(self, signature: str, moments: Sequence[float], count: int) -> list[Session]:
        """Return at least the last `count` sessions before each moment in which it ran cleanly."""
        sessions, ends = self._clean[signature]
        if len(sessions) <= count * len(moments):
            return sessions
        spans = ((bisect_left(ends, one) - count, bisect_right(ends, one)) for one in moments)
        return [session for start, end in spans for session in sessions[max(start, 0) : end]]

    @cached_property
    def _clean(self) -> Mapping[str, tuple[list[Session], list[float]]]:
        index: dict[str, tuple[list[Session], list[float]]] = defaultdict(lambda: ([], []))
        for session in self.sessions:
            for signature in session.clean:
                sessions, ends = index[signature]
                sessions.append(session)
                ends.append(session.ended)
        return index


@dataclass(frozen=True)
class Recurrence:
    """Occurrences of one kind and subject, oldest first, from two sessions or more."""

    subject: str
    occurrences: list[Occurrence]
    history: History

    @cached_property
    def session_ids(self) -> dict[str, None]:
        """In the order in which they met it."""
        return {one.session_id: None for one in self.occurrences}

    @property
    def frequency(self) -> int:
        return len(self.session_ids)

    @property
    def programs(self) -> list[str]:
        return sorted({one.program for one in self.occurrences})


def by_subject(occurrences: list[Occurrence]) -> dict[str, list[Occurrence]]:
    groups: dict[str, list[Occurrence]] = defaultdict(list)
    for occurrence in occurrences:
        groups[occurrence.subject].append(occurrence)
    return dict(groups)


@dataclass(frozen=True)
class Kind:
    name: str
    detect: Callable[[Timeline, Settings], Iterable[Occurrence]]
    # None when what recurs is not worth a person's time.
    describe: Callable[[Recurrence], Description | None]
    # The chances that a session gave it, where the programs that ran do not tell.
    chances: Callable[[Timeline], Iterable[str]] = lambda timeline: ()
    # Sorts a project's occurrences, oldest first, by the subject of their pattern.
    group: Callable[[list[Occurrence]], dict[str, list[Occurrence]]] = by_subject
    is_friction: bool = True  # False for a running cost: it makes a pattern, and marks no session.
    needs_person: bool = False  # It cannot happen in a headless run.
    retro_advice: str = ""  # For one occurrence, in a retrospective.


def most_common(texts: Iterable[str]) -> str:
    """The commonest text, and of equally common ones the shortest."""
    counts = Counter(texts)
    return max(counts, key=lambda text: (counts[text], -len(text)), default="")
