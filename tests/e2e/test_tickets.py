"""Which patterns get a ticket, and tickets in the real Beads."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from claude_signals.actions import tickets
from claude_signals.actions.tickets import wording
from claude_signals.base import clock
from claude_signals.base.settings import config
from claude_signals.store.store import open_store
from support.fixing import clean
from support.home import DAY
from support.tickets import fail, file_all, known, scan

pytestmark = pytest.mark.real


@pytest.fixture(autouse=True)
def _own_environment(home, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))


@pytest.fixture
def bd(home, beads):
    fail(home, 2, 1)
    home.repository()
    beads.init()
    return beads


def test_a_pattern_gets_one_ticket_and_a_comment_only_when_it_recurs(home, bd):
    assert "would create" in file_all(home, dry_run=True)[0]
    assert bd.tickets() == known() == []

    (line,) = file_all(home)
    (ticket,), (pattern,) = bd.tickets(), scan(home)
    assert line == f"Beads in project: created {ticket['id']}: {pattern.title}"
    assert ticket["title"] == f"[signals] {pattern.title}"
    assert (ticket["issue_type"], ticket["priority"]) == ("bug", 3)
    assert f"signals:{pattern.id}" in ticket["labels"]
    assert "`python3 report.py`" in ticket["description"]
    assert known() == [("Beads", ticket["id"], "created")]

    home.save(home.session().prompt("Say hello").reply("Hello"))
    assert file_all(home) == []
    fail(home, 0)
    assert "would update" in file_all(home, dry_run=True)[0]
    assert "updated" in file_all(home)[0]
    assert file_all(home) == []
    (comment,) = bd.comments(ticket["id"])
    assert "Seen in 3 sessions" in comment
    assert known() == [("Beads", ticket["id"], "updated")]
    assert len(bd.tickets()) == 1
    assert home.git("status", "--porcelain") == ""


def test_a_closed_ticket_is_left_alone_but_for_once_in_each_regression(home, bd):
    file_all(home)
    ticket_id = bd.tickets()[0]["id"]
    bd.run("close", ticket_id)
    fail(home, 0)
    assert file_all(home) == file_all(home, status="no_effect") == []

    for fix in (1, 2):
        assert "reopened" in file_all(home, status="regressed", fix=fix)[0]
        assert [one["status"] for one in bd.tickets()] == ["open"]
        bd.run("close", ticket_id)
        assert file_all(home, status="regressed", fix=fix) == []
    assert file_all(home, status="fixed", fix=2) == []
    assert "reopened" in file_all(home, status="regressed", fix=2)[0]
    assert [text[:9] for text in bd.comments(ticket_id)] == ["Regressed"] * 3


def test_the_lesson_that_a_regression_brings_does_not_keep_the_ticket_closed(home, beads):
    home.repository()
    beads.init()
    fail(home, *range(12, 6, -1))
    file_all(home)
    ticket_id = beads.tickets()[0]["id"]
    beads.run("close", ticket_id)
    home.run("resolve", scan(home)[0].id, "--at", clock.iso(time.time() - 6.5 * DAY))
    home.save(*(clean(home.session(days)) for days in range(6, 1, -1)))
    fail(home, 1)
    assert scan(home)[0].status == "regressed"
    assert "python3" in home.told("SessionStart", source="startup")
    home.wait_for_worker()
    assert scan(home)[0].status == "too_early"

    assert "reopened" in str(file_all(home))
    beads.run("close", ticket_id)
    assert file_all(home) == []


def test_a_deleted_ticket_comes_back_only_with_a_regression(home, bd):
    file_all(home)
    home.exec("bd", "delete", "--force", bd.tickets()[0]["id"])
    assert file_all(home) == []
    assert "created" in file_all(home, status="regressed")[0]


def test_the_label_finds_a_renamed_ticket_that_signals_has_no_record_of(home, bd):
    file_all(home)
    ticket_id = bd.tickets()[0]["id"]
    bd.run("update", ticket_id, "--title=Mend the report")
    with open_store() as store, store.transaction():
        store.connection.execute("DELETE FROM decisions")
    assert file_all(home) == []
    assert known() == [("Beads", ticket_id, "existing")]


def test_an_older_ticket_is_found_by_its_title_and_a_lookalike_is_not(home, bd):
    title = f"[signals] {scan(home)[0].title}"
    bd.run("create", f"--title={title.replace('python', 'cython')}")
    older = bd.run("create", f"--title={title.replace('`', '').replace('fails', 'Failed')}!")
    assert f"updated {older['id']}" in file_all(home)[0]
    assert file_all(home) == []
    assert len(bd.tickets()) == 2


def test_a_ticket_is_found_beyond_the_fifty_that_bd_lists(home, bd):
    file_all(home)
    plan = home.path / "plan.md"
    plan.write_text("".join(f"## Task {n}\n\n### Priority\n0\n\n" for n in range(51)))
    home.exec("bd", "create", "--file", plan)
    fail(home, 0)
    assert "updated" in file_all(home)[0]


def test_two_runs_at_once_file_one_ticket(home, bd):
    def run(_):
        with open_store() as store:
            return tickets.file_all(store, config.Config(), dry_run=False)

    scan(home)
    with ThreadPoolExecutor() as pool:
        assert sorted(map(len, pool.map(run, range(2)))) == [0, 1]
    assert len(bd.tickets()) == 1


def test_each_project_has_its_own_tickets_and_a_broken_one_stops_no_other(home, bd):
    broken, plain = home.path / "it's broken", home.path / "plain"
    (broken / ".beads").mkdir(parents=True)
    plain.mkdir()
    fail(home, 3, 2, 1, cwd=broken)
    fail(home, 2, 1, cwd=plain)
    home.env["BEADS_DIR"] = str(home.project / ".beads")

    failed, created, absent = file_all(home)
    assert failed.startswith("Beads in it's broken: `bd list` failed: Error: no beads database")
    assert created.startswith("Beads in project: created")
    assert absent == "Beads: not set up for tickets in plain."
    assert tickets.absence(config.load(), scan(home)) == absent
    assert len(bd.tickets()) == 1
    assert not (plain / ".beads").exists()


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_bare_bd_close_still_closes_the_persons_issue(home, bd, is_shared):
    if is_shared:
        (home.path / "shared").mkdir()
        (home.project / ".beads").rename(home.path / "shared/.beads")
        (home.project / ".beads").mkdir()
        (home.project / ".beads/redirect").write_text("../shared/.beads\n")
    theirs = bd.run("create", "Mine")["id"]
    assert "created" in file_all(home)[0]
    fail(home, 0)
    assert "updated" in file_all(home)[0]
    assert [one["id"] for one in bd.run("close")] == [theirs]


def test_filing_stages_nothing_and_marks_no_issue_as_touched(home, bd):
    real = (home.bin / "bd").resolve()
    export = "echo {} >.beads/issues.jsonl; git add -f .beads/issues.jsonl"  # As 1.0.1 does.
    home.program("bd", f'[ "$BD_EXPORT_GIT_ADD" = false ] || {{ {export}; }}; exec {real} "$@"')
    assert "created" in file_all(home)[0]
    assert home.git("diff", "--cached", "--name-only") == ""
    assert not (home.project / ".beads/last-touched").exists()


def test_the_prefix_and_the_least_severity(home, bd):
    home.configure("actions: {beads: {title_prefix: '--force', min_severity: high}}")
    assert file_all(home) == []
    fail(home, 5, 4, 3)
    file_all(home)
    (ticket,) = bd.tickets()
    assert ticket["title"].startswith("--force `python")


def test_a_tracker_that_validates_bugs_takes_ours(home, bd):
    with (home.project / ".beads/config.yaml").open("a") as settings:
        settings.write("\nvalidation:\n  on-create: error\n")
    assert home.exec("bd", "create", "-t", "bug", "-d", "No headings", "A", expect=1).stderr
    assert "created" in file_all(home)[0]


def test_a_done_status_of_the_projects_own_counts_as_closed(home, bd):
    home.exec("bd", "config", "set", "status.custom", "shipped:done,review:wip")
    file_all(home)
    ticket_id = bd.tickets()[0]["id"]
    bd.run("update", ticket_id, "--status=shipped")
    fail(home, 0)
    assert file_all(home) == []
    assert "reopened" in file_all(home, status="regressed")[0]
    bd.run("update", ticket_id, "--status=review")
    fail(home, 3)
    assert "updated" in file_all(home)[0]


@pytest.mark.parametrize(
    ("seconds", "tokens", "priority"),
    [(4, 20_000, 3), (400, 0, 2), (4, 1_500_000, 2), (2000, 0, 1), (900, 4_000_000, 1)],
)
def test_priority_follows_the_cost_and_not_the_frequency(home, seconds, tokens, priority):
    fail(home, 2, 1)
    (pattern,) = scan(home)
    costly = [replace(one, seconds=seconds, tokens=tokens) for one in pattern.occurrences]
    draft = wording.draft(replace(pattern, occurrences=costly, severity="high"), "", False)
    assert draft.priority == priority and f"priority {priority}" in draft.body


@pytest.mark.parametrize("why", ["rare", "off", "off in the project", "muted", "stale", "fixed"])
def test_what_is_not_filed(home, why):
    fail(home, 21, 20)
    assert file_all(home) == ["Beads: no tickets, because `bd` is not installed or not on PATH."]
    if why == "rare":
        home.configure("actions: {beads: {min_frequency: 3}}")
    elif why == "off":
        home.configure("actions: {beads: {enabled: false}}")
    elif why == "off in the project":
        home.repository({".claude/signals.yaml": "actions: {beads: {enabled: false}}"})
    elif why == "muted":
        with open_store() as store:
            store.decide("mute", scan(home)[0].id, str(home.project))
    elif why == "stale":
        home.save(home.session().prompt("Say hello").reply("Hello"))
    assert file_all(home, status="fixed" if why == "fixed" else "") == []


@pytest.mark.parametrize(
    ("listed", "outcome"),
    [
        (json.dumps({"schema_version": 1, "data": []}), "created x-1"),
        ("Segmentation fault", "did not answer in JSON"),
        ("[1]", "a form that Signals does not know"),
    ],
)
def test_other_replies_from_bd(home, listed, outcome):
    (home.project / ".beads").mkdir()
    created = json.dumps({"schema_version": 1, "data": {"id": "x-1"}})
    home.program("bd", f"if [ $1 = list ]; then echo '{listed}'; else echo '{created}'; fi")
    fail(home, 2, 1)
    assert outcome in file_all(home)[0]


def test_the_daily_run_files_the_ticket_and_the_digest_names_it(home, bd):
    home.configure("analyzer: {enabled: false}")
    home.run("daily")
    (ticket,) = bd.tickets()
    assert f"{ticket['id']} (created)" in home.run("digest").stdout
