"""A call is refused, by a rule or by the person, and Claude tries it again."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec.structs import replace

from claude_signals.base.text import code_span, one_line
from claude_signals.detect import prompts
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import ANY_WORK, Description, Kind, Recurrence, Settings
from claude_signals.detect.similarity import similarity
from claude_signals.detect.timeline import DIALOGUES, Call, Timeline
from claude_signals.shell import syntax
from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event

NAME = "permission_friction"
_CALLS_UNTIL_A_RETRY = 8
# Words that put a call off, and do not forbid it.
_PUTS_IT_OFF = (
    r"(?i)\b(?:first|before|beforehand|afterwards|later|yet|until|hold (?:on|off)|one sec\w*"
    r"|wait (?:for|a))\b|^\W*(?:after|once) |先|zuerst|d'abord|primero|primeiro|сначала"
)
_WHO = "refused_by"


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    yield from _denials(timeline)
    if not timeline.headless:
        yield from _refusals(timeline)


def _denials(timeline: Timeline) -> Iterator[Occurrence]:
    """A rule or a missing permission refused a call, and Claude tried it again."""
    denied: dict[str, list[Call]] = {}
    for call in (call for call in timeline.calls if call.was_denied):
        denied.setdefault(call.program, []).append(call)
    for program, calls in denied.items():
        if len({call.event.message_id for call in calls}) > 1:
            context = f"{code_span(program)} was denied {len(calls)} times"
            denials = timeline.wasted(NAME, "medium", calls, context)
            is_explained = all(call.error for call in calls)
            yield replace(denials, details={"explained": "yes"} if is_explained else {})


def _refusals(timeline: Timeline) -> Iterator[Occurrence]:
    """The person refused a call, and Claude had to try another way or asked for it again."""
    thread = timeline.threads[""]
    used: set[int] = set()
    for position, call in enumerate(thread):
        event = call.event
        if event.status != events.REJECTED or event.tool in DIALOGUES or call.index in used:
            continue
        later = thread[position + 1 : position + 1 + _CALLS_UNTIL_A_RETRY]
        retries = [other for other in later if _is_retry(event, other.event)][:1]
        said = event.text or _next_words(timeline, call, retries)
        if not (retries or event.text) or prompts.is_go_ahead(said):
            continue
        if said and _is_steering(said, call, later):
            continue
        used.update(other.index for other in later if other.event.message_id == event.message_id)
        context = f"You refused {code_span(call.program)}"
        refused = timeline.wasted(NAME, "medium", [call], context, subject=_refused_thing(call))
        yield replace(
            refused,
            indices=[*refused.indices, *(retry.index for retry in retries)],
            uuids=[*refused.uuids, *(uuid for retry in retries for uuid in retry.event.uuids)],
            sample=f"{refused.sample} | {one_line(said, 120)}" if said else refused.sample,
            seconds=0.0,  # The wait was the person's own.
            details={_WHO: events.BY_PERSON},
        )


def _is_steering(said: str, refused: Call, later: list[Call]) -> bool:
    """Whether the person only wanted something else done first, or let the same call run after."""
    is_allowed_later = any(
        call.event.target == refused.event.target and call.event.status == events.OK
        for call in later
        if call.event.is_shell
    )
    return is_allowed_later or bool(re.search(_PUTS_IT_OFF, said[:300]))


def _refused_thing(call: Call) -> str:
    """Two refused edits or searches have nothing in common unless their targets do."""
    main = syntax.main_step(call.steps)
    if main:
        return syntax.brief(main.written, 60) if syntax.only_shows(main) else call.program
    return f"{call.event.tool} {call.event.target.rpartition('/')[2]}".strip()


def _is_retry(refused: Event, later: Event) -> bool:
    if later.tool != refused.tool or later.message_id == refused.message_id:
        return False
    if not refused.is_shell:
        return later.target == refused.target
    main = syntax.main_step(syntax.parse(refused.target))
    same_program = main and main.program in syntax.program_keys(later.target)
    return bool(same_program) or similarity(refused.target, later.target) > 0.7


def _next_words(timeline: Timeline, call: Call, retries: list[Call]) -> str:
    between = timeline.events[call.index : retries[0].index] if retries else []
    return next((event.text for event in between if event.kind in events.TYPED), "")


def describe(found: Recurrence) -> Description | None:
    if all("explained" in one.details for one in found.occurrences):
        return None  # It is a recurring error too, and that pattern names its cause.
    title = f"{code_span(found.subject, 60)} is refused and tried again"
    say = f"in {found.history.instructions} what to do instead."
    if any(_WHO in one.details for one in found.occurrences):
        cause, fix = "Claude does not know that you do not want this here.", f"Say {say}"
    else:
        cause = "Claude does not know that this is unwanted here, or a permission is missing."
        fix = f"Allow it in the project's permissions, or say {say}"
    return Description(title=title, cause=cause, fix=fix, chances=[ANY_WORK])


KIND = Kind(
    NAME,
    detect,
    describe,
    retro_advice="Say in CLAUDE.md what to do instead, or allow it if it is wanted.",
)
