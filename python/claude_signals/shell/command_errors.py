"""Find the command or environment error in a tool's result, even when the exit code hid it.

A failing test is no error, and neither is a probe's "no" or a slip in an edit. Text that a
command only displayed is never one: unless the call failed, a line must be tied to the command.
"""

from __future__ import annotations

import re
from functools import cached_property

from claude_signals.shell import blame, messages, suspects, syntax
from claude_signals.shell.cues import may_be_a_message, speaks_of_an_error
from claude_signals.shell.known.matching import recognise
from claude_signals.shell.messages import ErrorMatch, generalise, matches_in
from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.shell.checks import Check
    from claude_signals.shell.known.matching import Match
    from claude_signals.shell.syntax import Step

GUARD_MARK = "Signals guard"
HOOK_REFUSES = "a hook refuses"  # How the fingerprint of such an error starts.
SET_UP = "set-up"  # And that of one which is only suspected, in a failure that looks ordinary.
GAP = "…"  # A line that stands for output that was left out.
STOPS_A_RUNNER = (
    "ModuleNotFoundError: ", "(eval):", "command not found", ": not found", "directory not found",
    "contain main module",
)  # fmt: skip
_LONGEST_LINE = 400
_SHORT_OUTPUT = 14  # Lines. A longer one is a report, in which "error" proves little.

_TROUBLE = (
    r"(?i)error|fatal|fail|cannot|can't|could ?n[o']t|unable|invalid|denied|refused|missing"
    r"|\bnot? |must |unterminated|unexpected"
    r"|requires?\b|rejected|exception|ignored|blocked|replaced by|unknown"
)
# Lines that only echo another failure, or that belong to the ordinary course of work.
_NO_CAUSE = (
    r"(?i)^exit (?:code|status)|exited with|with exit (?:code|status)|exit code: |script failed"
    r"|elifecycle|(?:task|job \S+) failed"
    r"|\*\*\* \[|^warn|^npm (?:warn|notice)|^(?:hint|note|usage|traceback)\b"
    r"|^for more inf|^assertionerror|could not apply|conflict|merge failed|no changes added"
    r"|nothing (?:added )?to commit|no such process|does not exist in '|\S:\d+:\d+|\(\d+,\d+\): "
    r"|^error\[|could not compile|^(?:--- )?fail\b|^error:?$|warning:|^interrupted"
)
_EXCEPTION = r"[\w.]+(?:Error|Exception): |(?:\w+\.)+[A-Z]\w+: "
# From a command that asks a question, these are its answer.
_ANSWERS = (messages.MISSING_PATH, messages.WRONG_DIRECTORY, messages.PERMISSION)
_SAYS_NO = (
    r"(?i)\bno (?!such host)|\bnot (?:a |an |found|in\b|installed|logged|exist)|unknown rev"
    r"|bad (?:object|rev)|invalid object|needed a|outside rep|warning"
)
_A_WRONG_NAME = (
    r"(?i)not (?:found|exist|match|a valid|find)|no such|unknown|unrecogni|invalid|\bbad "
)
_ASKED_TO_SHOW = ("git diff", "git grep", "git ls-files", "git show")
_BEFORE_THE_RUNNER = (messages.MISSING_PROGRAM, messages.GLOB, messages.SYNTAX)
_OUTSIDE_TOOLS = ("mcp__", "WebFetch", "WebSearch")
_HOOK_OPENINGS = ("PreToolUse:", "Hook PreToolUse:", "Bash operation blocked by hook")
# All that comes before a hook's own reason. Its command stands in brackets.
_HOOK_PREAMBLE = (
    r"(?s)(?:Hook )?(?:PreToolUse:\w+ (?:hook (?:blocking )?error(?: from command: \".*?\")?"
    r"|denied this tool)|Bash operation blocked by hook):?[\s-]*(?:\[.*?\]: )?"
)
# The same words about another path, or from another host, have another cause.
_ABOUT_A_PATH = (messages.MISSING_PATH, messages.PERMISSION)
_LOOK_ELSEWHERE = ("ssh", "docker", "kubectl", "uv", "wsl")  # Not on this shell's PATH.
_CLIENTS = ("curl", "wget", "ssh", "scp", "rsync")


