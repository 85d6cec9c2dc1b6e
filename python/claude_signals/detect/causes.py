"""Find the lines of a project's instructions and scripts that lie behind a pattern."""

from __future__ import annotations

import glob
import os
import re
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from claude_signals.base import files, paths
from claude_signals.base.instructions import AGENTS, CLAUDE, HIDDEN, LOCAL
from claude_signals.base.redaction import masked_line
from claude_signals.services import git
from claude_signals.shell import programs, syntax

BLOCK_START = "<!-- signals:lessons:start -->"
BLOCK_END = "<!-- signals:lessons:end -->"

# What Claude reads unasked comes first.
_INSTRUCTIONS = (CLAUDE, LOCAL, AGENTS, HIDDEN)
_FOR_CLAUDE = ("rules/*.md", "rules/*/*.md", "commands/*.md", "commands/*/*.md", "agents/*.md",
               "skills/*/SKILL.md")  # fmt: skip
_FOR_PEOPLE = ("CONTRIBUTING.md", "README.md")
_OTHERS = (
    "*/CLAUDE.md", "*/AGENTS.md", "package.json", "Makefile", "justfile", "Justfile", "mise.toml",
    "Taskfile.yml", "*.sh", "scripts/*.sh", "bin/*.sh", ".claude/hooks/*.sh", ".husky/*",
    *_FOR_PEOPLE,
)  # fmt: skip
_MOST_FILES = 200
_MOST_CAUSES = 5
_LARGEST_FILE = 512 * 1024
_LONGEST_LINE = 1000
_SECONDS_FOR_GIT = 5

_OUR_MARK = r"<!-- signals\b(?:[\w:-]*:(start|end))?"
_SHELL_BLOCKS = ("", "console", "shell", "shell-session", "terminal", "text", "fish", "make",
                 "makefile", *programs.SHELLS)  # fmt: skip
_INTERPRETER = r"python[\d.]*|py|node|tsx|ts-node|ruby|perl|php|(?:ba|z)?sh|pwsh"
_STARTS_A_COMMAND = (
    r"""(?:^[\s$>@*-]*|[`"'(]|(?:&&|[;|:$]|\b(?:if|then|do|exec)) +)(?:\w+=\S* )*$"""
)
_TELLS_TO_RUN = (
    r"(?i)\b(?:run(?:ning)?|use|execute|type|call|invoke"
    r"|(?:run|test|build|lint|format|check|install|start)s?\b[^.]{0,60} (?:with|via|using)):? $"
)
_WARNS_BEFORE = (
    r"(?i)(?:\b(?:never|not|no|avoid|instead of|rather than|bare|plain|broken|wrong)\b"
    r"|n['’]t\b)(?! (?:forget|skip|omit|commit|push|merge|finish))(?:[^.,;]|\.\w){0,30}$|[❌✗🚫]"
)
_WARNS_AFTER = (
    r"(?i)[^`]{0,100}?`?(?: (?:\w+ly|alone|itself|by itself|on its own|here|always|will|command))*"
    r" (?:fails?\b|crashes|hangs|errors out|(?:does|do|is|are|will|wo|can) ?n[o'’]?t\b"
    r"|no longer|is (?:broken|missing|deprecated|unavailable|blocked|disabled))"
)
_CONDITION = r"(?i)\b(?:if|when|unless|until|sure|ensure|check that)\b[^.,;]*$"
_WARNING_HEADING = r"(?i)[#*\s]*(?:never|don['’]?ts?|do not|avoid|what not)\b[\w ]{0,20}[:*\s]*"


class Cause(Struct, frozen=True):
    path: str  # Relative to the project when it is inside it.
    line: int
    text: str  # From the person's file, so it is quoted as data.

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class _Line(NamedTuple):
    path: str
    number: int
    text: str
    is_prose: bool


