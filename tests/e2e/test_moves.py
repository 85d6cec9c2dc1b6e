"""Moves and remotes that leave little to go by."""

import os

import pytest

from claude_signals.base.projects import address_of
from support.lessons import WORKING, hint, learned, stumbles
from support.release import Release


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://git.example.com/@team/shop", "git.example.com/@team/shop"),
        ("https://me:secret@git.example.com/@team/shop", "git.example.com/@team/shop"),
        ("hg::https://me:secret@example.com/team/shop", "example.com/team/shop"),
        ("persistent-https://me:secret@example.com/team/shop", "example.com/team/shop"),
        ("https://example.com/team/shop;token=secret", "example.com/team/shop"),
        ("me:sec/ret@example.com:team/shop", "example.com/team/shop"),
        ("codecommit::us-east-1://secret@shop", ""),
        ("ext::connect --password secret", ""),
    ],
)
def test_an_unusual_remote_keeps_its_host_and_no_credential(url, address):
    assert address_of(url) == address


def frequencies(home):
    return {one["id"]: one["frequency"] for one in home.json("patterns")}


def test_a_move_that_leaves_a_link_behind(home):
    old = home.repository()
    lesson = learned(home)
    home.project = old.rename(home.path / "moved")
    old.symlink_to(home.project)

    assert WORKING in hint(home)
    stumbles(home, 1)
    assert frequencies(home) == {lesson["pattern"]: 3}


def another_repository(home, name):
    folder = home.path / name
    home.git("init", "-q", folder)
    home.git("commit", "-qm", name, "--allow-empty", cwd=folder)
    return folder


def project_ids(home):
    return {one["project_id"] for one in home.json("sessions", "--all")}


def test_a_rename_before_the_update_is_traced_by_a_commit_which_a_fork_does_not_share(home):
    home.repository()
    printed = home.git("commit", "--allow-empty", "-m", "Add the basket")
    home.save(stumbles(home, 6).bash("git commit -m 'Add the basket'", printed))
    stumbles(home, 5)
    (pattern,) = Release(home).json("patterns")
    fork = home.path / "fork"
    home.git("clone", "-q", home.project, fork)
    home.git("remote", "set-url", "origin", "https://example.com/other/shop", cwd=fork)
    home.project = home.project.rename(home.path / "renamed")
    stumbles(home, 1)
    stumbles(home, 1, cwd=fork)

    assert frequencies(home) == {pattern["id"]: 3}
    assert WORKING in hint(home)


def test_repositories_with_one_birthmark_or_one_second_remote_stay_apart(home):
    first, second = (another_repository(home, name) for name in ("shop", "blog"))
    for folder in (first, second):
        os.utime(folder / ".git/description", (1e9, 1e9))
        home.git("remote", "add", "mine", f"https://example.com/me/{folder.name}", cwd=folder)
        home.git("remote", "add", "base", "https://example.com/all/template", cwd=folder)
    stumbles(home, cwd=first)
    home.run("scan")
    first.rename(home.path / "moved")
    stumbles(home, cwd=second)
    assert project_ids(home) == {"example.com/me/shop", "example.com/me/blog"}


def test_a_new_description_costs_no_lesson(home):
    home.repository()
    learned(home)
    (home.project / ".git/description").write_text("The shop.\n")
    home.run("scan")
    assert WORKING in hint(home)


def test_new_checkouts_are_told_before_any_scan(home):
    (home.path / ".gitconfig").write_text('[url "https://example.com/"]\ninsteadOf = work:\n')
    home.repository()
    home.git("remote", "add", "origin", "work:team/shop")
    learned(home)
    aliased, local = another_repository(home, "aliased"), home.path / "local"
    home.git("remote", "add", "origin", "work:team/shop", cwd=aliased)
    home.git("clone", "-q", home.project, local)
    for folder in (aliased, local):
        assert WORKING in hint(home, cwd=str(folder), session_id=folder.name)
