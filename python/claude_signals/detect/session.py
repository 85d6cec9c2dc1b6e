"""Run every detector over one session."""

from __future__ import annotations

from collections.abc import Iterator

from claude_signals.base.text import code_span, one_line
from claude_signals.detect import person_signals, remedies, tool_signals
from claude_signals.detect.check_runs import check_runs
from claude_signals.detect.facets import facets_of
from claude_signals.detect.findings import RECURRING_ERROR, Occurrence, Session
from claude_signals.detect.runs import substantial_runs
from claude_signals.detect.timeline import Timeline
from claude_signals.detect.tool_signals import Settings
from claude_signals.shell import blame, messages, syntax
from claude_signals.shell.command_errors import CommandError
from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event, Header

# Raise this when a detector changes: the next scan then analyses all stored facts again.
VERSION = 2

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
    timeline = Timeline(facts, roots=(header.cwd, project))
    detectors = DETECTORS if header.headless else (*DETECTORS, *ABOUT_THE_PERSON)
    signals = [occurrence for detector in detectors for occurrence in detector(timeline, settings)]
    ran, clean = _what_ran(timeline)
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
        ran=ran,
        clean=clean,
        runs=substantial_runs(facts, header.headless),
        rules=[] if header.headless else list(person_signals.stated_rules(timeline)),
        bad_lines=header.bad_lines,
        oversized_lines=header.oversized_lines,
    )
    for occurrence in (*session.signals, *session.errors, *session.rules):
        occurrence.session_id = session_id
    return session


def _errors(timeline: Timeline) -> Iterator[Occurrence]:
    for thread in timeline.threads.values():
        for position, call in enumerate(thread):
            error, event = call.error, call.event
            if error is None or error.is_probe:
                continue
            words, command = _failing_words(error, event)
            context = f"{code_span(command)} failed with an error that recurs in this project"
            found = timeline.wasted(RECURRING_ERROR, "medium", [call], context)
            found.subject, found.kind = error.fingerprint, error.kind
            found.sample, found.command = one_line(error.message), command
            found.signature = error.step.signature if error.step else call.program
            named = (word for word in words if blame.names(word, error.subject))
            found.word = next(named, "") if error.subject else ""
            later = thread[position + 1 : position + 1 + remedies.LOOK_AHEAD]
            found.remedy = remedies.remedy_for(call, timeline, later)
            yield found


def _failing_words(error: CommandError, event: Event) -> tuple[list[str], str]:
    """The words of the step to blame, and a short form of it. Behind ssh, of the remote step."""
    if error.step is None:
        return [event.tool, event.target], syntax.brief([event.tool, event.target]).strip()
    inner = blame.remote_culprit(error.kind, error.subject, error.step)
    if inner is None or error.kind == messages.NETWORK:
        return error.step.written, syntax.brief(error.step.written)
    return inner.written, syntax.remotely(error.step.written, syntax.brief(inner.written))


def _what_ran(timeline: Timeline) -> tuple[list[str], list[str]]:
    """The programs that were run, and the signatures of the steps that ran cleanly."""
    programs: set[str] = set()
    clean: set[str] = set()
    for call in timeline.calls:
        if call.event.status != events.OK and call.event.status != events.ERROR:
            continue
        is_clean = call.got_through
        if not call.steps:
            programs.add(call.program)
            clean.add(call.program if is_clean else "")
        for step in call.steps:
            programs.add(step.program)
            is_clean = is_clean and step.words[0] not in syntax.PREPARATIONS and step.then != "||"
            clean.add(step.signature if is_clean else "")
    return sorted(programs - {""}), sorted(clean - {""})
