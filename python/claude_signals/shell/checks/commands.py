"""Find the test, lint and build runs in a command line, from its words alone."""

from __future__ import annotations

import re
from functools import lru_cache

from claude_signals.shell import programs, syntax
from claude_signals.shell.checks.runners import RUNNERS
from claude_signals.shell.checks.runners.others import OTHER_LINTERS
from claude_signals.shell.checks.runners.row import BUILD, LINT, TEST, Runner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Final, Literal

    from claude_signals.shell.checks.runners.row import CheckKind

    PromisedKind = CheckKind | Literal["any", ""]  # What a command's words promise.

ANY: Final = "any"  # The kind of a script such as `ci`: its output has to tell.

_KINDS: dict[str, PromisedKind] = {
    **dict.fromkeys(("test", "tests", "spec", "e2e", "coverage", "cov", "unit"), TEST),
    **dict.fromkeys(("lint", "typecheck", "types", "vet", "clippy", "checkstyle", "detekt"), LINT),
    **dict.fromkeys(("build", "compile", "assemble", "package"), BUILD),
    **dict.fromkeys(("check", "checks", "ci", "verify", "validate", "precommit"), ANY),
}  # fmt: skip
_STATIC = frozenset(
    ("type", "format", "fmt", "style", "spotless", "ktlint")
)  # To check these is to lint.
_CHORES = frozenset(("install", "setup", "clean", "watch", "dev", "serve", "deploy", "seed"))
_FILLERS = frozenset(("run", "all", "sh", "ps", "py"))
_NO_RUN = frozenset((
    "--version", "-V", "-version", "--help", "-h", "--init", "--collect-only", "--co", "--list",
    "-list", "--listTests", "--showConfig", "--print-config", "--dry-run", "--watch",
    "--markers", "--fixtures",
))  # fmt: skip
_VALUE_OPTIONS = frozenset((
    "-C", "-f", "-F", "-w", "-d", "--prefix", "--cwd", "--dir", "--filter", "--workspace",
    "workspace", "--directory", "--justfile",
))  # fmt: skip
_NOISE = frozenset((
    "-v", "-vv", "-vvv", "-q", "-qq", "-s", "--verbose", "--quiet", "--silent", "--no-header",
    "--color", "--no-color", "--pretty", "--tb", "--reporter", "--nocapture", "-count", "--",
))  # fmt: skip
_MANAGING = frozenset((
    "install", "i", "ci", "uninstall", "add", "remove", "update", "list", "ls", "search", "show",
    "view", "why", "logs",
))  # fmt: skip
_SUFFIXES = (".exe", ".cmd", ".bat", ".js")
_MOST_WORDS = 100


class CheckCommand:
    """One step that is a check. Without a `kind` it is one only if a runner shows in its output."""

    __slots__ = ("key", "kind", "name", "runner")

    def __init__(
        self, name: str, kind: PromisedKind, words: list[str], runner: Runner | None = None
    ):
        self.name = name
        self.kind = kind
        self.key = " ".join([word for word in words if word.partition("=")[0] not in _NOISE])
        self.runner = runner  # None for a script, which may start any runner.


@lru_cache(maxsize=512)
def runs_of(command: str) -> tuple[tuple[syntax.Step, CheckCommand | None], ...]:
    """Every step, with the check that it runs. Empty when none runs one."""
    if programs.NEVER_CHECKS.issuperset([step.program for step in syntax.parse(command)]):
        return ()
    steps = [(step, _check_in(words)) for step, words in _steps(command)]
    return tuple(steps) if any(run for _, run in steps) else ()


def _steps(command: str) -> list[tuple[syntax.Step, list[str]]]:
    steps = []
    for step in syntax.parse(command):
        words = step.unwrapped[:_MOST_WORDS]
        if len(words) > 2 and program_of(words[0]) in programs.SHELLS and _is_inline(words[-2]):
            inner = _steps(words[-1])
            if inner:
                last, last_words = inner.pop()
                steps += [*inner, (syntax.Step(last.written, step.then), last_words)]
        else:
            steps.append((step, words))
    return steps


