"""Claude Code gives all SessionEnd hooks a second and a half together, and then kills them."""
# ruff: noqa: F401, F811 (fixtures)

import json
import os
import signal
import subprocess

import pytest

from claude_signals.base.locks import locked
from support import ROOT
from support.history import processes_of, save_history, stored_sessions, stumble
from support.home import registered_hooks, wait_until
from support.terminal import spawn


def start_hook(spawn):
    (command,) = registered_hooks("SessionEnd")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    # `cat` keeps the process group alive, as a host's own shell may.
    script = f"{command}; echo returned; exec cat"
    return spawn("sh", "-c", script, env={"CLAUDE_PLUGIN_ROOT": str(ROOT)}, **pipes)


def wait_for_silence(home):
    wait_until(lambda: not processes_of(home))
    assert not home.swallowed_errors()


def test_it_returns_while_the_worker_is_blocked_and_killing_it_spares_the_worker(home, spawn):
    path = home.save(stumble(home))
    with locked(str(home.data / "locks/scan")):
        hook = start_hook(spawn)
        hook.stdin.write(json.dumps({"transcript_path": str(path)}).encode())
        hook.stdin.flush()
        assert hook.stdout.readline() == b"returned\n"
        os.killpg(hook.pid, signal.SIGKILL)
        # The pipes close, so the worker holds none that the host would wait on.
        assert hook.communicate(timeout=60) == (b"", b"")
        assert not (home.data / "signals.db").exists()
    wait_for_silence(home)
    assert stored_sessions(home) == 1


def test_it_does_not_wait_for_the_first_install(home):
    os.mkfifo(home.path / "download")
    home.program("uv", 'read -r _ <"$HOME/download"; kill $PPID')
    del home.env["SIGNALS_ENVIRONMENT"]

    assert home.hook("SessionEnd", transcript_path=str(home.save(stumble(home)))) == []

    def is_installing():
        try:
            os.close(os.open(home.path / "download", os.O_WRONLY | os.O_NONBLOCK))
        except OSError:
            return False
        return True

    wait_until(is_installing)
    wait_for_silence(home)


@pytest.mark.parametrize("when", ["before its payload", "before the worker started"])
def test_the_next_session_makes_up_for_one_that_was_killed(home, spawn, when):
    save_history(home, 1)
    home.hook("SessionStart", source="startup")
    wait_for_silence(home)
    path = home.save(stumble(home))
    if when == "before its payload":
        os.killpg(start_hook(spawn).pid, signal.SIGKILL)
    else:
        home.hook("SessionEnd", transcript_path=str(path), env={"SIGNALS_ENVIRONMENT": "/none"})
    wait_for_silence(home)
    assert stored_sessions(home) == 1

    home.hook("SessionStart", source="startup")

    wait_for_silence(home)
    assert stored_sessions(home) == 2 and not any((home.data / "queue").iterdir())


def test_nothing_calls_claude_or_stays_running(home):
    home.program("claude", 'touch "$HOME/called"')
    home.repository()
    session = {"transcript_path": str(save_history(home, 6)[-1])}
    for event in ("SessionStart", "Stop", "SessionEnd"):
        home.hook(event, **session)
    wait_for_silence(home)
    assert stored_sessions(home) == 6 and not (home.path / "called").exists()


def test_a_worktree_that_is_removed_under_the_worker(home):
    home.repository()
    worktree = home.project / ".claude/worktrees/task"
    home.git("worktree", "add", "-q", worktree)
    payload = {"transcript_path": str(home.save(stumble(home, cwd=worktree))), "cwd": str(worktree)}
    with locked(str(home.data / "locks/scan")):
        home.exec(ROOT / "hooks/session-end.sh", stdin=json.dumps(payload), cwd=worktree)
        home.git("worktree", "remove", worktree)
    wait_for_silence(home)
    assert stored_sessions(home) == 1
