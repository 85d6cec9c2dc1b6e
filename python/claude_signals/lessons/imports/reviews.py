"""Inline comments on pull requests, as lessons."""

from __future__ import annotations

import re
import time
from typing import NamedTuple

from claude_signals.base import clock
from claude_signals.base.redaction import redact
from claude_signals.base.text import clip, one_line, printable, short_hash
from claude_signals.lessons import ids
from claude_signals.lessons.imports.target import ImportReport, Target
from claude_signals.lessons.lesson import ACTIVE, CANDIDATE, Lesson
from claude_signals.services import github
from claude_signals.services.programs import Foreign
from claude_signals.shell.names import is_plain_name

_TYPE = "pr_review_comment"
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


def import_reviews(target: Target, days: int | None) -> ImportReport:
    query = {"sort": "created", "direction": "asc"}
    if days:
        start = time.gmtime(clock.start_of_window(days, time.time()))
        query["since"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", start)
    listed = github.get_all(target.project, "pulls/comments", "id", **query)
    alike: dict[tuple[str, bool], list[Comment]] = {}
    for comment in (_comment(one) for one in listed if not _is_from_a_bot(one)):
        if _says_something(comment):
            text = comment.words.casefold().rstrip(".!")
            alike.setdefault((text, comment.is_insider), []).append(comment)
    report = ImportReport(_TYPE, "review comment", len(listed), skipped=len(listed) - len(alike))
    target.add([_lesson(target.project, comments) for comments in alike.values()], report)
    return report


def _is_from_a_bot(fields: Foreign) -> bool:
    return (fields.get("user") or {}).get("type") == "Bot"


def _comment(fields: Foreign) -> Comment:
    body = redact(printable(str(fields.get("body") or "")[:_LONGEST_BODY]))
    return Comment(
        id=str(fields["id"]),
        words=one_line(_NOT_THEIR_WORDS.sub(" ", body), _LONGEST_RULE + 1),
        body=clip(body.strip(), _LONGEST_DETAILS),
        path=str(fields.get("path") or ""),
        is_insider=fields.get("author_association") in _INSIDERS,
        is_reply=bool(fields.get("in_reply_to_id")),
        author=str((fields.get("user") or {}).get("login") or "a deleted account"),
        url=str(fields.get("html_url") or ""),
        time=clock.parse(fields.get("created_at")) or time.time(),
    )


def _says_something(comment: Comment) -> bool:
    if comment.is_reply:
        return _states_a_rule(comment.words)
    return bool(_PLEASANTRIES.sub("", comment.words))


def _states_a_rule(words: str) -> bool:
    sentences = re.split(r"(?<=[.!?]) ", words.lower().replace("’", "'"))
    return any(_GUIDANCE.search(one) and not _DOUBT.search(one) for one in sentences)


def _lesson(project: str, comments: list[Comment]) -> Lesson:
    """Make one lesson of comments that say the same, given oldest first."""
    first = comments[0]
    paths = list(dict.fromkeys(redact(one_line(one.path)) for one in comments if one.path))
    # A file's name is chosen by whoever opened the pull request.
    where = f" of {paths[0]}" if len(paths) == 1 and is_plain_name(paths[0]) else ""
    is_rule = len(first.words) <= _LONGEST_RULE and _states_a_rule(first.words)
    standing = "" if first.is_insider else " (from outside the repository)"
    return Lesson(
        ids.PREFIX + short_hash(project, _TYPE, first.id),
        _TYPE,
        summary=one_line(first.words, 100),
        learning=f"From a review{where}: {first.words}",
        status=ACTIVE if first.is_insider and is_rule else CANDIDATE,
        source=first.url or "GitHub",
        timestamp=clock.iso(first.time),
        details=f"{first.author}{standing} wrote: {first.body}",
        relevance_tags=["review"],
        affected_files=paths[:_MOST_FILES],
    )
