"""Judge a tool call once, for the scan and for the hooks."""

from __future__ import annotations

from claude_signals.shell import checks, command_errors, syntax

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.shell.checks import Check
    from claude_signals.shell.command_errors import CommandError
    from claude_signals.shell.syntax import Step
    from claude_signals.transcripts.events import Event


class Outcome:
    """`check` is None for one that could not run, which is not the same as failing."""

    __slots__ = ("check", "error", "steps")

    def __init__(
        self, steps: tuple[Step, ...], check: Check | None, error: CommandError | None
    ) -> None:
        self.steps = steps
        self.check = check
        self.error = error


def judge(event: Event) -> Outcome:
    """What the call ran, the check that it was, and the error that it met."""
    outcome: Outcome | None = event.outcome
    return outcome or judge_with(event, checks.check_of(event) if event.is_shell else None)


def judge_with(event: Event, check: Check | None) -> Outcome:
    """Like `judge`, for a caller that has read the check already."""
    steps = syntax.parse(event.target) if event.is_shell else ()
    error = command_errors.error_of(event, check) if event.text else None
    if error and check and not check.summary:
        check = None
    outcome = event.outcome = Outcome(steps, check, error)
    return outcome
