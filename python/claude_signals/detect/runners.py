"""The runners that Signals knows: how each is started, and the lines that give its verdict.

To add one, write a row here and put its real output in tests/samples/checks/.
"""

from __future__ import annotations

TEST = "test"
LINT = "lint"
BUILD = "build"

# What a line says.
FAILED = "failed"  # A summary.
PASSED = "passed"  # A summary.
PROBLEM = "problem"  # A diagnostic, which shows a failure when a pipe cut the summary off.
DETAIL = "detail"  # Names a test or a file, but shows a failure only beside one of the above.
STARTED = "started"  # A banner.
NOT_RUN = "not_run"  # The runner was never reached.


class Runner:
    """`commands` lists a program, with any subcommand and flag that make the run a check.

    Each other argument maps a substring, which is cheap to find, to the expression that a line
    holding it must start with. The groups `name` and `file` say what failed.
    """

    __slots__ = ("also", "commands", "kind", "lines", "name")

    def __init__(
        self, name: str, kind: str, commands: str, also: str = "", **lines: dict[str, str]
    ) -> None:
        self.name = name
        self.kind = kind
        self.commands = commands.split(", ") if commands else []
        self.also = also.split(", ") if also else []  # Runners whose lines this one passes on.
        self.lines = lines


_FILE = r"(?P<file>(?:[A-Za-z]:)?[^\s:(]+)"
_SCRIPT = r"(?P<file>\S+\.[cm]?[jt]sx?)"
_PYTHON = r"(?P<file>\S+\.pyi?)"
_SOME = r"[1-9]\d*"
_PYTEST_END = r"(?:, \d+ [a-z ]+)* in [\d.]+ ?s"

