"""Find everything that there is to find in one session."""

from __future__ import annotations

from claude_signals.detect import user_correction
from claude_signals.detect.check_runs import check_runs
from claude_signals.detect.facets import facets_of
from claude_signals.detect.findings import Session
from claude_signals.detect.kind import ANY_REPLY, ANY_WORK, Settings
from claude_signals.detect.kinds import KINDS
from claude_signals.detect.runs import substantial_runs
from claude_signals.detect.timeline import Timeline
from claude_signals.shell import syntax
from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event, Header

# When this changes, the next scan analyses all stored facts again. A new kind changes it by itself.
# Raise the number when a detector comes to find something else.
VERSION = f"3 {' '.join(KINDS)}"


def analyse(
    session_id: str, project: str, header: Header, facts: list[Event], settings: Settings
) -> Session:
    """What one session shows. `facts` are its main thread's events, then each subagent's."""
    timeline = Timeline(session_id, project, header, facts)
    kinds = [kind for kind in KINDS.values() if not (kind.needs_person and header.headless)]
    occurrences = [one for kind in kinds for one in kind.detect(timeline, settings)]
    programs, clean = _what_ran(timeline)
    chances = {chance for kind in kinds for chance in kind.chances(timeline)}
    if programs:
        chances.add(ANY_WORK)
    if any(event.kind in events.BY_CLAUDE for _, event in timeline.main):
        chances.add(ANY_REPLY)
    return Session(
        id=session_id,
        project=project,
        started=header.started,
        ended=header.ended,
        headless=header.headless,
        version=header.version,
        facets=facets_of(timeline, header, occurrences, settings["scope_rules.ignore_paths"]),
        occurrences=occurrences,
        chances=sorted({*programs, *chances}),
        checks=check_runs(timeline, project),
        clean=clean,
        runs=substantial_runs(facts, header.headless),
        rules=[] if header.headless else list(user_correction.stated_rules(timeline)),
        bad_lines=header.bad_lines,
        oversized_lines=header.oversized_lines,
    )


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
