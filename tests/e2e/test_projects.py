"""A repository is one project wherever it is checked out, and two are never one."""

import shutil

import pytest

from claude_signals.base.projects import address_of
from support.history import files_holding
from support.lessons import ERROR, FAILING, WORKING, briefing, hint, learned, stumbles
from support.release import Release

REMOTE = "git@github.com:acme/shop.git"


@pytest.mark.parametrize(
    ("address", "spellings"),
    {
        "github.com/acme/shop": [
            REMOTE,
            "https://github.com/acme/shop",
            "https://me:p@ss/w0rd@GitHub.com/Acme/Shop.git/",
            "https://github.com/acme/shop.git?token=abc",
            "ssh://git@ssh.github.com:443/acme/shop.git",
            "git+ssh://git@github.com/acme/shop",
            "git://github.com/acme/shop.git",
            "github.com:/acme/shop",
        ],
        "dev.azure.com/acme/web/shop": [
            "git@ssh.dev.azure.com:v3/acme/web/shop",
            "https://acme@dev.azure.com/acme/web/_git/shop",
        ],
        "/srv/git/shop": ["/srv/git/shop.git", "file:///srv/git/shop.git/", "/srv/git/shop/.git"],
    }.items(),
)
def test_a_remote_has_one_address_however_it_is_spelled(address, spellings):
    assert set(map(address_of, spellings)) == {address}


def repository(home, name, remote="", text="A project.\n"):
    folder = home.path / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "README.md").write_text(text)
    same_moment = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00Z")
    for command in (("init", "-qb", "main"), ("add", "-A"), ("commit", "-qm", "Start")):
        home.git(*command, cwd=folder, env=same_moment)
    if remote:
        home.git("remote", "add", "origin", remote, cwd=folder)
    return folder


def ids_by_folder(home):
    return {one["project"]: one["project_id"] for one in home.json("sessions", "--all")}


@pytest.mark.parametrize("remote", [REMOTE, ""])
def test_a_moved_repository_keeps_its_lessons_and_ids(home, remote):
    repository(home, "project", remote)
    lesson = learned(home)
    home.run("learn", "Keep the changelog short.")
    (pattern,) = home.json("patterns")
    moved = home.project = home.project.rename(home.path / "renamed")

    assert "uv run" in hint(home, session_id="before any scan")
    assert "changelog" in briefing(home)
    stumbles(home, 1)
    home.run("learn", "Keep the changelog short.")

    (now,) = home.json("patterns", "--project", moved)
    assert (now["id"], now["project_id"]) == (pattern["id"], pattern["project_id"])
    assert (now["project"], now["scope"], now["frequency"]) == (str(moved), f"project:{moved}", 3)
    lessons = home.json("lessons", "--project", moved)
    assert len(lessons) == 2 and lesson["id"] in [one["id"] for one in lessons]
    assert ids_by_folder(home) == {str(moved): pattern["project_id"]}

    home.run("exclude", moved)
    assert home.json("sessions", "--all") == home.json("lessons") == []


def test_a_second_clone_shares_lessons_and_keeps_its_own_settings(home):
    repository(home, "project", REMOTE)
    learned(home)
    clone = repository(home, "clone", "https://me:hunter2hunter2@github.com/Acme/shop")
    assert "uv run" in briefing(home, cwd=str(clone))
    stumbles(home, 1, cwd=clone)
    assert set(ids_by_folder(home).values()) == {"github.com/acme/shop"}
    (pattern,) = home.json("patterns", "--project", clone)
    assert (pattern["frequency"], pattern["project"]) == (3, str(clone))
    assert [one for one in files_holding(home, "hunter2") if one.startswith(".claude")] == []

    (clone / ".claude").mkdir()
    (clone / ".claude/signals.yaml").write_text("memory: {enabled: false}\n")
    briefing(home, "publishes", cwd=str(clone))
    assert not briefing(home, "quiet", cwd=str(clone))
    assert "uv run" in briefing(home, "told")

    home.run("exclude", clone)
    assert [one["project"] for one in home.json("sessions", "--all")] == [str(home.project)] * 2
    assert [one["id"] for one in home.json("patterns")] == [pattern["id"]]
    assert "uv run" in briefing(home, "after")


