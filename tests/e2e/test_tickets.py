"""Tickets in the real Beads, and through the real `gh`."""

import json
import os
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

from claude_signals.actions import tickets
from claude_signals.actions.tickets import wording
from claude_signals.base import clock
from claude_signals.base.settings import config
from claude_signals.detect.causes import Cause
from claude_signals.detect.findings import Remedy
from claude_signals.jobs import pipeline
from claude_signals.patterns import catalog
from claude_signals.patterns.pattern import Verdict
from claude_signals.patterns.significance import Tally
from claude_signals.store.store import open_store
from support.fixing import clean
from support.home import DAY

pytest_plugins = ["support.beads", "support.github"]
pytestmark = pytest.mark.real


def fail(home, *days_ago, program="python", cwd=None):
    """The folder's own instructions name the command, so the repository can mend it."""
    ((cwd or home.project) / "AGENTS.md").write_text(f"Run `{program} report.py`.\n")
    for days in days_ago:
        session = home.session(days, cwd=cwd).prompt("Run the report")
        session.bash(f"{program} report.py", f"bash: {program}: command not found", 127)
        home.save(session.bash(f"{program}3 report.py", "ok"))


def scan(home):
    os.environ.update(home.env)
    pipeline.scan(config.load())
    with open_store() as store:
        return catalog.load(store)


def file_all(home, dry_run=False, status="", fix=1):
    """With a `status`, every pattern has that verdict on its fix of that number."""
    patterns = scan(home)
    with open_store() as store:
        if status:
            since = f"2026-01-0{fix}T00:00:00+00:00"
            verdict = Verdict(status=status, before=Tally(), after=Tally(), since=since, by="merge")
            state = "over" if status == "fixed" else "open"
            judged = [replace(pattern, verdict=verdict, state=state) for pattern in patterns]
            catalog.save(store, patterns[0].project, judged)
        return tickets.file_all(store, config.load(), dry_run)


def known():
    with open_store() as store:
        found = tickets.known(store).values()
    return [(one.tracker, one.id, one.action) for its_tickets in found for one in its_tickets]


@pytest.fixture(autouse=True)
def _own_environment(home, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))


@pytest.fixture
def bd(home, beads):
    fail(home, 2, 1)
    home.repository()
    beads.init()
    return beads


@pytest.fixture
def gh(home, github):
    home.repository()
    github.connect()
    home.configure("actions: {github: {enabled: true}, beads: {enabled: false}}")
    fail(home, 2, 1)
    return github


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


def file_as(home, *variants):
    """File the one pattern as each of these changes to it."""
    (pattern,) = scan(home)
    with open_store() as store:
        catalog.save(store, pattern.project, [replace(pattern, **one) for one in variants])
        return tickets.file_all(store, config.load(), dry_run=False)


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


def test_only_open_patterns_of_the_repository_are_filed_under_distinct_titles(home, gh):
    lines = file_as(
        home,
        {"id": "pat-1"},
        {"id": "pat-2"},
        {"id": "pat-3", "is_of_repository": False},
        {"id": "pat-4", "state": "watching"},
        {"id": "pat-5", "state": "over"},
    )
    assert len(lines) == len({issue["title"] for issue in gh.issues}) == 2


def test_a_ticket_of_release_0_1_0_is_followed_though_it_would_not_be_filed_now(home, gh):
    (pattern,) = scan(home)
    issue = gh.add_issue("[signals] Old", f"<!-- signals:{pattern.id} -->", labels=["signals"])
    said = {"tracker": "GitHub", "id": "#1", "action": "created", "regression": 0.0}
    with open_store() as store:
        figures = "Seen in 2 sessions, severity medium."
        store.decide("ticket", pattern.id, pattern.project, figures=figures, **said)
    assert file_all(home) == []

    fail(home, 0)
    assert "updated #1" in file_as(home, {"is_of_repository": False})[0]
    (comment,) = issue["comments"]
    assert comment.startswith("Seen in 3 sessions") and "python" not in comment