class Sources:
    """The files of a project, and of the person, that tell Claude what to do."""

    def __init__(self, project: str) -> None:
        self._project = project
        self._texts = {}  # By the path that each is cited with.
        self.is_complete = os.access(project, os.R_OK | os.X_OK)
        for path in files_to_search(project):
            cited_as = os.path.relpath(path, project) if paths.is_within(path, project) else path
            try:
                if os.path.getsize(path) <= _LARGEST_FILE:
                    self._texts[cited_as] = files.read_text(path)
            except OSError:
                self.is_complete = False

    def telling_to_run(self, command: str, blamed: str = "", worked: str = "") -> list[Cause]:
        """Return the first few lines that give a command in the form that fails.

        `blamed` is the word that its error names, and `worked` the command that got past it.
        """
        steps = syntax.parse(command)
        failed = next((step for step in steps if blamed in step.written), steps and steps[-1])
        if not failed or not (words := _without_assignments(failed.words)):
            return []
        added = _added(command, worked)

        def gives_it(line: _Line) -> bool:
            return any(
                _is_given(line, mention, failed, blamed)
                for mention in _mentions(line.text, words[0], added)
            )

        return self._cite(words[0], gives_it)

    def telling_to_use(self, name: str) -> list[Cause]:
        """Return the first few lines that name a skill, an agent or a tool as one."""
        escaped = re.escape(name)
        named = rf"(?<![\w/.])/{escaped}(?![\w/:-])|\b{escaped}`? (?:skill|agent|tool)\b"

        def names_it(line: _Line) -> bool:
            matches = re.finditer(named, line.text)
            return any(not _warns_off(line.text, match.start()) for match in matches)

        return self._cite(name, names_it)

    def still_names(self, command: str, worked: str = "") -> bool:
        """Return whether the instructions name a command in any words, other than to warn of it."""
        step = syntax.main_step(syntax.parse(command))
        if not step or not (words := _without_assignments(step.words)):
            return False
        named, added = set(_what_runs(step)), _added(command, worked)

        def names_it(line: _Line) -> bool:
            is_read_unasked = line.path.endswith(".md") and line.path not in _FOR_PEOPLE
            has_words = named <= set(_tokens(line.text))
            return is_read_unasked and has_words and any(_mentions(line.text, words[0], added))

        return bool(self._cite(words[0], names_it))

    def _cite(self, literal: str, fits: Callable[[_Line], bool]) -> list[Cause]:
        causes = [
            Cause(path, line.number, masked_line(line.text, 160))
            for path, text in self._texts.items()
            if literal in text
            for line in _lines(path, text)
            if literal in line.text and fits(line) and not self._is_of_a_fix(line)
        ]
        return causes[:_MOST_CAUSES]

    def _is_of_a_fix(self, line: _Line) -> bool:
        return line.is_prose and line.text.strip() in self._added_by_fixes

    @cached_property
    def _added_by_fixes(self) -> set[str]:
        """The lines that our own fixes wrote. A model words them, so no rule knows them all."""
        options = ("--grep=^ *Signals-Fix: ", "--format=", "-p", "-U0", "--no-ext-diff",
                   "--no-textconv", "--no-color")  # fmt: skip
        deadline = time.monotonic() + _SECONDS_FOR_GIT
        changes = git.ask(self._project, deadline, "log", *options) or ""
        return {line[1:].strip() for line in changes.split("\n") if line.startswith("+")}


def files_to_search(project: str) -> list[str]:
    if not os.path.isdir(project):
        return []
    shapes_of_names = [
        *(os.path.join(glob.escape(project), name) for name in _INSTRUCTIONS),
        *(os.path.join(glob.escape(project), ".claude", name) for name in _FOR_CLAUDE),
        *(os.path.join(glob.escape(paths.claude_dir()), name) for name in ("*.md", *_FOR_CLAUDE)),
        *(os.path.join(glob.escape(project), name) for name in _OTHERS),
    ]
    found = (path for name in shapes_of_names for path in sorted(glob.glob(name)))
    unique = {os.path.realpath(path): path for path in reversed(list(found))}
    in_order = [path for path in reversed(unique.values()) if "/node_modules/" not in path]
    return list(filter(os.path.isfile, in_order))[:_MOST_FILES]


def _lines(path: str, text: str) -> Iterator[_Line]:
    """Yield the lines that could tell Claude to run something.

    What Signals wrote is left out: it names a command in order to warn of it.
    """
    is_markdown = path.endswith(".md")
    language: str | None = None  # Of the code block that is open.
    in_our_block = under_warning = False
    for number, whole in enumerate(text.split("\n"), 1):
        line = whole[:_LONGEST_LINE]
        bare = line.strip()
        is_prose = is_markdown and language is None
        if "<!-- signals" in whole and (mark := re.search(_OUR_MARK, whole)):
            in_our_block = mark[1] == "start" if mark[1] else in_our_block
        elif is_markdown and bare.startswith(("```", "~~~")):
            language = bare.strip("`~ ").partition(" ")[0].lower() if is_prose else None
        elif is_prose and (bare.startswith("#") or bare.endswith((":", "**"))):
            under_warning = bool(re.fullmatch(_WARNING_HEADING, bare))
            if not (in_our_block or under_warning):
                yield _Line(path, number, line, is_prose)
        elif not (in_our_block or under_warning):
            is_command = (language or "") in _SHELL_BLOCKS and not bare.startswith(("#", "//"))
            if is_prose or is_command:
                yield _Line(path, number, line, is_prose)


