"""The guard library of the Stop hooks: when one may ask, and what it remembers between turns.

Each hook has its own state, sentinels and throttle in the session's private folder and reads no
other's, so none can silence another.
"""

from __future__ import annotations

import os
import time

from claude_signals.base import files, paths
from claude_signals.base.exchange import snapshot
from claude_signals.base.text import short_hash
from claude_signals.transcripts.events import REPLY, Event
from claude_signals.turns.cursor import Cursor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any, TypedDict

    from claude_signals.base.exchange.call import HookCall
    from claude_signals.detect.breakage import BreakageState
    from claude_signals.detect.protocols import SplitterState
    from claude_signals.detect.work import Evidence, Work, WorkState
    from claude_signals.turns.drift import Commit
    from claude_signals.turns.progress import ProgressState

    class State(TypedDict, total=False):
        """What hooks remember between turns. The names are a stored format."""

        clock: float
        headless: bool
        asked: bool  # The next reply may be the answer.
        work: WorkState
        commits: list[Commit]
        checks: BreakageState
        holds: int  # How often the heal hook has held this turn.
        wants_red: bool  # The latest prompt asks for a failing test.
        began: float  # The time of the latest prompt.
        progress: ProgressState
        words: str  # Claude's own, for the handoff.
        words_at: float
        runs: SplitterState
        tokens: dict[str, int]
        reliable: bool

    class Words(TypedDict, total=False):
        to_claude: str
        to_person: str


_STATE_FORMAT = 1
# Seconds after the start. hooks.json allows 5.
READING_TIME = 2.0
_TOTAL_TIME = 3.0
_FINISHED = ("completed", "failed", "killed", "stopped", "cancelled")


class Memory:
    """One hook's cursor in a transcript, and the `state` that it derived up to there."""

    def __init__(self, session_id: str, hook: str, transcript: str) -> None:
        self._path = paths.session_dir(session_id, f"{hook}.cursor.json")
        saved = files.read_json(self._path)
        self.cursor = Cursor(transcript, saved.get("places", {}))
        self.state: State = saved.get("state", {})
        if (saved.get("format"), saved.get("checksum")) != (_STATE_FORMAT, self.cursor.checksum()):
            self.cursor, self.state = Cursor(transcript, {}), {}

    def new_events(self, deadline: float) -> Iterator[Event]:
        for event in self.cursor.new_events(deadline):
            self.note(event)
            yield event

    def note(self, event: Event) -> None:
        self.state["clock"] = max(self.clock, event.time)
        self.state["headless"] = self.cursor.headless

    @property
    def clock(self) -> float:
        """The time of the latest event."""
        return float(self.state.get("clock", 0))

    def save(self) -> None:
        place = {"places": self.cursor.places, "checksum": self.cursor.checksum()}
        files.write_json(self._path, {"format": _STATE_FORMAT, **place, "state": self.state})