def test_the_persons_own_remedy_reaches_an_open_ticket_whole(home, gh):
    file_all(home)
    words = "Use the wrapper in bin. " * 30 + "But never in production."
    own = Remedy(failed="", worked="", change=words, kind="own", key="own")
    assert "updated" in file_as(home, {"remedy": own})[0]
    assert "updated" in file_as(home, {"remedy": None})[0]
    changed, forgotten = gh.issues[0]["comments"]
    assert changed.endswith(words) and forgotten.endswith("withdrawn.")


def test_a_ticket_names_nothing_of_the_persons_machine(home, gh):
    causes = [
        Cause("AGENTS.md", 1, "Run it"),
        Cause(f"{home.claude}/CLAUDE.md", 3, "personal"),
        Cause("CLAUDE.local.md", 4, "personal"),
    ]
    error = (
        f"{home.project}/src/a.py /Users/ann/clients/x/a.py C:\\Users\\ann\\clients\\b.py /home/ann"
        " /private/tmp/claude-501/-Users-ann/c.txt ~/clients/d src/home/page/e.py"
    )
    file_as(home, {"causes": causes, "example": error, "fix": "Edit CLAUDE.local.md:4."})
    body = gh.issues[0]["body"]
    assert "./src/a.py …/a.py …/b.py ~ …/c.txt …/d src/home/page/e.py" in body
    assert "`AGENTS.md:1` says: `Run it`" in body
    assert not re.search("personal|CLAUDE", body)


def test_filing_stops_at_githubs_rate_limit(home, gh):
    gh.broken["POST"] = 429
    (line,) = file_as(home, {"id": "pat-1"}, {"id": "pat-2"})
    assert "rate limit" in line and gh.requests.count("POST /issues") == 1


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


@pytest.mark.parametrize("is_old", [False, True])
def test_a_github_issue_is_created_updated_and_reopened(home, gh, is_old):
    if is_old:
        gh.use_debians()
    for number in range(120):
        gh.add_issue(f"Older {number}", labels=["signals"])
    assert "created #121" in file_all(home)[0]
    assert file_all(home) == []
    issue = gh.issues[-1]
    assert issue["title"].startswith("[signals] `python")

    issue["labels"].clear()
    fail(home, 0)
    assert "updated #121" in file_all(home)[0]
    issue["state"] = "closed"
    assert file_all(home) == []
    assert "reopened #121" in file_all(home, status="regressed")[0]
    assert (issue["state"], len(issue["comments"]), len(gh.issues)) == ("open", 2, 121)


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://ghe.test/acme/shop", "ghe.test"),
        ("https://me@GHE.test:443/acme/shop.git/", "ghe.test"),
        ("https://ghe.test:8443/acme/shop.git", "ghe.test"),
        ("git@ghe.test:acme/shop.git", "ghe.test"),
        ("ssh://git@ghe.test:2222/acme/shop.git", "ghe.test"),
        ("work:acme/shop", "ghe.test"),
        ("git@alias:acme/shop", "ghe.test"),
        ("ssh://git@ssh.github.com:443/acme/shop", "github.com"),
    ],
)
def test_tickets_and_imports_go_to_the_remotes_own_host(home, gh, url, host):
    gh.sign_in("github.com", "ghe.test")
    home.env.update(GH_HOST="github.com", GH_REPO="other/place")
    home.program("ssh", 'for last; do :; done; echo "hostname $last" | sed s/alias/ghe.test/')
    home.git("config", "url.https://ghe.test/.insteadOf", "work:")
    home.git("remote", "set-url", "origin", url)
    gh.add_review_comment("Always round once.")
    gh.add_run("failure", "Error: boom")
    assert "created #1" in file_all(home)[0]
    assert [home.json("lessons", "import", kind)["added"] for kind in ("reviews", "ci")] == [1, 1]
    assert gh.callers == {(host.replace("github", "api.github"), f"token {host}")}


@pytest.mark.parametrize(("default", "host"), [("", "ghe.test"), ("upstream", "api.github.com")])
def test_of_two_hosts_origins_is_used_unless_the_person_chose(home, gh, default, host):
    gh.sign_in("github.com", "ghe.test")
    home.git("remote", "rename", "origin", "upstream")
    home.git("remote", "add", "origin", "git@ghe.test:acme/shop.git")
    if default:
        home.git("config", f"remote.{default}.gh-resolved", "base")
    assert "created #1" in file_all(home)[0]
    assert {called for called, _ in gh.callers} == {host}