def _mentions(line: str, program: str, added: list[str]) -> Iterator[re.Match[str]]:
    """Yield each place where a line names a program, but with no warning, launcher or remedy."""
    if added and set(added) <= set(_tokens(line)):
        return
    for match in re.finditer(rf"(?<![\w/.-]){re.escape(program)}(?![\w/-]|[.:]\w)", line):
        before = line[: match.start()].rpartition("`")[2]
        last_two = before.split()[-2:]
        is_launched = " ".join(last_two) in programs.TWO_WORD_WRAPPERS or any(
            word in programs.WRAPPERS or word == "-m" for word in last_two[-1:]
        )
        span = before + line[match.start() :].partition("`")[0]
        has_remedy = bool(added) and added[0] in _tokens(span)
        if not (is_launched or has_remedy or _warns_off(line, match.start())):
            yield match


def _warns_off(line: str, start: int) -> bool:
    before = line[:start]
    if re.search(_WARNS_BEFORE, before):
        return True
    return bool(re.match(_WARNS_AFTER, line[start:])) and not re.search(_CONDITION, before)


def _is_given(line: _Line, mention: re.Match[str], failed: syntax.Step, blamed: str) -> bool:
    """Return whether what starts at the mention is the failing command, as one to be run."""
    before, rest = line.text[: mention.start()], line.text[mention.start() :]
    rest = re.split(r"`|[,.] ", rest)[0]
    if re.match(r'[^\s"]+" *:', rest):  # A key in JSON, such as a dependency.
        return False
    step = syntax.parse(rest.rstrip("\"',.:;!* "))[0]
    is_code = not line.is_prose or before.count("`") % 2 or re.fullmatch(r"( {4}|\t)\s*", before)
    if is_code:
        is_a_command = bool(re.search(_STARTS_A_COMMAND, before))
    else:
        has_own_argument = any(word in failed.words for word in step.words[1:2])
        is_a_command = has_own_argument or bool(re.search(_TELLS_TO_RUN, before))
    return is_a_command and _is_same(step, failed, blamed)


def _is_same(step: syntax.Step, failed: syntax.Step, blamed: str) -> bool:
    if blamed == _without_assignments(failed.written)[0]:
        return True
    if blamed not in failed.written:
        named = _what_runs(failed)
        return _what_runs(step)[: len(named)] == named
    is_blamed_there = blamed.partition("=")[0] in (word.partition("=")[0] for word in step.written)
    is_same_program = step.program == failed.program or blamed in failed.program.split()
    return is_blamed_there and is_same_program


def _what_runs(step: syntax.Step) -> list[str]:
    """Return the words that make it this command: launchers, program, subcommand and script."""
    launchers = _without_assignments(step.words[: len(step.words) - len(step.unwrapped)])
    named = step.program.split()
    operands = [word for word in step.unwrapped if word[:1] != "-" and "…" not in word]
    if step.program in programs.NEVER_CHECKS and len(named) == 1:  # Such as `cat`.
        return [*launchers, *operands]
    takes_script = bool(re.fullmatch(_INTERPRETER, step.program)) or named[1:] == ["run"]
    rest = [word for word in operands[1:] if word not in named]
    return [*launchers, *operands[:1], *named[1:], *(rest[:1] if takes_script else ())]


def _added(command: str, worked: str) -> list[str]:
    """Return the words that the remedy adds."""
    had = set(_tokens(command))
    return [word for word in _tokens(worked) if word not in had]


def _tokens(text: str) -> list[str]:
    return [word.rstrip(".:") for word in re.findall(r"""[^\s`"',;()&|*]+""", text)]


def _without_assignments(words: list[str]) -> list[str]:
    return [word for word in words if not syntax.is_assignment(word)]
