"""`signals apply`, from a history to a verdict, through the command and the hook."""

import itertools
import json
import os
import pty
import shutil
import signal
import subprocess
import sys

import pytest

from support import ROOT
from support.cures import apply, planted, program, put, tree, undo
from support.fixing import clean, failing, later, recur, scanned_patterns, travel

HOOK = "make notes"
SETTINGS = json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": HOOK}]}]}})


def waiting(session, seconds=90):
    return session.prompt("Go on").reply("Done.").stop_hooks({HOOK: seconds})


@pytest.fixture
def missing(home):
    """The id of a pattern that the project's virtual environment cures."""
    home.repository({".gitignore": ".venv\n"})
    program(home.project / ".venv/bin", "python")
    recur(home)
    return scanned_patterns()[0].id


@pytest.fixture
def settings(home):
    return put(home.project / ".claude/settings.local.json", SETTINGS)


@pytest.fixture
def slow(home, settings):
    home.save(*(waiting(home.session(days)) for days in range(1, 7)))
    return next(one.id for one in scanned_patterns() if one.signal == "slow_hook")


def start(home, source="startup", cwd=None):
    """What Claude is told at the start, and which `python` its shell then runs."""
    path = put(home.path / "env.sh", "")
    folder = str(cwd or home.project)
    told = home.told("SessionStart", source=source, cwd=folder, env={"CLAUDE_ENV_FILE": str(path)})
    home.wait_for_worker()
    ran = home.exec("sh", "-c", '. "$0"; command -v python', path, expect=None).stdout.strip()
    return told, ran if ran.startswith(str(home.path)) else ""


def test_a_cure_is_listed_shown_applied_and_judged(home, missing, slow):
    assert [one["id"] for one in home.json("apply")] == [slow, missing]
    shown = home.run("apply", missing, stdin="y\n").stdout
    assert "+export PATH=" in shown and "takes the place of" in shown and "--yes" in shown
    assert not home.json("apply", missing, "--yes", "--dry-run")["changed"]
    told, python = start(home)
    assert "python" in told and not python

    assert "Applied." in home.run("apply", missing, "--yes").stdout

    for source in ("startup", "clear", "compact", "resume"):
        assert start(home, source) == ("", f"{home.project}/.venv/bin/python")
    (pattern,) = (one for one in home.json("patterns") if one["id"] == missing)
    assert (pattern["cure"]["kind"], pattern["cure"]["applied"]) == ("environment", True)
    assert (pattern["state"], pattern["verdict"]["by"]) == ("watching", "apply")
    home.save(*(later(home, minute).prompt("Go").bash("python x.py") for minute in range(1, 6)))
    (pattern,) = (one for one in scanned_patterns() if one.id == missing)
    assert (pattern.status, pattern.state) == ("fixed", "over")


def linted(session, passes):
    session.prompt("Go on").edit("app.py")
    if not passes:
        finding = f"app.py:{int(session.now) % 997}:101: E501 Line too long (104 > 100)"
        session.bash("ruff check .", f"{finding}\nFound 1 error.", 1).edit("app.py")
    return session.bash("ruff check .", "All checks passed!")


def asked(session, passes):
    if passes:
        return session.slash("triage-open-issues").bash("gh issue list").reply("Done.")
    return session.prompt("Triage the open issues").bash("gh issue list").reply("Done.")


def grown(session, passes):
    session.usage(cache_read=150_000 if passes else 350_000)
    return session.prompt("Go on").bash("ls").reply("Done.")


def searched(session, passes):
    refusal = "" if passes else "(eval):1: no matches found: --include=*.py"
    session.prompt("Go on").bash("grep -r total --include=*.py .", refusal, int(not passes))
    return session.bash("ls").reply("Done.")


def strayed(session, passes):
    session.prompt("Go on").bash("cd web && ls", "index.html")
    refusal = "" if passes else "/bin/bash: line 1: cd: web: No such file or directory"
    session.cwd += "" if passes else "/web"
    session.bash("cd web && npm run build", refusal, int(not passes)).bash("npm run build")
    session.cwd = session.cwd.removesuffix("/web")
    return session


@pytest.mark.parametrize(
    ("kind", "story"),
    [
        ("instruction", linted),
        ("slash_command", asked),
        ("compaction_window", grown),
        ("glob_option", searched),
        ("working_directory", strayed),
        ("async_hook", lambda session, passes: waiting(session, None if passes else 90)),
    ],
)
def test_each_cure_goes_from_a_finding_to_a_verdict(home, settings, kind, story):
    (home.project / "web").mkdir()
    home.save(*(story(home.session(days), passes=False) for days in range(1, 7)))
    (pattern,) = scanned_patterns()
    assert (pattern.cure.kind, pattern.state) == (kind, "open")
    assert apply(pattern.id).changed
    assert scanned_patterns()[0].state == "watching"
    home.save(*(story(later(home, minute), passes=True) for minute in range(1, 6)))
    (found,) = (one.public() for one in scanned_patterns())
    assert (found.verdict.status, found.verdict.by, found.cure.applied) == ("fixed", "apply", True)


