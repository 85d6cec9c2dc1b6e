"""A failure that looks like a red test, but that the set-up causes and no edit mends."""

import pytest

from claude_signals.shell.safety import is_of_the_machine
from support.analysis import analysed, transcript
from support.lessons import hint

LOG = "".join(f"    at frame number {number} of a long trace\n" for number in range(60))
GREEN = "4 passed in 0.1s"


def red(reason):
    return f"{LOG}E   {reason}\n{LOG}FAILED tests/test_a.py::test_a\n1 failed in 0.1s"


NO_QUEUE = red("QueueError: connecting to localhost:5672: Connection refused")
NO_MODE = red("KeyError: 'SHOP_ENV'")
NO_INDEX = red("StorageError: this build has no search index")


def errors_after(output, *later):
    session = transcript().bash("pytest tests 2>&1 | tail -200", output)
    for command in later:
        session.edit("app.py") if command == "edit" else session.bash(command, GREEN)
    return analysed(session).errors


@pytest.mark.parametrize(
    ("output", "later", "change"),
    [
        (
            NO_QUEUE,
            ["docker ps", "docker compose up -d", "pytest tests -x"],
            "compose up -d` first",
        ),
        (NO_QUEUE, ["docker compose exec web pytest tests"], "through `docker compose exec web`"),
        (NO_MODE, ["SHOP_ENV=test pytest tests -q"], "set `SHOP_ENV=test`"),
        (NO_INDEX, ["make generate | tail -3", "pytest tests"], "run `make generate` first"),
        (NO_INDEX, ["PYTHONPATH=$PWD/src pytest tests"], "set `PYTHONPATH=$PWD/src`"),
        (NO_INDEX, ["cd api && pytest tests"], "from the `api` directory"),
    ],
)
def test_what_makes_the_tests_pass_without_an_edit_is_a_remedy(output, later, change):
    (error,) = errors_after(output, *later)
    assert change in error.remedy.change and not error.remedy.held_because


@pytest.mark.parametrize("output", [NO_QUEUE, NO_INDEX], ids=["lack", "label"])
@pytest.mark.parametrize(
    "later",
    [
        ["pytest tests"],
        ["edit", "make generate", "pytest tests"],
        ["python3 mend.py", "pytest tests"],
        ["git stash", "pytest tests"],
        ["pytest tests --deselect tests/test_a.py"],
        ["make generate", "pytest other"],
    ],
    ids=" / ".join,
)
def test_a_failure_that_passes_in_any_other_way_is_ordinary_work(output, later):
    assert errors_after(output, *later) == []


def test_with_no_remedy_only_words_that_tell_what_is_lacking_count():
    assert len(errors_after(NO_QUEUE)) == 1
    assert errors_after(NO_INDEX) == errors_after(red("assert 'Connection refused' in out")) == []


def test_the_hint_warns_at_first_and_gives_the_remedy_once_it_is_confirmed(home):
    assert "lacks an environment variable" in hint(home, "pytest", NO_MODE, 1, session_id="a")
    for days_ago, name in enumerate(("cart", "tax"), 1):
        command = f"uv run pytest -k {name}"
        session = home.session(days_ago).prompt("Go.").bash(command, NO_MODE, 1)
        home.save(session.bash(f"SHOP_ENV=test {command}", GREEN))
    home.run("scan")
    told = hint(home, "pytest -x", NO_MODE, 1, session_id="b")
    assert told.endswith("with no fault in the code. Set `SHOP_ENV=test`.")
    assert "set-up" not in hint(home, "pytest -x", red("assert 1 == 2"), 1, session_id="c")


def test_two_errors_of_one_call_are_both_told_and_the_call_is_wasted_once(home):
    command = "timeout 5 ./a.out | head; cat -A notes"
    output = "(eval):1: command not found: timeout\ncat: illegal option -- A"
    told = hint(home, command, output, 1)
    assert "`timeout`" in told and "`cat" in told
    assert [one.calls for one in analysed(transcript().bash(command, output, 1)).errors] == [1, 0]


def test_a_name_that_the_message_repeats_from_the_command_does_not_split_a_cause():
    session = transcript()
    for name in ("cart", "tax"):
        session.bash(f"tool close {name}", f"Error: task '{name}' has no owner", 1)
        session.bash(f"tool open {name}", f"Error: no such task '{name}'", 1)
    assert len({error.subject for error in analysed(session).errors}) == 3


@pytest.mark.parametrize(("folder", "is_shared"), [("nodejs/22.1", True), ("acme-app/1", False)])
def test_only_a_usual_folder_is_told_in_other_projects(folder, is_shared):
    assert is_of_the_machine(f"~/.asdf/installs/{folder}/bin/node", "node") == is_shared
