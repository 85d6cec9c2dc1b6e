"""Recognise a known error in a command's output.

It reads only the call, because history outlives folders and comes from other machines. `advice`
looks at the disk afterwards.
"""

from __future__ import annotations

import re

from claude_signals.base.text import without_escapes
from claude_signals.shell import programs, syntax
from claude_signals.shell.cues import may_be_a_message
from claude_signals.shell.known import table
from claude_signals.shell.known.table import Row, compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from claude_signals.shell.syntax import Step

_LONGEST_LINE = 400
_MOST_LINES = 40  # With a cue. More are a log or a search, and each costs a hook its time.
_PLAIN_WORD = r"-{0,2}[A-Za-z_][A-Za-z0-9_.:+-]{0,39}"
_PRINT_FILES = ("awk", "bat", "cat", "egrep", "grep", "head", "less", "rg", "sed", "tail")
_PRINTS_LOGS = r"\S+(?: \S+)? logs\b|journalctl|tmux capture-pane|gh run view.* --log"
_PRINTS_PROSE = r"gh (?:issue|pr) view"  # It may quote an error, or end in one of its own.
_AT_AN_END = 5  # So many lines at each end of an output are the first or the last step's own.
_LOG_FILE = r"\.(?:log|txt|out|output|md|jsonl)$"
# How a task runner marks the lines of a task: `[lint] `, `web:build: ` or `apps/web test: `.
_MARK_OF_A_TASK = r"\[[\w:@/.-]+\] +|[\w@/.-]+[: ][\w:-]+: "
# And how a test runner, a hook runner, Compose or BuildKit sets off what it passes on.
_INDENT = r"[\s│┃]+|E {2,}|[\w-]+-\d+ +\| |#\d+ [\d.]+ "
_RUN_SCRIPTS = (
    *programs.TASK_RUNNERS, *programs.PACKAGE_MANAGERS, *programs.SHELLS, "lefthook", "lint-staged",
    "nox", "pre-commit", "prek", "tox",
)  # fmt: skip
# Whatever goes wrong after one of these most likely follows from it.
_UPSETS_THE_REST = ("wrong_directory", "missing_path", "no_shell", "blocked", "syntax", "network")
_OWN_FOLDERS = ("./", "bin/", "scripts/", "script/")
_CAPTURED_BY_A_TEST = r"(?ms)^-+ Captured [\w ]+ -+$.*?(?=^[=_]{3}|\Z)"


class Match:
    __slots__ = ("evidence", "key", "line", "others", "row", "step", "subject", "word")

    def __init__(self, row: Row, line: str, step: Step, subject: str, word: str) -> None:
        self.row = row
        self.line = line  # The tool's own words: data, never to be injected. So is `subject`.
        self.step = step  # The one to blame, among those of `syntax.parse(command)`.
        self.subject = subject
        self.word = word  # The subject if it is safe to say, or else empty.
        self.key = row.key(word)
        self.evidence = [line]  # The lines without which it would not match again.
        self.others: list[Match] = []  # The same call's errors with other causes.


def recognise(command: str, output: str, failed: bool, directory: str = "") -> Match | None:
    """Return the first known error that the command ran into. An obvious one yields to others."""
    output = without_escapes(output).replace("\r\n", "\n").replace("\xa0", " ").replace("：", ": ")
    if "- Captured " in output:
        output = re.sub(_CAPTURED_BY_A_TEST, "", output)
    steps = syntax.parse(command)
    only_displays = not failed and all(step.program in programs.ONLY_SHOW for step in steps)
    if not (cued := _cued_lines(output, only_displays)):
        return None
    call = _Call(command, output, failed, directory)
    found: dict[str, Match] = {}
    for line, numbers in cued:
        rows = list(map(table.row_at, numbers))
        matches = (call.match(row, line, start) for start in call.starts(line) for row in rows)
        if match := next(filter(None, matches), None):
            found.setdefault(match.key, match)
    if not found:
        return None
    first, *rest = sorted(found.values(), key=lambda match: match.row.obvious)
    first.others = [other for other in rest if _is_apart(other, first, steps)][:1]
    first.evidence += [line for other in first.others for line in other.evidence]
    return first


def _is_apart(other: Match, first: Match, steps: Sequence[Step]) -> bool:
    """Return whether an error would still be there once the first was mended."""
    if first.row.kind in _UPSETS_THE_REST or other.row.kind in _UPSETS_THE_REST:
        return False
    is_akin = other.row is first.row or (other.row.family and other.row.family == first.row.family)
    if is_akin or other.row.obvious:
        return False
    if other.step is first.step:  # A hook runner goes on after a hook has failed.
        return first.step.program.startswith((*programs.GIT_HOOKS, "pre-commit", "prek"))
    start, end = sorted(map(steps.index, (first.step, other.step)))
    return any(step.then != "|" for step in steps[start:end])


