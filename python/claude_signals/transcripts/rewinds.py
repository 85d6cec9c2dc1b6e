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
    rewinds: list[Event] = []  # Without those that a later one covers.
    for event in session_events:
        if event.kind == events.REWIND:
            while rewinds and rewinds[-1].started >= event.started:
                rewinds.pop()
            rewinds.append(event)
    if not rewinds:
        return session_events
    from bisect import bisect_right  # Hooks never get this far.

    starts = [one.started for one in rewinds]
    copies = {one: Event(one.kind, one.uuid, one.time, started=one.started) for one in rewinds}
    kept = []
    for event in session_events:
        rewind = rewinds[bisect_right(starts, event.time) - 1]
        if rewind.started <= event.time < rewind.time:
            copies[rewind].tokens += event.tokens
        elif event in copies:
            copies[event].tokens += event.tokens
            kept.append(copies[event])
        else:
            kept.append(event)
    return kept