def test_two_repositories_are_never_one(home):
    """All have the same name and the same first commit."""
    remotes = ("", "", REMOTE, "git@github.com:other/shop.git", "git@gitlab.com:acme/shop.git")
    for number, remote in enumerate(remotes):
        stumbles(home, cwd=repository(home, f"{number}/shop", remote))
    stumbles(home, cwd=home.path / ".warp/worktrees/shop/deleted")
    assert len(set(ids_by_folder(home).values())) == 6
    shutil.rmtree(home.path / "0")
    assert len(set(ids_by_folder(home).values())) == 6


def test_a_path_that_another_repository_takes_starts_afresh(home):
    repository(home, "project", REMOTE)
    lesson = learned(home)
    home.run("learn", "Keep the changelog short.")
    moved = home.project.rename(home.path / "moved")
    repository(home, "project", "git@github.com:acme/blog.git", "Another.\n")

    assert not briefing(home)
    stumbles(home, 2)
    stumbles(home, 1)
    patterns = {one["project_id"]: one for one in home.json("patterns")}
    assert patterns["github.com/acme/shop"]["id"] == lesson["pattern"]
    assert patterns["github.com/acme/blog"]["id"] != lesson["pattern"]
    assert "changelog" not in briefing(home, "new")
    assert "changelog" in briefing(home, "old", cwd=str(moved))


def test_the_worktrees_of_a_bare_repository_are_one_project(home):
    bare = home.path / "shop.git"
    home.git("clone", "-q", "--bare", repository(home, "source"), bare)
    home.git("remote", "remove", "origin", cwd=bare)
    for name in ("one", "two", "deleted"):
        home.git("worktree", "add", "-q", home.path / name, cwd=bare)
        stumbles(home, cwd=home.path / name)
    shutil.rmtree(home.path / "deleted")
    assert [one["frequency"] for one in home.json("patterns")] == [3]


def test_deleted_worktrees_join_their_repository(home):
    main = "/home/ann/code/shop"
    same = (
        "/home/ann/.warp/worktrees/shop/fix/a",
        f"{main}/.meta/worktrees/b",
        "/home/ann/old/shop",
    )
    others = ("/home/ann", "/home/ann/.warp/worktrees/blog/a", "/home/bob/shop")
    for folder in (*same, main, *others):
        session = home.session(cwd=folder).prompt("Run the tests.").bash(FAILING, ERROR, 127)
        if folder.endswith("/shop"):
            session.bash(
                "git push", "To github.com:acme/shop.git\n   1a2b3c4..5d6e7f8  main -> main"
            )
        home.save(session.bash(WORKING, "4 passed in 0.1s"))
    assert ids_by_folder(home).keys() == {main, *others}
    assert {(one["project"], one["frequency"]) for one in home.json("patterns")} == {(main, 4)}


def test_clones_that_the_first_release_kept_apart_become_one_under_the_older_id(home):
    release = Release(home)
    first, second = (repository(home, name, REMOTE) for name in ("project", "clone"))
    for days_ago, folder in ((6, first), (5, first), (2, second), (1, second)):
        stumbles(home, days_ago, cwd=folder)
    old = {one["project"]: one["id"] for one in release.json("patterns")}

    assert [(one["id"], one["frequency"]) for one in home.json("patterns")] == [
        (old[str(first)], 4)
    ]
    assert home.json("show", old[str(second)])["id"] == old[str(first)]


def test_a_damaged_snapshot_is_written_again(home):
    learned(home)
    for part in home.data.glob("snapshots/*/*.json"):
        part.write_text("")
    home.run("scan")
    assert "uv run" in briefing(home)
