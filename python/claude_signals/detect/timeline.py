"""A session's events, with each tool call judged once for all the detectors."""

from __future__ import annotations

from collections.abc import Sequence

from claude_signals.base.text import one_line
from claude_signals.detect.findings import Occurrence
from claude_signals.shell import checks, command_errors, syntax
from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event

_LONGEST_REACTION = 300.0


class Call:
    __slots__ = ("check", "error", "event", "index", "seconds", "steps")

    def __init__(self, index: int, event: Event) -> None:
        self.index = index
        self.event = event
        is_shell = event.tool in events.SHELL_TOOLS
        self.steps = syntax.parse(event.target) if is_shell else ()
        self.check = (event.check or checks.check_of(event)) if is_shell else None
        self.error = command_errors.error_of(event, self.check) if event.text else None
        if self.error and self.check and not self.check.summary:
            self.check = None  # It could not run, which is not the same as failing.
        # From this call to the next: its own time, and what Claude took to react.
        self.seconds = event.time - event.started

    @property
    def failed(self) -> bool:
        """It went wrong, whatever its exit code. A probe that answered no did not."""
        if self.error:
            return not self.error.is_probe
        if self.check and self.check.passed is False:
            return True
        if self.event.status != events.ERROR or command_errors.GUARD_MARK in self.event.text:
            return False
        return not (self.steps and syntax.is_question(self.steps[-1]))

    @property
    def got_through(self) -> bool:
        """No command or environment error stopped it. Failing tests got through too: they ran."""
        if self.error:
            return False
        if self.check and self.check.passed is False:
            return bool(self.check.summary)
        return self.event.status == events.OK

    @property
    def program(self) -> str:
        """What was run, in a form that is the same from session to session."""
        if not self.event.is_shell:
            return f"Skill {self.event.target}" if self.event.tool == "Skill" else self.event.tool
        step = self.error.step if self.error else syntax.main_step(self.steps)
        return step.program if step else self.event.tool


class Timeline:
    def __init__(self, session_events: list[Event], roots: Sequence[str]) -> None:
        self.events = session_events
        self.roots = roots  # The folder in which the session began, and its project's.
        self.threads: dict[str, list[Call]] = {"": []}  # By agent; "" is the main thread.
        self.main: list[tuple[int, Event]] = []
        waiting: dict[str, Call] = {}
        for index, event in enumerate(session_events):
            if not event.agent:
                self.main.append((index, event))
            if event.kind == events.TOOL:
                call = Call(index, event)
                self.threads.setdefault(event.agent, []).append(call)
                if previous := waiting.get(event.agent):
                    previous.seconds = event.started - previous.event.started
                waiting[event.agent] = call
            elif event.kind not in (events.THINKING, events.REPLY):
                waiting.pop(event.agent, None)
        self.calls = [call for thread in self.threads.values() for call in thread]

    def occurrence(
        self, kind: str, severity: str, indices: Sequence[int], context: str, subject: str = ""
    ) -> Occurrence:
        involved = [self.events[index] for index in indices]
        samples = dict.fromkeys(one_line(event.target or event.text, 120) for event in involved)
        return Occurrence(
            kind,
            severity,
            subject,
            context,
            sample=" | ".join(list(filter(None, samples))[:3]),
            time=involved[0].time,
            indices=list(indices),
            uuids=[uuid for event in involved for uuid in event.uuids],
            count=len(involved),
        )

    def wasted(self, kind: str, severity: str, calls: Sequence[Call], context: str) -> Occurrence:
        """An occurrence that consists of calls that came to nothing."""
        indices = [call.index for call in calls]
        occurrence = self.occurrence(kind, severity, indices, context, subject=calls[0].program)
        occurrence.program = occurrence.subject
        occurrence.calls = len(calls)
        occurrence.seconds = sum(min(max(call.seconds, 0.0), _LONGEST_REACTION) for call in calls)
        return occurrence
