"""The evidence in a session's events that something was finished or understood."""

from __future__ import annotations

from claude_signals.base.text import short_hash
from claude_signals.detect import replies
from claude_signals.detect.breakage import Breakage
from claude_signals.shell import milestones
from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any, Final, Literal, TypedDict

    from claude_signals.detect.breakage import BreakageState, Failure
    from claude_signals.transcripts.events import Event

    EvidenceKind = Literal[
        "commit", "resolution", "investigation", "bead-closed", "insight", "recovery",
        "version-bump",
    ]  # fmt: skip

    class Evidence(TypedDict, total=False):
        signal: EvidenceKind  # Stored under this name.
        id: str
        detail: str
        time: float
        prompt: int  # How many prompts the person had typed by then.
        routine: bool  # Alone, it teaches nothing.
        test: bool  # A recovery in which a test showed a bug.

    class WorkState(TypedDict, total=False):
        checks: BreakageState
        prompts: int
        seen: list[str]
        evidence: list[Evidence]
        mended_test: bool


COMMIT: Final = "commit"
RESOLUTION: Final = "resolution"
INVESTIGATION: Final = "investigation"
BEAD_CLOSED: Final = "bead-closed"
INSIGHT: Final = "insight"
RECOVERY: Final = "recovery"
VERSION_BUMP: Final = "version-bump"

# Red and then green is how most work goes. It was a struggle if a test held out this long.
_HARD_RUNS = 3
_HARD_STEPS = 40
# Evidence goes stale, so that unrelated scraps from a long session do not add up.
_FRESH_PROMPTS = 2
_FRESH_SECONDS = 6 * 3600
# Further down a long reply, such wording is an aside.
_HEADLINE_SENTENCES = 12
_LEADING_SENTENCES = 4
_MOST_KEPT = 50


class Work:
    """Feed it events in order. Everything is kept in `state`, which can be saved as JSON."""

    def __init__(self, state: WorkState | None = None) -> None:
        self._state = state = {} if state is None else state
        self._breakage = Breakage(state.setdefault("checks", {}))
        state.setdefault("prompts", 0)
        self._seen = state.setdefault("seen", [])
        self.evidence = state.setdefault("evidence", [])

    def take(self, event: Event) -> None:
        for failure in self._breakage.take(event):
            self._take_recovery(failure, event)
        if event.kind == events.TOOL:
            self._take_tool(event)
        elif event.kind == events.REPLY and not event.agent:
            self._take_reply(event)
        elif event.kind == events.REWIND:
            self.evidence[:] = [item for item in self.evidence if item["time"] < event.started]
        elif event.kind in events.TYPED:
            self._state["prompts"] += event.kind == events.PROMPT
            self._state["mended_test"] = False
            if any(map(replies.states_resolution, replies.sentences(event.text[:300]))):
                self._add(RESOLUTION, event.uuid, event)

    def fresh(self, now: float) -> list[Evidence]:
        """Return the evidence of this turn and the two before it, unless hours have passed."""
        return [
            item
            for item in self.evidence
            if self._state["prompts"] - item["prompt"] <= _FRESH_PROMPTS
            and now - item["time"] <= _FRESH_SECONDS
        ]

    def clear(self) -> None:
        """Start collecting anew. Checks that are failing can still recover later."""
        self.evidence.clear()
        self._state["mended_test"] = False

    def _take_recovery(self, failure: Failure, event: Event) -> None:
        is_test = failure["is_test"]
        is_hard = (
            failure["runs"] >= _HARD_RUNS or self._breakage.steps_since(failure) >= _HARD_STEPS
        )
        routine = not (is_test and is_hard)
        # A test that was itself brought up to date had no bug behind it.
        mended = is_test and not failure["only_tests_edited"]
        self._add(RECOVERY, failure["id"], event, failure["command"], routine=routine, test=mended)
        self._state["mended_test"] = self._state.get("mended_test") or is_test

    def _take_tool(self, event: Event) -> None:
        identity = event.uuid or event.target
        if commits := milestones.commits_of(event):
            self._add(COMMIT, identity, event, commits[-1][0][:7])
        if milestones.bumps_version(event):
            self._add(VERSION_BUMP, identity, event)
        for bead, closed in milestones.bead_changes(event).items():
            if closed:
                self._add(BEAD_CLOSED, bead, event, bead)

    def _take_reply(self, event: Event) -> None:
        """Add what a reply shows. It is known by its text, as a turn's last one can come twice."""
        text = event.text.strip()
        sentences = list(replies.sentences(text))
        if any(map(replies.concludes_cause, sentences[:_HEADLINE_SENTENCES])):
            self._add(INVESTIGATION, text, event)
        elif self._explains_test(sentences):
            self._add(INVESTIGATION, text, event, routine=True)
        if any(map(replies.states_resolution, sentences)):
            self._add(RESOLUTION, text, event)
        if replies.has_insight(text):
            self._add(INSIGHT, text, event)

    def _explains_test(self, sentences: list[str]) -> bool:
        """Whether ordinary wording gives a cause where one is due: before a fix, or in a recap."""
        failing = [failure for failure in self._breakage.failing if failure["is_test"]]
        if not failing and not self._state.get("mended_test"):
            return False
        if any(replies.suggests_cause(it) or replies.concludes_cause(it) for it in sentences):
            return True
        leading = sentences[:_LEADING_SENTENCES]
        is_unfixed = any(failure["edits"] == self._breakage.edits for failure in failing)
        if is_unfixed and any(map(replies.describes_mechanism, leading)):
            return True
        reasons = filter(replies.gives_reason, leading)
        return any(is_unfixed or replies.looks_back(reason) for reason in reasons)

    def _add(
        self,
        kind: EvidenceKind,
        identity: str,
        event: Event,
        detail: str = "",
        *,
        routine: bool = False,
        test: bool = False,
    ) -> None:
        key = short_hash(kind, identity)
        if key in self._seen:
            return
        found: Evidence = {
            "signal": kind,
            "id": key,
            "detail": detail,
            "time": event.time,
            "prompt": self._state["prompts"],
            "routine": routine,
            "test": test,
        }
        self._seen[:] = [*self._seen, key][-_MOST_KEPT:]
        self.evidence[:] = [*self.evidence, found][-_MOST_KEPT:]


def weight_of(evidence: Iterable[Evidence], settings: Mapping[str, Any]) -> float:
    """Return the sum of the weights. Each kind counts once, however often it occurred."""
    kinds = {item["signal"] for item in evidence}
    return float(sum(settings[f"work.weights.{kind}"] for kind in kinds))


def worth_recording(evidence: list[Evidence]) -> list[Evidence]:
    """Return the evidence that may hold a lesson.

    Routine evidence counts only as part of one story: a test explained, then seen to pass. Unless
    the cause was stated as a conclusion, the fix must have been committed as well.
    """
    notable = [item for item in evidence if not item.get("routine")]
    mended = [item for item in evidence if item.get("test")]
    explained = [item for item in evidence if item["signal"] == INVESTIGATION]
    is_settled = any(item["signal"] in (INVESTIGATION, COMMIT) for item in notable)
    story = [*mended, *explained] if mended and explained and is_settled else []
    return [item for item in evidence if item in notable or item in story]


def describe(evidence: Iterable[Evidence]) -> str:
    """Return words such as "investigation, recovery (`pytest -x`), commit (`3f2a1bc`)"."""
    from claude_signals.base.text import code_span

    latest = {item["signal"]: item["detail"] for item in evidence}
    return ", ".join(
        f"{kind} ({code_span(detail, 60)})" if detail else kind for kind, detail in latest.items()
    )
