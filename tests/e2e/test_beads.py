"""What Claude does with `bd` is followed, into the handoff note."""

import json

import pytest

from claude_signals.cli.demo.transcript import Transcript
from claude_signals.shell.milestones import bead_changes
from claude_signals.transcripts.reader import Reader
from support.turns import Live

TAKEN, CLOSED, LET_GO = False, True, None


def changes(command, output="", exit_code=0):
    (*_, event) = Reader().read(Transcript("/app", 1e9).bash(command, output, exit_code).records)
    return bead_changes(event)


@pytest.fixture
def bd(home, beads):
    home.repository()
    beads.init()
    beads.prefix = beads.run("create", "First")["id"].partition("-")[0]
    for name in "abcd":
        beads.run("create", f"--id={beads.prefix}-{name}", f"Task {name}", "--priority=1")
    return beads


@pytest.mark.real
def test_what_the_real_bd_did_is_read_from_its_command_and_output(home, bd):
    for command, expected in (
        ("bd --json update a --status in_progress", {"a": TAKEN}),
        ("bd close", {"a": CLOSED}),
        ("bd reopen X-a", {"a": LET_GO}),
        ("bd --actor me update --claim X-a", {"a": TAKEN}),
        ("bd close --json -r 'b is next'", {"a": CLOSED}),
        ("bd dep add X-b X-c", {}),
        ("bd close X-b 2>&1 | tail -1", {}),
        ("bd delete X-d", {}),
        ("bd delete X-d --force", {"d": LET_GO}),
        ("id=X-c; bd done $id --claim-next", {"c": CLOSED, "b": TAKEN}),
        ("bd update -s open", {"b": LET_GO}),
        ("bd list --status in_progress --json", {}),
    ):
        typed = command.replace("X-", f"{bd.prefix}-")
        done = home.exec("sh", "-c", typed, expect=None)
        found = changes(typed, done.stdout + done.stderr, done.returncode)
        assert found == {f"{bd.prefix}-{name}": one for name, one in expected.items()}, done


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("bd ready --claim", "✓ Claimed issue: app-7 — Port it", {"app-7": TAKEN}),
        ("bd ready --claim --json", json.dumps([{"id": "app-7"}], indent=2), {"app-7": TAKEN}),
        (
            "bd --json ready --claim",
            json.dumps({"schema_version": 1, "data": [{"id": "app-7.1"}]}, indent=2),
            {"app-7.1": TAKEN},
        ),
        ("bd ready --claim", "○ No ready work to claim", {}),
        ("bd ready --json", json.dumps([{"id": "app-7"}]), {}),
        ("bd -C ../lib done lib-1 lib-2", "", {"lib-1": CLOSED, "lib-2": CLOSED}),
        ("bd close --help", "Closed issues: are kept", {}),
        ("bd show app-1", "✓ Closed app-2: Done", {}),
    ],
)
def test_the_forms_of_beads_1(command, output, expected):
    assert changes(command, output) == expected


@pytest.mark.real
def test_a_bead_that_somebody_finished_or_deleted_is_no_longer_pending(home, bd):
    a, b, c, d = (f"{bd.prefix}-{name}" for name in "abcd")
    home.exec("bd", "config", "set", "status.custom", "shipped:done,review:wip")
    live = Live(home).prompt("Work through the open tasks in the tracker.")
    live.bash(f"bd update {a} {b} {c} {d} --claim")
    live.stop("handoff")
    bd.run("update", a, "--status=shipped")
    bd.run("update", b, "--status=review")
    home.exec("bd", "delete", "--force", c)
    theirs = bd.run("create", "Mine")["id"]

    assert home.json("handoff")[0]["pending"] == [f"bead {b}", f"bead {d}"]
    assert [one["id"] for one in bd.run("close")] == [theirs]