def _is_inline(option: str) -> bool:
    return option.lower() in ("-c", "-lc", "-ec", "-ic", "-command", "/c", "//c")


@lru_cache(maxsize=512)
def program_of(word: str) -> str:
    name = word.rpartition("/")[2].rpartition("\\")[2].lower()
    return name.rpartition(".")[0] if name.endswith(_SUFFIXES) else name.partition("@")[0]


def _check_in(words: list[str], wrapped: bool = False) -> CheckCommand | None:
    if not words:
        return None
    program, rest = program_of(words[0]), words[1:]
    if program == "git":
        key = syntax.program_key(["git", *rest])
        return CheckCommand(key, "", [key]) if key in programs.GIT_HOOKS else None
    if program in programs.NEVER_CHECKS or not _NO_RUN.isdisjoint(rest):
        return None
    if program.startswith("python") or program in ("py", "coverage"):
        return _check_in(rest[rest.index("-m") + 1 :] if "-m" in rest[:3] else rest, True)
    if any(_has_words(rest, needed) for needed in _other_linters().get(program, ())):
        return CheckCommand(program, LINT, [program, *rest])
    if program in programs.PACKAGE_MANAGERS:
        return _direct(program, rest) or _package_script(program, rest)
    if program in _runners_by_program():
        return _direct(program, rest) or _check_in(_hosted(program, rest), True)
    if program in programs.TASK_RUNNERS:
        return _task(program, rest)
    if program in programs.TOOLCHAINS and (run := _toolchain(program, rest)):
        return run
    return _script(program, words) or (None if wrapped else _behind_wrapper(rest))


@lru_cache(maxsize=1)
def _runners_by_program() -> dict[str, list[tuple[list[str], Runner]]]:
    rows: dict[str, list[tuple[list[str], Runner]]] = {}
    for runner in RUNNERS:
        for command in runner.commands:
            program, *needed = command.split()
            rows.setdefault(program, []).append((needed, runner))
    return rows


@lru_cache(maxsize=1)
def _other_linters() -> dict[str, list[list[str]]]:
    rows: dict[str, list[list[str]]] = {}
    for program, *needed in map(str.split, OTHER_LINTERS):
        rows.setdefault(program, []).append(needed)
    return rows


def has_no_summary(runner: str) -> bool:
    """Whether it is a linter that prints only its findings, and tells the rest by its exit code."""
    return runner in _other_linters()


def _has_words(rest: list[str], needed: list[str]) -> bool:
    """Whether the arguments have this subcommand and these flags."""
    return all(word in (rest if word[0] == "-" else _operands(rest)[:1]) for word in needed)


def _direct(program: str, rest: list[str]) -> CheckCommand | None:
    for needed, runner in _runners_by_program().get(program, ()):
        if _has_words(rest, needed):
            kind = _kind_asked_of(runner, rest)
            return CheckCommand(runner.name, kind, [program, *rest], runner) if kind else None
    return None


def _kind_asked_of(runner: Runner, rest: list[str]) -> PromisedKind:
    """Most runners do one thing. The others are told which by their arguments."""
    if runner.name in ("maven", "gradle"):
        return _goal_kind(rest)
    if runner.name == "xcodebuild":
        if any(word.startswith(("-show", "-resolve", "-export", "-download")) for word in rest):
            return ""
        return TEST if {"test", "test-without-building"} & set(rest) else BUILD
    if runner.name in ("tox", "nox"):
        if not {"-l", "-a", "list", "config", "--notest"}.isdisjoint(rest):
            return ""
        return _kind_of(" ".join(_operands(rest)[:2])) or ANY
    return runner.kind


def _hosted(program: str, rest: list[str]) -> list[str]:
    """What `go tool gotestsum` or `node --inspect node_modules/.bin/jest` starts."""
    operands = _operands(rest)
    if program == "go" and operands[:1] in (["tool"], ["run"]):
        operands = operands[1:]
    elif program != "node":
        return []
    return rest[rest.index(operands[0]) :] if operands else []


