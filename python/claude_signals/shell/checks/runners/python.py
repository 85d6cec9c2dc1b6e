"""Runners for Python."""

from claude_signals.shell.checks.runners.row import LINT, SOME, TEST, Runner

_PYTHON = r"(?P<file>\S+\.pyi?)"
_PYTEST_END = r"(?:, \d+ [a-z ]+)* in [\d.]+ ?s"

# fmt: off
RUNNERS = (
    Runner(
        "pytest", TEST, "pytest, py.test",
        failed={
            " failed": rf"(?:=+ )?{SOME} failed{_PYTEST_END}",
            " error": rf"(?:=+ )?(?:\d+ [a-z]+, )*{SOME} errors?{_PYTEST_END}",
        },
        passed={" passed": rf"(?:=+ )?\d+ passed{_PYTEST_END}"},
        problem={
            "FAILED": rf"(?:\[gw\d+\] \[ *\d+%\] )?FAILED (?P<name>{_PYTHON}::.+?)(?: - |$)",
            " FAILED": rf"(?P<name>{_PYTHON}::.+?) FAILED",
            "ERROR ": rf"ERROR (?P<name>{_PYTHON}(?:::.+?)?)(?: - |$)",
            "= FAILURES =": r"=+ FAILURES =+$",
            "= ERRORS =": r"=+ ERRORS =+$",
            "while loading conftest": r"ImportError while loading conftest",
            "E   ": r"E {3,}(?:assert |[\w.]+(?:Error|Exception)\b)",
            "Required test coverage": r"FAIL Required test coverage",
        },
        started={"session starts": r"=+ test session starts", "s ==": r"=+ \d+ skipped\b"},
    ),
    Runner(
        "unittest", TEST, "unittest, manage.py test, django-admin test",
        failed={"FAILED (": r"FAILED \((?:failures|errors)=\d"},
        passed={"OK": r"OK(?: \((?:skipped|expected failures)=.*\))?$"},
        problem={": test": r"(?:FAIL|ERROR): (?P<name>test\w* \([\w.]+\))",
                 "AssertionError": r"AssertionError(?::|$)"},
        detail={", in test": r'  File "(?P<file>.+)", line \d+, in test'},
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
            "Found ": rf"Found \d+ errors?(?: \(\d+ fixed, {SOME} remaining\))?\.$",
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
    Runner("pydocstyle", LINT, "pydocstyle", problem={"    D": r" +(?P<name>D\d{3}): "}),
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
        failed={" error": rf"{SOME} errors?, \d+ warnings?, \d+ (?:information|note)"},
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
)
