"""Time spent waiting for the person to approve a call."""

from claude_signals.base import clock
from support.analysis import analysed, days, described, transcript


def waits(build, **fields):
    session = analysed(build(transcript(**fields)))
    return [one.seconds for one in session.occurrences if one.type == "approval_wait"]


def took(seconds, tool="Bash", **given):
    def build(made):
        made.tool(tool, given).wait(seconds - 2)
        made.records[-1]["timestamp"] = clock.utc(made.now)
        return made

    return build


def test_a_wait_is_inferred_only_for_a_call_that_takes_no_time():
    assert waits(took(90, "Edit", file_path="a.py")) == [90]
    assert waits(took(9000, command="cd app && git status | head")) == [600]
    assert not waits(took(20, command="git status"))
    for slow in ("pytest", "sleep 90", "ls && ./build.sh", "tail -f log", "gh run watch"):
        assert not waits(took(90, command=slow))
    assert not waits(took(90, "AskUserQuestion"))
    assert not waits(took(90, command="ls"), permissionMode="bypassPermissions")
    assert not waits(took(90, command="ls"), entrypoint="sdk-cli")
    assert not waits(lambda made: took(90, "Edit")(made).hook("PostToolUse", "./format", 88))


def test_a_turns_recorded_length_confirms_a_wait_or_rules_it_out():
    tests, question = took(100, command="pytest"), took(100, "AskUserQuestion")
    assert waits(lambda made: tests(made).turn_took(44)) == [60]
    assert not waits(lambda made: took(100, command="ls")(made).turn_took(104))
    assert not waits(lambda made: question(tests(made)).turn_took(106))


def test_recorded_waits_are_measured_and_no_permission_is_offered():
    build = lambda made: made.prompt("Go").approved("./deploy", 75).approved("ls", 3)  # noqa: E731
    ((said, group),) = described("approval_wait", days(*[build] * 3))
    assert [one.seconds for one in group] == [75] * 3
    assert not (said.is_cost_inferred or said.cure or said.advice or said.is_of_repository)
    assert not described("approval_wait", days(*[build] * 2))


def test_waits_for_edits_and_for_commands_are_added_up_if_neither_is_enough():
    edit, command = took(60, "Edit", file_path="a.py"), took(60, command="git status")
    ((_, group),) = described("approval_wait", days(edit, command, edit, command))
    assert len(group) == 4
    assert len(described("approval_wait", days(*[edit, command] * 3))) == 2
