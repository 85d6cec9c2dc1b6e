"""Secrets, permissions, `exclude` and `purge`: judged by the bytes on the disk."""

import json
import shutil

import pytest

from claude_signals.store.store import open_store
from support.history import files_holding, files_under, results, save_history, stumble
from support.secrets import SECRETS


def use_everything(home, path, cwd=None):
    """Leave each kind of file behind."""
    cwd = cwd or home.project
    event = {"session_id": path.stem, "transcript_path": str(path), "cwd": str(cwd)}
    home.run("digest", "--all")
    home.hook("SessionStart", source="startup", **event)
    home.hook("Stop", last_assistant_message="Done.", **event)
    home.hook("SessionEnd", **event)
    home.wait_for_worker()
    home.run("retro", cwd=cwd, expect=None)


def test_no_secret_reaches_the_disk_or_the_screen(home):
    home.configure("redaction:\n  patterns: ['ACME-\\d+']\n")
    everything = [*SECRETS.values(), ("ACME-5551234", "5551234")]
    for days_ago in (2, 1, 0):
        session = home.session(days_ago).edit("app.py")
        for text, _ in everything:
            session.prompt(f"No, that's wrong. Use {text}")
            session.bash(f"deploy {text}", f"bash: deploy: command not found\n{text}", 127)
            session.bash("pytest", f"FAILED test_a.py::test_a - {text}\n1 failed in 0.1s", 1)
            session.tool("WebFetch", {"url": text}, f"Error: {text}", error=True)
            session.rejected(text, reason=text)
        path = home.save(session)
    use_everything(home, path)
    home.run("learn", "-", stdin="\n".join(text for text, _ in everything[:8]))
    home.run("digest", "--html", home.path / "report.html")
    shown = json.dumps(results(home))
    assert "command not found" in shown and files_holding(home, "[REDACTED]")
    leaks = {text: files_holding(home, secret) for text, secret in everything}
    assert {text: places for text, places in leaks.items() if places} == {}
    assert [text for text, secret in everything if secret in shown] == []


def test_a_new_pattern_reaches_facts_whose_transcript_is_gone(home):
    path = home.save(stumble(home, words="Use ACME-5551234"))
    home.run("scan")
    path.unlink()
    home.configure("redaction:\n  patterns: ['ACME-\\d+']\n")
    home.run("scan")
    with open_store() as store:
        assert store.events(path.stem)[0].text == "Use [REDACTED]"


def test_a_typo_in_the_config_does_not_turn_off_the_persons_patterns(home):
    home.configure("redaction:\n  patterns: ['ACME-\\d+']\n")
    home.run("scan")
    home.configure("redaction:\n  patterns: ['ACME-\\d+'\n")
    home.hook("SessionEnd", transcript_path=str(home.save(stumble(home, words="Use ACME-5551234"))))
    home.wait_for_worker()
    assert files_holding(home, "Use [REDACTED]") and not files_holding(home, "5551234")


def test_every_file_and_folder_is_private(home):
    path = save_history(home)[0]
    before = set(home.path.rglob("*"))
    use_everything(home, path)
    (home.data / "signals.db").write_bytes(b"garbage" * 999)
    for command in (
        "learn Hello",
        "config set memory.enabled true",
        "setup",
        "digest --html r.html",
    ):
        home.run(*command.split())
    shared_folders = {home.path / ".local", home.path / ".local/bin"}
    made = set(home.path.rglob("*")) - before - shared_folders
    assert len(made) > 30
    assert [path for path in made if path.stat().st_mode & 0o077] == []


@pytest.fixture
def client(home):
    """A second project, which has left every kind of trace."""
    folder = home.path / "client_x"
    folder.mkdir()
    home.git("init", "-q", cwd=folder)
    (folder / "zebra.py").touch()
    save_history(home)
    for number in range(3):
        session = stumble(
            home, number, folder, "No, that's wrong: zebra", session_id=f"zebra{number}"
        )
        session.bash("zebractl up", "bash: zebractl: command not found", 127).edit("zebra.py")
        path = home.save(session.bash("./zebractl up", "ok"))
    home.run("learn", "Feed the zebra", cwd=folder)
    lesson = next(home.data.glob("lessons/client_x*")) / "by-hand.yaml"
    lesson.write_text("type: manual\nscope: global\nlearning: Any zebra will do\n")
    (home.data / "signals.db").write_bytes(b"zebra" * 999)
    use_everything(home, path, folder)
    (home.data / "logs/monitor.log").write_text("client_x: zebra stalled\nproject: resumed\n")
    return folder