def _cued_lines(output: str, only_messages: bool) -> list[tuple[str, list[int]]]:
    """Return the lines that hold a cue, each with the numbers of the rows to try on it."""
    if only_messages:
        output = "\n".join(filter(may_be_a_message, output.split("\n")))
    cues = table.cues_in(output) if output else {}
    cued = []
    for line in dict.fromkeys(output.split("\n")) if cues else ():
        if line.startswith("+"):  # From a diff or a trace.
            continue
        line = line[:_LONGEST_LINE].rstrip()
        lowered = line.lower()
        if numbers := {number for cue, rows in cues.items() if cue in lowered for number in rows}:
            cued.append((line, sorted(numbers)))
    del cued[_MOST_LINES // 2 : -_MOST_LINES // 2]
    return cued


def _allows(wanted: str, unwanted: str, texts: Sequence[str]) -> bool:
    if wanted and not any(map(compiled(wanted).search, texts)):
        return False
    return not (unwanted and any(map(compiled(unwanted).search, texts)))


class _Call:
    """A command and its output, ready to be held against rows."""

    def __init__(self, command: str, output: str, failed: bool, directory: str) -> None:
        self.command = command
        self.output = output
        self.failed = failed
        self.directory = directory.replace("\\", "/")
        self.steps = syntax.parse(command)
        self.forms = {step: _forms(step) for step in self.steps}
        self.scripts = list(filter(_runs_a_script, self.steps))
        self._has_much_output = output.count("\n") > _AT_AN_END or "title:\t" in output
        self._fitting: dict[str, list[Step]] = {}

    def starts(self, line: str) -> Iterator[int]:
        """Yield where a message may start in the line."""
        yield 0
        runs_tasks = self.scripts or any(step.program in programs.GIT_HOOKS for step in self.steps)
        if runs_tasks and (mark := re.match(_MARK_OF_A_TASK, line)):
            yield mark.end()
        if (indent := re.match(_INDENT, line)) and not self._shows_text():
            yield indent.end()

    def _shows_text(self) -> bool:
        """Return whether an indented line may be source code, a diff or a commit's message."""
        heads = syntax.pipeline_heads(self.steps)
        return any(syntax.only_shows(one) and one.program not in programs.SILENT for one in heads)

    def match(self, row: Row, line: str, start: int) -> Match | None:
        for message, command in row.messages if self._may_apply(row) else ():
            if not (said := compiled(message, line.isascii()).match(line, start)):
                continue
            subject = said.groupdict("").get("word", "")
            if row.words and subject not in row.words:
                continue
            fitting = [
                one for one in self._fitting[row.id] if _allows(command, "", self.forms[one])
            ]
            if not (step := self._culprit(row, fitting, line, subject)):
                continue
            word = _word_to_say(row, step, subject, message, self.command)
            if not word and (row.each_word or "{word}" in row.cause + row.advice):
                continue
            match = Match(row, line, step, subject, word)
            if row.output and (also := compiled(row.output).search(self.output)):
                start = self.output.rfind("\n", 0, also.start()) + 1
                match.evidence.append(self.output[start:][:_LONGEST_LINE].partition("\n")[0])
            return match
        return None

    def _culprit(self, row: Row, fitting: list[Step], line: str, word: str) -> Step | None:
        """Return the step that caused the line; none if the line may only have been displayed."""
        if row.word_is == "program":
            return next((step for step in fitting if _runs(step, word)), None)
        if row.word_is == "repeated_path" and not _repeats(word, self.directory):
            return None
        naming = next((step for step in fitting if word and _names(step, word)), None)
        if naming or row.word_is in ("argument", "repeated_path"):
            return naming
        speaker = line.partition(": ")[0]
        signing = next((step for step in fitting if row.command and _runs(step, speaker)), None)
        if signing:
            return signing
        quoting = [step for step in syntax.pipeline_heads(self.steps) if self._quotes(step)]
        own = [step for step in fitting if step not in quoting]
        if self.failed or not quoting:
            return _likeliest(own or fitting, line)
        if not row.command:
            return None
        # The call went well and displayed text, so the line needs more to speak for it.
        if not any(map(_shows_a_log, quoting)):
            return _likeliest(own or fitting, line)
        if line.startswith("(eval):"):  # Only the shell of this call signs so.
            return _likeliest(own, line)
        if at_an_end := [step for step in own if self._ends_with(step, quoting, line)]:
            return _likeliest(at_an_end, line)
        # A viewer that fails has nothing else to show.
        return _likeliest(fitting, line) if not own and self.output.strip() == line else None

    def _ends_with(self, step: Step, quoting: list[Step], line: str) -> bool:
        """Return whether the step ran before or after all that quote, and the line stands there."""
        position, others = self.steps.index(step), list(map(self.steps.index, quoting))
        lines = self.output.rstrip().split("\n")
        if len(lines) <= 4 * _AT_AN_END:  # Too short to tell whose the line is.
            return False
        is_first = position < min(others) and line in lines[:_AT_AN_END]
        return is_first or (position > max(others) and line in lines[-_AT_AN_END:])

    def _may_apply(self, row: Row) -> bool:
        """Return whether any step fits the row. The cheap conditions come first."""
        if row.id not in self._fitting:
            is_possible = (
                (self.failed or not row.only_failed)
                and (not row.words or any(word in self.command for word in row.words))
                and _allows(row.line, "", [self.command])
            )
            fitting = [
                step
                for step, forms in (self.forms.items() if is_possible else ())
                if _allows(self._command_for(row, step), row.unless_command, forms)
            ]
            is_allowed = (
                fitting
                and _allows("", row.unless_line, [self.command])
                and _allows(row.output, row.unless_output, [self.output])
            )
            self._fitting[row.id] = fitting if is_allowed else []
        return bool(self._fitting[row.id])

    def _command_for(self, row: Row, step: Step) -> str:
        """Return what the step must be. A script may have run the row's command unseen."""
        return "" if row.in_scripts and step in self.scripts else row.command

    def _quotes(self, step: Step) -> bool:
        """Return whether it prints text that this command line did not just write."""
        if remote := syntax.remote_steps(step):
            return any(map(self._quotes, remote))
        if step.program not in _PRINT_FILES:
            prints_a_body = re.match(_PRINTS_PROSE, step.text) and self._has_much_output
            return bool(prints_a_body or re.match(_PRINTS_LOGS, step.text))
        file = step.written[-1]
        is_own = any(mark + file in self.command for mark in (">", "> ", "tee "))
        return len(step.words) > 1 and not is_own


def _runs_a_script(step: Step) -> bool:
    program = "".join(step.unwrapped[:1])
    return program in _RUN_SCRIPTS or program.endswith(".sh") or program.startswith(_OWN_FOLDERS)


def _shows_a_log(step: Step) -> bool:
    return step.program not in _PRINT_FILES or bool(re.search(_LOG_FILE, step.words[-1]))


def _likeliest(steps: list[Step], line: str) -> Step | None:
    """Return the one whose subcommand the line mentions, or else the first that does real work."""
    for step in steps:
        subcommand = step.program.partition(" ")[2]
        if subcommand and subcommand in line:
            return step
    working = [step for step in steps if not syntax.only_shows(step)]
    return next(iter(working or steps), None)


def _forms(step: Step) -> list[str]:
    """Return the step as it was written, and each command that it runs on this machine."""
    return [step.text, *(" ".join(words).replace("\n", " ") for words in _commands(step))]


def _commands(step: Step) -> Iterator[list[str]]:
    words = step.unwrapped
    starts = [0] if words else []
    if step.program.partition(" ")[0] in ("find", "xargs"):
        # The options of xargs have no marked end, so any of its words may start the command.
        is_xargs = step.program != "find"
        starts += [at + 1 for at, word in enumerate(words[:-1]) if is_xargs or word == "-exec"]
    elif words[2:] and words[0] != "ssh" and not syntax.only_shows(step):
        starts.append(1)  # A proxy, as in `microk8s kubectl`.
    yield [word for word in step.words if not syntax.is_assignment(word)] or step.words
    for start in starts:
        yield [syntax.program_name(words[start]), *words[start + 1 :]]
    scripts = [word.partition("$(")[2].rpartition(")")[0] for word in step.written]
    if words[2:] and words[0] in ("bash", "sh", "zsh") and words[1] in ("-c", "-lc"):
        scripts.append(words[2])
    for script in filter(None, scripts):
        for inner in syntax.parse(script):
            yield from _commands(inner)


def _runs(step: Step, program: str) -> bool:
    first_words = [*step.unwrapped[:1], *(words[0] for words in _commands(step))]
    return any(program in (word, syntax.program_name(word)) for word in first_words)


def _names(step: Step, word: str) -> bool:
    # The shell may have expanded the start of a path before the error quoted it.
    if any(mark in step.text for mark in "$~"):
        word = word.rstrip("/").rpartition("/")[2] or word
    return _stands_in(word, step.text) or _stands_in(word, " ".join(step.words))


def _stands_in(word: str, text: str) -> bool:
    """Return whether the text holds it as a whole word, not as part of a longer one."""
    start = text.find(word)
    while start >= 0:
        before, after = text[start - 1 : start], text[start + len(word) :][:1]
        goes_on = (before and (before + word[0]).isalnum()) or (
            after and (word[-1] + after).isalnum()
        )
        if not goes_on:
            return True
        start = text.find(word, start + 1)
    return False


def _repeats(path: str, directory: str) -> bool:
    """Return whether a relative path starts with folders that the shell is already inside."""
    first, second, *_ = [*path.removeprefix("./").split("/"), "", ""]
    is_near = first in directory.split("/")[-2:]
    return bool(first) and (is_near or f"/{first}/{second}/" in f"{directory}/")


def _word_to_say(row: Row, step: Step, subject: str, message: str, command: str) -> str:
    """Return the row's `{word}`. Only the command and the row may put one into advice."""
    if row.word_is == "step":
        is_plain = all(re.fullmatch(_PLAIN_WORD, word) for word in step.program.split(" "))
        return step.program if is_plain else ""
    enumerated = message.partition("(?P<word>")[2].partition(")")[0].split("|")
    is_ours = bool(subject) and (subject in enumerated or _stands_in(subject, command))
    return subject if is_ours and re.fullmatch(_PLAIN_WORD, subject) else ""
