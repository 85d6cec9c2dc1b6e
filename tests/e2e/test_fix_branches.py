"""A fix branch's life: made unattended, merged in any way, or warned of and deleted."""

import time

import pytest

from claude_signals.actions import fixes
from claude_signals.actions.fixes import branches, fixer
from claude_signals.base import clock
from claude_signals.base.settings import config
from support.fixing import (
    BROKEN,
    MEND,
    calls,
    fix_branches,
    recur,
    scanned_patterns,
    stand_in,
    travel,
)


@pytest.fixture
def project(home):
    home.repository({"CLAUDE.md": BROKEN})
    recur(home)
    stand_in(home, MEND)


@pytest.fixture
def made(project, store):
    return fixer.fix(store, config.load(), scanned_patterns())


def sh(home, script, made, **env):
    home.exec("sh", "-ec", script, env={"FIX": made.branch, **env})


def clean_up(store, dry_run=False):
    return "\n".join(fixes.clean_up(store, config.load(), dry_run))


def unattended(store, dry_run=False):
    scanned_patterns()
    return "\n".join(fixes.run_unattended(store, config.load(), dry_run))


MOVE_ON = "echo x >other; git add other; git commit -qm Other; "
REWORK = "git switch -q $FIX; echo Own >CLAUDE.md; git commit -qam Own; git switch -q main; "


@pytest.mark.parametrize(
    "script",
    [
        "git merge $FIX",
        "git merge $FIX; git branch -d $FIX",
        MOVE_ON + "git merge --no-edit $FIX",
        MOVE_ON + "git rebase main $FIX; git switch main; git merge $FIX",
        "git merge --squash $FIX; echo More >>CLAUDE.md; git commit -am All; git branch -D $FIX",
        REWORK + "git merge --squash $FIX; git commit -m Squashed",
        "git switch -c feature; git merge $FIX",
    ],
)
def test_a_merge_of_any_kind_starts_the_verdict_when_it_happened(home, store, made, script):
    assert scanned_patterns()[0].verdict is None
    assert "(0%), with 1 still to review" in fixes.acceptance(store).describe()
    merged_at = int(time.time()) + 7200
    sh(home, script, made, GIT_COMMITTER_DATE=f"{merged_at} +0000")

    verdict = scanned_patterns()[0].verdict

    assert (verdict.by, verdict.since) == ("merge", clock.iso(merged_at))
    assert fixes.acceptance(store).rate == 1
    assert fixes.acceptance(store).seconds_to_merge == pytest.approx(merged_at - made.time)


@pytest.mark.parametrize(
    "script",
    [
        "git switch $FIX",
        "git switch -c trial $FIX",
        "git branch -m $FIX renamed",
        "echo Else >CLAUDE.md; git commit -am 'Another change to that line'",
    ],
)
def test_what_is_no_merge_leaves_the_fix_open(home, store, made, script):
    sh(home, script, made)
    assert scanned_patterns()[0].verdict is None
    assert fixes.attempts(store)[0].is_open


def test_once_no_fix_is_open_a_scan_runs_no_git(home, store, made):
    sh(home, "git branch -D $FIX", made)
    assert scanned_patterns()[0].verdict is None
    assert fixes.attempts(store)[0].deleted and fixes.acceptance(store).rate == 0

    home.program("git", 'touch "$HOME/git-ran"')
    fixes.notice_merges(store)
    assert not (home.path / "git-ran").exists()


@pytest.mark.parametrize(("warned", "deleted"), [(12, 14.1), (40, 41)])
def test_an_old_branch_is_warned_of_and_then_deleted(
    home, store, made, monkeypatch, warned, deleted
):
    assert clean_up(store) == ""
    travel(monkeypatch, warned)
    assert "Would warn" in clean_up(store, dry_run=True)
    assert "will be deleted" in clean_up(store)
    assert clean_up(store) == "" and fixes.attempts(store)[0].warning

    travel(monkeypatch, deleted - warned)
    assert "Would delete" in clean_up(store, dry_run=True) and fix_branches(home)
    line = clean_up(store)

    assert fix_branches(home) == [] and line == fixes.attempts(store)[0].describe()
    home.exec("sh", "-c", line.split("`")[1])
    assert home.git("rev-parse", made.branch) == made.commit


@pytest.mark.parametrize(
    "script", ["git switch $FIX", "git worktree add ../own $FIX", REWORK, "git merge $FIX"]
)
def test_a_branch_that_a_person_took_up_is_never_deleted(home, store, made, monkeypatch, script):
    travel(monkeypatch, 20)
    assert "will be deleted" in clean_up(store)
    sh(home, script, made)
    travel(monkeypatch, 20)

    assert clean_up(store) == "" and not fixes.attempts(store)[0].warning
    assert branches.leftovers(store) == branches.remove_leftovers(store) == []
    assert fix_branches(home) == [made.branch]


def test_leftovers_are_only_what_signals_made(home, store, made):
    home.git("branch", "signals/fix-by-hand")
    (listed,) = branches.leftovers(store)
    assert made.branch in listed and made.branch in fix_branches(home)
    assert branches.remove_leftovers(store) == [listed]
    assert fix_branches(home) == ["signals/fix-by-hand"]


def test_nothing_is_spent_unless_the_person_enabled_it(home, project, store):
    (home.project / ".claude").mkdir()
    (home.project / ".claude/signals.yaml").write_text("actions: {autofix: {enabled: true}}")
    assert "are off" in unattended(store)

    home.configure("actions: {autofix: {enabled: true}}")
    assert "at most $1.00" in unattended(store, dry_run=True)
    assert calls(home) == 0
    assert "It cost $0.25" in unattended(store)
    assert len(fix_branches(home)) == 1


@pytest.mark.parametrize("reason", ["muted", "resolved", "rare", "stale"])
def test_what_is_not_due_is_not_fixed(home, project, store, monkeypatch, reason):
    least = 7 if reason == "rare" else 3
    home.configure(f"actions: {{autofix: {{enabled: true, min_frequency: {least}}}}}")
    (pattern,) = scanned_patterns()
    if reason in ("muted", "resolved"):
        store.decide(reason[:-1], pattern.id, pattern.project)
    elif reason == "stale":
        travel(monkeypatch, 40)
    assert unattended(store) == "" and calls(home) == 0


def test_each_pattern_is_tried_once_within_the_daily_cap(home, project, store, monkeypatch):
    home.configure("actions: {autofix: {enabled: true, max_per_day: 1}}")
    recur(home, program="pip")
    stand_in(home, "true")
    for day, expected in ((0, 1), (0, 1), (1, 2), (1, 2)):
        travel(monkeypatch, day)
        unattended(store)
        assert calls(home) == expected


def test_a_usage_limit_ends_fixes_for_the_day(home, project, store, monkeypatch):
    home.configure("actions: {autofix: {enabled: true, max_per_day: 5}}")
    recur(home, program="pip")
    stand_in(home, "true", is_error=True, result="You've hit your limit · resets 3am")
    assert "usage limit" in unattended(store) and "usage limit" in unattended(store)
    assert calls(home) == 1

    travel(monkeypatch, 1)
    stand_in(home, MEND)
    unattended(store)
    assert len(fix_branches(home)) == 2
