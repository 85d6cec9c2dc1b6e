"""Which rules and skipped checks one session shows."""

import pytest

from claude_signals.shell.checks.findings import findings_in
from support import ROOT
from support.analysis import analysed, transcript
from support.turns import GREEN, RED


def sample(name):
    command, output = (ROOT / f"tests/samples/checks/{name}.txt").read_text().split("\n", 1)
    return command.removeprefix("$ "), output.rpartition("[exit")[0]


def subjects(session, kind="lint_rule"):
    return [one.subject for one in analysed(session).occurrences if one.type == kind]


def failing(command, output):
    return transcript().edit("calc.py").bash(command, output, 1)


@pytest.mark.parametrize(
    ("runner", "subject"),
    [
        ("biome", "lint/suspicious/noDebugger"),
        ("cargo-clippy", "needless_return"),
        ("eslint", "no-debugger"),
        ("oxlint", "no-debugger"),
        ("lefthook", "MD009"),
        ("markdownlint", "MD022"),
        ("rubocop", "Style/FrozenStringLiteralComment"),
        ("shellcheck", "SC2086"),
        ("swiftlint", "force_cast"),
        ("black", "formatting: black"),
        ("cargo-fmt", "formatting: rustfmt"),
        ("gofmt", "formatting: gofmt"),
        ("prettier", "formatting: prettier"),
    ],
)
def test_the_rule_in_real_output(runner, subject):
    assert subjects(failing(*sample(f"{runner}.failed")))[0] == subject


@pytest.mark.parametrize(
    "runner", ["ruff", "pylint", "golangci-lint", "mypy", "pyright", "tsc", "ty", "dotnet-build"]
)
def test_leftovers_and_plain_mistakes_are_no_rule(runner):
    command, output = sample(f"{runner}.failed")
    assert findings_in(output.split("\n"))[0].rule
    assert subjects(failing(command, output)) == []


@pytest.mark.parametrize(
    ("command", "output", "subject"),
    [
        ("ruff check", "B904 Raise from it\n --> calc.py:4:9\n  |\nFound 1 error.", "B904"),
        ("flake8", "./calc.py:4:80: E501 line too long (90 > 79 characters)", "E501"),
        ("pylint .", "calc.py:1:0: C0114: Missing docstring (missing-module-docstring)", "C0114"),
        ("mypy .", "calc.py:1: error: No annotation  [no-untyped-def]", "no-untyped-def"),
        (
            "pyright",
            'a.py:2:1 - error: "x" is unknown\n  of "None" (reportOptionalCall)',
            "reportOptionalCall",
        ),
        ("tsc", "a.ts(1,2): error TS7006: Parameter 'p' has an 'any' type.", "TS7006"),
        (
            "mise run lint",
            "[lint:go] a.go:3:2: G115: overflow (gosec)\n[lint:go] 1 issues:",
            "gosec",
        ),
        ("turbo lint", "web:lint: /app/a.ts\nweb:lint:   1:1  error  No  no-var", "no-var"),
        (
            "next lint",
            "./a.tsx\n3:9  Error: No any.  @typescript-eslint/no-explicit-any",
            "@typescript-eslint/no-explicit-any",
        ),
        (
            "mvn checkstyle:check",
            "[ERROR] A.java:[3,9] (coding) MagicNumber: 7 is one.",
            "MagicNumber",
        ),
        (
            "./gradlew checkstyleMain",
            "[ant:checkstyle] [ERROR] A.java:3:9: No. [MagicNumber]",
            "MagicNumber",
        ),
        ("dotnet build", "A.cs(3,9): error CA1822: Make it static [/app/A.csproj]", "CA1822"),
        ("staticcheck ./...", "a.go:3:2: should not be capitalized (ST1005)", "ST1005"),
        ("standardrb", "  a.rb:3:7: Style/StringLiterals: Prefer these.", "Style/StringLiterals"),
        ("ktlint", "A.kt:3:1: Wildcard (standard:no-wildcard-imports)", "no-wildcard-imports"),
        ("dart analyze", "   info - lib/a.dart:3:1 - No print. - avoid_print", "avoid_print"),
        ("clang-tidy a.cc", "a.cc:3:9: error: No [misc-x,-warnings-as-errors]", "misc-x"),
        (
            "cargo clippy",
            "error: no\n --> a.rs:4:5\n = `-D clippy::len-zero`\nerror: could not compile `a`",
            "len_zero",
        ),
        ("yamllint .", "a.yml\n  1:5       error    too many spaces  (colons)", "colons"),
        ("pydocstyle", "calc.py:1 at module level:\n        D100: Missing docstring", "D100"),
        (
            "git commit -m x",
            "ruff format........Failed\n1 file reformatted",
            "formatting: ruff format",
        ),
        (
            "ruff format --check",
            "Would reformat: a.py\n1 file would be reformatted",
            "formatting: ruff format",
        ),
        (
            "eslint .",
            "/app/a.ts\n  1:1  error  Delete `;`  prettier/prettier",
            "formatting: prettier",
        ),
        (
            "dotnet format --verify-no-changes",
            "A.cs(1,3): error WHITESPACE: Fix it.",
            "formatting: dotnet format",
        ),
        (
            "gh run view 1 --log-failed",
            "lint\tRun\t2026-01-05T10:00:00.1Z ##[error]a.go:3:2: long (lll)",
            "lll",
        ),
    ],
)
def test_the_rule_of_other_tools_and_wrappers(command, output, subject):
    assert subjects(failing(command, output)) == [subject]


