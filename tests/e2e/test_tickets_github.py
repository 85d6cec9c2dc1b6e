"""Tickets on GitHub, through the real `gh`."""

import os
import re

import pytest
from msgspec.structs import replace

from claude_signals.actions import tickets
from claude_signals.base.settings import config
from claude_signals.detect.causes import Cause
from claude_signals.detect.findings import Remedy
from claude_signals.patterns import catalog
from claude_signals.store.store import open_store
from support.tickets import fail, file_all, file_as, known, scan

pytestmark = pytest.mark.real


@pytest.fixture(autouse=True)
def _own_environment(home, monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))


@pytest.fixture
def gh(home, github):
    home.repository()
    github.connect()
    home.configure("actions: {github: {enabled: true}, beads: {enabled: false}}")
    fail(home, 2, 1)
    return github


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
