"""Runners for Ruby, shell and C, and those that run other runners."""

from claude_signals.shell.checks.runners.row import BUILD, LINT, SOME, TEST, Runner

# fmt: off
RUNNERS = (
    Runner(
        "rspec", TEST, "rspec",
        failed={" example": rf"\d+ examples?, (?:{SOME} failure|.* occurred outside of examples)"},
        passed={" example": r"\d+ examples?, 0 failures"},
        problem={"rspec ": r"rspec '?(?P<file>\S+\.rb)\S+ # (?P<name>.+)"},
    ),
    Runner(
        "bats", TEST, "bats",
        failed={" failure": rf"\d+ tests?, {SOME} failure"},
        passed={" 0 failures": r"\d+ tests?, 0 failures", "ok ": r"ok (?P<count>\d+) "},
        problem={"not ok ": r"not ok \d+ (?!.*# TODO)(?P<name>.+?)(?: in \d+ms)?$"},
        detail={
            "in test file ": r".*in test file (?P<file>\S+), line \d",
            " ✗ ": r"(?:.*\d/\d+)? ✗ (?P<name>.+)",
        },
        started={"1..": r"1\.\.(?P<count>\d+)$"},
    ),
    Runner(
        "shellcheck", LINT, "shellcheck",
        problem={"SC": r" *(?:\^[-^]* |https://www\.shellcheck\.net/wiki/)(?P<name>SC\d{4}) "},
        detail={" line ": r"In (?P<file>.+) line \d+:$"},
    ),
    Runner(
        "cc", BUILD, "gcc, g++, cc, clang, clang++, cmake --build, ninja",
        problem={"error: ": r"(?P<file>\S+\.[ch][cpx]*):\d+:\d+: (?:fatal )?error: (?P<name>.+)"},
    ),
    Runner(
        "pre-commit", LINT, "pre-commit run, prek run", also="*",
        problem={"..Failed": r"(?P<name>[^.].*?)\.{3}\.*Failed$"},
        started={"..Passed": r"[^.].*\.{3}Passed$"},
    ),
)
