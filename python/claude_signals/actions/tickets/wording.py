"""What a ticket says. Other people read it, so it holds nothing of the person or their machine."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import islice

from claude_signals.actions.tickets.trackers import MARK, Draft
from claude_signals.base import clock
from claude_signals.base.redaction import masked_line
from claude_signals.base.text import clip, code_span, one_line, plural, without_local_paths
from claude_signals.detect.causes import Cause
from claude_signals.patterns.pattern import Pattern, cost_in_words

_TITLE_CHARACTERS = 250  # GitHub takes 256.
_TITLE_BYTES = 500  # The limit of Beads.
_MOST_CAUSES = 3
_LONGEST_TEXT = 2400  # Advice is never cut short: its last words may be "but not in production".
_SPAN_OR_WORD = r"(?P<span>\(?(?P<fence>`+)(?!`).+?(?<!`)(?P=fence)(?!`)\)?[.,:;]?)|[^\s`]+|`+"
_MARKUP = r"[@#<>\[\]*~`\\$&|]|://|www\.|(?<![^\W_])_|_(?![^\W_])|\B:\w+:|\bGH-\d"
# A home, temporary or Homebrew folder, here or on the machine that a transcript came from.
_PRIVATE_PATH = (
    r"(?<![\w./-])(?:~|(?:/mnt/[a-z]|/[a-z]|[A-Z]:)?[/\\](?:Users|home)[/\\][^/\\\s`'\"]+"
    r"|/root|/opt/homebrew|(?:/private)?/(?:tmp|var/folders))(?P<rest>(?:[/\\][^/\\\s`'\":;,)]*)*)(?![\w-])"
)
_LEAST_MINUTES = {1: 60, 2: 10}  # That a pattern must have wasted, for each priority.
_LOWEST_PRIORITY = 3


def draft(pattern: Pattern, prefix: str, has_twin: bool) -> Draft:
    """Return a new ticket. If another has the same title, the pattern's id tells them apart."""
    heading = title(pattern, prefix, f" ({pattern.id})" if has_twin else "")
    return Draft(heading, "\n\n".join(_body(pattern)), priority(pattern), MARK + pattern.id)


def title(pattern: Pattern, prefix: str, suffix: str = "") -> str:
    text = f"{one_line(prefix, 60)} {_prose(pattern, pattern.title)}".strip()
    while len(text + suffix) > _TITLE_CHARACTERS or len((text + suffix).encode()) > _TITLE_BYTES:
        text = clip(text, len(text) - 1)
    return text + suffix


def priority(pattern: Pattern) -> int:
    reached = (level for level, minutes in _LEAST_MINUTES.items() if pattern.waste >= minutes)
    return next(reached, _LOWEST_PRIORITY)


def figures(pattern: Pattern) -> str:
    """Return what changes only when the pattern occurs again: a clean session is no news."""
    return f"Seen in {plural(pattern.frequency, 'session')}"


def remedy(pattern: Pattern) -> str:
    """Return the remedy that a ticket may suggest, or an empty text."""
    found = pattern.safe_remedy
    return _prose(pattern, found.change) if found and pattern.is_of_repository else ""


def update(pattern: Pattern, is_regression: bool, has_new_remedy: bool) -> str:
    opening = ["Regressed: this is happening again after its fix."] if is_regression else []
    advice = f"The remedy is now: {remedy(pattern)}"
    closing = [advice if remedy(pattern) else "The earlier remedy is withdrawn."]
    return " ".join([*opening, _summary(pattern), *(closing if has_new_remedy else [])])


def _summary(pattern: Pattern) -> str:
    cost = cost_in_words(pattern.cost) or "none measured"
    return (
        f"{figures(pattern)} of {pattern.total_sessions:,}, last on {clock.day(pattern.last_seen)}."
        f" Cost so far: {cost}, which makes it priority {priority(pattern)}."
    )


def _body(pattern: Pattern) -> Iterator[str]:
    """Yield the paragraphs. Beads can be set to refuse a bug without the first and last heading."""
    yield _summary(pattern)
    yield "## Steps to Reproduce"
    if pattern.is_error:
        yield f"Claude Code runs {_data(pattern, pattern.command)}, which prints:"
        yield _data(pattern, pattern.example)
    else:  # Its example may be a prompt.
        yield "Have Claude Code make a change in this repository."
    yield "## Cause and fix"
    yield "\n".join(f"- {name}: {text}" for name, text in _facts(pattern) if text)
    yield "## Acceptance Criteria"
    yield "It no longer happens in new sessions."
    yield (
        "Filed by Signals from one contributor's Claude Code sessions."
        f" For them, `signals show {pattern.id}` has the evidence and the verdict on a fix."
    )


def _facts(pattern: Pattern) -> Iterator[tuple[str, str]]:
    private = [cause.path for cause in pattern.causes if not _is_shared(cause)]
    cause, fix = (
        "" if any(path in text for path in private) else _prose(pattern, text)
        for text in (pattern.cause, pattern.fix)
    )
    yield "Root cause", cause
    for one in islice(filter(_is_shared, pattern.causes), _MOST_CAUSES):
        yield f"{_data(pattern, str(one))} says", _data(pattern, one.text)
    yield "Suggested fix", fix
    yield "Remedy", "" if remedy(pattern).rstrip(".") in fix else remedy(pattern)
    if found := pattern.safe_remedy:
        yield "What worked", _data(pattern, found.example)
    elif pattern.cure:
        yield "The line to add", _prose(pattern, pattern.cure.values.get("line", ""))


def _is_shared(cause: Cause) -> bool:
    """Return whether other contributors have its file too."""
    return not os.path.isabs(cause.path) and ".local." not in os.path.basename(cause.path)


def _shareable(pattern: Pattern, text: str) -> str:
    text = re.sub(_PRIVATE_PATH, _last_part, without_local_paths(text, pattern.project))
    return masked_line(text, _LONGEST_TEXT)


def _last_part(path: re.Match[str]) -> str:
    return "…/" + re.split(r"[/\\]", path["rest"].rstrip("/\\"))[-1] if path["rest"] else "~"


def _data(pattern: Pattern, text: str) -> str:
    return code_span(_shareable(pattern, text), 300) if text.strip() else ""


def _prose(pattern: Pattern, text: str) -> str:
    """Return a sentence with what Markdown would act on quoted, such as `lib/@scope/x`."""
    pieces = re.finditer(_SPAN_OR_WORD, _shareable(pattern, text))
    return " ".join(
        piece[0] if piece["span"] or not re.search(_MARKUP, piece[0]) else code_span(piece[0])
        for piece in pieces
    )