class Turn:
    """The end of a turn as one hook sees it. Leaving its `with` block saves the hook's memory."""

    def __init__(self, call: HookCall, hook: str) -> None:
        self.call = call
        self.hook = hook
        self._started = time.monotonic()
        self.deadline = self._started + _TOTAL_TIME
        self.last_message = str(call.payload.get("last_assistant_message") or "")
        self.memory = Memory(call.session_id, hook, call.transcript)
        self.state = self.memory.state

    def __enter__(self) -> Turn:
        return self

    def __exit__(self, *_: object) -> None:
        self.memory.save()  # After an error too, or the line that caused it would do so every turn.

    def new_events(self) -> Iterator[Event]:
        """Yield everything since this hook's last turn, and then the final reply."""
        return follow([self], self._started + READING_TIME)

    def may_ask(self, throttle_seconds: float = 0, *, again: bool = False) -> bool:
        """Whether this is a good moment to ask Claude. With `again`, even after a Stop hook did."""
        from claude_signals.detect.last_words import request_in
        from claude_signals.detect.replies import asks_question

        payload = self.call.payload
        return not (
            (payload.get("stop_hook_active") and not again)
            or self._is_headless()
            or payload.get("permission_mode") == "plan"
            or not self.memory.cursor.caught_up
            or any(map(_is_running, payload.get("background_tasks") or ()))
            or asks_question(self.last_message)
            or self._is_throttled(throttle_seconds)
            or request_in(self.last_message.rstrip().rpartition("\n\n")[2])
        )

    def _is_headless(self) -> bool:
        """Whether a script runs this. The environment knows best: a person may have resumed."""
        if self.call.headless or os.environ.get("CLAUDE_CODE_ENTRYPOINT"):
            return self.call.headless
        return bool(self.state.get("headless"))

    def _is_throttled(self, seconds: float) -> bool:
        """Whether it spoke lately, by the transcript's clock and by the wall's."""
        path = self._path("throttle")
        spoke = files.read_json(path).get("clock")
        if spoke is None:
            return False
        waited: float = max(self.memory.clock - spoke, time.time() - os.path.getmtime(path))
        return waited < seconds

    def claim(self, evidence: Iterable[str]) -> bool:
        """Take the right to speak about this evidence: True once, for one process."""
        if not files.claim(self._path(f"{short_hash(*sorted(evidence))}.sentinel")):
            return False
        files.write_json(self._path("throttle"), {"clock": self.memory.clock, "at": time.time()})
        return True

    def ask(self, finding: str, request: str) -> dict[str, Any]:
        """Return the reply that puts a request to Claude."""
        return self.call.reply(**self._request(finding, request))

    def _request(self, finding: str, request: str) -> Words:
        """Record a request and word it. The person sees it too, so it is two lines."""
        from claude_signals.base.redaction import redact
        from claude_signals.turns.sweep import sweep

        self.call.record("stop_request", self.hook)
        sweep()  # Scans do it too, but hooks work where no scan can run.
        return {"to_claude": f"Signals: {redact(finding)}\n{request}"}

    def _path(self, name: str) -> str:
        return paths.session_dir(self.call.session_id, f"{self.hook}.{name}")


class StopHook(Turn):
    """One of Signals' own hooks. It is handed each new event, and then finishes the turn."""

    @staticmethod
    def is_wanted(call: HookCall) -> bool:
        """Whether the settings switch it on."""
        raise NotImplementedError

    def take(self, event: Event) -> None:
        raise NotImplementedError

    def finish(self) -> Words | None:
        raise NotImplementedError

    def _claim_work(self, done: Work, evidence: list[Evidence]) -> bool:
        """Use the evidence up, if the hook's threshold and throttle let it ask."""
        from claude_signals.detect.work import weight_of

        settings = self.call.settings
        if not evidence or weight_of(evidence, settings) < settings[f"{self.hook}.threshold"]:
            return False
        if not self.may_ask(settings[f"{self.hook}.throttle_seconds"]):
            return False
        done.clear()
        self.state["asked"] = True
        return self.claim(item["id"] for item in evidence)


def follow(turns: Sequence[Turn], deadline: float) -> Iterator[Event]:
    """Yield the new events, and then the final reply, for hooks that stand at the same place.

    The transcript may lag behind the hooks, so that reply can come twice.
    """
    first = turns[0]
    cursor = first.memory.cursor
    for turn in turns:
        turn.memory.cursor = cursor
    written = ""
    for event in cursor.new_events(deadline):
        for turn in turns:
            turn.memory.note(event)
        if not event.agent:
            written = event.text if event.kind == REPLY else ""
        yield event
    first.call.version = first.call.version or cursor.version
    if first.last_message and cursor.caught_up:
        yield Event(REPLY, time=first.memory.clock, text=first.last_message)
    for turn in turns:
        turn.last_message = turn.last_message or written


def is_on(call: HookCall, hook: str, *switches: str) -> bool:
    """Whether the project has not opted out of the hook, and all these settings are true."""
    return bool(not_opted_out(call, [hook])) and all(call.settings[key] for key in switches)


def not_opted_out(call: HookCall, hooks: Iterable[str]) -> list[str]:
    """Return the hooks that may run here, once edited settings have had time to arrive."""
    left = [hook for hook in hooks if call.session_id and not call.opted_out(hook)]
    if left and call.event == "Stop":  # SessionStart has waited already.
        _await_edited_settings(call, left[0])
    return left


def _await_edited_settings(call: HookCall, hook: str) -> None:
    """Wait for an edit to be published, but only once, in case the worker cannot run."""
    stamps = snapshot.config_stamps(call.project)
    if any(stamps) and call.settings_are_stale():
        marker = paths.session_dir(call.session_id, f"{hook}.{short_hash(*stamps)}.settings")
        if files.claim(marker):
            call.wait_for_snapshot()


def _is_running(task: object) -> bool:
    return not isinstance(task, dict) or task.get("status") not in _FINISHED