# fmt: off
RUNNERS = (
    # Python
    Runner(
        "pytest", TEST, "pytest, py.test",
        failed={
            " failed": rf"(?:=+ )?{_SOME} failed{_PYTEST_END}",
            " error": rf"(?:=+ )?(?:\d+ [a-z]+, )*{_SOME} errors?{_PYTEST_END}",
        },
        passed={" passed": rf"(?:=+ )?\d+ passed{_PYTEST_END}"},
        problem={
            "FAILED": rf"(?:\[gw\d+\] \[ *\d+%\] )?FAILED (?P<name>{_PYTHON}::.+?)(?: - |$)",
            " FAILED": rf"(?P<name>{_PYTHON}::.+?) FAILED",
            "ERROR ": rf"ERROR (?P<name>{_PYTHON}(?:::.+?)?)(?: - |$)",
            "= FAILURES =": r"=+ FAILURES =+$",
            "= ERRORS =": r"=+ ERRORS =+$",
            "while loading conftest": r"ImportError while loading conftest",
        },
        started={"session starts": r"=+ test session starts"},
    ),
    Runner(
        "unittest", TEST, "unittest, manage.py test, django-admin test",
        failed={"FAILED (": r"FAILED \((?:failures|errors)=\d"},
        passed={"OK": r"OK(?: \((?:skipped|expected failures)=.*\))?$"},
        problem={": test": r"(?:FAIL|ERROR): (?P<name>test\w* \([\w.]+\))"},
    ),
    Runner(
        "mypy", LINT, "mypy, dmypy run",
        failed={"Found ": r"Found \d+ errors? in \d+ files? \("},
        passed={"Success: ": r"Success: no issues found"},
        problem={": error: ": rf"{_PYTHON}:\d+(?::\d+)?: error: (?P<name>.+)"},
    ),
    Runner(
        "ruff", LINT, "ruff check, ruff format --check, ruff format --diff",
        failed={
            "Found ": rf"Found \d+ errors?(?: \(\d+ fixed, {_SOME} remaining\))?\.$",
            "be reformatted": r"\d+ files? would be reformatted",
            "fixable with": r"\[\*\] \d+ fixable with",
            "No fixes available": r"No fixes available \(",
        },
        passed={
            "All checks passed": r"All checks passed!",
            " 0 remaining": r"Found \d+ errors? \(\d+ fixed, 0 remaining\)",
            "already formatted": r"\d+ files? already formatted",
        },
        problem={
            ".py:": rf"{_PYTHON}:\d+:\d+: (?P<name>[A-Z]+\d+):? ",
            "--> ": rf" *--> {_PYTHON}:\d+:\d+$",
            "Would reformat: ": r"Would reformat: (?P<file>.+)",
        },
        detail={"": r"(?P<name>[A-Z]{1,5}\d{3,4}) \S"},
    ),
    Runner("flake8", LINT, "flake8, pycodestyle", also="ruff"),
    Runner(
        "pylint", LINT, "pylint", also="ruff",
        passed={"rated at": r"Your code has been rated at 10\.00/10"},
    ),
    Runner(
        "black", LINT, "black --check", also="ruff",
        passed={"left unchanged": r"\d+ files? would be left unchanged"},
        problem={"would reformat ": r"would reformat (?P<file>.+)"},
    ),
    Runner(
        "pyright", LINT, "pyright, basedpyright",
        failed={" error": rf"{_SOME} errors?, \d+ warnings?, \d+ (?:information|note)"},
        passed={"0 errors": r"0 errors, \d+ warnings?, \d+ (?:information|note)"},
        problem={" - error: ": rf" *{_PYTHON}:\d+:\d+ - error: (?P<name>.+)"},
    ),
    Runner(
        "ty", LINT, "ty check",
        passed={"All checks passed": r"All checks passed!"},
        problem={"error[": r"(?:\S+:\d+:\d+: )?error\[(?P<name>[a-z-]+)\]"},
        detail={"--> ": rf" *--> {_PYTHON}:\d+:\d+$"},
        started={" diagnostic": r"Found \d+ diagnostics?$"},
    ),
    # JavaScript and TypeScript
    Runner(
        "vitest", TEST, "vitest",
        failed={
            " failed": rf" *(?:Test Files|Tests)  +{_SOME} failed",
            "Errors  ": rf" *Errors  {_SOME} errors?$",
        },
        passed={" passed": r" *(?:Test Files|Tests)  +\d+ passed"},
        problem={
            "FAIL  ": rf" *FAIL  (?:\|?[\w@/-]+\|? +)?(?P<name>{_SCRIPT}(?: > .+|(?= \[)))",
            " failed": rf" *❯ (?:\S+ +)?{_SCRIPT} \(\d+ tests? \| {_SOME} failed",
            "⎯ Failed ": r"⎯+ Failed (?:Tests|Suites) \d",
        },
        started={"RUN ": r" *RUN +v\d+\.\d"},
    ),
    Runner(
        "jest", TEST, "jest, react-scripts test",
        failed={" failed, ": rf"(?:Tests|Test Suites): +{_SOME} failed, "},
        passed={" passed, ": r"(?:Tests|Test Suites): +(?:\d+ (?:skipped|todo), )*\d+ passed, "},
        problem={
            "FAIL ": rf" ?FAIL +(?:\S+ +)?{_SCRIPT}(?: \(.*\))?$",
            "● ": r"  ● (?P<name>.+ › .+|Test suite failed to run)",
        },
        detail={"● ": r"  ● (?!Console$)(?P<name>.+)"},
    ),
    Runner(
        "bun test", TEST, "bun test",
        failed={" fail": rf" *{_SOME} fail$"},
        passed={"0 fail": r" *0 fail$"},
        problem={
            "(fail) ": r"\(fail\) (?P<name>.+?)(?: \[[\d.]+m?s\])?$",
            "# Unhandled error": r"# (?P<name>Unhandled error between tests)",
        },
        detail={".test.": r" +at (?:.* \()?(?P<file>\S+\.test\.\w+):\d+:\d+\)?$"},
        started={"bun test v": r"bun test v\d", " across ": r"Ran \d+ tests? across \d+ file"},
    ),
    Runner(
        "mocha", TEST, "mocha",
        failed={" failing": rf"  {_SOME} failing$"},
        passed={" passing": r" *\d+ passing \(\d+m?s?\)$"},
    ),
    Runner(
        "playwright", TEST, "playwright test",
        failed={" failed": rf"  {_SOME} failed$"},
        passed={" passed (": r" *\d+ passed \([\d.]+(?:ms|s|m|h)\)$"},
        detail={" › ": rf" +\d+\) (?:\[.+?\] › )?{_SCRIPT}:\d+:\d+ › (?P<name>.+?)[ ─]*$"},
    ),
    Runner(
        "node --test", TEST, "node --test, tsx --test",
        failed={" fail ": rf"[#ℹ] fail {_SOME}$"},
        passed={" fail 0": r"[#ℹ] fail 0$"},
        problem={"not ok ": r" *not ok \d+ - (?!.*# TODO)(?P<name>.+)"},
        detail={"✖ ": r" *✖ (?P<name>.+) \([\d.]+ms\)$"},
    ),
    Runner(
        "tsc", LINT, "tsc, vue-tsc, tsgo",
        failed={"Found ": rf"Found {_SOME} errors?(?: in \d+ files\.$| in the same| in \S+:\d+$)"},
        problem={
            "error TS": r"(?:(?P<file>\S.*?)(?:\(\d+,\d+\):|:\d+:\d+ -) )?error (?P<name>TS\d+.*)",
        },
    ),
    Runner(
        "eslint", LINT, "eslint, next lint",
        failed={
            " problem": rf"✖ \d+ problems? \({_SOME} errors?",
            "too many warnings": r"ESLint found too many warnings",
        },
        passed={" problem": r"✖ \d+ problems? \(0 errors"},
        problem={"  error  ": r" *\d+:\d+ +error  (?:.*  )?(?P<name>\S.*)"},
        detail={"": r"(?P<file>(?:/|[A-Z]:\\)\S+\.(?:[cm]?[jt]sx?|vue|svelte))$"},
    ),
    Runner(
        "biome", LINT, "biome check, biome lint, biome ci",
        failed={
            "Found ": rf"Found {_SOME} errors?\.$",
            "were emitted": r" *[×✖] Some (?:errors|warnings) were emitted",
        },
        passed={"Checked ": r"Checked \d+ files? in \d"},
        problem={"Formatter would": r" *[×✖] Formatter would have printed"},
        detail={
            " ━━": rf"{_FILE}(?::\d+:\d+)? (?P<name>(?:lint|assist)/\S+|format|parse|organize\w+) ",
        },
    ),
    Runner(
        "oxlint", LINT, "oxlint",
        failed={" and ": rf"Found \d+ warnings? and {_SOME} errors?\."},
        passed={" and 0 errors": r"Found \d+ warnings? and 0 errors\."},
    ),
    Runner(
        "prettier", LINT, "prettier --check, prettier -c",
        failed={"Code style issues": r"\[warn\] Code style issues found"},
        passed={"Prettier code style": r"All matched files use Prettier code style"},
        detail={"[warn] ": r"\[warn\] (?P<file>\S+)$"},
    ),
    Runner(
        "vite", BUILD, "vite build",
        failed={"error during build": r"error during build:", "Build failed": r". Build failed in"},
        passed={"built in ": r"✓ built in \d"},
    ),
    # Go
    Runner(
        "go test", TEST, "go test, gotestsum", also="go build",
        failed={"FAIL": r"FAIL(?:$|\s+\S+\s+(?:[\d.]+s$|\[(?:build|setup) failed\]))"},
        passed={"ok  ": r"ok  \s*\S+\s+(?:[\d.]+s|\(cached\))", "PASS": r"PASS$"},
        problem={
            "--- FAIL: ": r"\s*--- FAIL: (?P<name>\S+)",
            "panic: ": r"(?P<name>panic: test timed out)",
            "DATA RACE": r"WARNING: (?P<name>DATA RACE)$",
        },
        detail={"_test.go:": r"\s+(?P<file>\S+_test\.go):\d+: "},
        started={"=== RUN": r"=== RUN   \w", "[no test files]": r"\?\s+\S+\s+\[no test files\]"},
    ),
    Runner(
        "golangci-lint", LINT, "golangci-lint run", also="go build",
        failed={" issues:": rf"{_SOME} issues:$"},
        passed={"0 issues.": r"0 issues\.$"},
        problem={".go:": r"(?P<file>\S+\.go):\d+(?::\d+)?: .* \((?P<name>[a-z][a-z0-9_]+)\)$"},
        detail={"* ": r"\* (?P<name>[a-z][a-z0-9_]+): \d+$"},
    ),
    Runner(
        "go build", BUILD, "go build",
        problem={
            ".go:": r"(?:vet(?:\.exe)?: )?(?P<file>\S+\.go):\d+:\d+: (?P<name>.+)",
            "import cycle": r".*(?P<name>import cycle not allowed)",
        },
    ),
    Runner("go vet", LINT, "go vet, staticcheck", also="go build"),
    # Rust
    Runner(
        "cargo test", TEST, "cargo test, cargo t, cargo nextest", also="cargo build",
        failed={
            "test result: ": r"test result: FAILED\.",
            "error: test ": r"error: test (?:run )?failed",
        },
        passed={"test result: ": r"test result: ok\."},
        problem={
            "... FAILED": r"test (?P<name>.+?)(?: \(line \d+\))? \.\.\. FAILED$",
            " stdout ----": r"---- (?P<name>\S+) stdout ----$",
        },
        detail={"panicked at ": r"thread .* panicked at (?P<file>\S+\.rs):\d+"},
    ),
    Runner(
        "cargo build", BUILD, "cargo build, cargo b, cargo check, cargo c",
        failed={"could not compile": r"error: could not compile `"},
        passed={"Finished ": r" *Finished .* target\(s\) in "},
        problem={"error[E": r"(?:\S+:\d+:\d+: )?error\[(?P<name>E\d+\].*)"},
        detail={"--> ": r" *--> (?P<file>\S+\.rs):\d+"},
    ),
    Runner(
        "cargo clippy", LINT, "cargo clippy", also="cargo build",
        detail={"rust-clippy": r" *= help: .*/index\.html#(?P<name>\w+)$"},
    ),
    Runner(
        "cargo fmt", LINT, "cargo fmt --check",
        problem={"Diff in ": r"Diff in (?P<file>.+\.rs)(?::\d+| at line \d+):"},
    ),
    # Java and .NET
    Runner(
        "maven", BUILD, "mvn, mvnw",
        failed={
            "BUILD FAILURE": r"\[INFO\] BUILD FAILURE",
            "Tests run: ": r"(?:\[ERROR\] )?Tests run: \d+, Failures: (?!0, Errors: 0)",
            "Failed to execute goal": r"\[ERROR\] Failed to execute goal",
        },
        passed={
            "BUILD SUCCESS": r"\[INFO\] BUILD SUCCESS",
            "Tests run: ": r"(?:\[\w+\] )?Tests run: \d+, Failures: 0, Errors: 0",
        },
        problem={
            ":[": r"\[ERROR\] (?P<file>\S+\.\w+):\[\d+,\d+\] (?P<name>.+)",
            "<<< ": r"(?:\[ERROR\] )?(?P<name>\S+) +(?:-- )?Time elapsed: .*<<< (?:FAILURE|ERROR)!",
            "[Help 1]": r"\[ERROR\] .*\[Help 1\]",
        },
    ),
    Runner(
        "gradle", BUILD, "gradle, gradlew",
        failed={
            "BUILD FAILED": r"BUILD FAILED in \d",
            " completed, ": rf"\d+ tests? completed, {_SOME} failed",
            "FAILURE: Build": r"FAILURE: Build (?:failed|completed) with ",
        },
        passed={"BUILD SUCCESSFUL": r"BUILD SUCCESSFUL in \d"},
        problem={
            " FAILED": r"(?:> Task )?(?P<name>:\S+|\S+ > .+) FAILED$",
            ".java:": r"(?P<file>\S+\.java):\d+: error: (?P<name>.+)",
        },
    ),
    Runner(
        "dotnet test", TEST, "dotnet test", also="dotnet build",
        failed={
            "Failed!": r"Failed! +- Failed: +\d",
            "Test Run Failed": r"Test Run Failed\.",
            "Test summary: ": rf"Test summary: total: \d+, failed: {_SOME}",
        },
        passed={
            "Passed!": r"Passed! +- Failed: +0",
            "Test Run Successful": r"Test Run Successful\.",
            "Test summary: ": r"Test summary: total: \d+, failed: 0",
        },
        problem={"Failed ": r" *Failed (?P<name>\S.*) \[[<\d][\d ms]*\]$"},
    ),
    Runner(
        "dotnet build", BUILD, "dotnet build, dotnet publish, msbuild",
        failed={"Build FAILED": r"Build FAILED\.", " Error(s)": rf" *{_SOME} Error\(s\)$"},
        passed={"Build succeeded": r"Build succeeded", " Error(s)": r" *0 Error\(s\)$"},
        problem={
            ": error ": r"(?P<file>\S.*?)(?:\([\d,]+\)| ): error "
                        r"(?P<name>(?!TS)[A-Z]+\d+: .+?)(?: \[.*\])?$",
        },
    ),
    # Others
    Runner(
        "rspec", TEST, "rspec",
        failed={" example": rf"\d+ examples?, (?:{_SOME} failure|.* occurred outside of examples)"},
        passed={" example": r"\d+ examples?, 0 failures"},
        problem={"rspec ": r"rspec '?(?P<file>\S+\.rb)\S+ # (?P<name>.+)"},
    ),
    Runner(
        "bats", TEST, "bats",
        failed={" failure": rf"\d+ tests?, {_SOME} failure"},
        passed={" 0 failures": r"\d+ tests?, 0 failures"},
        problem={"not ok ": r"not ok \d+ (?!.*# TODO)(?P<name>.+?)(?: in \d+ms)?$"},
        detail={"in test file ": r".*in test file (?P<file>\S+), line \d"},
        started={"1..": r"1\.\.\d+$"},
    ),
    Runner(
        "shellcheck", LINT, "shellcheck",
        problem={"SC": r" *(?:\^[-^]* |https://www\.shellcheck\.net/wiki/)(?P<name>SC\d{4}) "},
        detail={" line ": r"In (?P<file>.+) line \d+:$"},
    ),
    Runner(
        "cc", BUILD, "gcc, g++, cc, clang, clang++, cmake --build, ninja",
        problem={"error: ": r"(?P<file>\S+\.[ch](?:c|pp|xx)?):\d+:\d+: (?:fatal )?error: (?P<name>.+)"},
    ),
    Runner(
        "pre-commit", LINT, "pre-commit run, prek run", also="*",
        problem={"..Failed": r"(?P<name>[^.].*?)\.{3}\.*Failed$"},
        started={"..Passed": r"[^.].*\.{3}Passed$"},
    ),
)

