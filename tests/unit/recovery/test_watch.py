"""`signals watch` as a process, with stand-ins for sessions."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import closing

import pytest
from watchdog.observers.api import BaseObserver

from claude_signals.base import files
from claude_signals.recovery import daemon, processes, transports
from claude_signals.recovery.changes import Changes
from support.home import wait_until
from support.terminal import OVERLOADED, configure, screen, write_session_file, write_tasks


@pytest.fixture(autouse=True)
def settings(home):
    configure(home)
    yield
    daemon.stop()
    assert home.swallowed_errors() == ""


def failed_session(home, pid, **fields):
    transcript = home.session().prompt("Go").api_error(OVERLOADED)
    home.save(transcript)
    write_session_file(home, pid, transcript.session_id, **fields)
    return transcript.session_id


def followed():
    return {one["session_id"]: one for one in daemon.status()["sessions"]}


def test_start_status_reload_and_stop(home):
    assert home.json("watch", "status") == {"running": False, "pid": None, "sessions": []}
    assert "not running" in home.run("watch", "reload", expect=1).stderr

    home.run("watch", "start", "--dry-run")

    assert "already running" in home.run("watch", expect=1).stderr
    assert "as a dry run" in home.run("watch", "status").stdout
    configure(home, {"logging.file": str(home.path / "moved.log")})
    home.run("watch", "reload")
    assert "has stopped" in home.run("watch", "stop").stdout
    assert not daemon.running_pid()
    assert "reloaded" in (home.path / "moved.log").read_text()


def test_a_killed_monitor_leaves_no_stale_lock(watch):
    watcher = watch()
    watcher.process.kill()
    watcher.process.wait()
    assert not daemon.status()["running"]


def test_only_live_interactive_sessions_are_followed_read_only(home, spawn, watch):
    live = failed_session(home, spawn("sleep", "600").pid)
    failed_session(home, spawn("sleep", "600").pid, entrypoint="sdk-cli")
    failed_session(home, spawn("sleep", "600").pid, procStart="1")  # Its id has been reused.
    failed_session(home, spawn("true").pid)
    (home.claude / "sessions/broken.json").write_text('{"pid": "')

    watch().wait_for("read-only")

    assert {key: one["current_state"] for key, one in followed().items()} == {live: "error"}


def test_a_chosen_session_is_followed_until_it_ends(home, spawn, watch):
    process = spawn("sleep", "600")
    chosen = failed_session(home, process.pid)
    failed_session(home, spawn("sleep", "600").pid)
    assert chosen in home.run("watch", "start", "--session", "nobody", expect=1).stderr

    watcher = watch("--session", chosen[:8])

    assert list(wait_until(followed)) == [chosen]
    process.kill()
    assert watcher.process.wait(60) == 0


def test_a_session_in_an_excluded_project_is_not_followed(home, spawn, watch):
    other = home.path / "other"
    other.mkdir()
    kept = failed_session(home, spawn("sleep", "600").pid, cwd=str(other))
    excluded = failed_session(home, spawn("sleep", "600").pid)
    home.run("exclude", home.project)

    watcher = watch()

    assert list(wait_until(followed)) == [kept]
    assert excluded[:8] not in watcher.log()


def test_a_bridge_that_may_be_another_sessions_is_not_used_for_the_chosen_one(home, spawn, watch):
    configure(home, {"monitoring.terminal_log": str(home.path / "terminal.log")})
    chosen, other = failed_session(home, spawn("sleep", "600").pid), spawn("sleep", "600")
    failed_session(home, other.pid)

    watch("--session", chosen)

    assert wait_until(followed)[chosen]["transport"] is None
    other.kill()
    wait_until(lambda: followed()[chosen]["transport"] == "log")


def test_of_two_sessions_on_the_same_tasks_only_the_latest_is_nudged(home, spawn, watch):
    write_tasks(home.project, " ")
    write_session_file(home, spawn("sleep", "600").pid, "earlier", statusUpdatedAt=1e12)
    write_session_file(home, spawn("sleep", "600").pid, "later", statusUpdatedAt=1.1e12)
    watcher = watch("--dry-run")
    watcher.wait_for("would nudge project (later)")
    assert "would nudge project (earlier)" not in watcher.log()


def test_it_stops_when_the_plugin_is_disabled(home, watch):
    watcher = watch()
    (home.claude / "settings.json").write_text(json.dumps({"enabledPlugins": {"signals@x": False}}))
    assert watcher.process.wait(60) == 0
    assert "disabled" in home.run("watch", "start", expect=1).stderr


def test_without_tasks_it_says_so_and_keeps_watching_until_some_are_done(home, watch):
    watcher = watch()
    watcher.wait_for("keeps watching")
    assert watcher.process.poll() is None
    write_tasks(home.project, "xx")
    assert watcher.process.wait(60) == 0


def test_a_bad_configuration_is_reported_and_sighup_reloads(home, watch):
    home.configure("monitoring:\n  idle_timeout: soon\nlogging:\n  file: /dev/null/log\n")
    home.program("notify-send", 'echo "$@" >> "$HOME/notified"')
    watcher = watch()
    watcher.wait_for("keeps watching")
    notified = (home.path / "notified").read_text()
    assert "config.yaml: monitoring.idle_timeout: expected a number" in notified
    assert "The log cannot be written" in notified

    home.configure("recovery: [")
    watcher.process.send_signal(signal.SIGHUP)

    watcher.wait_for("not valid YAML")
    assert watcher.process.poll() is None


def test_a_terminal_log_is_created_if_missing_and_waited_for_if_unreadable(home, watch):
    path = home.path / "terminal.log"
    configure(home, {"monitoring.terminal_log": str(path)})
    watcher = watch()
    watcher.wait_for("has been created")
    os.mkfifo(home.path / "pipe")
    (home.path / "pipe").rename(path)
    watcher.wait_for("Check its permissions")
    (home.path / "file").write_text(screen(f"∷ {OVERLOADED}"))
    (home.path / "file").rename(path)
    watcher.wait_for("read-only")


def test_a_bridge_that_is_down_is_retried_reported_and_used_once_it_is_up(home, watch):
    log = home.path / "terminal.log"
    log.write_text(screen(f"∷ {OVERLOADED}"))
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        address = dict(zip(("tcp.host", "tcp.port"), server.getsockname()))
        configure(home, {**address, "monitoring.terminal_log": str(log), "recovery.max_retries": 1})
        watcher = watch()
        watcher.wait_for("goes on read-only")
        assert "Retrying in 0.5 s" in watcher.log()

        server.listen()
        server.settimeout(60)
        with server.accept()[0] as connection, connection.makefile() as commands:
            connection.settimeout(60)
            assert commands.readline().startswith("send [signals] ")
            log.write_text(screen("✻ Thinking…"))
            watcher.wait_for("took effect")


def test_nothing_is_typed_into_the_shell_of_a_suspended_session(home, terminal, watch):
    (home.path / "screen").write_text(screen(f"∷ {OVERLOADED}"))
    terminal.start("env", "PS1=", "dash", "-i")
    terminal.tmux("send-keys", "sh -c 'echo $$ > ~/pid; cat ~/screen; exec sleep 600'", "Enter")
    terminal.wait_for("? for shortcuts")
    pid = int((home.path / "pid").read_text())
    failed_session(home, pid)
    terminal.press("C-z")
    wait_until(lambda: not processes.has_the_keyboard(pid))

    watch().wait_for("no longer has the keyboard")

    assert "[signals]" not in terminal.text()


def test_ps_tells_the_same_as_proc(spawn):
    pid = spawn("sleep", "600").pid
    wait_until(lambda: processes.describe(pid)[:2] == ("sleep", "S"))
    assert processes._from_ps(pid)[:5] == processes.describe(pid)[:5]


@pytest.mark.parametrize("has_proc", [True, False])
def test_a_reused_process_id_is_told_by_the_start_that_ps_prints(spawn, monkeypatch, has_proc):
    def lstart(zone):
        command = ["ps", "-o", "lstart=", "-p", str(pid)]
        return subprocess.check_output(command, env={"TZ": zone}, text=True).strip()

    monkeypatch.setattr(processes, "_HAS_PROC", has_proc)
    pid = spawn("sleep", "600").pid
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("TZ", "JST-9")
        time.tzset()
        try:
            for started in (lstart("UTC"), lstart("JST-9"), processes.start_of(pid), "", "soon"):
                assert processes.is_alive(pid, started), started
            assert not processes.is_alive(pid, "Thu Jul  2 04:26:55 2020")
            assert not processes.is_alive(pid, lstart("EST+5"))
        finally:
            elsewhere.undo()
            time.tzset()
    assert processes.start_of(pid)


def test_the_record_of_a_killed_bridge_is_forgotten(spawn):
    ended = spawn("true")
    ended.wait()
    for number, pid in enumerate((ended.pid, os.getpid())):
        files.write_json(transports.bridge_record(number), {"pid": pid})
    transports.forget_dead_bridges()
    assert [os.path.exists(transports.bridge_record(number)) for number in (0, 1)] == [False, True]


def test_a_wait_ends_when_an_awaited_file_changes_even_in_a_folder_made_later(tmp_path):
    folder = tmp_path.resolve() / "later"
    followed = ([str(folder)], [str(folder / "awaited")])
    with closing(Changes()) as changes:
        assert not changes.follow(*followed)
        folder.mkdir()
        assert changes.follow(*followed)
        changes.wait(0)
        for name in ("awaited", "other"):
            (folder / name).write_text("New.")
            (folder / name).replace(folder / "awaited")
            began = time.monotonic()
            changes.wait(60)
            assert time.monotonic() < began + 60
            changes.wait(0)


def test_a_folder_that_the_system_will_not_watch_is_left_to_polling(tmp_path, monkeypatch, caplog):
    def refuse(*_, **__):
        raise OSError(28, "inotify watch limit reached")

    monkeypatch.setattr(BaseObserver, "schedule", refuse)
    with closing(Changes()) as changes:
        assert [changes.follow([str(tmp_path)], []) for _ in range(2)] == [False, False]
    assert caplog.text.count("so it is polled") == 1


def test_it_polls_until_there_is_a_folder_to_watch(home, spawn, watch):
    watch("--dry-run")
    assert not daemon.status()["file_events"]
    session = failed_session(home, spawn("sleep", "600").pid)
    wait_until(lambda: session in followed() and daemon.status()["file_events"])


def test_a_new_redaction_pattern_needs_no_reload(home, spawn, watch):
    transcript = home.session().prompt("Look at ACME-1234").reply("Done.")
    home.save(transcript)
    write_session_file(home, spawn("sleep", "600").pid, transcript.session_id)
    watch()
    wait_until(lambda: "ACME-1234" in str(followed()))
    configure(home, {"redaction.patterns": ["ACME-[0-9]+"]})
    wait_until(lambda: "ACME-1234" not in str(followed()))


def test_a_task_that_is_not_counted_is_named_and_keeps_the_monitor_watching(home, spawn, watch):
    path = write_tasks(home.project, "x")
    path.write_text(path.read_text() + "+ [ ] 2. Another\n")
    write_session_file(home, spawn("sleep", "600").pid, "one")
    watcher = watch()
    watcher.wait_for("tasks.md:2: spec-workflow does not count 1 line")
    assert "tasks.md:2" in home.run("watch", "status").stdout
    write_tasks(home.project, "xx")
    assert watcher.process.wait(60) == 0
