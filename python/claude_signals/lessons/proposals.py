"""The lessons that a project's history supports. `capture` decides what becomes of them."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from claude_signals.base import clock
from claude_signals.base.text import code_span, one_line
from claude_signals.detect.facets import language_of
from claude_signals.detect.findings import CheckRun, Session
from claude_signals.detect.kind import SESSIONS_TO_RECUR, Advice
from claude_signals.lessons import ids, rules
from claude_signals.lessons.lesson import ACTIVE, CANDIDATE, RETIRED, Lesson
from claude_signals.patterns.pattern import Pattern
from claude_signals.shell.names import is_plain_name

# Sources of lessons.
CORRECTION = "correction"
COMPOUND = "compound"  # Claude's answer to the Stop hook.
RETRO = "retro"

REVERSED = "a later rule reverses it"
_TEST_FILE = (
    r"(?:^|/)(?:tests?|spec|__tests__|__snapshots__|testdata)/|(?:^|/)test_[^/]*$"
    r"|[._](?:test|spec)s?\.\w+$|[a-z.](?:Tests?|Spec)\.\w+$"
)


def from_pattern(lesson_id: str, pattern: Pattern, advice: Advice) -> Lesson:
    remedy = pattern.remedy
    return Lesson(
        lesson_id,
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
        remedy={"failed": remedy.failed, "worked": remedy.worked, "change": remedy.change}
        if remedy
        else None,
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


def from_claude(project: str, text: str, session_id: str, at: float) -> Lesson:
    """Return the lesson that Claude gave when the Stop hook asked for one."""
    return replace(
        manual(project, text, COMPOUND, at),
        type="claude",
        details=f"Claude wrote this in session {session_id}.",
        affected_files=files_named_in(text, project),
        session_id=session_id,
    )


def files_named_in(text: str, project: str) -> list[str]:
    words = (word.strip("`'\"(),;:@").rstrip(".`") for word in text.split())
    names = (word for word in words if ("." in word or "/" in word) and word[0] not in "/~")
    return [path for path in dict.fromkeys(names) if os.path.isfile(os.path.join(project, path))]


def from_rules(
    project: str,
    sessions: Sequence[Session],
    existing: Mapping[str, Lesson],
    known_id: Callable[[Lesson], str],
) -> Iterator[Lesson]:
    """Yield a lesson for each rule. Stated once it is a candidate, and repeated it is active.

    A rule that overrules an active one is active at once. `known_id` gives the id under which
    a lesson was written before, if it was.
    """
    stated = rules.rules_in(one for session in sessions for one in session.rules)
    recorded = recorded_rules(existing.values()) if stated else {}
    index = rules.Index(recorded)
    in_force: set[rules.Rule] = set()
    for rule in stated:
        if index.same_as(rule.meaning) and not rule.is_reversed:
            continue
        wordings = [manual(project, one.sample, CORRECTION, one.time) for one in rule.statements]
        lesson = manual(project, rule.text, CORRECTION, rule.statements[0].time)
        lesson.id = next(filter(None, map(known_id, wordings)), wordings[0].id)
        was_accepted = lesson.id in existing and existing[lesson.id].status == ACTIVE
        if len(wordings) > 1 or was_accepted or not in_force.isdisjoint(rule.overrules):
            in_force.add(rule)
        reversing = (one for one in index.near(rule.meaning) if one.meaning.reverses(rule.meaning))
        last_said = rule.statements[-1].time
        is_overruled = any(clock.parse(recorded[one].timestamp) > last_said for one in reversing)
        if rule.is_reversed or is_overruled:
            lesson.status, lesson.retired_because = RETIRED, REVERSED
        elif rule not in in_force:
            lesson.status = CANDIDATE
            if opposed := index.reversed_by(rule.meaning):
                lesson.held_because = f"it reverses {recorded[opposed[0]].id}, which you recorded"
        yield lesson


def recorded_rules(lessons: Iterable[Lesson]) -> dict[rules.Rule, Lesson]:
    """Return the active lessons that the person wrote, by the rule in each."""
    return {
        rules.Rule(one.learning, rules.meaning_of(one.learning)): one
        for one in lessons
        if one.is_personal and one.status == ACTIVE and one.source != CORRECTION
    }


def is_test_file(path: str) -> bool:
    return bool(re.search(_TEST_FILE, path.replace("\\", "/")))


def from_checks(project: str, sessions: Sequence[Session]) -> Iterator[Lesson]:
    """Yield a lesson where the same test broke in several sessions, and one file mended it.

    That a test was mended in a test's file tells Claude nothing.
    """
    mended: dict[tuple[str, str], dict[str, CheckRun]] = {}
    for session in sessions:
        for run in session.checks:
            if run.kind == "test" and run.mended_in:
                for test in run.failures:
                    for path in run.mended_in:
                        mended.setdefault((test, path), {})[session.id] = run
    told_of: set[str] = set()
    for (test, path), runs in mended.items():
        is_new = len(runs) >= SESSIONS_TO_RECUR and path not in told_of
        if is_new and not is_test_file(path) and is_plain_name(path):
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
