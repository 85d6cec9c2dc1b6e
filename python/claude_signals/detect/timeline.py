"""A session's events, with each tool call judged once for all the detectors."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from claude_signals.base.text import one_line
from claude_signals.detect.cost import Prices
from claude_signals.detect.findings import Occurrence, Severity
from claude_signals.shell import command_errors, syntax
from claude_signals.shell.outcome import judge
from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event, Header

# Refusing these is how a person answers them.
DIALOGUES = ("ExitPlanMode", "exit_plan_mode", "EnterPlanMode", "AskUserQuestion")

_LONGEST_REACTION = 300.0


class Call:
    __slots__ = ("check", "error", "event", "index", "seconds", "steps")

    def __init__(self, index: int, event: Event) -> None:
        self.index = index
        self.event = event
        outcome = judge(event)
        self.steps = outcome.steps
        self.check = outcome.check
        self.error = outcome.error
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
    def was_denied(self) -> bool:
        """A rule, a hook or a missing permission refused it. Our own guards do not count."""
        is_ours = command_errors.GUARD_MARK in self.event.text
        return self.event.status == events.DENIED and not is_ours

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
        return (step and step.program) or self.event.tool


class Timeline:
    def __init__(
        self, session_id: str, project: str, header: Header, session_events: list[Event]
    ) -> None:
        self.session_id = session_id
        self.header = header
        self.headless = header.headless
        self.events = session_events
        self.prices = Prices(header.requests, session_events)
        # The folder in which the session began, and its project's.
        self.roots = (header.cwd, project)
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
        self, kind: str, severity: Severity, indices: Sequence[int], context: str, subject: str = ""
    ) -> Occurrence:
        """An occurrence whose evidence is the events at `indices`."""
        involved = [self.events[index] for index in indices]
        samples = dict.fromkeys(one_line(event.target or event.text, 120) for event in involved)
        return Occurrence(
            type=kind,
            severity=severity,
            subject=subject,
            context=context,
            sample=" | ".join(list(filter(None, samples))[:3]),
            time=involved[0].time,
            indices=list(indices),
            uuids=[uuid for event in involved for uuid in event.uuids],
            session_id=self.session_id,
            count=len(involved),
        )

    def wasted(
        self, kind: str, severity: Severity, calls: Sequence[Call], context: str, subject: str = ""
    ) -> Occurrence:
        """An occurrence of calls that came to nothing. Its subject is by default their program."""
        program = calls[0].program
        indices = [call.index for call in calls]
        return replace(
            self.occurrence(kind, severity, indices, context, subject or program),
            program=program,
            calls=len(calls),
            tokens=self.prices.of_calls(call.event for call in calls),
            seconds=sum(min(max(call.seconds, 0.0), _LONGEST_REACTION) for call in calls),
        )