def _goal_kind(rest: list[str]) -> PromisedKind:
    kinds = {BUILD if goal == "install" else _kind_of(goal) for goal in _operands(rest)}
    if TEST in kinds or ANY in kinds:
        return TEST
    if LINT in kinds:
        return LINT
    return BUILD if BUILD in kinds else ""


def _operands(words: list[str]) -> list[str]:
    """The words that are neither options nor their values."""
    return [
        word
        for before, word in zip(["", *words], words)
        if not word.startswith(("-", "+")) and _VALUE_OPTIONS.isdisjoint((before, word))
    ]


def _package_script(program: str, rest: list[str]) -> CheckCommand | None:
    if program == "pnpm":
        rest = [word for word in rest if word != "-w"]  # Unlike npm's, it takes no value.
    operands = _operands(rest)
    position = 1 if operands[:1] in (["run"], ["run-script"], ["exec"]) else 0
    if len(operands) <= position or operands[0] in _MANAGING:
        return None
    script = operands[position]
    before, after = rest[: rest.index(script)], rest[rest.index(script) + 1 :]
    known = script in _runners_by_program() or script in programs.TASK_RUNNERS
    if known and (run := _check_in([script, *after], True)):
        return run
    script = "test" if script == "t" else script
    options = [word for word in before if word not in ("run", "run-script")]
    return CheckCommand(script, _kind_of(script), [program, *options, "run", script, *after])


def _task(program: str, rest: list[str]) -> CheckCommand | None:
    targets = [word for word in _operands(rest) if "=" not in word and not word.isdigit()]
    if targets[:1] in (["run"], ["r"]):
        targets = targets[1:]
    elif program == "mise":  # Without `run`, the first word may be a command of its own.
        targets, rest = [word for word in targets[:1] if _kind_of(word)], ["run", *rest]
    for target in targets:
        if kind := _kind_of(target):
            return CheckCommand(target, kind, [program, *rest])
    if program in ("make", "gmake") and targets in ([], ["all"]):
        return CheckCommand(program, BUILD, [program, *rest])
    if not targets or targets[0] in _MANAGING:
        return None
    return CheckCommand(targets[0], "", [program, *rest])


def _toolchain(program: str, rest: list[str]) -> CheckCommand | None:
    subcommand = next((word for word in _operands(rest) if word != "task"), "")
    kind = _KINDS.get(subcommand)
    return CheckCommand(f"{program} {subcommand}", kind, [program, *rest]) if kind else None


def _script(program: str, words: list[str]) -> CheckCommand | None:
    """The check that a script is: `run-tests.sh`, or `build_index.py` if a runner shows."""
    if program in programs.TEST_DRIVERS:
        return CheckCommand(program, TEST, [program, *words[1:]])
    is_file = "/" in words[0] or program.endswith((".sh", ".ps1", ".py"))
    kind = _kind_of(program) if is_file else ""
    if not kind:
        return None
    is_plain = all(word in _KINDS or word in _FILLERS for word in _words_of(program))
    return CheckCommand(
        program, kind if is_plain else "", [words[0].removeprefix("./"), *words[1:]]
    )


def _behind_wrapper(rest: list[str]) -> CheckCommand | None:
    """The check among the arguments of an unknown program.

    Right after that program, it is taken at its word. Further on, as in
    `docker compose exec app pytest`, its output has to bear it out.
    """
    for index, word in enumerate(rest[:12]):
        if word in _MANAGING or word in programs.MENTION_PROGRAMS:
            break
        if run := _check_in(syntax.unwrap(rest[index:]), True):
            if index and rest[index - 1] != "--":
                run.kind = ""
            return run
    return None


def _words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"e2e|[A-Z]?[a-z]+", name)]


@lru_cache(maxsize=256)
def _kind_of(name: str) -> PromisedKind:
    """What the name of a script promises: `test:unit`, `run-tests.sh`, `compileJava`."""
    words = _words_of(name)
    if not _CHORES.isdisjoint(words):
        return ""
    kinds = [kind for word in words if (kind := _KINDS.get(word))]
    if not kinds:
        return ""
    vague: PromisedKind = ANY if _STATIC.isdisjoint(words) else LINT
    return next((kind for kind in kinds if kind != ANY), vague)