class CommandError:
    def __init__(
        self,
        kind: messages.ErrorKind,
        fingerprint: str,
        message: str,
        step: Step | None = None,
        known: Match | None = None,
    ) -> None:
        self.kind = kind
        self.fingerprint = fingerprint  # Equal for one cause.
        self.message = message  # The tool's own words: data, never to be injected.
        self.step = step  # The part of the command line that failed.
        self.known = known
        self.is_probe = False
        self.lack: suspects.Lack | None = None  # Of a suspected error, if its words tell.

    @property
    def is_suspected(self) -> bool:
        return self.fingerprint.startswith(SET_UP + ": ")

    @cached_property
    def wording(self) -> ErrorMatch:
        """What the message says by itself, whatever the command."""
        unknown = ErrorMatch(messages.OTHER)
        return next((match for _, match in matches_in([self.message])), unknown)

    @property
    def subject(self) -> str:
        """The word that the error complains about."""
        return (self.known and self.known.subject) or self.wording.subject

    @property
    def plain_fingerprint(self) -> str:
        """The fingerprint by the message alone, under which release 0.1.0 published its hints."""
        return self.fingerprint_of(self.message)

    def fingerprint_of(self, message: str) -> str:
        said = self.wording.fingerprint or generalise(
            re.sub("^" + messages.SHELL_PREFIX, "", message)
        )
        is_vague = self.kind == messages.OTHER and sum(word[0] != "<" for word in said.split()) < 3
        program = self.step.program.partition(" ")[0] if self.step else ""
        return f"{program}: {said}" if is_vague else said.replace("{program}", program)


def error_of(event: events.Event, check: Check | None = None) -> CommandError | None:
    """The error in a call's result, if any. `check` is what `check_of` made of the same event."""
    has_ended = event.status in (events.OK, events.ERROR, events.DENIED)
    if not event.text or not has_ended or GUARD_MARK in event.text:
        return None
    if not event.is_shell:
        return _tool_error(event) if event.status == events.ERROR else None
    if not (steps := syntax.parse(event.target)):
        return None
    if _was_refused_by_a_hook(event):
        return _hook_refusal(event.text, steps)
    if known := known_error_in(event):
        error = _from_the_table(known)
    elif found := _unknown_error(event, check, steps):
        error = _command_error(*found, steps, event.text)
    else:
        return None
    error.is_probe = _is_expected(error, steps)
    return error


def errors_beside(error: CommandError, steps: tuple[Step, ...]) -> list[CommandError]:
    """The call's other known errors, which have causes of their own."""
    others = map(_from_the_table, error.known.others if error.known else ())
    return [other for other in others if not _is_expected(other, steps)]


def _from_the_table(known: Match) -> CommandError:
    return CommandError(known.row.kind, known.key, known.line.strip(), known.step, known)


def has_failed(event: events.Event, check: Check | None) -> bool:
    return check.passed is False if check else event.status == events.ERROR


def suspected_error(event: events.Event, check: Check | None) -> CommandError | None:
    """What may lie behind a failure in which `error_of` finds nothing. See `suspects`."""
    if not (event.is_shell and has_failed(event, check)) or GUARD_MARK in event.text:
        return None
    if not (suspect := suspects.suspect_in(event.text)):
        return None
    steps = syntax.parse(event.target)
    step = blame.failed_step(steps, event.target, event.text) if steps else None
    if not step or syntax.only_shows(step):
        return None
    if suspect.lack and suspect.name:
        said = f"{suspect.lack.thing} {suspect.name}"
    else:
        said = generalise(_without_operands(suspect.message, step))
        if not suspect.lack and _own_words(said) < 4:
            return None
    error = CommandError(messages.OTHER, f"{SET_UP}: {said}", suspect.message, step)
    error.lack = suspect.lack
    return error


def _own_words(general: str) -> int:
    return sum("<" not in word for word in general.split())


def _without_operands(message: str, step: Step) -> str:
    """The message without the names that it repeats from the command, which differ each time."""
    if re.search(_A_WRONG_NAME, message):  # Each such name is a slip, or a cause, of its own.
        return message
    fixed = set(step.program.split())
    operands = {word for word in step.unwrapped[1:] if word[:1] != "-"} - fixed

    def masked(quoted: re.Match[str]) -> str:
        return "<name>" if quoted[1] in operands else quoted[0]

    message = re.sub(r"""(?<!\w)["'`‘]([^"'`’/\\]+)["'`’](?!\w)""", masked, message)
    # Unquoted, a plain word is more likely part of the sentence.
    names = {word for word in operands if not word.isalpha() and re.fullmatch(r"\w+[\w-]*", word)}
    words = message.split(" ")
    return " ".join("<name>" if word.rstrip(".,:") in names else word for word in words)


def known_error_in(event: events.Event) -> Match | None:
    return recognise(event.target, event.text, event.status != events.OK, event.cwd)


