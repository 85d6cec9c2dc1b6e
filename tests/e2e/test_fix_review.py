"""Reviewing a fix and taking it: what the person is shown, and what is announced."""

import re

import pytest
from msgspec.structs import replace

from claude_signals.actions import fixes
from claude_signals.actions.fixes import fixer, news, offers, review
from claude_signals.actions.fixes.prompt import prompt_for
from claude_signals.actions.fixes.workspace import place_of
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import announcements
from claude_signals.base.install import invocation
from claude_signals.base.settings import config
from claude_signals.detect.kind import Cure
from claude_signals.patterns.pattern import Verdict
from claude_signals.patterns.significance import Tally
from claude_signals.reports import show
from support.fixing import BROKEN, MEND, MENDED, fix_branches, recur, scanned_patterns, stand_in

EXPLANATION = "CLAUDE.md named a program that is missing.\n\n" + "More words. " * 60 + "The end."
NO_EFFECT = Verdict(status="no_effect", before=Tally(), after=Tally(), since="", by="apply")


@pytest.fixture
def project(home):
    home.repository({"CLAUDE.md": BROKEN})
    recur(home, sessions=3)
    stand_in(home, MEND, result=EXPLANATION)


@pytest.fixture
def uncommitted(home):
    home.repository({".gitignore": "CLAUDE.md\n"})
    (home.project / "CLAUDE.md").write_text(BROKEN)
    recur(home, sessions=3)
    stand_in(home, MEND)


def fix(store):
    attempt = fixer.fix(store, config.load(), scanned_patterns())
    news.announce(store, attempt)
    return attempt


def shown(store, pattern_id):
    scanned_patterns()
    return show.of(store, config.load(), pattern_id).in_words()


def run_step(home, purpose, output):
    home.exec("sh", "-c", re.search(f"{purpose}: +(.*)", output)[1], cwd=home.path)


def banner(home):
    return "".join(announcements.take(str(home.project)))


def test_several_patterns_make_one_branch_and_each_gets_its_verdict(home, project):
    recur(home, sessions=3, program="pip")
    first, second = (pattern.id for pattern in scanned_patterns())
    stand_in(home, MEND, result=EXPLANATION)
    assert len(home.json("fix", first, second, "--dry-run")["prompt"].split("- Problem:")) == 3

    ended = home.run("fix", first, second, first).stdout

    assert fix_branches(home) == [f"signals/fix-{first}"] and home.json("fix") == []
    assert "already exists" in home.run("fix", second, expect=1).stderr
    for output in (ended, home.run("show", second).stdout):
        for part in ("+Run `python3", "> CLAUDE.md named", "The end.", "To discard it"):
            assert part in output
    record = home.json("show", second)["fix"]
    assert record["patterns"] == [first, second] and "+Run `python3" in record["diff"]

    run_step(home, "To merge it", ended)

    assert (home.project / "CLAUDE.md").read_text() == MENDED
    assert [(one.verdict.by, one.state) for one in scanned_patterns()] == [
        ("merge", "watching")
    ] * 2
    assert home.json("fix") == [] and "To merge it" not in home.run("show", second).stdout


def test_patterns_of_two_projects_are_refused_by_name(home, project, store):
    (home.path / "other").mkdir()
    recur(home, sessions=2, cwd=home.path / "other")
    with pytest.raises(SignalsError, match=r"~/other.*one at a time"):
        fixer.check_ready(store, config.load(), scanned_patterns())


@pytest.mark.parametrize(
    "script",
    [
        "git merge $FIX",
        "git merge --squash $FIX; git commit -m Mine",
        "git branch -D $FIX",
        "git pack-refs --all; git branch -D $FIX",
    ],
)
def test_a_fix_that_was_taken_or_dropped_is_not_announced(home, project, store, script):
    made = fix(store)
    home.exec("sh", "-ec", script, env={"FIX": made.branch})
    assert "awaits review" not in banner(home)
    scanned_patterns()
    assert "awaits review" not in banner(home)


def test_a_merge_outside_the_checkout_is_not_announced_either(home, project, store):
    home.git("switch", "-qc", "feature")
    made = fix(store)
    home.git("fetch", ".", f"{made.branch}:main")
    assert "awaits review" not in banner(home)


def test_a_fix_that_still_waits_is_announced_at_the_next_start(home, project, store):
    made = fix(store)
    (home.project / "CLAUDE.md").write_text("Something else.\n")
    home.git("commit", "-qam", "Other work")
    scanned_patterns()

    (reply,) = home.hook("SessionStart", source="startup")

    assert f"{made.branch} awaits review: /signals:show {made.pattern}" in reply["systemMessage"]
    home.wait_for_worker()


def test_a_failure_is_no_news_once_the_fix_was_tried_again(home, project, store):
    stand_in(home, "true")
    fix(store)
    stand_in(home, MEND)
    fix(store)
    scanned_patterns()
    assert re.findall("No fix|awaits review", banner(home)) == ["awaits review"]


@pytest.mark.parametrize(
    ("step", "state"), [("To apply it", "watching"), ("To discard it", "open")]
)
def test_a_patch_is_followed_like_a_branch(home, uncommitted, store, step, state):
    made = fix(store)
    assert made.outcome == "patch" and offers.fixable(store, None) == []

    run_step(home, step, shown(store, made.pattern))

    assert "awaits review" not in banner(home)
    (pattern,) = scanned_patterns()
    assert pattern.state == state and "awaits review" not in shown(store, pattern.id) + banner(home)
    assert bool(offers.fixable(store, None)) == (state == "open")