def test_exclude_erases_every_trace_and_can_be_undone(home, client):
    before = results(home)
    assert len(files_holding(home, "zebra")) > 10
    assert "erased 3 sessions" in home.run("exclude", client).stdout
    shutil.move(client / "zebra.py", home.path.parent)
    home.save(stumble(home, 0, client / "sub", "zebra again"))
    home.run("digest", "--all")
    assert files_holding(home, "zebra") == []
    assert (home.data / "logs/monitor.log").read_text() == "project: resumed\n"
    ours = [one for one in before["sessions"] if one["project"] == str(home.project)]
    assert home.json("sessions", "--all") == ours
    assert home.json("scan")["files_read"] == 0

    (home.data / "signals.db").unlink()
    assert home.json("exclude") == [str(client)] and files_holding(home, "zebra") == []

    home.run("exclude", "--undo", client)
    after = results(home)
    assert len(after["sessions"]) == 7
    assert {one["id"] for one in after["patterns"]} == {one["id"] for one in before["patterns"]}


def test_hooks_are_told_what_is_excluded(home):
    part = home.data / "snapshots/global/excluded.json"
    home.run("exclude", ".")
    part.unlink()
    home.run("scan")
    assert json.loads(part.read_text()) == {"folders": [str(home.project)]}
    home.run("exclude", "--undo", ".")
    assert not part.exists()
    assert "not excluded" in home.run("exclude", "--undo", ".", expect=1).stderr


def test_a_deleted_worktree_is_excluded_with_its_project(home):
    home.repository()
    worktree = home.path / "elsewhere"
    home.git("worktree", "add", "-q", worktree)
    home.save(stumble(home, cwd=worktree))
    home.run("scan")
    home.git("worktree", "remove", worktree)
    home.run("exclude", ".")
    assert home.json("sessions") == []
    assert home.json("exclude", "--undo", ".") == [] and len(home.json("sessions")) == 1


def test_purge_lists_and_then_removes_exactly_what_signals_made(home):
    path = save_history(home)[0]
    theirs = ("notes/2020-01-01_digest.md", ".claude/history/signals/mine.txt", ".local/bin/other")
    for name in theirs:
        (home.path / name).parent.mkdir(parents=True, exist_ok=True)
        (home.path / name).write_text("Mine.\n")
    before = {one: one.read_bytes() for one in files_under(home.path)}
    use_everything(home, path)
    home.run("config", "set", "actions.digest.output_dir", "~/notes")
    home.run("digest")
    home.run("setup")
    (home.claude / "history/signals/2020-01-01_signals.jsonl.77.tmp").touch()

    listed = home.json("purge")
    made = files_under(home.path) - set(before)
    assert all(any(one.is_relative_to(item) for item in listed) for one in made)
    assert "Nothing was removed" in home.run("purge", stdin="n\n", expect=1).stderr
    assert files_under(home.path) == {*before, *made}

    home.run("purge", stdin="y\n")
    assert {one: one.read_bytes() for one in files_under(home.path)} == before
    assert home.run("purge").stdout == "Nothing to remove.\n" and not home.data.exists()


def test_purge_empties_a_linked_folder_whatever_state_it_is_in(home):
    target = home.path / "dotfiles"
    (target / ".git").mkdir(parents=True)
    home.data.symlink_to(target)
    home.run("scan")
    (target / "signals.db").write_bytes(b"garbage" * 999)
    home.configure("[not yaml")
    home.run("purge", "--yes")
    assert home.data.is_symlink() and [one.name for one in target.iterdir()] == [".git"]


def test_setup_leaves_another_program_of_that_name_alone(home):
    other = home.path / ".local/bin/signals"
    other.parent.mkdir(parents=True)
    other.write_text("Mine.\n")
    assert "did not write it" in home.run("setup", expect=1).stderr
    home.run("purge", "--yes")
    assert other.read_text() == "Mine.\n"
