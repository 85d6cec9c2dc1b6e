"""Runners for Ruby, Markdown, shell and C, and those that run other runners."""

from claude_signals.shell.checks.runners.row import BUILD, LINT, SOME, TEST, Runner

_INSPECTED = r"\d+ files? inspected, "

# fmt: off
RUNNERS = (
    Runner(
        "rspec", TEST, "rspec",
        failed={" example": rf"\d+ examples?, (?:{SOME} failure|.* occurred outside of examples)"},
        passed={" example": r"\d+ examples?, 0 failures"},
        problem={"rspec ": r"rspec '?(?P<file>\S+\.rb)\S+ # (?P<name>.+)"},
    ),
    Runner(
        "rubocop", LINT, "rubocop, standardrb",
        failed={" inspected, ": rf"{_INSPECTED}({SOME}) offenses? detected(?!, \1 \w+ corrected)"},
        passed={" inspected, ": rf"{_INSPECTED}(?:no offenses|(\d+) .*, \1 \w+ corrected)"},
        detail={".rb:": r"(?P<file>\S+\.rb):\d+:\d+: \w: (?:\[\w+\] )?(?P<name>\w+/[\w/]+): "},
    ),
    Runner(
        "markdownlint", LINT, "markdownlint, markdownlint-cli2",
        failed={"Summary: ": rf"Summary: {SOME} error\(s\)"},
        passed={"Summary: ": r"Summary: 0 error\(s\)"},
        problem={" MD0": r"(?P<file>\S+\.mdx?):[\d:]+ (?:error )?(?P<name>MD\d+)/"},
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
    Runner(
        "lefthook", LINT, "lefthook run", also="*",
        failed={" failed": rf"✗ {SOME} failed\b.* · "},
        passed={" passed": r"✓ \d+ passed\b.* · "},
        problem={"🥊 ": r"🥊 +(?!lefthook )(?P<name>[\w:-]+)"},
        detail={"✗ ": r"  ✗ (?P<name>[\w:-]+) +· "},
    ),
    Runner(
        "tox", TEST, "tox", also="*",
        failed={
            ": FAIL ": r" *[\w.-]+: FAIL (?:code -?\d+ \(|✖ in )",
            "evaluation failed": r" *evaluation failed :\(",
            "commands failed": r"ERROR: +[\w.-]+: commands failed",
        },
        passed={"congratulations": r" *congratulations :\)"},
    ),
    Runner(
        "nox", TEST, "nox", also="*",
        failed={"nox > ": r"nox > (?:Session \S+ failed|\* \S+: failed)"},
        passed={"nox > ": r"nox > (?:Session \S+ was successful|\* \S+: success)"},
    ),
)

# Linters whose verdict is only their exit code, each with the words that make a run a check.
OTHER_LINTERS = (
    "actionlint", "checkstyle", "clang-format --dry-run", "clang-tidy", "codespell",
    "csharpier check", "dart analyze", "dart format --set-exit-if-changed", "deno fmt --check",
    "detekt", "dotnet format --verify-no-changes", "dprint check", "flutter analyze", "gofumpt -l",
    "goimports -l", "hadolint", "isort --check", "isort --check-only", "ktlint", "lint-staged",
    "mix format --check-formatted", "phpcs", "phpstan", "pint --test", "rustfmt --check",
    "shfmt -d", "stylelint", "stylua --check", "swiftformat --lint", "terraform fmt -check",
    "tflint", "yamllint",
)
