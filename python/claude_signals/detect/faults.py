"""Find the command or environment error in a tool's result, even when the exit code hid it.

A failing test is no fault, and neither is a probe's "no" or a slip in an edit. Text that a
command only displayed is never one: unless the call failed, a line must be tied to the command.
"""

from __future__ import annotations

import re

from claude_signals.detect import error_shapes as shapes
from claude_signals.detect import shell
from claude_signals.detect.cues import may_hold_error
from claude_signals.detect.error_shapes import Shape, shapes_in
from claude_signals.detect.fingerprints import generalise
from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.detect.checks import Check
    from claude_signals.detect.shell import Step

GUARD_MARK = "Signals guard"
GAP = "…"  # A line that stands for output that was left out.
STOPS_A_RUNNER = ("ModuleNotFoundError: ", "(eval):", "command not found", ": not found")
_LONGEST_LINE = 400
_SHORT_OUTPUT = 14  # Lines. A longer one is a report, in which "error" proves little.

_ERROR_START = r"(?i)(?:npm |mise |[\w.]*(?=error\b))?(?:err(?:or)?|fatal|panic)\b|[×✗❌] "
_TROUBLE = (
    r"(?i)error|fatal|fail|cannot|can't|could ?n[o']t|unable|invalid|denied|refused|missing"
    r"|\bnot? |must |requires?\b|rejected|exception"
)
# Lines that only echo another failure, or that belong to the ordinary course of work.
_NO_CAUSE = (
    r"(?i)exit(?:ed with)? (?:code|status)|script failed|elifecycle|task failed|\*\*\* \[|^warn"
    r"|^npm (?:warn|notice)|^(?:hint|note|usage|traceback)\b|^for more inf|^assertionerror"
    r"|could not apply|conflict|merge failed|nothing (?:added )?to commit|no changes added"
    r"|\S:\d+:\d+|\(\d+,\d+\): |^(?:--- )?fail\b|^error:?$|warning:|^interrupted"
)
# From a command that asks a question, these are its answer.
_ANSWERS = (shapes.MISSING_PATH, shapes.WRONG_DIRECTORY, shapes.PERMISSION, shapes.OTHER)
_BEFORE_THE_RUNNER = (shapes.MISSING_PROGRAM, shapes.MISSING_MODULE, shapes.GLOB, shapes.SYNTAX)
_FROM_A_CLIENT = ("Post ", "Get ", "ssh: ", "GraphQL: ", "HTTP ")
_OUTSIDE_TOOLS = ("mcp__", "WebFetch", "WebSearch")


class Fault:
    __slots__ = ("fingerprint", "is_probe", "kind", "message", "step", "subject")

    def __init__(self, shape: Shape, message: str, step: Step | None = None) -> None:
        self.kind = shape.kind
        self.subject = shape.subject
        self.fingerprint = shape.fingerprint
        self.message = message  # The tool's own words: data, never to be injected.
        self.step = step  # The part of the command line that failed.
        self.is_probe = False


def fault_of(event: events.Event, check: Check | None = None) -> Fault | None:
    """`check` is what `check_of` made of the same event."""
    failed = event.status == events.ERROR
    if not event.text or not (failed or event.status == events.OK) or GUARD_MARK in event.text:
        return None
    if not event.is_shell:
        return _tool_fault(event) if failed else None
    runner_spoke = bool(check and check.summary)
    if runner_spoke and not any(sign in event.text for sign in STOPS_A_RUNNER):
        return None
    if not failed and not may_hold_error(event.text):
        return None
    steps = shell.parse(event.target)
    lines = _lines(event.text)
    if not failed and all(map(shell.only_shows, steps)):
        lines = [line for line in lines if _may_be_a_message(line)]
    fault = _known_fault(lines, steps, failed, runner_spoke)
    if fault is None and not runner_spoke:
        fault = _other_fault(lines, steps, failed) or _bare_fault(event.text, lines, steps)
    return _completed(fault, steps, event.text) if fault and steps else None


