"""The guard library of the Stop hooks: when one may ask, and what it remembers between turns.

Stop hooks run in parallel. Each has its own state, sentinels and throttle in the session's
private folder and reads no other's, so none can silence another.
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
    from collections.abc import Iterable, Iterator
    from typing import Any

    from claude_signals.base.exchange.call import HookCall

_STATE_FORMAT = 1
# Seconds after a hook starts. hooks.json gives each one 5.
_READING_TIME = 2.0
_TOTAL_TIME = 3.0
_FINISHED = ("completed", "failed", "killed", "stopped", "cancelled")


class Memory:
    """One hook's cursor in a transcript, and the `state` that it derived up to there."""

    def __init__(self, session_id: str, hook: str, transcript: str) -> None:
        self._path = paths.session_dir(session_id, f"{hook}.cursor.json")
        self._saved = files.read_json(self._path)
        checksum = Cursor(transcript, self._saved.get("places", {})).checksum()
        if (self._saved.get("format"), self._saved.get("checksum")) != (_STATE_FORMAT, checksum):
            self._saved = {"format": _STATE_FORMAT, "places": {}, "state": {}}
        self.cursor = Cursor(transcript, self._saved["places"])
        self.state: dict[str, Any] = self._saved["state"]

    def new_events(self, deadline: float) -> Iterator[Event]:
        for event in self.cursor.new_events(deadline):
            self.state["clock"] = max(self.clock, event.time)
            self.state["headless"] = self.cursor.headless
            yield event

    @property
    def clock(self) -> float:
        """The time of the latest event."""
        return float(self.state.get("clock", 0))

    def save(self) -> None:
        files.write_json(self._path, {**self._saved, "checksum": self.cursor.checksum()})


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
        """Everything since this hook's last turn, and then the final reply.

        The transcript may lag behind the hook, so that reply can come twice.
        """
        written = ""
        for event in self.memory.new_events(self._started + _READING_TIME):
            if not event.agent:
                written = event.text if event.kind == REPLY else ""
            yield event
        if self.last_message and self.memory.cursor.caught_up:
            yield Event(REPLY, time=self.memory.clock, text=self.last_message)
        self.last_message = self.last_message or written

    def may_ask(self, throttle_seconds: float = 0) -> bool:
        from claude_signals.detect.last_words import request_in
        from claude_signals.detect.replies import asks_question

        payload = self.call.payload
        return not (
            payload.get("stop_hook_active")
            or self._is_headless()
            or payload.get("permission_mode") == "plan"
            or not self.memory.cursor.caught_up
            or any(map(_is_running, payload.get("background_tasks") or ()))
            or asks_question(self.last_message)
            or self._is_throttled(throttle_seconds)
            or request_in(self.last_message.rstrip().rpartition("\n\n")[2])
        )

    def _is_headless(self) -> bool:
        """The environment knows best: a script's session can be resumed by a person."""
        if self.call.headless or os.environ.get("CLAUDE_CODE_ENTRYPOINT"):
            return self.call.headless
        return bool(self.state.get("headless"))

    def _is_throttled(self, seconds: float) -> bool:
        """Time passes on the transcript's clock, or on the wall's if that one stands still."""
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
        """The person sees all of it, so it is two lines; `decision: block` would look broken."""
        from claude_signals.base.redaction import redact
        from claude_signals.turns.sweep import sweep

        self.call.record("stop_request", self.hook)
        sweep()  # Scans do it too, but hooks work where no scan can run.
        return self.call.reply(to_claude=f"Signals: {redact(finding)}\n{request}")

    def _path(self, name: str) -> str:
        return paths.session_dir(self.call.session_id, f"{self.hook}.{name}")


def is_on(call: HookCall, hook: str, *switches: str) -> bool:
    if not call.session_id or call.opted_out(hook):
        return False
    if call.event == "Stop":  # SessionStart has waited already.
        _await_edited_settings(call, hook)
    return all(call.settings[switch] for switch in switches)


def _await_edited_settings(call: HookCall, hook: str) -> None:
    """An edit counts from this turn. Once for each edit, in case the worker cannot run."""
    stamps = snapshot.config_stamps(call.project)
    if any(stamps) and call.settings_are_stale():
        marker = paths.session_dir(call.session_id, f"{hook}.{short_hash(*stamps)}.settings")
        if files.claim(marker):
            call.wait_for_snapshot()


def _is_running(task: object) -> bool:
    return not isinstance(task, dict) or task.get("status") not in _FINISHED
