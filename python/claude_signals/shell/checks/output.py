"""Pick out the few lines of a command's output that say how a check went."""

from __future__ import annotations

import re
from functools import lru_cache

from claude_signals.base.substrings import Substrings
from claude_signals.base.text import without_escapes
from claude_signals.shell.checks.runners import RUNNERS
from claude_signals.shell.checks.runners.launchers import LAUNCHER, UNREACHED, WITHOUT_WORK
from claude_signals.shell.checks.runners.row import (
    DETAIL,
    FAILED,
    FRAGMENT,
    LISTED,
    NO_WORK,
    NOT_RUN,
    PASSED,
    PROBLEM,
    STARTED,
    Runner,
)

MOST_NAMES = 10
_BUDGET = 1400
_LINES_REMEMBERED = 4000
_LONGEST_LINE = 220
_EACH_END = 16_000  # Claude Code itself keeps 30,000 characters.
_ROLES = (FAILED, PASSED, PROBLEM, FRAGMENT, STARTED, NOT_RUN, NO_WORK)
_UNSTABLE = r"0x[0-9a-f]+|:\d+(?::\d+)?\b|(?<=line) \d+"  # Addresses and line numbers.
# Put before each line by mise or concurrently, turbo, pnpm or bun, Compose, and `grep -n`.
_PREFIX = (
    r"\[[a-z0-9@/][^\] ]*\] |[\w@/.-]+:[a-z][\w:-]*: |[a-z@.][\w@/.-]* [a-z][\w:-]*: "
    r"|[\w.-]+ +\| |\d+:"
)


class Rule:
    __slots__ = ("pattern", "rank", "role", "runner")

    def __init__(self, runner: Runner, role: str, pattern: str, rank: int) -> None:
        self.runner = runner
        self.role = role
        self.pattern = pattern
        self.rank = rank  # Of two rules that match a line, the lower one reads it.


Reading = tuple[str, Rule, re.Match[str]]  # A line as it is kept, and the rule that fits it.


class Line:
    """A line that a rule recognised."""

    __slots__ = ("_match", "bare", "position", "rule", "text")

    def __init__(self, position: int, text: str, rule: Rule, match: re.Match[str]) -> None:
        self.position = position
        self.text = text
        self.bare = match.string  # Without a task runner's prefix.
        self.rule = rule
        self._match = match

    def part(self, group: str) -> str:
        return self._match.groupdict().get(group) or ""

    @property
    def file(self) -> str:
        return self.part("file").removeprefix("./")

    @property
    def name(self) -> str:
        return _compiled(_UNSTABLE).sub("", self.part("name"))


@lru_cache(maxsize=512)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def ends(text: str, head: int, tail: int) -> str:
    """Whole lines from the start and from the end."""
    if len(text) <= head + tail:
        return text
    first = text[:head].rpartition("\n")[0] or text[:_LONGEST_LINE]
    return "\n".join((first, "…", text[-tail:].partition("\n")[2]))


def readable(output: str) -> str:
    """A bounded text without colours."""
    output = without_escapes(ends(output, _EACH_END, _EACH_END))
    return output.replace("\r", "\n").replace("\ufeff", "")


def clipped(line: str) -> str:
    """The line without its middle, if it is long: runners put what matters at either end."""
    line = line.rstrip()
    return line if len(line) <= _LONGEST_LINE else f"{line[: _LONGEST_LINE - 61]}…{line[-60:]}"


class LineFinder:
    """Finds the lines that rules fit, and remembers them: most recur from run to run."""

    def __init__(self, by_trigger: dict[str, list[Rule]]) -> None:
        self._by_trigger = by_trigger
        self._triggers = Substrings(by_trigger)
        self._known: dict[str, Reading | None] = {}

    def find(self, lines: list[str]) -> dict[int, Line]:
        known = self._known
        if len(known) > _LINES_REMEMBERED:
            known.clear()
        if new := dict.fromkeys([line for line in lines if line not in known]):
            known.update(new)
            self._learn("\n".join(new))
        readings = enumerate(map(known.get, lines))
        return {number: Line(number, *reading) for number, reading in readings if reading}

    def _learn(self, text: str) -> None:
        for trigger in self._triggers.found_in(text):
            at = text.find(trigger)
            while at >= 0:
                start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at)
                line = text[start:] if end < 0 else text[start:end]
                written, earlier = clipped(line), self._known[line]
                reading = _read(written, self._by_trigger[trigger]) if trigger in written else None
                if reading and (not earlier or reading[1].rank < earlier[1].rank):
                    self._known[line] = reading
                at = text.find(trigger, start + len(line) + 1)


