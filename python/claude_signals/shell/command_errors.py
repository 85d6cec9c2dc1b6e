"""Find the command or environment error in a tool's result, even when the exit code hid it.

A failing test is no error, and neither is a probe's "no" or a slip in an edit. Text that a
command only displayed is never one: unless the call failed, a line must be tied to the command.
"""

from __future__ import annotations

import re

from claude_signals.shell import blame, messages, syntax
from claude_signals.shell.cues import may_be_a_message, speaks_of_an_error
from claude_signals.shell.messages import ErrorMatch, generalise, matches_in
from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.shell.checks import Check
    from claude_signals.shell.syntax import Step

GUARD_MARK = "Signals guard"
GAP = "…"  # A line that stands for output that was left out.
STOPS_A_RUNNER = (
    "ModuleNotFoundError: ", "(eval):", "command not found", ": not found", "directory not found",
    "contain main module",
)  # fmt: skip
_LONGEST_LINE = 400
_SHORT_OUTPUT = 14  # Lines. A longer one is a report, in which "error" proves little.

_TROUBLE = (
    r"(?i)error|fatal|fail|cannot|can't|could ?n[o']t|unable|invalid|denied|refused|missing"
    r"|\bnot? |must |requires?\b|rejected|exception|ignored|blocked|replaced by|unknown"
)
# Lines that only echo another failure, or that belong to the ordinary course of work.
_NO_CAUSE = (
    r"(?i)^exit (?:code|status)|exited with|with exit (?:code|status)|exit code: |script failed"
    r"|elifecycle|task failed|\*\*\* \[|^warn|^npm (?:warn|notice)|^(?:hint|note|usage|traceback)\b"
    r"|^for more inf|^assertionerror|could not apply|conflict|merge failed|no changes added"
    r"|nothing (?:added )?to commit|no such process|does not exist in '|\S:\d+:\d+|\(\d+,\d+\): "
    r"|^error\[|could not compile|^(?:--- )?fail\b|^error:?$|warning:|^interrupted"
)
# From a command that asks a question, these are its answer.
_ANSWERS = (messages.MISSING_PATH, messages.WRONG_DIRECTORY, messages.PERMISSION, messages.OTHER)
_ASKED_TO_SHOW = ("git diff", "git grep", "git ls-files", "git show")
_BEFORE_THE_RUNNER = (messages.MISSING_PROGRAM, messages.GLOB, messages.SYNTAX)
_OUTSIDE_TOOLS = ("mcp__", "WebFetch", "WebSearch")


class CommandError:
    __slots__ = ("fingerprint", "is_probe", "kind", "message", "step", "subject")

    def __init__(self, match: ErrorMatch, message: str, step: Step | None = None) -> None:
        self.kind = match.kind
        self.subject = match.subject
        self.fingerprint = match.fingerprint
        self.message = message  # The tool's own words: data, never to be injected.
        self.step = step  # The part of the command line that failed.
        self.is_probe = False


def error_of(event: events.Event, check: Check | None = None) -> CommandError | None:
    """The error in a call's result, if any. `check` is what `check_of` made of the same event."""
    failed = event.status == events.ERROR
    if not event.text or not (failed or event.status == events.OK) or GUARD_MARK in event.text:
        return None
    if not event.is_shell:
        return _tool_error(event) if failed else None
    runner_spoke = bool(check and check.summary)
    if runner_spoke and not any(sign in event.text for sign in STOPS_A_RUNNER):
        return None
    failed = failed or bool(check and check.passed is False)
    if not (steps := syntax.parse(event.target)):
        return None
    lines = _lines(event.text, only_messages=not failed and all(map(syntax.only_shows, steps)))
    found = _known_error(lines, steps, failed, runner_spoke) if lines else None
    if found is None and not runner_spoke and (failed or speaks_of_an_error(event.text)):
        line = _other_error(lines, steps, failed) or _bare_error(event.text, lines, steps)
        found = (line, ErrorMatch(messages.OTHER)) if line else None
    return _command_error(*found, steps, event.text) if found else None


def _lines(output: str, only_messages: bool) -> list[str]:
    """The distinct lines that are not blank."""
    lines = output.split("\n")
    if only_messages:
        lines = [line for line in lines if line and may_be_a_message(line)]
    distinct = dict.fromkeys([line[:_LONGEST_LINE].rstrip() for line in lines])
    return [line for line in distinct if line and not line.startswith("Exit code ")]


def _is_short(lines: list[str]) -> bool:
    return len(lines) <= _SHORT_OUTPUT and GAP not in lines


