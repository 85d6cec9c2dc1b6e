"""Runners for Go, Rust, Java and Swift."""

from claude_signals.shell.checks.runners.row import BUILD, LINT, SOME, TEST, Runner

_SWIFT = r"(?P<file>\S+\.swift)"

# fmt: off
RUNNERS = (
    Runner(
        "go test", TEST, "go test", also="go build",
        failed={"FAIL": r"FAIL(?:$|\s+\S+\s+(?:[\d.]+s$|\[(?:build|setup) failed\]))"},
        passed={"ok  ": r"ok  \s*\S+\s+(?:[\d.]+s|\(cached\))", "PASS": r"PASS$"},
        problem={
            "--- FAIL: ": r"\s*--- FAIL: (?P<name>\S+)",
            "panic: ": r"(?P<name>panic: test timed out)",
            "Error Trace:": r"\s+Error Trace:\t",
            "DATA RACE": r"WARNING: (?P<name>DATA RACE)$",
        },
        detail={"_test.go:": r"\s+(?P<file>\S+_test\.go):\d+: "},
        started={"=== RUN": r"=== RUN   \w", "[no test files]": r"\?\s+\S+\s+\[no test files\]"},
    ),
    Runner(
        "gotestsum", TEST, "gotestsum", also="go test, go build",
        failed={"DONE ": rf"DONE (?:\d+ runs, )?\d+ tests?,.* {SOME} (?:failure|error)s?\b"},
        passed={"DONE ": r"DONE \d+ tests?(?:, \d+ skipped)? in \d"},
        problem={"=== FAIL: ": r"=== FAIL: \S+ (?P<name>[^\s(]\S*)"},
    ),
    Runner(
        "golangci-lint", LINT, "golangci-lint run", also="go build",
        failed={" issues:": rf"{SOME} issues:$"},
        passed={"0 issues.": r"0 issues\.$"},
        problem={
            ".go:": r"(?P<file>\S+\.go):\d+(?::\d+)?: .* \((?P<name>[a-z][a-z0-9_]+)\)$",
            "* ": r"\* (?P<name>[a-z][a-z0-9_]+): \d+$",
            "level=error": r'level=error msg="(?:Running error|\[linters_context\] typechecking)',
        },
    ),
    Runner(
        "go build", BUILD, "go build",
        problem={
            ".go:": r"(?:vet(?:\.exe)?: )?(?P<file>\S+\.go):\d+:\d+: (?P<name>.+)",
            "import cycle": r"(?:\s+imports \S+: )?(?P<name>import cycle not allowed)",
            "\twant (": r"\twant \(.*\)$",
            "go: updates": r"go: (?P<name>updates to go\.mod needed)",
        },
    ),
    Runner("go vet", LINT, "go vet, staticcheck", also="go build"),
    Runner("gofmt", LINT, "gofmt -l", listed={".go": r"(?P<file>\S+\.go)$"}),
    Runner(
        "cargo test", TEST, "cargo test, cargo t, cargo nextest", also="cargo build",
        failed={
            "test result: ": r"test result: FAILED\.",
            "error: test ": r"error: test (?:run )?failed",
        },
        passed={"test result: ": rf"test result: ok\. {SOME} passed"},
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
        problem={"error[E": r"(?:\S+:\d+:\d+: )?error(?P<name>\[E\d+\].*)"},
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
    Runner(
        "maven", BUILD, "mvn, mvnw",
        failed={
            "Tests run: ": r"(?:\[ERROR\] )?Tests run: \d+, Failures: (?!0, Errors: 0)",
            "BUILD FAILURE": r"\[INFO\] BUILD FAILURE",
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
            " completed, ": rf"\d+ tests? completed, {SOME} failed",
            "BUILD FAILED": r"BUILD FAILED in \d",
            "FAILURE: Build": r"FAILURE: Build (?:failed|completed) with ",
        },
        passed={"BUILD SUCCESSFUL": r"BUILD SUCCESSFUL in \d"},
        problem={
            " FAILED": r"(?:> Task )?(?P<name>:\S+|\S+ > .+) FAILED$",
            ".java:": r"(?P<file>\S+\.java):\d+: error: (?P<name>.+)",
        },
    ),
    Runner(
        "swift test", TEST, "swift test", also="swift build",
        failed={
            "Executed ": rf"\s*Executed \d+ tests?, with (?:.* and )?{SOME} failure",
            "Test run with ": r"\W*Test run with \d+ tests? .*failed after ",
        },
        passed={
            "Executed ": rf"\s*Executed {SOME} tests?, with (?:.* and )?0 failures",
            "Test run with ": rf"\W*Test run with {SOME} tests? .*passed after ",
        },
        problem={
            "' failed ": r"Test [Cc]ase '(?:-\[)?(?P<name>[^\]']+)\]?' failed "
                         r"|Test Suite '.+' failed ",
            " : XCT": rf"{_SWIFT}:\d+: error: (?:-\[)?(?P<name>[^\]:]+)\]? : XCT",
            " recorded an issue": rf"\W*Test (?P<name>.+) recorded an issue .*?at {_SWIFT}:\d",
        },
    ),
    Runner(
        "swift build", BUILD, "swift build",
        passed={"Build complete!": r"Build complete! \("},
        problem={": error: ": rf"{_SWIFT}:\d+:\d+: error: (?P<name>.+)"},
    ),
    Runner(
        "xcodebuild", BUILD, "xcodebuild", also="swift test, swift build, cc",
        failed={
            " FAILED **": r"\*\* [A-Z ]+ FAILED \*\*",
            "Testing failed:": r"Testing failed:$",
            "commands failed:": r"The following build commands failed:",
            " failure": rf"\({SOME} failures?\)$",
        },
        passed={" SUCCEEDED **": r"\*\* (?!CLEAN)[A-Z ]+ SUCCEEDED \*\*"},
    ),
    Runner(
        "swiftlint", LINT, "swiftlint",
        failed={"Done linting!": rf"Done linting! Found \d+ violations?, {SOME} serious"},
        passed={"Done linting!": r"Done linting! Found \d+ violations?, 0 serious"},
        problem={" Violation: ": rf"{_SWIFT}[:\d]+ error: .* Violation: .*\((?P<name>\w+)\)$"},
    ),
)