def _was_refused_by_a_hook(event: events.Event) -> bool:
    is_worded_so = event.status != events.OK and event.text.startswith(_HOOK_OPENINGS)
    return is_worded_so or event.refused_by == events.BY_HOOK


def _hook_refusal(output: str, steps: tuple[Step, ...]) -> CommandError:
    """One reason is one cause, whichever command the hook quotes in it."""
    preamble = re.match(_HOOK_PREAMBLE, output)
    said = output[preamble.end() if preamble else 0 :].strip()
    reason = said.partition("\n")[0][:_LONGEST_LINE]
    step = blame.refused_step(steps, said)
    general = reason.replace(" ".join(step.words), "<command>")
    general = generalise(re.sub(r"""(?<!\w)(['"`])\S+ \S+ .*?\1(?!\w)""", "<command>", general))
    is_vague = sum(word[0] != "<" for word in general.split()) < 4 or "stderr" in general
    fingerprint = f"{HOOK_REFUSES} {step.program}" if is_vague else f"{HOOK_REFUSES}: {general}"
    return CommandError(messages.BLOCKED, fingerprint, reason or output.strip(), step)


def _unknown_error(
    event: events.Event, check: Check | None, steps: tuple[Step, ...]
) -> tuple[str, ErrorMatch] | None:
    runner_spoke = bool(check and check.summary)
    if runner_spoke and not any(sign in event.text for sign in STOPS_A_RUNNER):
        return None
    failed = event.status != events.OK or bool(check and check.passed is False)
    lines = _lines(event.text, only_messages=not failed and all(map(syntax.only_shows, steps)))
    found = _worded_error(lines, steps, failed, runner_spoke) if lines else None
    if event.status == events.DENIED:  # A missing permission is friction of another kind.
        return found if found and found[1].fingerprint == messages.AUTO_MODE_IS_DOWN else None
    if found or runner_spoke or (check and _prints_only_findings(check)):
        return found
    if failed or speaks_of_an_error(event.text):
        line = _other_error(lines, steps, failed) or _bare_error(event.text, lines, steps)
    else:
        line = ""
    line = line or _signed_error(lines, steps, failed) or _usage(event.text, lines, steps)
    return (line, ErrorMatch(messages.OTHER)) if line else None


def _prints_only_findings(check: Check) -> bool:
    from claude_signals.shell.checks.commands import has_no_summary  # Few calls are checks.

    return has_no_summary(check.runner)


def _lines(output: str, only_messages: bool) -> list[str]:
    """The distinct lines that are not blank."""
    lines = output.split("\n")
    if only_messages:
        lines = [line for line in lines if line and may_be_a_message(line)]
    distinct = dict.fromkeys([line[:_LONGEST_LINE].removeprefix("│ ").rstrip() for line in lines])
    return [line for line in distinct if line and not line.startswith("Exit code ")]


def _is_short(lines: list[str]) -> bool:
    return len(lines) <= _SHORT_OUTPUT and GAP not in lines


