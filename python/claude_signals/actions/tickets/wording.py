"""What a ticket says. Other people read it, so it holds no prompt, secret or home folder."""

from __future__ import annotations

import re

from claude_signals.actions.tickets.trackers import MARK, Draft
from claude_signals.base import clock
from claude_signals.base.redaction import redact
from claude_signals.base.text import (
    clip,
    code_span,
    duration,
    one_line,
    plural,
    without_local_paths,
)
from claude_signals.patterns.pattern import Pattern

_TITLE_CHARACTERS = 250  # GitHub takes 256.
_TITLE_BYTES = 500  # The limit of Beads.
_SPAN_OR_WORD = r"(?P<span>(?P<fence>`+)(?!`).+?(?<!`)(?P=fence)(?!`)[.,:;]?)|[^\s`]+|`+"
_MARKUP = r"[@#<>\[\]*~`\\$&|]|://|www\.|(?<![^\W_])_|_(?![^\W_])|\B:\w+:|\bGH-\d"


def draft(pattern: Pattern, prefix: str) -> Draft:
    priority = {"high": 1, "medium": 2, "low": 3}[pattern.severity]
    return Draft(title(pattern, prefix), _body(pattern), priority, MARK + pattern.id)


def title(pattern: Pattern, prefix: str) -> str:
    text = f"{one_line(prefix, 60)} {_prose(pattern, pattern.title)}".strip()
    while len(text) > _TITLE_CHARACTERS or len(text.encode()) > _TITLE_BYTES:
        text = clip(text, len(text) - 1)
    return text


def figures(pattern: Pattern) -> str:
    """Only what moves when the pattern occurs again: a clean session is no news."""
    return f"Seen in {plural(pattern.frequency, 'session')}, severity {pattern.severity}."


def update(pattern: Pattern) -> str:
    return (
        f"{figures(pattern)} The project has {plural(pattern.total_sessions, 'session')}. "
        f"Trend: {pattern.trend}. Last seen on {clock.day(pattern.last_seen)}."
    )


def regression(pattern: Pattern) -> str:
    return f"Regressed: this is happening again after its fix. {update(pattern)}"


def _body(pattern: Pattern) -> str:
    facts = {}
    if pattern.is_error:
        facts["Command"] = _data(pattern, pattern.command)
        facts["Error (quoted tool output)"] = _data(pattern, pattern.example)
    if remedy := pattern.safe_remedy:
        facts["What worked"] = _data(pattern, remedy.example) or _prose(pattern, remedy.change)
    if pattern.calls:
        facts["Cost"] = f"{plural(pattern.calls, 'call')}, {duration(pattern.seconds)}"
    facts["Root cause"] = _prose(pattern, pattern.cause)
    facts["Suggested fix"] = _prose(pattern, pattern.fix)
    listed = "\n".join(f"- {name}: {text}" for name, text in facts.items() if text)
    closing = f"Filed by Signals from Claude Code sessions. Evidence: `signals show {pattern.id}`"
    return f"{update(pattern)}\n\n{listed}\n\n{closing}"


def _shareable(pattern: Pattern, text: str) -> str:
    return one_line(redact(without_local_paths(text, pattern.project)), 400)


def _data(pattern: Pattern, text: str) -> str:
    return code_span(_shareable(pattern, text)) if text.strip() else ""


def _prose(pattern: Pattern, text: str) -> str:
    """Our sentences hold paths, such as `lib/@scope/x`. What Markdown would act on is quoted."""
    pieces = re.finditer(_SPAN_OR_WORD, _shareable(pattern, text))
    return " ".join(
        piece[0] if piece["span"] or not re.search(_MARKUP, piece[0]) else code_span(piece[0])
        for piece in pieces
    )