def test_a_cure_with_no_effect_says_so_and_offers_its_undo(home, missing):
    apply(missing)
    scanned_patterns()
    home.save(*(failing(later(home, minute)) for minute in range(1, 6)))
    listing = home.run("apply").stdout
    (reply,) = home.hook("SessionStart", source="startup")
    home.wait_for_worker()
    for words in (listing, reply["systemMessage"]):
        assert "No effect" in words and f"apply --undo {missing}" in words
    assert "python" in reply["hookSpecificOutput"]["additionalContext"]

    assert "Nothing was changed" in home.run("apply", "--undo", missing).stdout
    assert "Undone" in home.run("apply", "--undo", missing, "--yes").stdout
    assert not start(home)[1]
    (pattern,) = scanned_patterns()
    assert (pattern.state, pattern.public().cure.applied) == ("open", False)


def test_sessions_under_a_cure_that_was_undone_do_not_count(home, missing, monkeypatch):
    apply(missing)
    scanned_patterns()
    home.save(*(clean(later(home, minute)) for minute in range(1, 9)))
    assert scanned_patterns()[0].state == "over"
    travel(monkeypatch, 1)
    undo(missing)
    (pattern,) = scanned_patterns()
    assert (pattern.verdict, pattern.state) == (None, "open")


def test_the_offer_and_the_verdict_follow_the_files(home, missing, slow, settings):
    def cures():
        return {one.id: (one.cure and one.cure.kind, one.state) for one in scanned_patterns()}

    apply(slow)
    assert cures() == {missing: ("environment", "open"), slow: ("async_hook", "watching")}
    settings.write_text("{}")
    shutil.rmtree(home.project / ".venv")
    assert cures() == {missing: ("instruction", "open"), slow: (None, "open")}
    assert "no settings file has that hook" in home.run("apply", slow, expect=1).stderr


def test_each_checkout_uses_its_own_environment(home, missing):
    apply(missing)
    worktree = home.path / "feature"
    home.git("worktree", "add", "-q", worktree)
    assert start(home, cwd=worktree)[1] == ""
    python = program(worktree / ".venv/bin", "python")
    assert start(home, cwd=worktree)[1] == str(python)


def test_cures_follow_a_repository_that_is_moved(home, missing, slow):
    apply(missing, slow)
    start(home)
    home.project = home.project.rename(home.path / "moved")
    assert start(home)[1] == f"{home.project}/.venv/bin/python"
    assert [one.is_cure_applied for one in scanned_patterns()] == [True, True]
    undo(missing, slow)
    assert (home.project / ".claude/settings.local.json").read_text() == SETTINGS
    assert start(home)[1] == ""


@pytest.mark.parametrize("answer", ["y", ""])
def test_a_person_at_a_terminal_is_asked(home, slow, settings, answer):
    ours, theirs = pty.openpty()
    os.write(ours, f"{answer}\n".encode())
    command = [ROOT / "bin/signals", "apply", slow]
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    subprocess.run(command, **streams, env=home.env, check=True, timeout=60)
    assert "[y/N]" in os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert ('"async": true' in settings.read_text()) == bool(answer)


@pytest.mark.parametrize("command", [("purge",), ("exclude", ".")])
def test_purge_and_exclude_name_and_undo_each_cure(home, missing, slow, settings, command):
    apply(missing, slow)
    named = home.run(*command, "--dry-run")
    assert all(one in named.stdout + named.stderr for one in (missing, slow))
    assert "async" in settings.read_text()
    home.run(*command, "--yes")
    assert settings.read_text() == SETTINGS
    assert not [*home.data.glob("cures.json"), *home.data.glob("snapshots/*/shell.json")]


def is_killed(number, action, *names):
    """Run it in a process that dies just before it renames or removes its Nth file."""
    if not (child := os.fork()):
        writes = itertools.count(1)

        def count(event, _):
            if event in ("os.rename", "os.remove", "os.rmdir") and next(writes) == number:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(count)
            action(*names)
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


@pytest.mark.parametrize("action", [apply, undo])
def test_a_run_that_is_killed_can_be_done_again_and_undone(home, action):
    home.repository()
    names = [
        planted(home.project, "working_directory"),
        planted(home.project, "slash_command", name="ship", request="Ship it"),
        planted(home.project, "instruction", line="Use pnpm."),
    ]
    was = tree(home)
    apply(*names)
    cured = tree(home)
    for number in itertools.count(1):
        (undo if action is apply else apply)(*names)
        if not is_killed(number, action, *names):
            break
        action(*names)
        assert tree(home) == (cured if action is apply else was), number
    assert number > 4
