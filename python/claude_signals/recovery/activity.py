"""What the end of a transcript says about its session.

A hold is why Claude's last words forbid a prompt, which it would take for the person's answer.
It is a sentence for the person, and empty when nothing forbids it.
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Sequence
from functools import cached_property

from claude_signals.base import files
from claude_signals.base.text import one_line
from claude_signals.detect import last_words
from claude_signals.detect.replies import HANDOFF_MARK, LESSON_MARK
from claude_signals.recovery.alerts import quote
from claude_signals.transcripts import events, lines
from claude_signals.transcripts.events import Event
from claude_signals.transcripts.reader import Reader

CONTEXT_LINES = 5
_TAIL_SIZES = (256 * 1024, 4 * 1024 * 1024, lines.MAX_LINE_BYTES)
_BY_THE_PERSON = (events.PROMPT, events.QUEUED, events.COMMAND, events.PLAN, events.INTERRUPT)
_SAID_TO_CLAUDE = (*events.TYPED, events.PLAN)
_OF_A_TURN = (*events.BY_CLAUDE, events.API_ERROR)
_SPEAKERS = {events.REPLY: "Claude", **dict.fromkeys(_SAID_TO_CLAUDE, "You")}


class Activity:
    """A summary of a stretch of the main thread."""

    def __init__(self) -> None:
        self.last: Event | None = None
        self.person_at = 0.0  # When the person last did anything.
        self.model_worked = False
        self.had_error = False
        # The replies that ended a turn since the person last spoke. A hook or a background task
        # can start another turn, which answers none of them.
        self.unanswered: list[str] = []
        self._asked_to_compact = False
        self._recent: deque[Event] = deque(maxlen=CONTEXT_LINES)

    @cached_property
    def context_lines(self) -> list[str]:
        """The latest prompts, replies, calls and errors, newest first. Never a tool's output."""
        return [_as_line(event) for event in self._recent]

    @property
    def error(self) -> Event | None:
        """The API error that the stretch ends with."""
        return self.last if self.last and self.last.kind == events.API_ERROR else None

    @property
    def ends_with_our_compaction(self) -> bool:
        return self._asked_to_compact and bool(self.last and self.last.kind == events.COMPACTION)

    def add(self, event: Event) -> None:
        if event.agent or event.status == events.RETRIED:
            return
        if event.target == "compact" and event.text.startswith(events.OWN_PROMPT_PREFIX):
            self._asked_to_compact = True  # If it fails, the error before it still stands.
            return
        self._asked_to_compact &= event.kind == events.COMPACTION
        self._note_replies(event)
        self.last = event
        if event.kind in (*_SPEAKERS, events.TOOL, events.API_ERROR):
            self._recent.appendleft(event)
        self.model_worked |= event.kind in events.BY_CLAUDE
        self.had_error |= event.kind == events.API_ERROR
        if event.kind in _BY_THE_PERSON:
            self.person_at = event.time

    def _note_replies(self, event: Event) -> None:
        previous = self.last.kind if self.last else ""
        # A command such as /cost never reaches Claude.
        was_commanded = previous == events.COMMAND and event.kind in _OF_A_TURN
        if event.kind in _SAID_TO_CLAUDE or was_commanded:
            self.unanswered.clear()
        if event.kind == events.REPLY:
            self.unanswered.append(event.text)
        elif event.kind == events.TOOL and self.last and _was_a_remark(self.last, event):
            self.unanswered.pop()


def _as_line(event: Event) -> str:
    if event.kind == events.TOOL:
        return f"{one_line(event.tool, 60)}: {quote(event.target)}"
    if event.kind == events.API_ERROR:
        return quote(event.text)
    return f"{_SPEAKERS[event.kind]}: {quote(event.text)}"


def _was_a_remark(said: Event, call: Event) -> bool:
    """Return whether it was said on the way to the call.

    A Stop hook leaves no event between a turn and the next.
    """
    if said.kind != events.REPLY:
        return False
    return said.message_id == call.message_id or not last_words.request_in(said.text)


class Tail:
    """The latest activity in a transcript, read again only when the file has changed."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._stamp = ""
        self._activity = Activity()

    def read(self) -> Activity:
        stamp = files.stamp(self.path)
        if stamp != self._stamp:
            self._stamp = stamp
            size = size_of(self.path)
            for tail in _TAIL_SIZES:  # One bookkeeping record can be larger than the first.
                self._activity = since(self.path, max(0, size - tail))
                if self._activity.last or tail >= size:
                    break
        return self._activity


def since(path: str, offset: int) -> Activity:
    """Return what happened in the transcript from this byte on."""
    activity = Activity()
    reader = Reader()
    try:
        with lines.open_lines(path) as file:
            file.seek(offset)
            for event in reader.read(lines.records(file, reader.header)):
                activity.add(event)
    except OSError:
        pass  # A session has no transcript until its first prompt.
    return activity


def end_of_whole_lines(path: str) -> int:
    """Return the file's size; 0 while its last line is still being written."""
    try:
        with open(path, "rb") as file:
            file.seek(-1, os.SEEK_END)
            is_whole = file.read(1) == b"\n"
            return file.tell() if is_whole else 0
    except OSError:
        return 0


def size_of(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


def hold_on_resuming(unanswered: Sequence[str]) -> str:
    """Return the hold on a turn that was cut short. With no report, only a request holds it."""
    requests = map(last_words.request_in, reversed(_about_the_work(unanswered)))
    request = next(filter(None, requests), "")
    return f"It waits for your answer to {quote(request)}" if request else ""


def hold_on_nudging(unanswered: Sequence[str]) -> str:
    """Return the hold on a turn that Claude chose to end. Only a plain report has none."""
    if reason := hold_on_resuming(unanswered):
        return reason
    if not all(map(last_words.is_plain_report, _about_the_work(unanswered))):
        return "Its reply is no plain report of work done, so it may be waiting for you."
    return ""


def _about_the_work(replies: Sequence[str]) -> list[str]:
    """Drop the answers to Signals' own Stop hooks, which are not meant for the person."""
    marks = (LESSON_MARK, HANDOFF_MARK, "No lesson")
    return [reply for reply in replies if not reply.lstrip("*# \n").startswith(marks)]
