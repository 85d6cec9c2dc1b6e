"""Find the test, lint and build runs in a command line, from its words alone."""

from __future__ import annotations

import re
from functools import lru_cache

from claude_signals.detect import shell
from claude_signals.detect.runners import BUILD, LINT, RUNNERS, TEST, Runner

ANY = "any"  # The kind of a script such as `ci`: its output has to tell.

_KINDS = {
    **dict.fromkeys(("test", "tests", "spec", "e2e", "coverage", "cov", "unit", "tox", "nox"), TEST),
    **dict.fromkeys(("lint", "typecheck", "types", "type", "vet", "clippy"), LINT),
    **dict.fromkeys(("build", "compile", "assemble", "package"), BUILD),
    **dict.fromkeys(("check", "checks", "ci", "verify", "validate", "precommit"), ANY),
}  # fmt: skip
_CHORES = frozenset(("install", "setup", "clean", "watch", "dev", "serve", "deploy", "seed"))
_PACKAGE_MANAGERS = frozenset(("npm", "pnpm", "yarn", "bun", "deno", "composer"))
_TASK_RUNNERS = frozenset((
    "make", "gmake", "just", "mise", "task", "turbo", "nx", "lerna", "rake", "mage", "poe",
))  # fmt: skip
# Their subcommand says what they do: `swift test`, `next build`.
_TOOLCHAINS = frozenset((
    "swift", "mix", "zig", "bazel", "sbt", "flutter", "dart", "next", "nuxt", "astro", "ng",
    "rails", "hatch", "xcodebuild", "cabal", "stack",
))  # fmt: skip
_SHELLS = frozenset(("sh", "bash", "zsh", "pwsh", "powershell", "cmd"))
# A runner's name among their arguments is data.
_NEVER_WRAPPERS = frozenset((
    "ack", "ag", "alias", "apt", "awk", "bat", "brew", "cat", "cd", "chmod", "code", "command",
    "cp", "curl", "diff", "du", "echo", "egrep", "fd", "file", "find", "for", "gh", "git", "grep",
    "hash", "head", "help", "info", "jq", "killall", "less", "ln", "ls", "man", "mkdir", "mv",
    "open", "pgrep", "pidof", "pip", "pkill", "printf", "pushd", "rg", "rm", "sed", "stat", "tail",
    "tee", "touch", "tree", "type", "wc", "where", "whereis", "which", "findstr", "select-string",
    "get-command", "write-host",
))  # fmt: skip
_NO_RUN = frozenset((
    "--version", "-V", "-version", "--help", "-h", "--init", "--collect-only", "--co", "--list",
    "-list", "--listTests", "--showConfig", "--print-config", "--dry-run", "--watch",
))  # fmt: skip
_VALUE_OPTIONS = frozenset((
    "-C", "-f", "-F", "-w", "-d", "--prefix", "--cwd", "--dir", "--filter", "--workspace",
    "workspace", "--directory", "--justfile",
))  # fmt: skip
_NOISE = frozenset((
    "-v", "-vv", "-vvv", "-q", "-qq", "-s", "--verbose", "--quiet", "--silent", "--no-header",
    "--color", "--no-color", "--pretty", "--tb", "--reporter", "--nocapture", "-count", "--",
))  # fmt: skip
_SUFFIXES = (".exe", ".cmd", ".bat")


class Run:
    """One step that is a check. Without a `kind` it is one only if a runner shows in its output."""

    __slots__ = ("key", "kind", "name", "runner")

    def __init__(self, name: str, kind: str, words: list[str], runner: Runner | None = None):
        self.name = name
        self.kind = kind
        self.key = " ".join([word for word in words if word.partition("=")[0] not in _NOISE])
        self.runner = runner  # None for a script, which may start any runner.


@lru_cache(maxsize=512)
def runs_of(command: str) -> tuple[tuple[shell.Step, Run | None], ...]:
    """Every step, with the check that it runs. Empty when none runs one."""
    steps = [(step, _run_of(words)) for step, words in _steps(command)]
    return tuple(steps) if any(run for _, run in steps) else ()


def _steps(command: str) -> list[tuple[shell.Step, list[str]]]:
    steps = []
    for step in shell.parse(command):
        words = shell.unwrap(step.words)
        if len(words) > 2 and program_of(words[0]) in _SHELLS and _is_inline(words[-2]):
            inner = _steps(words[-1])
            if inner:
                last, last_words = inner.pop()
                steps += [*inner, (shell.Step(last.written, step.then), last_words)]
        else:
            steps.append((step, words))
    return steps


def _is_inline(option: str) -> bool:
    return option.lower() in ("-c", "-lc", "-ec", "-ic", "-command", "/c", "//c")


def program_of(word: str) -> str:
    name = word.rpartition("/")[2].rpartition("\\")[2].lower()
    return name[:-4] if name.endswith(_SUFFIXES) else name.partition("@")[0]


