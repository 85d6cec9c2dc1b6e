"""What has been tried on a session. The hook and the monitor share it, and so share its limits."""

from __future__ import annotations

import time
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, fields

from claude_signals.base import files, locks, paths
from claude_signals.base.exchange import journal
from claude_signals.base.text import plural
from claude_signals.recovery import activity, responses
from claude_signals.recovery.settings import Settings

HOOK = "hook"
MONITOR = "monitor"


@dataclass
class Tally:
    """The attempts that count toward the limits. Its fields are the keys of `recovery.json`."""

    attempts: dict[str, int] = field(default_factory=dict)  # By action, since the model worked.
    unattended: int = 0  # Since the person last typed.
    # Of the latest attempt.
    by: str = ""
    stall: str = ""
    acted_at: float = 0.0
    offset: int = 0  # The transcript's size at that time.

    def limit_reached(self, action: str, settings: Settings) -> str:
        """Return why this action may not be tried again; empty if it may."""
        attempts = self.attempts.get(action, 0)
        if attempts >= settings.max_retries:
            return f"Signals gave up after {plural(attempts, 'attempt')} (recovery.max_retries)."
        if action != responses.INPUT and self.unattended >= settings.max_unattended:
            times = plural(self.unattended, "time")
            return f"It was recovered {times} since you last typed (recovery.max_unattended)."
        return ""


class Ledger:
    def __init__(self, session_id: str, transcript: str = "") -> None:
        self.session_id = session_id
        self.transcript = transcript
        self._path = paths.session_dir(session_id, "recovery.json")
        self._hook_lock = paths.session_dir(session_id, "recovery-hook.lock")
        self._stamp: str | None = None
        self._tally = Tally()
        self._transcript_stamp = ""
        self._read_to = 0

    def tally(self) -> Tally:
        """Return the stored counts, less those that the transcript has since cleared."""
        if (stamp := files.stamp(self._path)) != self._stamp:
            stored = files.read_json(self._path)
            known = stored.keys() & {one.name for one in fields(Tally)}
            self._stamp, self._tally = stamp, Tally(**{name: stored[name] for name in known})
            self._transcript_stamp, self._read_to = "", self._tally.offset
        if self._tally.attempts or self._tally.unattended:
            self._read_on()
        return self._tally

    def _read_on(self) -> None:
        """Read only what is new, so that a long night after one attempt costs no more each turn."""
        stamp = files.stamp(self.transcript)
        if stamp == self._transcript_stamp:
            return
        end = activity.end_of_whole_lines(self.transcript)
        happened = activity.since(self.transcript, self._read_to)
        self._transcript_stamp, self._read_to = stamp, max(self._read_to, end)
        if happened.person_at:
            self._tally.unattended = 0
        if happened.person_at or happened.model_worked:
            self._tally.attempts = {}

    def claim(self, action: str, stall: str, by: str, decided_at: float) -> bool:
        """Count an attempt. False if the other party took this stall, or anyone acted meanwhile."""
        with locks.locked(_turns_lock()):
            tally = Ledger(self.session_id, self.transcript).tally()  # As it is on disk now.
            if tally.acted_at > decided_at or (tally.stall == stall and tally.by not in ("", by)):
                return False
            tally.attempts[action] = tally.attempts.get(action, 0) + 1
            tally.unattended += action != responses.INPUT
            tally.by, tally.stall, tally.acted_at = by, stall, time.time()
            tally.offset = activity.size_of(self.transcript)
            files.write_json(self._path, vars(tally))
            self._stamp = None
        return True

    def clear(self) -> None:
        files.remove(self._path)

    def take_turn(self, stagger: float) -> bool:
        """Claim the next resume, unless another session's is too recent.

        One outage stops them all at once.
        """
        path = paths.data_dir("recovery", "last-resume.json")
        with locks.locked(_turns_lock()):
            last = files.read_json(path)
            is_recent = 0 <= time.time() - last.get("time", 0) < stagger
            if is_recent and last.get("session") != self.session_id:
                return False
            files.write_json(path, {"time": time.time(), "session": self.session_id})
        return True

    def waiting_as_hook(self) -> AbstractContextManager[int]:
        return locks.locked(self._hook_lock)

    def hook_is_waiting(self) -> bool:
        return locks.is_held(self._hook_lock)

    def record(
        self, project: str, action: str, cause: str, by: str, stalled: float, succeeded: bool
    ) -> None:
        """Journal an action for the digest. It succeeded if the session took it up."""
        journal.append(
            self.session_id,
            "recovery",
            self.session_id,
            project,
            action=action,
            cause=cause,
            by=by,
            stalled_seconds=round(max(0.0, stalled), 1),
            succeeded=succeeded,
        )


def _turns_lock() -> str:
    return paths.data_dir("locks", "recovery")