def _known_error(
    lines: list[str], steps: tuple[Step, ...], failed: bool, runner_spoke: bool
) -> tuple[str, ErrorMatch] | None:
    found = None
    for line, match in matches_in(lines):
        if runner_spoke and not _stopped_the_runner(match, line):
            continue
        if blame.is_caused_by(steps, line, match, failed, runner_spoke or _is_short(lines)):
            if match.kind != messages.MISSING_PATH:  # That one often follows from another.
                return line, match
            found = found or (line, match)
    return found


def _stopped_the_runner(match: ErrorMatch, line: str) -> bool:
    """Whether the error kept the tests from starting. Once they run, they log all kinds."""
    if match.kind in _BEFORE_THE_RUNNER:
        return bool(re.match(messages.SHELL_PREFIX, line))
    is_setup = match.kind in (messages.MISSING_MODULE, messages.WRONG_DIRECTORY)
    return is_setup and line[0] not in " \t" and any(sign in line for sign in STOPS_A_RUNNER)


def _other_error(lines: list[str], steps: tuple[Step, ...], failed: bool) -> str:
    if "Traceback (most recent call last):" in lines:
        causes = [line for line in reversed(lines) if re.match(r"[\w.]+(Error|Exception): ", line)]
    elif not _is_short(lines):
        causes = [line for line in lines if line.startswith("fatal: ")]
        causes += [line for line in lines[:1] if failed and re.match(blame.ERROR_START, line)]
    else:
        causes = [line for line in lines if re.match(blame.ERROR_START, line.strip())]
        is_answer = not failed or syntax.is_question(steps[-1])
        causes += [line for line in lines if not is_answer and re.search(_TROUBLE, line)]
    for line in causes:
        is_own = blame.is_caused_by(steps, line, ErrorMatch(messages.OTHER), failed, is_brief=True)
        if is_own and not re.search(_NO_CAUSE, line.strip()):
            return line
    return ""


def _bare_error(output: str, lines: list[str], steps: tuple[Step, ...]) -> str:
    """The first of the line or two that a lone program said as it failed.

    With no exit code, the words may be a person's.
    """
    working = [step for step in steps if not syntax.only_shows(step)]
    if not output.startswith("Exit code ") or len(working) != 1 or not 0 < len(lines) <= 2:
        return ""
    if syntax.is_question(steps[-1]) or re.search(_NO_CAUSE, "\n".join(lines), re.MULTILINE):
        return ""
    return lines[0]


def _command_error(
    line: str, match: ErrorMatch, steps: tuple[Step, ...], output: str
) -> CommandError:
    step = blame.culprit(steps, match, line, output)
    error = CommandError(match, line.strip(), step)
    said = match.fingerprint or generalise(re.sub("^" + messages.SHELL_PREFIX, "", error.message))
    is_vague = match.kind == messages.OTHER and sum(word[0] != "<" for word in said.split()) < 3
    error.fingerprint = f"{{program}}: {said}" if is_vague else said
    error.fingerprint = error.fingerprint.replace("{program}", step.program.partition(" ")[0])
    error.is_probe = _is_expected(error, step, steps)
    return error


def _is_expected(error: CommandError, step: Step, steps: tuple[Step, ...]) -> bool:
    """Whether the command asked a question, was ready for a no, or tried out an error."""
    following = steps[steps.index(step) + 1 :][:1]
    then_tells = any(one.words[0] == "echo" for one in following)
    is_told_as_missing = then_tells and error.kind == messages.MISSING_PROGRAM
    if step.then == "||" and (error.kind in _ANSWERS or is_told_as_missing):
        return True
    if then_tells and "$?" in following[0].text and "/" in step.words[0]:
        return error.kind in (messages.BAD_ARGUMENTS, messages.OTHER)
    return (
        error.kind in _ANSWERS and syntax.is_question(step) and step.program not in _ASKED_TO_SHOW
    )


def _tool_error(event: events.Event) -> CommandError | None:
    line = event.text.strip()[:_LONGEST_LINE].partition("\n")[0]
    for _, match in matches_in([line]):
        if match.kind == messages.MISSING_TOOL:
            return CommandError(match, line)
    is_outside = event.tool.startswith(_OUTSIDE_TOOLS) and "InputValidationError" not in line
    is_from_the_system = line.startswith(("EACCES", "EPERM")) or "spawn" in line[:60]
    if not line or not (is_outside or is_from_the_system):
        return None
    host = event.target.split("/")[2] if event.target.count("/") > 1 and is_outside else ""
    status = " ".join(re.findall(r"\b[45]\d\d\b", line)[:1])
    fingerprint = " ".join(filter(None, (event.tool, host, generalise(line), status)))
    return CommandError(ErrorMatch(messages.OTHER, "", fingerprint), line)