def _run_of(words: list[str], wrapped: bool = False) -> Run | None:
    if not words:
        return None
    program, rest = program_of(words[0]), words[1:]
    if program == "git":
        key = shell.program_key(words)
        return Run(key, "", [key]) if key in ("git commit", "git push") else None  # Their hooks.
    if program in _NEVER_WRAPPERS or not _NO_RUN.isdisjoint(rest):
        return None
    if program.startswith("python") or program in ("py", "coverage"):
        return _run_of(rest[rest.index("-m") + 1 :] if "-m" in rest[:3] else rest, True)
    if run := _direct(program, rest):
        return run
    if program in _PACKAGE_MANAGERS:
        return _package_script(program, rest)
    if program in _TASK_RUNNERS or program in _TOOLCHAINS:
        return _task(program, rest)
    if program in ("docker", "podman", "docker-compose"):
        return _in_container(rest)
    if program in _rows():
        return None
    if program in ("tox", "nox", "ctest", "phpunit"):
        return Run(program, TEST, [program, *rest])
    if _is_script(words[0]) and (kind := _kind_of(program)):
        return Run(program, kind, [words[0].removeprefix("./"), *rest])
    return None if wrapped else _run_of(shell.unwrap(rest), True)


@lru_cache(maxsize=1)
def _rows() -> dict[str, list[tuple[list[str], Runner]]]:
    rows: dict[str, list[tuple[list[str], Runner]]] = {}
    for runner in RUNNERS:
        for command in runner.commands:
            program, *needed = command.split()
            rows.setdefault(program, []).append((needed, runner))
    return rows


def _direct(program: str, rest: list[str]) -> Run | None:
    for needed, runner in _rows().get(program, ()):
        subcommand = _operands(rest)[:1]
        if all(word in (rest if word[0] == "-" else subcommand) for word in needed):
            kind = _goal_kind(rest) if runner.name in ("maven", "gradle") else runner.kind
            return Run(runner.name, kind, [program, *rest], runner) if kind else None
    return None


def _goal_kind(rest: list[str]) -> str:
    kinds = {BUILD if goal == "install" else _kind_of(goal) for goal in _operands(rest)}
    return TEST if ANY in kinds else next((k for k in (TEST, LINT, BUILD) if k in kinds), "")


def _operands(words: list[str]) -> list[str]:
    """The words that are neither options nor their values."""
    return [
        word
        for before, word in zip(["", *words], words)
        if not word.startswith(("-", "+")) and _VALUE_OPTIONS.isdisjoint((before, word))
    ]


def _package_script(program: str, rest: list[str]) -> Run | None:
    operands = _operands(rest)
    explicit = operands[:1] in (["run"], ["run-script"], ["task"], ["exec"])
    if len(operands) <= explicit or (operands[0] == "ci" and program != "pnpm"):
        return None
    script = operands[explicit]
    before, after = rest[: rest.index(script)], rest[rest.index(script) + 1 :]
    if script in _rows() or script in _TASK_RUNNERS:
        return _run_of([script, *after], True)
    kind = TEST if script == "t" else _kind_of(script)
    if not kind and not explicit:
        return None
    options = [word for word in before if word not in ("run", "run-script")]
    return Run(script, kind, [program, *options, script, *after])


def _task(program: str, rest: list[str]) -> Run | None:
    targets = [word for word in _operands(rest) if "=" not in word and not word.isdigit()]
    explicit = targets[:1] in (["run"], ["r"])
    targets = targets[explicit:]
    if program in _TOOLCHAINS or (program == "mise" and not explicit):
        targets = targets[:1]
    words = [program, *(word for word in rest if word != "run")]
    for target in targets:
        if kind := _kind_of(target):
            return Run(target, kind, words)
    if program in ("make", "gmake") and targets in ([], ["all"]):
        return Run(program, BUILD, words)
    if not targets or program in _TOOLCHAINS or (program == "mise" and not explicit):
        return None
    return Run(targets[0], "", words)


def _in_container(rest: list[str]) -> Run | None:
    if "run" not in rest and "exec" not in rest:
        return None
    for index in range(2, min(len(rest), 20)):
        if rest[index] in _NEVER_WRAPPERS:
            break
        if run := _run_of(shell.unwrap(rest[index:]), True):
            return run
    return None


def _is_script(word: str) -> bool:
    return "/" in word or word.endswith((".sh", ".ps1", ".py"))


@lru_cache(maxsize=256)
def _kind_of(name: str) -> str:
    """What the name of a script promises: `test:unit`, `run-tests.sh`, `compileJava`."""
    words = [word.lower() for word in re.findall(r"e2e|[A-Z]?[a-z]+", name)]
    if not _CHORES.isdisjoint(words):
        return ""
    kinds = [kind for word in words if (kind := _KINDS.get(word))]
    return next((kind for kind in kinds if kind != ANY), ANY if kinds else "")
