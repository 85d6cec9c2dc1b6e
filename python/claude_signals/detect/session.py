"""Run every detector over one session."""

from __future__ import annotations

from collections.abc import Iterator

from claude_signals.detect import faults, person_signals, remedies, shell, tool_signals
from claude_signals.detect.check_runs import check_runs
from claude_signals.detect.facets import facets_of
from claude_signals.detect.findings import RECURRING_ERROR, Episode, Session
from claude_signals.detect.timeline import Timeline
from claude_signals.detect.tool_signals import Settings
from claude_signals.text import code_span, one_line
from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event, Header

# Raise this when a detector changes: the next scan then analyses all stored facts again.
VERSION = 1

DETECTORS = (
    tool_signals.tool_failure_cascade,
    tool_signals.retry_loop,
    tool_signals.repeated_denials,
    tool_signals.context_churn,
    tool_signals.api_error,
)
ABOUT_THE_PERSON = (
    person_signals.rephrase_storm,
    person_signals.user_correction,
    person_signals.refusal,
    person_signals.abandon_signal,
    person_signals.long_stall,
)


def analyse(
    session_id: str, project: str, header: Header, facts: list[Event], settings: Settings
) -> Session:
    """`facts` are distilled events: the main thread's, then each subagent's."""
    timeline = Timeline(facts, header.headless)
    detectors = DETECTORS if header.headless else (*DETECTORS, *ABOUT_THE_PERSON)
    signals = [episode for detector in detectors for episode in detector(timeline, settings)]
    session = Session(
        session_id,
        project,
        header.started,
        header.ended,
        header.headless,
        header.version,
        facets=facets_of(timeline, header, signals, settings["scope_rules.ignore_paths"]),
        signals=signals,
        errors=list(_errors(timeline)),
        checks=check_runs(timeline, project),
        ran=_programs_run(timeline),
        clean=_clean_signatures(timeline),
        rules=[] if header.headless else list(person_signals.stated_rules(timeline)),
        bad_lines=header.bad_lines,
        oversized_lines=header.oversized_lines,
    )
    for episode in (*session.signals, *session.errors, *session.rules):
        episode.session_id = session_id
    return session


def _errors(timeline: Timeline) -> Iterator[Episode]:
    for thread in timeline.threads.values():
        for position, call in enumerate(thread):
            fault, event = call.fault, call.event
            if fault is None or fault.is_probe:
                continue
            words = fault.step.written if fault.step else [event.tool, event.target]
            command = shell.brief(words).strip()
            context = f"{code_span(command)} failed with an error that recurs in this project"
            error = timeline.wasted(RECURRING_ERROR, "medium", [call], context)
            error.subject, error.kind = fault.fingerprint, fault.kind
            error.sample, error.command = one_line(fault.message), command
            error.signature = shell.signature(fault.step.words) if fault.step else call.program
            named = (word for word in words if faults.names(word, fault.subject))
            error.word = next(named, "") if fault.subject else ""
            later = thread[position + 1 : position + 1 + remedies.LOOK_AHEAD]
            error.remedy = remedies.remedy_for(call, later)
            yield error


def _programs_run(timeline: Timeline) -> list[str]:
    ran: set[str] = set()
    for call in timeline.calls():
        if call.event.status not in (events.OK, events.ERROR):
            continue
        if call.event.is_shell:
            ran.update(shell.program_keys(call.event.target))
        else:
            ran.add(call.program)
    return sorted(ran)


def _clean_signatures(timeline: Timeline) -> list[str]:
    clean: set[str] = set()
    for call in timeline.calls():
        if not call.got_through:
            continue
        if not call.event.is_shell:
            clean.add(call.program)
            continue
        for step in shell.parse(call.event.target):
            if step.words[0] in shell.PREPARATIONS or step.then == "||":
                break
            clean.add(shell.signature(step.words))
    return sorted(clean)
