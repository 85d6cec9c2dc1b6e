"""What the detectors find in one session. All of it can be computed again from the facts."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, Optional

from claude_signals.base.text import code_span

RECURRING_ERROR = "recurring_error"
# Keys of remedies that depend on the moment. The last is followed by a program.
DIRECTORY, QUOTING, DONE_FIRST = "directory", "quoting", "first "
SEVERITIES = ("low", "medium", "high")


@dataclass
class Remedy:
    failed: str
    worked: str
    change: str  # The difference, in words.
    key: str  # Equal for two remedies that make the same change.
    example: str = ""  # A whole command line that ran, if one is fit to quote.
    held_because: str = ""  # Why it is not taught unasked. Empty when it is known to be safe.
    was_objected_to: bool = False

    def in_words(self) -> str:
        return f"{self.change}, as in {code_span(self.example)}" if self.example else self.change

    def public(self) -> dict[str, str]:
        return {"failed": self.failed, "worked": self.worked, "change": self.change}


@dataclass
class Occurrence:
    """One moment of friction: a signal, or a single command or environment error."""

    type: str
    severity: str
    subject: (
        str  # Occurrences of one type and subject make a pattern. For an error, its fingerprint.
    )
    context: str
    sample: str  # Quoted from the transcript, so never to be injected.
    time: float
    indices: list[int]
    uuids: list[str]
    count: int = 1
    calls: int = 0  # Wasted.
    seconds: float = 0.0
    session_id: str = ""
    kind: str = ""  # Of an error; see error_shapes.
    command: str = ""  # The step that failed, shortened.
    program: str = ""  # Its program and subcommand.
    signature: str = ""
    word: str = ""  # The word of the command that the error names.
    remedy: Optional[Remedy] = None
    had_remedy: bool = False  # One that the person objected to.

    def joined_with(self, later: Occurrence) -> Occurrence:
        return replace(
            self,
            indices=self.indices + later.indices,
            uuids=self.uuids + later.uuids,
            count=self.count + later.count,
            calls=self.calls + later.calls,
            seconds=self.seconds + later.seconds,
        )


@dataclass
class CheckRun:
    command: str
    passed: Optional[bool]
    uuid: str
    time: float
    key: str
    runner: str
    kind: str
    # The rest is set only for a failure.
    summary: str = ""
    failures: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    closed_at: float = 0.0  # When the same check next passed in the session.
    mended_in: list[str] = field(default_factory=list)  # The files edited until then.
    flaky: bool = False


@dataclass
class WorkRun:
    id: str  # A fork's copy of a run has the same one.
    protocol: str
    spans: list[list[float]]  # Work outside any command can come in several stretches.
    tool_calls: int
    agent_count: int
    tokens_per_phase: dict[str, int]
    tokens_per_agent: dict[str, int]

    @property
    def ended(self) -> float:
        return self.spans[-1][1]

    @property
    def seconds(self) -> int:
        return round(sum(end - start for start, end in self.spans))

    @property
    def tokens(self) -> int:
        return sum(self.tokens_per_phase.values())

    def covers(self, time: float) -> bool:
        return any(start <= time <= end for start, end in self.spans)


@dataclass
class Session:
    id: str
    project: str
    started: float
    ended: float
    headless: bool
    version: str
    facets: dict[str, Any]
    signals: list[Occurrence]
    errors: list[Occurrence]  # Each becomes a `recurring_error` signal once another session has it.
    checks: list[CheckRun]
    ran: list[str]  # Programs with their subcommands, and skills.
    clean: list[str]  # Signatures of the commands that ran unprepared and without an error.
    runs: list[WorkRun]
    rules: list[Occurrence]  # Prompts that state a lasting rule.
    bad_lines: int = 0
    oversized_lines: int = 0
    recurring: list[str] = field(default_factory=list)  # Fingerprints that its project repeats.

    def drop_copies(self, copied: set[str]) -> None:
        """Leave out the evidence that a fork copied from another session."""
        self.signals = [one for one in self.signals if one.uuids[0] not in copied]
        self.errors = [one for one in self.errors if one.uuids[0] not in copied]
        self.rules = [one for one in self.rules if one.uuids[0] not in copied]
        self.checks = [one for one in self.checks if one.uuid not in copied]

    def anchors(self) -> set[tuple[str, float]]:
        """One transcript record for each piece of evidence, with its time."""
        found = [(one.uuids[0], one.time) for one in (*self.signals, *self.errors, *self.rules)]
        found += [(one.uuid, one.time) for one in self.checks]
        return {anchor for anchor in found if anchor[0]}

    def friction(self) -> list[Occurrence]:
        """The signals, with one `recurring_error` for each error that recurs."""
        merged: dict[str, Occurrence] = {}
        for error in self.errors:
            if error.subject in merged:
                merged[error.subject] = merged[error.subject].joined_with(error)
            elif error.subject in self.recurring:
                merged[error.subject] = error
        return sorted([*self.signals, *merged.values()], key=lambda occurrence: occurrence.time)
