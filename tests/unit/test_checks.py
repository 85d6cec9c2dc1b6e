"""A sample is named RUNNER.passed or RUNNER.failed, and holds `$ command`, output, `[exit N]`."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from claude_signals.shell.checks import check_of, condense, looks_like_check
from claude_signals.shell.checks.runners import RUNNERS
from claude_signals.transcripts import events

SAMPLES = Path(__file__).parents[1] / "samples" / "checks"


class Sample:
    def __init__(self, name):
        text = (SAMPLES / f"{name}.txt").read_bytes().decode()
        parts = re.fullmatch(r"(?s)\$ (.*?)\n(.*)\[exit (\d+)\]\n", text)
        self.command, self.output, self.ok = parts[1], parts[2], parts[3] == "0"


def names(pattern):
    return sorted(path.stem for path in SAMPLES.glob(pattern))


def slug(runner):
    return re.sub(r"[ -]+", "-", runner)


def excerpt_of(command, text):
    return condense(event(command, text, True))[0]


def output(name):
    return Sample(name).output


def event(command, text="", ok=True):
    status = events.OK if ok else events.ERROR
    return events.Event(events.TOOL, text=text, status=status, target=command, tool="Bash")


def check(command, text="", ok=True):
    """Every case also shows that the excerpt is short and reads like the whole output."""
    whole = check_of(event(command, text, ok))
    excerpt = excerpt_of(command, text)
    assert len(excerpt) <= 1500
    assert check_of(event(command, excerpt, ok)) == whole
    return whole


@pytest.mark.parametrize("runner", [runner.name for runner in RUNNERS])
@pytest.mark.parametrize("verdict", ["passed", "failed"])
def test_every_runner_has_real_samples(runner, verdict):
    assert (SAMPLES / f"{slug(runner)}.{verdict}.txt").is_file()


@pytest.mark.parametrize("name", names("*.failed*"))
def test_a_failure_is_found_with_and_without_its_exit_code(name):
    sample = Sample(name)
    found = check(sample.command, sample.output, sample.ok)
    assert (slug(found.runner), found.passed) == (name.partition(".")[0], False)
    assert found.summary
    assert found.failures or found.files
    assert check(f"cd app && {sample.command} 2>&1 | tail -99", sample.output) == found
    assert check(sample.command, "\ufeff" + sample.output.replace("\n", "\r\n"), sample.ok) == found


@pytest.mark.parametrize("name", [name for name in names("*.failed.txt") if "gofmt" not in name])
@pytest.mark.parametrize("prefix", ["", "[verify] ", "@demo/web:verify: ", "apps/web verify: "])
def test_a_failure_is_found_behind_a_task_runner(name, prefix):
    text = "".join(prefix + line for line in output(name).splitlines(keepends=True))
    found = check("just verify 2>&1 | head -99", text)
    assert found.passed is False
    assert found.summary


@pytest.mark.parametrize("name", names("*.passed*"))
def test_a_pass_is_a_pass(name):
    sample = Sample(name)
    found = check(sample.command, sample.output)
    assert (slug(found.runner), found.passed) == (name.partition(".")[0], True)
    assert found.failures == found.files == []
    # pre-commit has no summary, so only its exit code says that every hook passed.
    expected = None if found.runner == "pre-commit" else True
    assert check(f"{sample.command} | tail -99", sample.output).passed is expected
    assert check("just verify | tail -99", sample.output).passed is expected


@pytest.mark.parametrize("name", names("unreached.*") + names("no-work.*"))
def test_a_check_that_could_not_start_has_no_summary(name):
    sample = Sample(name)
    for command, ok in ((sample.command, False), (f"{sample.command} 2>&1 | tail", True)):
        found = check(command, sample.output, ok)
        assert (found.passed, found.has_started, found.summary) == (False, False, "")
        assert sample.output.strip().splitlines()[-1] in excerpt_of(command, sample.output)


@pytest.mark.parametrize(
    ("command", "text", "lacks"),
    [
        ("go test ./...", output("no-work.go"), "go.mod"),
        ("make test", output("no-work.go") + "make: *** [Makefile:2: test] Error 1", "go.mod"),
        ("mvn test | tail -1", output("no-work.maven").splitlines()[-1], "pom.xml"),
        ("dotnet build", output("no-work.dotnet-de"), "*.sln* *.*proj"),
        ("git pull && npm test", output("no-work.npm"), "package.json"),
        ("pytest a.py", output("no-work.pytest"), ""),
        ("pytest -m slow -q", "3 deselected in 0.01s", ""),
        ("npx vitest run a", "No test files found, exiting with code 1", ""),
        (
            "gradle test",
            "FAILURE: Build failed with an exception.\n\n* What went wrong:\n"
            "Directory '/app' does not contain a Gradle build.\n\nBUILD FAILED in 1s",
            "settings.gradle*",
        ),
        (
            "golangci-lint run ./...",
            'level=error msg="[linters_context] typechecking error: pattern ./...: directory '
            'prefix . does not contain main module or its selected dependencies"\n0 issues.',
            "go.mod",
        ),
    ],
)
def test_a_check_that_found_no_work_names_the_file_that_it_lacks(command, text, lacks):
    found = check(command, text, ok=False)
    assert (found.has_started, found.lacks) == (False, lacks.split())


@pytest.mark.parametrize("name", ["pytest.passed", "pytest.failed"])
def test_tests_may_print_that_another_tool_found_no_work(name):
    found = check("pytest -s | tail -99", output("no-work.cargo") + output(name))
    assert (found.has_started, found.passed) == (True, name == "pytest.passed")


@pytest.mark.parametrize(
    "totals",
    [
        "{}!  – Com falha:     {}, Aprovado:     9, Ignorado:     0, Total:     9, Duração: 1 s",
        "{}!   : Fehler:     {}, erfolgreich:     9, übersprungen:     0, gesamt:     9",
        "{}!   -失敗:     {}、合格:     9、スキップ:     0、合計:     9、期間: 1 s",
        "{}!   : не пройдено     {}, пройдено     9, пропущено     0, всего     9",
        "{} !  - échec\xa0:     {}, réussite\xa0:     9, ignorée(s)\xa0:     0, total\xa0: 9",
    ],
)
@pytest.mark.parametrize("failed", [0, 10])
def test_dotnet_gives_its_verdict_in_any_language(totals, failed):
    line = totals.format("Word", failed) + " - Demo.Tests.dll (net8.0)"
    assert check("dotnet test 2>&1 | tail -1", line).passed is (failed == 0)
    for errors in ("    {} Erro(s)", "    Ошибок: {}", "    오류 {}개"):
        assert check("dotnet build | tail -3", errors.format(failed)).passed is (failed == 0)


@pytest.mark.parametrize(
    ("command", "text", "passed"),
    [
        ("yarn build", output("rollup.passed").replace("created", "wrote"), True),
        ("yarn build | tail -20", output("rollup.passed"), True),
        ("tsc | tail -1", "  Type 'string' is not assignable to type 'number'.", False),
        ("tox | tail -3", "  lint: FAIL code 1 (1.0 seconds)\n  py: OK (2.0 seconds)", False),
        ("tox | tail -9", output("pytest.passed") + "  evaluation failed :( (3 seconds)", False),
        ("xcodebuild clean build | head -1", "** CLEAN SUCCEEDED **", None),
        ("rubocop -a | tail", "1 file inspected, 2 offenses detected, 2 offenses corrected", True),
        ("rubocop -a | tail", "1 file inspected, 3 offenses detected, 2 offenses corrected", False),
    ],
)
def test_warnings_and_partial_results(command, text, passed):
    assert check(command, text).passed is passed


def test_a_wrapper_that_rejects_the_command_and_exits_0_is_no_pass():
    found = check("wrap npm test", "error: unknown subcommand 'npm'\n")
    assert (found.key, found.passed, found.summary) == ("npm run test", False, "")


@pytest.mark.parametrize(
    ("name", "wanted", "failures", "files"),
    [
        ("go-test.failed", "--- FAIL", ["TestAdd"], []),
        ("go-test.failed.build", "calc.go", ["undefined: c"], ["calc/calc.go"]),
        ("golangci-lint.failed", "* ", ["unused"], []),
        ("pytest.failed", "FAILED", ["test_calc.py::test_adds"], ["test_calc.py"]),
        ("bun-test.failed", "(fail)", ["calc > adds"], []),
        ("jest.failed", "FAIL", [], ["calc.test.js"]),
        ("vitest.failed", "FAIL", ["calc.test.ts > calc > adds"], ["calc.test.ts"]),
        ("eslint.failed", "no-debugger", ["no-debugger"], []),
        ("cargo-test.failed", "... FAILED", ["adds"], []),
        ("dotnet-test.failed", "CalcTests", ["Demo.CalcTests.Adds"], []),
    ],
)
def test_a_diagnostic_is_enough_when_the_summary_is_cut_off(name, wanted, failures, files):
    sample = Sample(name)
    lines = [line for line in sample.output.splitlines() if wanted in line]
    found = check(f"{sample.command} | grep x", "\n".join(lines))
    assert (found.passed, found.failures, found.files) == (False, failures, files)
    assert found.summary == " ".join(lines[0].split())


@pytest.mark.parametrize("name", ["go-test.failed.make", "bun-test.failed.script"])
def test_a_task_runners_last_line_is_enough(name):
    sample = Sample(name)
    last = sample.output.splitlines()[-1]
    found = check(f"{sample.command} 2>&1 | tail -1", last)
    assert (found.runner, found.passed, found.summary) == ("test", False, last)


@pytest.mark.parametrize(
    ("command", "runner", "kind", "key"),
    [
        ("cd api && CI=1 uv run pytest -vv a.py 2>&1 | tail", "pytest", "test", "pytest a.py"),
        (".venv/bin/python3 -m pytest --tb=short a.py", "pytest", "test", "pytest a.py"),
        ("coverage run -m pytest", "pytest", "test", "pytest"),
        ("python manage.py test shop", "unittest", "test", "manage.py test shop"),
        (r'& "C:\My Apps\python.exe" -m mypy src', "mypy", "lint", "mypy src"),
        (r".\gradlew.bat :app:compileJava", "gradle", "build", "gradlew :app:compileJava"),
        ("./mvnw -q clean verify", "maven", "test", "mvnw clean verify"),
        ("timeout 60 go test -v -count=1 ./calc", "go test", "test", "go test ./calc"),
        ("go tool golangci-lint run", "golangci-lint", "lint", "golangci-lint run"),
        ("cargo +nightly clippy", "cargo clippy", "lint", "cargo +nightly clippy"),
        ("npx -y tsc@5 --noEmit > out.txt", "tsc", "lint", "tsc --noEmit"),
        ("node --inspect node_modules/jest/bin/jest.js", "jest", "test", "jest"),
        ("pnpm --filter web exec vitest run", "vitest", "test", "vitest run"),
        ("bundle exec rspec spec/a_spec.rb", "rspec", "test", "rspec spec/a_spec.rb"),
        ("bash -c 'cd web && npm t'", "test", "test", "npm run test"),
        ("npm run --silent test", "test", "test", "npm run test"),
        ("bun run test", "test", "test", "bun run test"),
        ("pnpm -w type-check", "type-check", "lint", "pnpm run type-check"),
        ("yarn workspace web build", "build", "build", "yarn workspace web run build"),
        ("mise lint:go", "lint:go", "lint", "mise run lint:go"),
        ("make -C api -j 4 test", "test", "test", "make -C api -j 4 test"),
        ("make", "make", "build", "make"),
        ("swift test", "swift test", "test", "swift test"),
        ("bash ./scripts/run-tests.sh", "run-tests.sh", "test", "scripts/run-tests.sh"),
        ("tox -e lint", "tox", "lint", "tox -e lint"),
        ("xcodebuild -scheme Demo test", "xcodebuild", "test", "xcodebuild -scheme Demo test"),
        ("isort --check .", "isort", "lint", "isort --check ."),
        ("wrap go vet ./...", "go vet", "lint", "go vet ./..."),
        ("secrets run --env dev -- pytest", "pytest", "test", "pytest"),
        ("go vet . && go test .", "go test", "test", "go vet . && go test ."),
    ],
)
def test_a_check_is_known_by_its_command(command, runner, kind, key):
    found = check(command)
    assert looks_like_check(command)
    assert (found.runner, found.kind, found.key, found.summary) == (runner, kind, key, "")


@pytest.mark.parametrize(
    "command",
    [
        "",
        "grep -rn pytest .",
        "wrap grep pytest log.txt",
        "cat pytest.log",
        "echo pytest && echo 'go test ./...'",
        "cat > run.sh <<'EOF'\npytest\nEOF",
        "which pytest",
        "command -v pytest",
        "test -f pytest",
        "pytest --version",
        "npm test -- --help",
        "pytest --collect-only",
        "pip install pytest",
        "python -m pip install pytest",
        "uv add --dev pytest",
        "npm install jest",
        "npm ci",
        "mise install",
        "make install",
        "go install example.com/lint@latest",
        "ruff format .",
        "dotnet format",
        "xcodebuild -scheme Demo -showBuildSettings",
        "tox list",
        "prettier --write .",
        "git log --grep pytest",
        "gh run view --log-failed",
        "python " * 3000,
    ],
    ids=lambda command: command[:40],
)
def test_other_commands_are_not_checks_whatever_they_print(command):
    assert not looks_like_check(command)
    assert check_of(event(command, output("pytest.failed"), ok=False)) is None


@pytest.mark.parametrize(
    "command",
    ["git push", "npm run all", "mise run go", "docker compose exec app pytest", "./smoke_test.py"],
)
def test_some_commands_are_checks_only_if_a_runner_shows(command):
    assert check(command, "something went wrong", ok=False) is None
    assert check(f"{command} && echo OK", "OK") is None
    found = check(command, output("pytest.failed"), ok=False)
    assert (found.runner, found.kind, found.passed) == ("pytest", "test", False)


@pytest.mark.parametrize(
    ("command", "passed"),
    [
        ("pytest && git push", True),
        ("pytest; grep -c TODO calc.py", True),
        ("git commit -m x", True),
        ("cd api && pytest --cov", False),
        ("pytest && mypy .", False),
    ],
)
def test_an_exit_code_counts_only_if_it_is_a_checks_own(command, passed):
    assert check(command, output("pytest.passed") + "refused\n", ok=False).passed is passed


@pytest.mark.parametrize(
    ("command", "text", "ok", "passed"),
    [
        ("go build ./... 2>&1 | head && echo built", "built", True, True),
        ("go build ./... 2>&1 | tail -1", "something else", True, None),
        ("go build ./... 2>&1 | grep calc", "", True, None),
        ("go build ./... 2>&1 | grep calc", "", False, None),
        ("go build ./... > log 2>&1; echo built", "built", True, None),
        ("go test ./... | tail -0", "", True, None),
        ("npm test || true", "", True, None),
        ("set -o pipefail; npm test | tail -1", "bye", False, False),
        ("bats test | tail -1", "ok 2 runs", True, None),
        ("bats test | head -2", "1..2\nok 1 adds", True, None),
        ("gofmt -l . && git diff --name-only", "calc.go", True, None),
    ],
)
def test_without_a_summary_the_shape_of_the_command_decides(command, text, ok, passed):
    assert check(command, text, ok).passed is passed


def test_several_checks_fail_if_any_does():
    text = output("golangci-lint.failed") + output("go-test.passed")
    found = check("golangci-lint run; go test ./...", text)
    assert (found.runner, found.kind, found.passed) == ("golangci-lint", "lint", False)


@pytest.mark.parametrize("command", ["gofmt -l . && go test ./...", "make lint && make test"])
def test_another_checks_pass_does_not_excuse_a_failure(command):
    text = output("gofmt.failed") + output("eslint.failed") + output("go-test.passed")
    assert check(command, text).passed is False


def test_a_passing_run_may_print_another_runs_failure():
    assert check("pytest -s", output("pytest.failed") + output("pytest.passed")).passed is True


@pytest.mark.parametrize("status", [events.REJECTED, events.BACKGROUND, events.CANCELLED])
def test_a_call_that_did_not_finish_is_no_check(status):
    call = event("pytest", output("pytest.failed"))
    call.status = status
    assert check_of(call) is None


def test_failures_are_few_and_the_same_when_lines_move():
    def errors(line):
        return "\n".join(f"f{n}.go:{line}:2: x{n} redeclared at a.go:{line}:1" for n in range(50))

    found = check("go build ./...", errors(1), ok=False)
    assert len(found.failures) == len(found.files) == 10
    assert check("go build ./...", errors(7), ok=False).failures == found.failures


def test_a_passing_run_is_condensed_to_its_summary():
    assert (
        excerpt_of("pytest -s | tail -99", output("pytest.passed"))
        .strip("= ")
        .startswith("2 passed")
    )
    assert "\n" not in excerpt_of("npm test", output("jest.passed"))


def test_the_excerpt_keeps_what_later_steps_and_unknown_runners_say():
    assert excerpt_of("pytest && git push", output("pytest.passed") + "refused").endswith("refused")
    lines = excerpt_of("make test", "\n".join(f"line {n}" for n in range(100_000))).split("\n")
    assert (lines[0], lines[-1]) == ("line 0", "line 99999")


def test_a_failure_is_found_at_either_end_of_a_huge_output():
    noise = "héllo 🌍 " * 200_000 + "\n"
    for text in (noise + output("go-test.failed"), output("go-test.failed") + noise):
        assert check("go test ./... | cat", text).failures == ["TestAdd"]


@pytest.mark.parametrize("name", ["go-test.failed", "tsc.failed", "eslint.failed"])
def test_a_failure_in_the_middle_of_a_long_output_outweighs_a_pass_at_its_end(name):
    logs = "a line of some log\n" * 300
    assert check("make ci | cat", logs + output("jest.passed")).passed is True
    assert (
        check("make ci | cat", logs + output(name) + logs + output("jest.passed")).passed is False
    )


ALL_LINES = sorted({line for name in names("*") for line in output(name).split("\n")})


@settings(max_examples=300, deadline=None, database=None, derandomize=True)
@given(
    command=st.sampled_from(["make check | tail", "go vet . && npm test", "git commit", "bats ."]),
    lines=st.lists(st.sampled_from(ALL_LINES) | st.text(), max_size=60),
    ok=st.booleans(),
)
def test_the_excerpt_of_any_mixture_reads_like_the_whole(command, lines, ok):
    text = "\n".join(lines)
    assert check_of(event(command, excerpt_of(command, text), ok)) == check_of(
        event(command, text, ok)
    )