def _read(written: str, rules: list[Rule]) -> Reading | None:
    prefix = _compiled(_PREFIX).match(written)
    for bare in (written[prefix.end() :], written) if prefix else (written,):
        for rule in rules:
            if match := _compiled(rule.pattern).match(bare):
                return written, rule, match
    return None


@lru_cache(maxsize=64)
def _rules(names: tuple[str, ...], roles: tuple[str, ...]) -> LineFinder:
    """The rules of the named runners, or of all for "*", grouped by their trigger."""
    by_name = {runner.name: runner for runner in RUNNERS}
    names += tuple(other for name in names if name != "*" for other in by_name[name].also)
    runners = [by_name[name] for name in names if name != "*"]
    if "*" in names:
        runners += [runner for runner in RUNNERS if LISTED not in runner.lines]
    rules: dict[str, list[Rule]] = {}
    rank = 0
    for runner in dict.fromkeys((*WITHOUT_WORK, *runners, LAUNCHER, UNREACHED)):
        for role in roles:
            for trigger, pattern in runner.lines.get(role, {}).items():
                rank += 1
                rules.setdefault(trigger, []).append(Rule(runner, role, pattern, rank))
    return LineFinder(rules)


class Evidence:
    """The lines worth keeping. Reading only these again gives the same evidence."""

    __slots__ = (
        "closing", "failure", "findings", "gave_up", "no_work", "not_run", "started", "success",
    )  # fmt: skip

    def __init__(self, text: str, runners: tuple[str, ...], alone: bool) -> None:
        """`alone` says that nothing but these runners can have printed a bare path."""
        lines = text.split("\n")
        found = _rules(runners, (*_ROLES, LISTED) if alone else _ROLES).find(lines)
        by_role: dict[str, list[Line]] = {role: [] for role in (*_ROLES, LISTED, "")}
        for line in found.values():
            by_role["" if line.rule.runner is LAUNCHER else line.rule.role].append(line)
        problems = by_role[PROBLEM] + by_role[LISTED]
        self.failure = _most_telling(by_role[FAILED]) or _first(problems)
        self.closing = _last(by_role[FAILED])
        self.gave_up = _first(by_role[""])  # A task runner's word that its program failed.
        self.not_run = _first(by_role[NOT_RUN])
        started = _last(by_role[STARTED])
        count = started.part("count") if started else ""
        passes = [line for line in by_role[PASSED] if line.part("count") in ("", count)]
        self.success = _last(passes)
        if not self.failure and not self.success:
            self.failure = _first(by_role[FRAGMENT])
        self.no_work = _first(by_role[NO_WORK])
        has_verdict = self.failure or self.success
        self.started = started if count or not has_verdict else None
        self.findings: list[Line] = []
        if self.failure:
            details = _rules(runners, (DETAIL,)).find(lines)
            self._add_findings([*problems, *(details[at] for at in sorted(details.keys() - found))])

    def _add_findings(self, lines: list[Line]) -> None:
        room = _BUDGET - sum(len(line.text) + 1 for line in self.lines())
        names: set[str] = {""}
        files: set[str] = {""}
        for line in lines:
            name, file = line.name, line.file
            new_name = name not in names and len(names) <= MOST_NAMES
            new_file = file not in files and len(files) <= MOST_NAMES
            cost = 0 if line is self.failure else len(line.text) + 1
            if (new_name or new_file) and cost <= room:
                self.findings.append(line)
                names.add(name)
                files.add(file)
                room -= cost

    def lines(self) -> list[Line]:
        verdicts = (self.failure, self.closing, self.success, self.gave_up)
        lines = (*verdicts, self.not_run, self.no_work, self.started, *self.findings)
        kept = {line.position: line for line in lines if line}
        return [kept[position] for position in sorted(kept)]

    @property
    def found_no_work(self) -> bool:
        """Whether it says that there was nothing to check, and nothing shows otherwise."""
        if not self.no_work or self.findings:
            return False
        return not self.success or self.success.rule.runner.name in self.no_work.rule.runner.also

    def runner_of(self, line: Line) -> Runner:
        """The runner that printed it. Several say "Found 1 error.", so the other lines decide."""
        for other in self.lines():
            runner = other.rule.runner
            patterns = runner.lines.get(line.rule.role, {}).values()
            if other is not line and any(_compiled(each).match(line.bare) for each in patterns):
                return runner
        return line.rule.runner


def _most_telling(summaries: list[Line]) -> Line | None:
    """The summary that its row lists first. "FAIL pkg 0.2s" says more than "FAIL"."""
    return max(
        summaries,
        key=lambda line: (-line.rule.rank, not line.bare.isalpha(), line.position),
        default=None,
    )


def _first(lines: list[Line]) -> Line | None:
    return lines[0] if lines else None


def _last(lines: list[Line]) -> Line | None:
    return lines[-1] if lines else None