# What a task runner or a git hook prints when the program that it started fails.
LAUNCHER = Runner(
    "", "", "",
    failed={
        "exited with code": r'error: (?:script )?"[^"]+" exited with code (?!12[67])\d',
        "Lifecycle script": r"npm (?:error|ERR!) Lifecycle script `.*` failed",
        "ELIFECYCLE": r"\W*ELIFECYCLE\W+(?:Test|Command) failed",
        "ERR_PNPM_RECURSIVE_RUN": r"\W*ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL",
        "Command failed with": r"error Command failed with exit code (?!12[67])\d",
        ": *** ": r"g?make(?:\[\d+\])?: \*\*\* \[.*\] Error (?!12[67])\d+$",
        "ecipe `": r"error: [Rr]ecipe `.*` failed.* with exit code (?!12[67])\d",
        "task failed": r"(?:mise )?ERROR task failed",
        "Failed to run task": r'task: Failed to run task ".*exit status (?!12[67])\d',
        "run failed: ": r" *ERROR +run failed: command +exited",
        "husky - ": r"husky - pre-(?:commit|push) (?:script failed|hook exited)",
    },
)

# What shells, wrappers and task runners say when they cannot start a program.
UNREACHED = Runner(
    "", "", "",
    not_run={
        "not found": r"\S+: (?:.*(?:[Cc]ommand|Script|Module) not found|\d+: \S+: not found$)"
                     r"|.*ERR_PNPM.*Command \S+ not found|error Command \S+ not found",
        "o such file": r"(?:\S*sh|\(eval\)|env|timeout)(?::\S+)?: .*[Nn]o such file or directory",
        "no matches found": r"\S+: no matches found",
        "is not recognized as": r".*' is not recognized as ",
        "subcommand": r"(?i)\W*(?:error\W+)?(?:unrecognized|unknown|invalid|no such) subcommand",
        " command": r"(?i)(?:\S+: )?(?:unrecognized|unknown|no such) command",
        "Missing script": r".*Missing script: ",
        "No rule to make": r"g?make\S*: \*\*\* No rule to make target",
        "No module named": r"\S*python\S*: No module named",
        "Failed to spawn": r"error: Failed to spawn",
        "no task": r"mise ERROR no task",
        "does not contain recipe": r"error: [Jj]ustfile does not contain recipe",
        "does not exist": r"task: Task \S+ does not exist",
    },
)
# fmt: on
