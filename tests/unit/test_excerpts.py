"""A failed check keeps each rule's id together with its file and line."""

import pytest

from claude_signals.shell.facts import distill
from claude_signals.transcripts.events import Event
from support import ROOT


def excerpt(command, output):
    call = Event(kind="tool", tool="Bash", status="error", target=command, text=output)
    return distill(call).excerpt


@pytest.mark.parametrize(
    ("runner", "words"),
    [
        ("biome", "src/calc.js:1 lint/suspicious/noDebugger"),
        ("cargo-clippy", "src/lib.rs:2 needless_return"),
        ("eslint", "src/calc.js 1:1 no-debugger"),
        ("flake8", "calc.py:1 F401"),
        ("golangci-lint", "calc/calc.go:3 (unused)"),
        ("mypy", "calc.py:2 return-value"),
        ("oxlint", "src/calc.js:1 no-debugger"),
        ("pylint", "calc.py:1 W0611"),
        ("pyright", "calc.py:2 reportReturnType"),
        ("ruff", "calc.py:1 F401"),
        ("shellcheck", "greet.sh line 2 SC2086"),
        ("tsc", "src/calc.ts(1, TS2322"),
        ("ty", "calc.py:2 invalid-explicit-return"),
    ],
)
def test_of_each_linter(runner, words):
    command, output = (
        (ROOT / f"tests/samples/checks/{runner}.failed.txt").read_text().split("\n", 1)
    )
    kept = excerpt(command.removeprefix("$ "), output)
    assert [word for word in words.split() if word not in kept] == []


def test_a_common_rule_hides_no_other():
    def finding(rule, line):
        return f"{rule} Something is wrong\n --> app.py:{line}:1\n  |\n{line} | x = A100\n\n"

    findings = [finding("B904" if line == 150 else "E501", line) for line in range(300)]
    kept = excerpt("ruff check .", "".join(findings) + "Found 300 errors.")
    assert "B904 Something is wrong\n --> app.py:150:1" in kept and len(kept) <= 2400
