"""Notice the turns that the person took back. They stay in the file, and only parents show it."""

from __future__ import annotations

from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event

_ROOT = ""  # The parent of a conversation's first record.
_LONGEST_RUN_UP = 8


class Rewinds:
    """Feed it the main thread. A prompt that continues from before an earlier one replaces it."""

    def __init__(self, forks: dict[str, float]) -> None:
        self._forks = forks  # For each record that a prompt followed, that prompt's time.
        self._run_up: list[str] = []  # Claude's latest record, and the bookkeeping since.
        self._first: Event | None = None

    def take_step(self, uuid: str, parent: str) -> None:
        """Follow a reply, a call or a result."""
        self._run_up = [uuid]
        self._confirm_root(parent)

    def take_aside(self, uuid: str, parent: str) -> None:
        """Follow any other record but a prompt."""
        if len(self._run_up) < _LONGEST_RUN_UP:
            self._run_up.append(uuid)
        if parent != _ROOT and parent in self._forks:
            self._forks[uuid] = self._forks[parent]
        self._confirm_root(parent)

    def take_prompt(self, prompt: Event, parent: str) -> Event | None:
        """Return the rewind that the prompt shows, if it shows one."""
        since = self._forks.get(parent)
        self._confirm_root(parent)
        for uuid in filter(None, (*self._run_up, parent)):
            self._forks.setdefault(uuid, prompt.time)
        self._run_up = [prompt.uuid]
        if parent == _ROOT:
            self._first = prompt
        if since is None or prompt.kind not in events.OPENS_A_TURN:
            return None
        rewind = Event(kind=events.REWIND, uuid=prompt.uuid, time=prompt.time)
        rewind.status, rewind.started = events.CANCELLED, since
        return rewind

    def _confirm_root(self, parent: str) -> None:
        """Having no parent means something only in a file that records parents."""
        if self._first and parent == self._first.uuid != _ROOT:
            self._forks.setdefault(_ROOT, self._first.time)
            self._first = None


def without_rewound(session_events: list[Event]) -> list[Event]:
    """The events but those taken back. Their tokens were spent, and go to a copy of the rewind."""
    rewinds = [event for event in session_events if event.kind == events.REWIND]
    if not rewinds:
        return session_events
    copies = {
        one: Event(kind=one.kind, uuid=one.uuid, time=one.time, started=one.started)
        for one in rewinds
    }
    kept = []
    for event in session_events:
        undone_by = next((it for it in reversed(rewinds) if _undoes(it, event)), None)
        if undone_by or event in copies:
            copies[undone_by or event].tokens += event.tokens
        if not undone_by:
            kept.append(copies.get(event, event))
    return kept


def _undoes(rewind: Event, event: Event) -> bool:
    return rewind.started <= event.time < rewind.time