def _worded_error(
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
        causes = [line for line in reversed(lines) if re.match(_EXCEPTION, line)]
    elif lines and lines[-1].startswith("Node.js v"):  # It ends the trace of what Node died of.
        causes = [line for line in lines if re.match(r"\w*Error(?: \[\w+\])?: ", line)]
    elif not _is_short(lines):
        causes = [line for line in lines if line.startswith("fatal: ")]
        causes += [line for line in lines[:3] if failed and blame.starts_as_an_error(line)]
        # A script says how far it got, and then why it stopped.
        if not syntax.only_shows(syntax.pipeline_heads(steps)[-1]):
            causes += filter(blame.starts_as_an_error, lines[-3:] if failed else lines[-1:])
    else:
        causes = [line for line in lines if blame.starts_as_an_error(line.strip())]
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


def _usage(output: str, lines: list[str], steps: tuple[Step, ...]) -> str:
    """The line of usage with which a lone program failed, unless that is what it was run for."""
    working = [step for step in steps if not syntax.only_shows(step)]
    if not output.startswith("Exit code ") or len(working) != 1 or not lines:
        return ""
    arguments = working[0].unwrapped[1:]
    was_asked_for = not arguments or not {"-h", "--help", "help"}.isdisjoint(arguments)
    return lines[0] if lines[0].lower().startswith("usage: ") and not was_asked_for else ""


def _signed_error(lines: list[str], steps: tuple[Step, ...], failed: bool) -> str:
    """The first complaint that a program signed, even one that only reads or is behind a pipe."""
    if not failed and len(steps) == 1:
        return ""
    signatures = tuple(f"{step.program.partition(' ')[0]}: " for step in steps if step.program)
    signed = (line for line in lines if line.startswith(signatures))
    complaints = (line for line in signed if re.search(_TROUBLE, line))
    return next((line for line in complaints if not re.search(_NO_CAUSE, line)), "")


def _command_error(
    line: str, match: ErrorMatch, steps: tuple[Step, ...], output: str
) -> CommandError:
    step = blame.culprit(steps, match, line, output)
    error = CommandError(match.kind, "", line.strip(), step)
    error.wording = match
    is_unsorted = match.kind == messages.OTHER and not match.fingerprint
    said = _without_operands(error.message, step) if is_unsorted else error.message
    parts = (error.fingerprint_of(said), *_particulars(error, step))
    error.fingerprint = " ".join(filter(None, parts))
    return error


def _particulars(error: CommandError, step: Step) -> list[str]:
    """What tells two causes apart that have the same wording."""
    program = step.program.partition(" ")[0]
    said = error.wording.fingerprint
    if error.kind == messages.BAD_ARGUMENTS and said.startswith("unknown"):
        return [f"in {program}"]
    if error.kind == messages.MISSING_PROGRAM:
        launcher = syntax.head_of(step.signature, 1)
        is_elsewhere = launcher in _LOOK_ELSEWHERE and launcher != error.subject
        return [f"behind {launcher}"] if is_elsewhere else []
    if error.kind in _ABOUT_A_PATH or said in ("can't open file", "cd: no such directory"):
        paths = re.findall(r"[/\\]([\w.-]+)/?(?=['\"’:]|$)", error.message.partition(": ")[2])
        return [name for name in paths[-1:] if name in " ".join(step.words)] or [f"in {program}"]
    if said.startswith("git: unknown revision"):
        return [error.subject[:60]]
    if error.kind not in (messages.NETWORK, messages.SERVICE, messages.OTHER):
        return []
    statuses = re.findall(r"(?i)(?:HTTP|status|error|code):? ([45]\d\d)\b", error.message)
    urls = (word.split("/")[2] for word in step.words if word.startswith(("http://", "https://")))
    return [*statuses[:1], next(urls, "") if program in _CLIENTS else ""]


def _is_expected(error: CommandError, steps: tuple[Step, ...]) -> bool:
    """Whether the command asked a question, was ready for a no, or tried out an error."""
    step = error.step or steps[0]
    following = steps[steps.index(step) + 1 :][:1] if step in steps else ()
    then_tells = any(one.words[0] == "echo" for one in following)
    is_ready = step.then == "||" and not any(one.words[0] == "exit" for one in following)
    if error.kind == messages.MISSING_PROGRAM:
        is_any_program = not error.known or error.known.row.fallback
        asks_for_it = is_any_program and step.words[1:] == ["--version"]
        return asks_for_it or (is_ready and then_tells)
    if error.known:  # Its cause lies elsewhere, so the no is not the answer that was asked for.
        return is_ready and step.words[0] in ("cd", "source", ".") and error.kind in _ANSWERS
    is_other = error.kind == messages.OTHER
    if is_ready and (is_other or error.kind in _ANSWERS):
        return True
    if then_tells and "$?" in following[0].text and "/" in step.words[0]:
        return is_other or error.kind == messages.BAD_ARGUMENTS
    is_a_no = error.kind in _ANSWERS or (is_other and bool(re.search(_SAYS_NO, error.message)))
    return is_a_no and syntax.is_question(step) and step.program not in _ASKED_TO_SHOW


def _tool_error(event: events.Event) -> CommandError | None:
    line = event.text.strip()[:_LONGEST_LINE].partition("\n")[0]
    for _, match in matches_in([line]):
        if match.kind == messages.MISSING_TOOL:
            return CommandError(match.kind, match.fingerprint, line)
    is_outside = event.tool.startswith(_OUTSIDE_TOOLS) and "InputValidationError" not in line
    is_from_the_system = line.startswith(("EACCES", "EPERM")) or "spawn" in line[:60]
    if not line or not (is_outside or is_from_the_system):
        return None
    host = event.target.split("/")[2] if event.target.count("/") > 1 and is_outside else ""
    status = " ".join(re.findall(r"\b[45]\d\d\b", line)[:1])
    fingerprint = " ".join(filter(None, (event.tool, host, generalise(line), status)))
    return CommandError(messages.OTHER, fingerprint, line)