def _lines(output: str) -> list[str]:
    lines = (line[:_LONGEST_LINE].rstrip() for line in output.split("\n"))
    return [line for line in dict.fromkeys(lines) if line and not line.startswith("Exit code ")]


def _may_be_a_message(line: str) -> bool:
    """As opposed to source code, a diff or a search hit, which make up most displayed text."""
    speaker, colon, _ = line[:60].partition(": ")
    is_signed = bool(colon) and "." not in speaker and line[0] not in " \t+#*0123456789"
    return is_signed or line.startswith((*_FROM_A_CLIENT, "error connecting"))


def _is_short(lines: list[str]) -> bool:
    return len(lines) <= _SHORT_OUTPUT and GAP not in lines


def _known_fault(
    lines: list[str], steps: tuple[Step, ...], failed: bool, runner_spoke: bool
) -> Fault | None:
    found = None
    for line, shape in shapes_in(lines):
        if runner_spoke and not _stopped_the_runner(shape, line):
            continue
        is_believed = failed and (runner_spoke or _is_short(lines))
        if _is_tied(line, shape, steps, is_believed):
            found = found or Fault(shape, line.strip())
            if shape.kind != shapes.MISSING_PATH:  # That one often follows from another.
                return Fault(shape, line.strip())
    return found


def _stopped_the_runner(shape: Shape, line: str) -> bool:
    """Tests log all kinds of errors. Only the shell's own, and a failed import, are faults."""
    if shape.kind == shapes.MISSING_MODULE:
        return "ModuleNotFoundError" in line
    return shape.kind in _BEFORE_THE_RUNNER and bool(re.match(shapes.SHELL_PREFIX, line))


def _is_tied(line: str, shape: Shape, steps: tuple[Step, ...], is_believed: bool) -> bool:
    """Did this command line cause the message, rather than display it?"""
    if line.startswith("(eval):") or _speaker(line, steps):
        return True
    runs_something = not all(map(shell.only_shows, steps))
    if re.match(shapes.SHELL_PREFIX, line):
        return runs_something or _step_naming(shape, steps) is not None
    if line.startswith("fatal: "):
        return any(step.program.startswith("git") for step in steps)
    is_error = bool(re.match(_ERROR_START, line))
    if shape.kind in (shapes.NETWORK, shapes.SERVICE):
        is_remote = runs_something or any(step.program.startswith("gh ") for step in steps)
        return is_remote and (is_believed or is_error or line.startswith(_FROM_A_CLIENT))
    opens_with_phrase = shape.fingerprint and line.lower().startswith(shape.fingerprint[:7])
    if (is_error or opens_with_phrase) and _step_naming(shape, steps):
        return True
    return runs_something and (is_believed or is_error)


def _speaker(line: str, steps: tuple[Step, ...]) -> Step | None:
    """The step whose program signed the line, as in `sed: illegal option`."""
    name = shell.program_name(line.partition(": ")[0])
    for step in steps:
        if name in map(shell.program_name, (step.words[0], *step.unwrapped[:1])):
            return step
        if step.words[0] == "ssh" and name in " ".join(step.words).split():
            return step
    return None


def _step_naming(shape: Shape, steps: tuple[Step, ...]) -> Step | None:
    subject = shape.subject
    if not subject:
        return None
    for step in steps:
        if shape.kind == shapes.MISSING_PROGRAM:
            if subject in (step.words[0], *step.unwrapped[:1]):
                return step
        elif any(names(word, subject) for word in step.words):
            return step
    return None


def names(word: str, subject: str) -> bool:
    """Is this the word that an error means? It may cite one letter of a group of flags."""
    if len(subject.lstrip("-")) == 1 and subject[-1].isalpha():
        return word[:1] == "-" and word[1:2] != "-" and subject[-1] in word
    if not subject.strip("="):
        return word == "=" + subject
    return subject in (word, word.lstrip("-"), word.partition("=")[0], *word.split(","))


