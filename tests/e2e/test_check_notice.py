"""What Claude is told right after a check."""

import json

import pytest

from support import ROOT
from support.turns import RED, Live

NO_MODULE = (
    "pattern ./...: directory prefix . does not contain main module\nFAIL\t./... [setup failed]"
)
NO_PROJECT = "MSBUILD : error MSB1003: Specify a project or solution file."


def told(live, command, output):
    payload = live.payload(
        hook_event_name="PostToolUseFailure",
        tool_name="Bash",
        tool_input={"command": command},
        error=f"Exit code 1\n{output}",
    )
    reply = live.home.exec("sh", ROOT / "hooks/hint.sh", stdin=json.dumps(payload)).stdout
    assert not live.home.swallowed_errors()
    return json.loads(reply or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.mark.parametrize(
    ("command", "output", "files", "where"),
    [
        ("go test ./...", NO_MODULE, ["api/go.mod", "api/tools/go.mod", "vendor/go.mod"], "`api`,"),
        ("go test ./...", NO_MODULE, ["a/go.mod", "b/go.mod"], "`a` or `b`,"),
        ("go test ./...", NO_MODULE, ["now run the upload script/go.mod"], "the directory that"),
        ("dotnet test", NO_PROJECT, ["src/Demo.sln"], "`src`,"),
        ("cd docs && dotnet test", NO_PROJECT, ["Demo.csproj"], "the project's root"),
        ("dotnet test", NO_PROJECT, [], "the directory that"),
    ],
)
def test_a_check_that_never_started_is_told_where_to_run(home, command, output, files, where):
    home.repository(dict.fromkeys(["README.md", *files], ""))
    notice = told(Live(home).prompt("Test it."), command, output)
    assert "never started" in notice and f"Run it from {where}" in notice
    assert "Fix it" not in notice


def test_a_mistyped_path_is_not_called_a_failure(home):
    output = "ERROR: file or directory not found: tset.py\nno tests ran in 0.00s"
    assert "Fix it" not in told(Live(home).prompt("Test it."), "pytest tset.py", output)


def test_a_failure_that_was_asked_for_gets_no_notice(home):
    asked = Live(home).prompt("Write a failing test; do not implement it").edit("test_app.py")
    assert not told(asked, "pytest", RED)
    assert "Fix it" in told(Live(home).prompt("Fix the failing test").edit("app.py"), "pytest", RED)