def test_a_host_and_port_that_the_environment_names_are_used(home, gh):
    home.env.update(GH_HOST="ghe.test:8443", GH_ENTERPRISE_TOKEN="dummy")
    home.git("remote", "set-url", "origin", "git@ghe.test:acme/shop.git")
    assert "created #1" in file_all(home)[0]
    assert gh.callers == {("ghe.test:8443", "token dummy")}


def test_a_host_that_gh_does_not_know_is_sent_nothing(home, gh):
    home.env["GH_ENTERPRISE_TOKEN"] = "dummy"
    home.git("remote", "set-url", "origin", "https://elsewhere.test/acme/shop")
    assert file_all(home) == ["GitHub: not set up for tickets in project."]
    assert "--hostname elsewhere.test" in home.run("lessons", "import", "ci", expect=1).stderr
    assert gh.requests == []


def test_a_strangers_issue_with_our_old_number_is_left_alone(home, gh):
    file_all(home)
    gh.issues.clear()
    theirs = gh.add_issue("In the repository that the remote names now")
    fail(home, 0)
    assert file_all(home) == theirs["comments"] == []


def test_the_mark_finds_a_github_issue_only_under_the_label(home, gh):
    mark = f"<!-- signals:{scan(home)[0].id} -->"
    gh.add_issue("Ours", f"Text\r\n{mark}", labels=["signals"])
    gh.add_issue("A stranger's", mark)
    assert "updated #1" in file_all(home)[0]


def test_github_is_off_until_the_person_turns_it_on(home, gh):
    home.configure("actions: {beads: {enabled: false}}")
    (home.project / ".claude").mkdir()
    (home.project / ".claude/signals.yaml").write_text("actions: {github: {enabled: true}}")
    assert file_all(home) == gh.requests == []


@pytest.mark.parametrize("why", ["read only", "no remote", "not chosen"])
def test_where_no_github_issue_is_filed(home, gh, why):
    if why == "read only":
        gh.repository["permissions"]["push"] = False
    elif why == "no remote":
        home.git("remote", "remove", "origin")
    else:
        home.configure("actions: {github: {enabled: true, projects: [~/work]}}")
    assert file_all(home)[-1] == "GitHub: not set up for tickets in project."
    assert gh.issues == []


def test_a_refused_issue_is_tried_again_next_time(home, gh):
    gh.broken["POST"] = 403
    assert "HTTP 403" in file_all(home)[0]
    assert known() == []
    gh.broken.clear()
    assert "created #1" in file_all(home)[0]


def test_a_ticket_holds_no_markup_mention_secret_or_home_folder(home, github):
    home.repository({"CLAUDE.md": "Run `python report.py`.\n"})
    github.connect()
    home.configure("actions: {github: {enabled: true}}")
    secret = "ghp_" + "a1B2" * 9
    error = f"{home.path}/x: python: command not found ` @all <img src=x> fixes #1 {secret}"
    fail(home, 2, 1)
    with open_store() as store:
        (pattern,) = scan(home)
        fix = "Edit lib/@scope/[a](b).md:3: use ``a`b`` not `@c, <b>x</b>"
        pattern = replace(pattern, example=error, fix=fix)
        catalog.save(store, pattern.project, [pattern])
        tickets.file_all(store, config.load(), dry_run=False)
    body = github.issues[0]["body"].rpartition("\n")[0]
    assert "@all" in body
    assert secret not in body
    assert str(home.path) not in body
    assert not re.search(r"[@<#\[`]", re.sub(r"(?m)^## |(`+)(?!`).+?(?<!`)\1(?!`)", "", body))


def test_the_daily_run_files_the_ticket_and_the_digest_names_it(home, bd):
    home.configure("analyzer: {enabled: false}")
    home.run("daily")
    (ticket,) = bd.tickets()
    assert f"{ticket['id']} (created)" in home.run("digest").stdout
