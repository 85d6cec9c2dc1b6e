"""What is found in one session. All of it can be computed again from the facts.

A scan holds a project's findings by the thousand. They form no cycles, hence `gc=False`.
"""

from __future__ import annotations

from typing import Literal, Optional

from msgspec import Struct
from msgspec.structs import replace

from claude_signals.base.text import code_span

Severity = Literal["low", "medium", "high"]
SEVERITIES: tuple[Severity, ...] = ("low", "medium", "high")
# What a remedy changes. "first" is a step that is run before the command. The person wrote "own".
# "known" is a known error's advice, in whole sentences.
Change = Literal[
    "program", "arguments", "quoting", "omission", "directory", "setting", "first", "own", "known"
]


class Remedy(Struct, frozen=True, omit_defaults=True, gc=False):
    """What got past a command's error."""

    failed: str
    worked: str
    change: str  # The difference, in words.
    kind: Change
    key: str  # Equal for two remedies that make the same change.
    example: str = ""  # A whole command line that ran, if one is fit to quote.
    held_because: str = ""  # Why it is not taught unasked. Empty when it is known to be safe.
    was_objected_to: bool = False

    @property
    def is_own(self) -> bool:
        """Whether the person wrote it."""
        return self.kind == "own"

    @property
    def is_in_sentences(self) -> bool:
        """Whether `change` stands by itself, and does not complete "What works is to"."""
        return self.kind in ("own", "known")

    def in_words(self) -> str:
        return f"{self.change}, as in {code_span(self.example)}" if self.example else self.change


class FailedCommand(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    kind: str  # One of those in `shell.messages`.
    command: str  # The step that failed, shortened.
    signature: str
    word: str = ""  # The word of the command that the error names.
    remedy: Optional[Remedy] = None
    row: str = ""  # The id of the known error that it is, if any.
    named: str = ""  # What that row's texts call `{word}`.


class Occurrence(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One moment of friction."""

    type: str  # The name of its kind.
    severity: Severity
    # Those of one kind and subject make a pattern, unless the kind groups them itself.
    subject: str
    context: str  # In our own words.
    sample: str  # Quoted from the transcript, so never to be told to Claude.
    time: float
    indices: list[int]
    uuids: list[str]
    session_id: str = ""
    count: int = 1
    calls: int = 0  # Wasted, like the seconds and the tokens.
    seconds: float = 0.0
    tokens: int = 0
    program: str = ""  # With its subcommand, if it is about one.
    is_signal: bool = True  # False for what is friction only if it recurs.
    details: dict[str, str] = {}  # Whatever else its kind needs.
    failure: Optional[FailedCommand] = None

    @property
    def key(self) -> str:
        return f"{self.type} {self.subject}"

    @property
    def remedy(self) -> Remedy | None:
        return self.failure.remedy if self.failure else None

    def joined_with(self, later: Occurrence) -> Occurrence:
        return replace(
            self,
            indices=self.indices + later.indices,
            uuids=self.uuids + later.uuids,
            count=self.count + later.count,
            calls=self.calls + later.calls,
            seconds=self.seconds + later.seconds,
            tokens=self.tokens + later.tokens,
        )


class CheckRun(Struct, omit_defaults=True, gc=False):
    command: str
    passed: Optional[bool]
    uuid: str
    time: float
    key: str
    runner: str
    kind: str
    has_warnings: bool = False  # It passed, and its summary counts warnings or reruns.
    # The rest is set only for a failure.
    summary: str = ""
    failures: list[str] = []
    files: list[str] = []
    closed_at: float = 0.0  # When the same check next passed in the session.
    mended_in: list[str] = []  # The files edited until then.
    flaky: bool = False


class Spent(Struct, frozen=True, array_like=True, gc=False):
    """One turn's tool calls, and its tokens by phase."""

    calls: int
    plan: int
    implement: int
    review: int

    @property
    def tokens(self) -> int:
        return self.plan + self.implement + self.review


class WorkRun(Struct, frozen=True, gc=False):
    id: str  # A fork's copy of a run has the same one.
    protocol: str
    spans: list[list[float]]  # Work outside any command can come in several stretches.
    tool_calls: int
    agent_count: int
    tokens_per_phase: dict[str, int]
    tokens_per_agent: dict[str, int]
    turns: dict[str, Spent] = {}  # A fork's copy of a turn has the same key.

    @property
    def ended(self) -> float:
        return self.spans[-1][1]

    @property
    def seconds(self) -> int:
        return round(sum(end - start for start, end in self.spans))

    @property
    def tokens(self) -> int:
        return sum(self.tokens_per_phase.values())


class Facets(Struct, frozen=True, kw_only=True, gc=False):
    """Plain figures about a session's main thread."""

    languages: list[str]
    tools_used: list[str]
    tool_failure_rate: float
    session_duration_min: float
    total_turns: int
    outcome: Literal["completed", "abandoned", "errored"]
    typed_prompts: int
    tool_calls: int
    tool_errors: int
    compactions: int
    output_tokens: int


class Session(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    id: str
    project: str  # The folder that stands for its project.
    checkout: str = ""  # The path under which it is stored.
    project_id: str = ""
    started: float
    ended: float
    headless: bool
    version: str
    facets: Facets
    occurrences: list[Occurrence]
    chances: list[str]  # What could have gone wrong in it: see `Description.chances`.
    checks: list[CheckRun]
    clean: list[str]  # Signatures of the commands that ran unprepared and without an error.
    runs: list[WorkRun]
    rules: list[Occurrence]  # Prompts that state a lasting rule.
    bad_lines: int = 0
    oversized_lines: int = 0
    recurring: list[str] = []  # The keys of the occurrences that are friction because they recur.

    @property
    def signals(self) -> list[Occurrence]:
        return [one for one in self.occurrences if one.is_signal]

    @property
    def errors(self) -> list[Occurrence]:
        return [one for one in self.occurrences if one.failure]

    @property
    def evidence(self) -> list[Occurrence | CheckRun]:
        return [*self.occurrences, *self.rules, *self.checks]

    def without_copies(self, copied: set[str]) -> Session:
        """The session without the evidence that it copied, as a fork, from another."""
        return replace(
            self,
            occurrences=[one for one in self.occurrences if one.uuids[0] not in copied],
            rules=[one for one in self.rules if one.uuids[0] not in copied],
            checks=[one for one in self.checks if one.uuid not in copied],
        )

    def anchors(self) -> set[tuple[str, float]]:
        """One transcript record for each piece of evidence, with its time."""
        found = {(one.uuids[0], one.time) for one in self.occurrences + self.rules if one.uuids[0]}
        return found | {(one.uuid, one.time) for one in self.checks if one.uuid}

    def friction(self) -> list[Occurrence]:
        """The signals, and one occurrence for each other thing in it that recurs."""
        merged: dict[str, Occurrence] = {}
        for one in self.occurrences if self.recurring else ():
            if (key := one.key) in self.recurring:
                merged[key] = merged[key].joined_with(one) if key in merged else one
        return sorted([*self.signals, *merged.values()], key=lambda one: one.time)
