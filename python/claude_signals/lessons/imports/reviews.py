"""Inline comments on pull requests, as lessons."""

# ruff: noqa: UP045  (msgspec evaluates the annotations, and Python 3.9 cannot evaluate `X | None`)
from __future__ import annotations

import re
import time
from typing import NamedTuple, Optional

from msgspec import Struct

from claude_signals.base import clock
from claude_signals.base.redaction import redact
from claude_signals.base.text import clip, one_line, printable
from claude_signals.lessons.imports.target import ImportReport, Target
from claude_signals.lessons.lesson import ACTIVE, CANDIDATE, Lesson
from claude_signals.services import github
from claude_signals.shell.names import is_plain_name

_TYPE = "pr_review_comment"
_OPENING = "From a review"
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")
_LONGEST_BODY = 20_000
_LONGEST_DETAILS = 2000
_LONGEST_RULE = 400
_MOST_FILES = 10
# Code blocks, quotations and what is hidden or folded: logs and other people's words live there.
_NOT_THEIR_WORDS = re.compile(
    r"(`{3,9}|~{3,9})[\s\S]*?(?:\1|\Z)|<!--[\s\S]*?(?:-->|\Z)"
    r"|<(details|pre|blockquote)\b[\s\S]*?(?:</\2>|\Z)|^ {0,3}>.*|^(?: {4}|\t).*",
    re.MULTILINE | re.IGNORECASE,
)
_PLEASANTRIES = re.compile(
    r"\b(?:lgtm|done|fixed|updated|addressed|thanks?|thx|you|nice|good|great|cool|catch|point"
    r"|looks|to me|ok|okay|yes|yep|agreed|same|here|ditto|as above|will do|nit)\b|[\W\d_]",
    re.IGNORECASE,
)
_GUIDANCE = re.compile(
    r"\b(?:always|never(?! mind)|must|prefer|avoid|instead|rather than|convention)\b"
    r"|(?<!\bthis )(?<!\bit )(?<!\bthat )\bshould\b|\bwe (?:use|keep|do not|don't)\b"
    r"|(?:^|[,:;] |please )(?:use|don't|do not|make sure)\b"
)
_DOUBT = re.compile(r"\b(?:maybe|perhaps|not sure|i wonder|for now|this pr|follow-up)\b|\?$")


class _User(Struct):
    login: str = ""
    type: str = ""


class _Listed(Struct):
    """A comment as GitHub gives it."""

    id: int
    body: Optional[str] = None
    path: Optional[str] = None
    user: Optional[_User] = None  # None for an account that was deleted.
    author_association: Optional[str] = None
    in_reply_to_id: Optional[int] = None
    html_url: str = ""
    created_at: str = ""


class Comment(NamedTuple):
    id: str
    words: str  # The author's own, on one line.
    body: str
    path: str
    is_insider: bool
    is_reply: bool
    author: str
    url: str
    time: float

    @property
    def is_rule(self) -> bool:
        """Whether Claude is told of it."""
        return self.is_insider and len(self.words) <= _LONGEST_RULE and _states_a_rule(self.words)


def import_reviews(target: Target, days: int | None) -> ImportReport:
    query = {"sort": "created", "direction": "asc"}
    if days:
        start = time.gmtime(clock.start_of_window(days, time.time()))
        query["since"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", start)
    listed = github.Repository(target.project).get_all("pulls/comments", _Listed, **query)
    alike: dict[tuple[str, bool], list[Comment]] = {}
    for comment in (_comment(one) for one in listed if not (one.user and one.user.type == "Bot")):
        if _says_something(comment):
            alike.setdefault(_gist(comment.words, comment.is_rule), []).append(comment)
    # An id follows from the first comment, which may since have left the window or been deleted.
    imported = _imported(target)
    new = [comments for gist, comments in alike.items() if gist not in imported]
    report = ImportReport(_TYPE, "review comment", len(listed))
    report.skipped, report.known = len(listed) - len(alike), len(alike) - len(new)
    target.add([_lesson(target, comments) for comments in new], report)
    return report


def _gist(words: str, is_rule: bool) -> tuple[str, bool]:
    """Return what comments that make one lesson have in common."""
    return words.casefold().rstrip(".!"), is_rule


def _imported(target: Target) -> set[tuple[str, bool]]:
    """Return the gist of each earlier lesson, whatever the person has done with it since."""
    written = (
        (one.data.get("learning", ""), one.data.get("status")) for one in target.written.values()
    )
    return {
        _gist(learning.partition(": ")[2], status == ACTIVE)
        for learning, status in written
        if learning.startswith(_OPENING)
    }


def _comment(listed: _Listed) -> Comment:
    body = redact(printable((listed.body or "")[:_LONGEST_BODY]))
    return Comment(
        id=str(listed.id),
        words=one_line(_NOT_THEIR_WORDS.sub(" ", body), _LONGEST_RULE + 1),
        body=clip(body.strip(), _LONGEST_DETAILS),
        path=listed.path or "",
        is_insider=listed.author_association in _INSIDERS,
        is_reply=bool(listed.in_reply_to_id),
        author=listed.user.login if listed.user else "a deleted account",
        url=listed.html_url,
        time=clock.parse(listed.created_at) or time.time(),
    )


def _says_something(comment: Comment) -> bool:
    if comment.is_reply:
        return _states_a_rule(comment.words)
    return bool(_PLEASANTRIES.sub("", comment.words))


def _states_a_rule(words: str) -> bool:
    sentences = re.split(r"(?<=[.!?]) ", words.lower().replace("’", "'"))
    return any(_GUIDANCE.search(one) and not _DOUBT.search(one) for one in sentences)


def _lesson(target: Target, comments: list[Comment]) -> Lesson:
    """Make one lesson of comments that say the same, given oldest first."""
    first = comments[0]
    paths = list(dict.fromkeys(redact(one_line(one.path)) for one in comments if one.path))
    # A file's name is chosen by whoever opened the pull request.
    where = f" of {paths[0]}" if len(paths) == 1 and is_plain_name(paths[0]) else ""
    standing = "" if first.is_insider else " (from outside the repository)"
    return Lesson(
        target.lesson_id(_TYPE, first.id),
        _TYPE,
        summary=one_line(first.words, 100),
        learning=f"{_OPENING}{where}: {first.words}",
        status=ACTIVE if first.is_rule else CANDIDATE,
        source=first.url or "GitHub",
        timestamp=clock.iso(first.time),
        details=f"{first.author}{standing} wrote: {first.body}",
        relevance_tags=["review"],
        affected_files=paths[:_MOST_FILES],
    )
