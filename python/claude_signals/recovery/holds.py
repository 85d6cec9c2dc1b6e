"""Why Claude's last words forbid a prompt, which it would take for the person's answer.

Each reason is a sentence for the person, and empty when nothing forbids it.
"""

from __future__ import annotations

from collections.abc import Sequence

from claude_signals.detect import last_words
from claude_signals.detect.replies import HANDOFF_MARK, LESSON_MARK
from claude_signals.recovery.alerts import quote


def on_resuming(unanswered: Sequence[str]) -> str:
    """A turn that was cut short ends in no report, so only a request holds it."""
    requests = map(last_words.request_in, reversed(_about_the_work(unanswered)))
    request = next(filter(None, requests), "")
    return f"It waits for your answer to {quote(request)}" if request else ""


def on_nudging(unanswered: Sequence[str]) -> str:
    """A turn that Claude chose to end is held unless it ends in a plain report."""
    if reason := on_resuming(unanswered):
        return reason
    if not all(map(last_words.is_plain_report, _about_the_work(unanswered))):
        return "Its reply is no plain report of work done, so it may be waiting for you."
    return ""


def _about_the_work(replies: Sequence[str]) -> list[str]:
    """Without the answers to Signals' own Stop hooks, which are not meant for the person."""
    marks = (LESSON_MARK, HANDOFF_MARK, "No lesson")
    return [reply for reply in replies if not reply.lstrip("*# \n").startswith(marks)]