def _other_fault(lines: list[str], steps: tuple[Step, ...], failed: bool) -> Fault | None:
    if "Traceback (most recent call last):" in lines:
        causes = [line for line in reversed(lines) if re.match(r"[\w.]+(Error|Exception): ", line)]
    elif not _is_short(lines):
        causes = [line for line in lines if line.startswith("fatal: ")]
        causes += [line for line in lines[:1] if failed and re.match(_ERROR_START, line)]
    else:
        causes = [line for line in lines if re.match(_ERROR_START, line.strip())]
        is_answer = not failed or not steps or shell.is_question(steps[-1])
        causes += [line for line in lines if not is_answer and re.search(_TROUBLE, line)]
    for line in causes:
        is_own = _is_tied(line, Shape(shapes.OTHER), steps, is_believed=failed)
        if is_own and not re.search(_NO_CAUSE, line.strip()):
            return Fault(Shape(shapes.OTHER), line.strip())
    return None


def _bare_fault(output: str, lines: list[str], steps: tuple[Step, ...]) -> Fault | None:
    """One program failed and said a line or two. With no exit code, those may be a person's."""
    working = [step for step in steps if not shell.only_shows(step)]
    if not output.startswith("Exit code ") or len(working) != 1 or not 0 < len(lines) <= 2:
        return None
    if shell.is_question(steps[-1]) or re.search(_NO_CAUSE, "\n".join(lines), re.MULTILINE):
        return None
    return Fault(Shape(shapes.OTHER), lines[0].strip())


def _completed(fault: Fault, steps: tuple[Step, ...], output: str) -> Fault:
    step = fault.step = (
        _step_naming(Shape(fault.kind, fault.subject), steps)
        or _speaker(fault.message, steps)
        or _step_naming(Shape(shapes.OTHER, _first_quoted(fault.message)), steps)
        or _likeliest_step(steps, output)
    )
    if not fault.fingerprint:
        fault.fingerprint = generalise(re.sub("^" + shapes.SHELL_PREFIX, "", fault.message))
    if fault.kind == shapes.TIMEOUT or (fault.kind == shapes.OTHER and _is_vague(fault)):
        fault.fingerprint = f"{step.program}: {fault.fingerprint}"
    expected = step.then == "||" and fault.kind in (*_ANSWERS, shapes.MISSING_PROGRAM)
    fault.is_probe = expected or (shell.is_question(step) and fault.kind in _ANSWERS)
    return fault


def _first_quoted(message: str) -> str:
    return message.split("'")[1] if message.count("'") > 1 else ""


def _is_vague(fault: Fault) -> bool:
    return sum(word[0] != "<" for word in fault.fingerprint.split()) < 3


def _likeliest_step(steps: tuple[Step, ...], output: str) -> Step:
    """The last one that does real work, unless the output mentions another's subcommand."""
    heads = shell.pipeline_heads(steps)
    working = [step for step in heads if not shell.only_shows(step)]
    asking = [step for step in heads if shell.is_question(step)]
    candidates = working or asking or heads
    for step in reversed(candidates):
        subcommand = step.program.partition(" ")[2]
        if subcommand and subcommand in output:
            return step
    return candidates[-1]


def _tool_fault(event: events.Event) -> Fault | None:
    line = event.text.strip()[:_LONGEST_LINE].partition("\n")[0]
    for _, shape in shapes_in([line]):
        if shape.kind == shapes.MISSING_TOOL:
            return Fault(shape, line)
    is_outside = event.tool.startswith(_OUTSIDE_TOOLS) and "InputValidationError" not in line
    if not line or not (is_outside or line.startswith(("EACCES", "EPERM")) or "spawn" in line[:60]):
        return None
    host = event.target.split("/")[2] if event.target.count("/") > 1 and is_outside else ""
    status = " ".join(re.findall(r"\b[45]\d\d\b", line)[:1])
    fingerprint = " ".join(filter(None, (event.tool, host, generalise(line), status)))
    return Fault(Shape(shapes.OTHER, "", fingerprint), line)