def test_a_patch_that_was_taken_by_hand_ends_with_resolve(home, uncommitted, store):
    made = fix(store)
    assert home.json("resolve", made.pattern)["verdict"]["by"] == "resolve"
    assert not fixes.attempts(store)[0].awaits_review


def test_an_ignored_instructions_file_gets_a_patch_though_it_is_no_cause(home, uncommitted, store):
    (home.project / "CLAUDE.md").write_text("Be brief.\n")
    assert fix(store).outcome == "patch"


@pytest.mark.parametrize(
    "script",
    [
        "git switch -q $FIX",
        "git branch -m $FIX renamed",
        "git switch -qc older HEAD~",
        "git switch -q $FIX; echo Own >own; git add own; git commit -qm Own; git switch -q main",
    ],
)
def test_the_merge_command_brings_what_the_diff_shows_wherever_the_person_is(
    home, project, store, script
):
    home.exec("sh", "-ec", "echo x >unrelated; git add unrelated; git commit -qm Unrelated")
    made = fix(store)
    home.exec("sh", "-ec", script, env={"FIX": made.branch})
    before = home.git("rev-parse", "older" if "older" in script else "main")
    output = shown(store, made.pattern)

    run_step(home, "To merge it", output)

    assert home.git("diff", before, "HEAD") in output
    assert scanned_patterns()[0].verdict.by == "merge"


def test_a_fix_is_followed_when_its_repository_moves(home, project, store):
    home.git("remote", "add", "origin", "https://example.invalid/acme/shop")
    made = fix(store)
    home.project = home.project.rename(home.path / "moved")
    recur(home, sessions=1)

    run_step(home, "To merge it", home.run("show", made.pattern).stdout)

    assert scanned_patterns()[0].verdict.by == "merge"


def test_a_patch_beside_a_branch_still_waits_after_the_merge(home, project, store):
    refused = {"tool_name": "Write", "tool_input": {"file_path": ".claude/a.md", "content": "x\n"}}
    stand_in(home, MEND, permission_denials=[refused])
    made = fix(store)
    run_step(home, "To merge it", shown(store, made.pattern))
    run_step(home, "To apply the patch", shown(store, made.pattern))
    assert (home.project / ".claude/a.md").exists()
    assert "To apply" not in shown(store, made.pattern)


@pytest.mark.parametrize(
    ("changes", "step"),
    [
        ({}, "/signals:apply pat-"),
        ({"step": "/permissions"}, "\n  /permissions "),
        ({"is_cure_applied": True, "state": "watching"}, "takes the cure back\n"),
        ({"is_cure_applied": True, "verdict": NO_EFFECT}, "back, which has not helped"),
    ],
)
def test_show_has_the_cure_and_the_step_that_is_due(project, changes, step):
    (pattern,) = scanned_patterns()
    cured = replace(pattern, cure=Cure("any", "Set it."), is_cost_inferred=True, **changes)
    with invocation.answering_slash():
        output = show.Dossier(cured, None, is_about_lesson=False).in_words() + "\n"
    assert step in output and "Set it." in output and "(inferred" in output
    assert ("--undo" in output) == cured.is_cure_applied


def test_a_review_says_what_it_does_not_show(home, project, store):
    stand_in(home, r"seq 500 >>CLAUDE.md; printf '\363\240\201\201' >>CLAUDE.md")
    output = review.in_words(fix(store))
    assert "more lines" in output and "invisible" in output and "\n+500" not in output
    assert "+500" in home.exec("sh", "-c", re.search("To read them: (.*)", output)[1]).stdout


def test_next_steps_are_slash_commands_inside_claude_code(home, project, store):
    (pattern,) = scanned_patterns()
    with invocation.answering_slash():
        assert f"/signals:fix {pattern.id}" in shown(store, pattern.id)
        assert "`/signals:fix ID`" in offers.listing(store, None)
        fix(store)
        assert f"/signals:show {pattern.id}" in offers.listing(store, None)


def test_the_wording_that_the_prompt_asks_for_is_not_cited_as_the_cause(home, project):
    patterns = scanned_patterns()
    assert patterns[0].causes
    form = re.search(r'"(Use `NEW`.*)"', prompt_for(patterns, place_of(patterns)))[1]
    line = form.replace("NEW", "python3").replace("OLD", "python report.py")
    (home.project / "CLAUDE.md").write_text(f"{line}\nNever `python report.py`.\n")
    assert scanned_patterns()[0].causes == []


def test_a_pattern_that_is_no_error_can_be_fixed(home, store):
    home.repository({"CLAUDE.md": "Be brief.\n"})
    for days in (3, 2, 1):
        session = home.session(days).prompt("Add a log line").edit("a.py", "a", "b").reply("Done.")
        home.save(session.prompt("No, that's wrong, I told you to use the logger").reply("Sorry."))
    (pattern,) = (one for one in scanned_patterns() if one.signal == "user_correction")
    prompt = prompt_for([pattern], place_of([pattern]))
    assert "use the logger" in prompt and "Failing command" not in prompt
    stand_in(home, "echo Use the logger. >>CLAUDE.md")

    made = fixer.fix(store, config.load(), [pattern])
    run_step(home, "To merge it", shown(store, pattern.id))

    assert made.outcome == "committed" and "watching" in shown(store, pattern.id)
