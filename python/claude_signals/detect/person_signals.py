"""Signals about the person at the keyboard. A headless run has none."""

from __future__ import annotations

from collections.abc import Iterator

from claude_signals.base.text import code_span, duration, one_line
from claude_signals.detect import wording
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.similarity import similarity
from claude_signals.detect.timeline import Call, Timeline
from claude_signals.detect.tool_signals import Settings
from claude_signals.shell import syntax
from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event

_TURNS_IN_A_STORM = 5
_LONGEST_STORM = 1800
_CALLS_UNTIL_A_RETRY = 8
# Refusing these is how a person answers them.
_DIALOGUES = ("ExitPlanMode", "exit_plan_mode", "EnterPlanMode", "AskUserQuestion")
# Claude writes their whole input before the call shows.
_SLOW_TO_WRITE = (*events.EDIT_TOOLS, *_DIALOGUES, *events.AGENT_TOOLS)


def rephrase_storm(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    prompts = [(index, event) for index, event in timeline.main if event.kind == events.PROMPT]
    used: set[int] = set()
    for position, (index, first) in enumerate(prompts):
        if index in used or not wording.is_request(first.text):
            continue
        storm = [
            later_index
            for later_index, later in prompts[position : position + _TURNS_IN_A_STORM]
            if later.time - first.time < _LONGEST_STORM
            and similarity(first.text.lower(), later.text.lower())
            > settings["tagger.rephrase_similarity"]
        ]
        if len(storm) >= settings["tagger.rephrase_threshold"] and not _committed(timeline, storm):
            used.update(storm)
            context = f"The same request was made {len(storm)} times"
            yield timeline.occurrence("rephrase_storm", "high", storm, context)


def _committed(timeline: Timeline, storm: list[int]) -> bool:
    between = timeline.events[storm[0] : storm[-1]]
    return any("git commit" in syntax.program_keys(one.target) for one in between if one.is_shell)


def user_correction(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    for index, event in _reactions(timeline):
        if event.kind in events.TYPED and wording.is_correction(event.text):
            yield timeline.occurrence("user_correction", "medium", [index], "You corrected Claude")


def _reactions(timeline: Timeline) -> Iterator[tuple[int, Event]]:
    """What the person typed once Claude had done something, in a prompt or with a refusal."""
    has_acted = False
    for index, event in timeline.main:
        if (has_acted and event.kind in events.TYPED) or event.status == events.REJECTED:
            yield index, event
        has_acted = has_acted or event.kind in (events.TOOL, events.REPLY)


def stated_rules(timeline: Timeline) -> Iterator[Occurrence]:
    """No signal: these become candidate lessons."""
    for index, event in _reactions(timeline):
        if rule := wording.lasting_rule(event.text):
            occurrence = timeline.occurrence("rule", "low", [index], "You stated a rule")
            occurrence.sample = rule
            yield occurrence


def refusal(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    """The person refused a call, and Claude had to try another way or asked for it again."""
    thread = timeline.threads[""]
    used: set[int] = set()
    for position, call in enumerate(thread):
        event = call.event
        if event.status != events.REJECTED or event.tool in _DIALOGUES or call.index in used:
            continue
        later = thread[position + 1 : position + 1 + _CALLS_UNTIL_A_RETRY]
        retries = [other for other in later if _is_retry(event, other.event)][:1]
        said = event.text or _next_words(timeline, call, retries)
        if not (retries or event.text) or wording.is_go_ahead(said):
            continue
        used.update(other.index for other in later if other.event.message_id == event.message_id)
        context = f"You refused {code_span(call.program)}"
        occurrence = timeline.wasted("permission_friction", "medium", [call], context)
        occurrence.subject = _refused_thing(call)
        for retry in retries:
            occurrence.indices.append(retry.index)
            occurrence.uuids += retry.event.uuids
        occurrence.sample += f" | {one_line(said, 120)}" if said else ""
        occurrence.seconds = 0.0  # The wait was the person's own.
        yield occurrence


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


def abandon_signal(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    """Nothing was tried after a failure. Too weak a sign to be of high severity."""
    if not timeline.threads[""]:
        return
    last = timeline.threads[""][-1]
    if last.event.status != events.ERROR or not last.failed or last.event.tool in _DIALOGUES:
        return
    seconds = timeline.main[-1][1].time - last.event.time
    if seconds < settings["tagger.abandon_window_seconds"]:
        context = f"The session ended just after {code_span(last.program)} failed"
        yield timeline.wasted("abandon_signal", "medium", [last], context)


def long_stall(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    """Silence between a prompt and its first call, that neither thinking nor writing explains."""
    opened: int | None = None
    for index, event in timeline.main:
        if event.kind in events.OPENS_A_TURN:
            opened = index
        elif event.kind != events.REPLY:
            if opened is not None and event.kind == events.TOOL:
                seconds = event.started - timeline.events[opened].time
                is_long = seconds > settings["tagger.stall_threshold_seconds"]
                if is_long and event.tool not in _SLOW_TO_WRITE:
                    context = f"{duration(seconds)} passed between a prompt and its first call"
                    occurrence = timeline.occurrence("long_stall", "low", [opened, index], context)
                    occurrence.count, occurrence.seconds = 1, min(seconds, 3600)
                    yield occurrence
            opened = None
