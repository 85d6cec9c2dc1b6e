"""The lessons that a project's history supports. `capture` decides what becomes of them."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Sequence

from msgspec.structs import asdict

from claude_signals.base import clock
from claude_signals.base.text import code_span, one_line
from claude_signals.detect.facets import language_of
from claude_signals.detect.findings import CheckRun, Occurrence, Session
from claude_signals.detect.kind import SESSIONS_TO_RECUR, Advice
from claude_signals.detect.similarity import similarity
from claude_signals.lessons import ids
from claude_signals.lessons.lesson import ACTIVE, CANDIDATE, Lesson
from claude_signals.patterns.pattern import Pattern
from claude_signals.shell.names import is_plain_name

_SAME_RULE = 0.6


def from_pattern(pattern: Pattern, advice: Advice) -> Lesson:
    remedy = pattern.public().remedy
    return Lesson(
        ids.for_pattern(pattern.id),
        pattern.signal,
        summary=pattern.title,
        learning=advice.text,
        status=advice.status,
        source=pattern.command,
        timestamp=clock.iso(pattern.first_seen),
        details=pattern.example,
        relevance_tags=advice.tags,
        affected_files=list(dict.fromkeys(cause.path for cause in pattern.causes)),
        pattern=pattern.id,
        remedy=asdict(remedy) if remedy else None,
        retired_because=advice.retired_because,
        held_because=advice.held_because,
    )


def manual(project: str, text: str, source: str, at: float = 0.0) -> Lesson:
    return Lesson(
        ids.for_text(project, text),
        "manual",
        summary=one_line(text, 100),
        learning=text,
        status=ACTIVE,
        project=project,
        source=source,
        timestamp=clock.iso(at or time.time()),
    )


def from_rules(project: str, sessions: Sequence[Session]) -> Iterator[Lesson]:
    """A rule that the person stated once is a candidate. Having to repeat it makes it active."""
    groups: list[list[Occurrence]] = []
    for rule in sorted((one for s in sessions for one in s.rules), key=lambda one: one.time):
        same = next((group for group in groups if _is_same_rule(group[0], rule)), None)
        if same:
            same.append(rule)
        else:
            groups.append([rule])
    for first, *repeats in groups:
        lesson = manual(project, first.sample, "correction", first.time)
        lesson.status = ACTIVE if repeats else CANDIDATE
        yield lesson


def _is_same_rule(one: Occurrence, other: Occurrence) -> bool:
    """In much the same words and order, so that "pnpm, not npm" is not "npm, not pnpm"."""
    first, second = (_key_words(rule.sample) for rule in (one, other))
    shorter, longer = sorted((first, second), key=len)
    remaining = iter(longer)
    in_order = all(word in remaining for word in shorter)
    return in_order and similarity(" ".join(first), " ".join(second)) >= _SAME_RULE


def _key_words(rule: str) -> list[str]:
    filler = {"always", "please", "from", "now", "on", "we", "you", "should", "must", "the", "a",
              "in", "this", "here", "project", "repo", "of", "ever"}  # fmt: skip
    words = re.findall(r"[\w'./-]*\w", rule.lower().replace("do not", "not"))
    negations = ("never", "don't", "instead", "stop")
    return ["not" if word in negations else word for word in words if word not in filler]


def from_checks(project: str, sessions: Sequence[Session]) -> Iterator[Lesson]:
    """The same test broke in several sessions, and an edit of the same file mended it."""
    mended: dict[tuple[str, str], dict[str, CheckRun]] = {}
    for session in sessions:
        for run in session.checks:
            if run.kind == "test" and run.mended_in:
                for test in run.failures:
                    for path in filter(is_plain_name, run.mended_in):
                        mended.setdefault((test, path), {})[session.id] = run
    told_of: set[str] = set()
    for (test, path), runs in mended.items():
        if len(runs) >= SESSIONS_TO_RECUR and path not in told_of:
            told_of.add(path)
            yield _test_lesson(project, test, path, next(iter(runs.values())))


def _test_lesson(project: str, test: str, path: str, run: CheckRun) -> Lesson:
    """A test's name is tool output, so Claude is told only of the file that it edited itself."""
    return Lesson(
        ids.for_text(project, f"test mended in {path}"),
        "ci_failure",
        summary=f"{one_line(test, 100)} keeps breaking",
        learning=f"The same test broke in several sessions, and an edit of {code_span(path)} mended"
        " it each time. Run the tests when you change that file, and look there first if one"
        " fails.",
        status=ACTIVE,
        source=run.runner,
        timestamp=clock.iso(run.time),
        details=run.summary,
        relevance_tags=tags_of(run),
        affected_files=[path, *(one for one in run.files if one != path)],
    )


def tags_of(run: CheckRun) -> list[str]:
    tags = [run.runner, run.kind, *map(language_of, run.files), "flaky" if run.flaky else ""]
    return list(dict.fromkeys(filter(None, tags)))
