"""The per-tool hooks, through their shims, against a bare Python start."""

from __future__ import annotations

import functools
import json
import os
import time
from pathlib import Path

from claude_signals.base.exchange import snapshot
from claude_signals.cli.demo.transcript import Transcript
from harness import ROOT, SIGNALS, ratio_to_bare_start, report, scratch_home, seconds

ERROR_LESSONS = 250
WRITTEN_LESSONS = 250
TRANSCRIPT_BYTES = 200 * 1024 * 1024
ORDINARY, AFTER_FAILURE = 3.5, 4.0

_PYTEST_PASSED = "tests/test_errors.py ........ [100%]\n\n======== 118 passed in 2.41s ========"
_PYTEST_FAILED = "FAILED tests/test_app.py::test_total - assert 1 == 2\n1 failed, 3 passed in 0.10s"
_VITEST_PASSED = " Test Files  6 passed (6)\n      Tests  42 passed (42)\n   Duration  1.2s"
_VITEST_FAILED = (
    " FAIL  src/cart.test.ts > adds up\n Test Files  1 failed | 5 passed (6)\n"
    "      Tests  1 failed | 41 passed (42)"
)
_SOURCE = (
    "def load(path):\n    try:\n        return read(path)\n    except OSError as error:\n" * 40
)
_MISSING = "bash: line 1: tool7: command not found"

ORDINARY_COMMANDS = {
    "git status": "On branch main\nnothing to commit, working tree clean",
    "cat src/load.py": _SOURCE,
    'grep -rn "error" src | head -20': 'src/load.py:4:    raise ValueError("invalid: error")\n'
    * 20,
    "git log --oneline | head": "3f2a1bc Report a connection error\n9d01e44 Fix the timeout",
    "python3 scripts/report.py": "rows: 1200\nerror rate: 0.2%\nWrote report.csv",
    'git add -A && git commit -m "Handle errors"': "[main 3f2a1bc] Handle errors\n 1 file changed",
    "uv run pytest -q 2>&1 | tail -5": _PYTEST_PASSED,
    "npm test 2>&1 | tail -5": _VITEST_PASSED,
    "go test ./... 2>&1 | tail": "ok  \texample.test/app\t0.2s\nok  \texample.test/errors\t0.1s",
    "cargo test 2>&1 | tail -3": "test result: ok. 12 passed; 0 failed; 0 ignored; 0 measured",
    "ruff check . && mypy | tail -1": "All checks passed!\nSuccess: no issues found in 9 files",
}
# What each is, then its command, output and exit code.
FAILURES = (
    ("an error with a lesson", "tool7 build", _MISSING, 127),
    ("the same behind a pipe", "tool7 build 2>&1 | tail -5", _MISSING, 0),
    ("a known error, first seen", "ls *.md", "(eval):1: no matches found: *.md", 1),
    ("a missing program, first seen", "jq . a.json", "bash: line 1: jq: command not found", 127),
    ("an unknown error", "./ship.sh", "Error: no profile is active", 1),
    ("a failed pytest", "pytest -q", _PYTEST_FAILED, 1),
    ("a failed npm test behind a pipe", "npm test 2>&1 | tail -5", _VITEST_FAILED, 0),
)


def make_lessons(home: Path) -> None:
    project = str(home / "project")
    for day in (2, 1):
        session = Transcript(project, time.time() - day * 86400).prompt("Build everything.")
        for number in range(ERROR_LESSONS):
            session.bash(f"tool{number} build", _MISSING.replace("7", str(number)), 127)
            session.bash(f"uv run tool{number} build", "Built.")
        session.save(str(home / ".claude"))
    folder = Path(snapshot.lessons_folder(project))
    folder.mkdir(parents=True)
    for number in range(WRITTEN_LESSONS):
        (folder / f"own-{number}.yaml").write_text(
            f"learning: Module {number} is generated, so change its template instead.\n"
            f"affected_files: [src/module{number}.py]\n"
            f"guard: {str(number < 20).lower()}\nremedy: {{failed: generate{number} --force}}\n"
        )
    seconds([SIGNALS, "scan"])
    lessons = snapshot.read("briefing", project)["lessons"]
    assert len(lessons) == ERROR_LESSONS + WRITTEN_LESSONS, len(lessons)


def measure(home: Path, shim: str, **fields: object) -> float:
    """Each round is a new session, so that whatever can be said is said."""
    payload = {
        "session_id": f"session-{time.monotonic_ns()}",
        "cwd": str(home / "project"),
        "transcript_path": str(home / "transcript.jsonl"),
        **fields,
    }
    return seconds([str(ROOT / "hooks" / shim)], json.dumps(payload))


def bash_result(command: str, output: str, exit_code: int = 0) -> dict[str, object]:
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    if exit_code:
        error = f"Exit code {exit_code}\n{output}"
        return {**call, "hook_event_name": "PostToolUseFailure", "error": error}
    return {**call, "hook_event_name": "PostToolUse", "tool_response": {"stdout": output}}


def main() -> None:
    with scratch_home() as home:

        def compare(name: str, target: float, shim: str, **fields: object) -> None:
            run = functools.partial(measure, home, shim, **fields)
            report(name, ratio_to_bare_start(run, rounds=25), target)

        # Less than one bare start shows that no Python ran.
        compare("guard: there are no guards", 1, "guard.sh")
        make_lessons(home)
        with open(home / "transcript.jsonl", "wb") as transcript:
            transcript.truncate(TRANSCRIPT_BYTES)
        for command, output in ORDINARY_COMMANDS.items():
            compare(f"hint: {command}", ORDINARY, "hint.sh", **bash_result(command, output))
        for name, *result in FAILURES:
            compare(f"hint: {name}", AFTER_FAILURE, "hint.sh", **bash_result(*result))
        for command, target in (("git status", ORDINARY), ("generate7 --force", AFTER_FAILURE)):
            compare(f"guard: {command}", target, "guard.sh", tool_input={"command": command})
        for path in ("src/other.py", "src/module7.py"):
            compare(f"file: {path}", ORDINARY, "file-lessons.sh", tool_input={"file_path": path})
        os.environ["SIGNALS_DISABLE"] = "1"
        compare("hint: disabled", 1, "hint.sh")
        assert not (home / ".claude/signals/logs/errors.jsonl").exists()


if __name__ == "__main__":
    main()