def test_a_warning_counts_only_if_it_is_what_failed():
    warning = "/app/a.ts\n  1:1  warning  No  no-console\n"
    assert subjects(failing("eslint .", warning + "  2:1  error  No  no-var")) == ["no-var"]
    assert subjects(
        failing("eslint --max-warnings 0", f"{warning}ESLint found too many warnings")
    ) == ["no-console"]
    assert subjects(transcript().bash("eslint .", warning)) == []


def test_a_finding_that_claude_lets_stand_is_not_its_own():
    lint = ("ruff check", "calc.py:4:89: E501 Line too long", 1)
    assert subjects(transcript().bash(*lint).edit("other.py").bash("git status")) == []
    assert subjects(transcript().bash(*lint).edit("calc.py").bash(*lint)) == []
    mended = transcript().bash(*lint).bash(*lint).edit("calc.py").bash("ruff check")
    assert subjects(mended) == ["E501"]


def test_the_fixing_form_shows_a_formatting_failure_that_a_pipe_cut_off():
    def then(command):
        return subjects(transcript().bash("biome check | tail -1", "Found 1 error.").bash(command))

    assert (then("pnpm lint:fix"), then("git diff")) == (["formatting: biome"], [])


@pytest.mark.parametrize(
    ("ran", "prompt", "expected"),
    [
        ("ls", "lint is failing", ["lint"]),
        ("go vet ./... && gofmt -l .", "lint is failing", ["lint"]),
        ("npm run typecheck", "lint is failing", ["lint"]),
        ("npm run lint", "lint is failing", []),
        ("make check", "lint is failing", []),
        ("pre-commit run", "mypy fails", []),
        ("go test ./...", "the build broke", []),
        ("npm test", "the build broke", ["build"]),
        ("ruff check", f"Was ist das?\n{RED}", ["test"]),
        ("pytest", f"Was ist das?\n{RED}", []),
        ("ls", f"Gut:\n{GREEN}", []),
        ("ls", "CI is red", []),
        ("ls", "npm run build blows up", ["build"]),
        ("ls", "eslint is not happy", ["lint"]),
        ("ls", "getting lint warnings on the PR", ["lint"]),
        ("ls", "you forgot to run the tests and now two are broken", ["test"]),
        ("ls", "you forgot to run the tests", []),
        ("ls", "test that it rejects empty input", []),
        ("ls", "test the error banner", []),
        ("ls", "the CI lint step exits non-zero", ["lint"]),
        ("ls", "the linter found problems", ["lint"]),
        ("ls", "the linter found no problems", []),
        ("ls", "go vet complains", ["types"]),
        ("ls", "I ran the tests and 2 of them fail", ["test"]),
        ("ls", "I ran the tests and there were no failures", []),
        ("ls", "I ran the tests and nothing failed", []),
        ("ls", "set up CI so that lint failures block merges", []),
    ],
)
def test_a_reported_check_counts_only_if_it_had_not_run(ran, prompt, expected):
    session = transcript().edit("calc.py").bash(ran).edit("README.md").prompt(prompt)
    assert subjects(session, "skipped_check") == expected


def test_a_check_is_skipped_only_after_an_edit():
    assert not subjects(transcript().bash("ls").prompt("lint fails"), "skipped_check")
    assert subjects(
        transcript().bash("ruff check").edit("a.py").prompt("lint fails"), "skipped_check"
    )


def test_what_claude_finds_tells_which_check_failed_in_ci():
    def after(*commands):
        session = transcript().edit("calc.py").prompt("fix CI")
        for command in commands:
            session.bash(command, "Python / Pytest\tRun\t2026-01-05T10:00:00.1Z E  assert 1 == 2")
        return subjects(session, "skipped_check")

    assert after("gh run view 1 --log-failed") == ["test"]
    assert after("gh run view 1 --log-failed", "gh pr checkout 7") == []


def test_a_rule_is_no_mistake_for_having_syntax_in_its_name():
    output = "/app/a.ts\n  1:1  error  No enums  no-restricted-syntax\n  2:1  error  No  no-undef"
    assert subjects(failing("eslint .", output)) == ["no-restricted-syntax"]


def test_a_failure_in_ci_that_names_no_check_counts_if_none_ran_and_code_had_to_change():
    def after(command):
        return transcript().edit("calc.py").bash(command).prompt("CI failed again").edit("calc.py")

    assert subjects(after("git push"), "skipped_check") == ["ci"]
    assert subjects(after("git push").bash("black --check ."), "skipped_check") == ["lint"]
    assert subjects(after("pytest"), "skipped_check") == []


def test_a_report_of_a_skipped_check_is_no_request_too():
    report = "the lint job failed, please mend it"
    said = "fail job lint mend"
    assert said in subjects(transcript().prompt(report), "repeated_request")
    assert said not in subjects(transcript().edit("calc.py").prompt(report), "repeated_request")


@pytest.mark.parametrize(
    ("check", "then", "expected"),
    [
        ("stylua --check .", "stylua .", ["formatting: stylua"]),
        ("terraform fmt -check", "terraform fmt", ["formatting: terraform fmt"]),
        ("stylua --check .", "git diff", []),
        ("make fmt-check", "make fmt", ["formatting: the project's script"]),
        ("make lint", "make fmt", []),
    ],
)
def test_a_formatter_that_says_little_is_known_by_its_fixing_form(check, then, expected):
    session = failing(check, "make: *** [x] Error 1" if "make" in check else "src/a").bash(then)
    assert subjects(session) == expected
    assert not subjects(session, "recurring_error")


def test_a_finding_is_not_left_standing_if_the_same_check_then_passes():
    session = failing("ruff check", "calc.py:4:89: E501 Line too long")
    assert subjects(session.bash("./wrap calc.py").bash("ruff check")) == ["E501"]
