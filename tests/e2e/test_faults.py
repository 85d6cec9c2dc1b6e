"""Kills, crowds and bad disks lose nothing and count nothing twice."""

import shlex
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from claude_signals.base import files
from claude_signals.base.locks import locked
from support import ROOT
from support.history import processes_of, results, save_history, stored_sessions, stumble
from support.home import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and namespaces")

SIGNALS = ROOT / "bin/signals"


def start_afresh(home):
    for folder in (home.data, home.claude / "history", home.path / ".cache"):
        shutil.rmtree(folder, ignore_errors=True)


def killed_at(home, write, *arguments):
    return home.exec(
        sys.executable, ROOT / "tests/support/kill_at.py", write, *arguments, expect=None
    )


def writes_of(home, *arguments):
    return int(killed_at(home, 0, *arguments).stderr.split()[-1])


def spread(last, points):
    return sorted({1 + (last - 1) * point // (points - 1) for point in range(points)})


def ask_for_a_scan(home):
    files.write_json(str(home.data / "queue/request.json"), {"transcript": "", "project": ""})


@pytest.mark.parametrize(
    ("command", "sessions", "points"),
    [("scan", 3, 12), ("scan", 110, 4), ("worker", 3, 5)],
    ids=["scan", "parallel scan", "worker"],
)
def test_a_kill_at_any_write_changes_nothing(home, command, sessions, points):
    save_history(home, sessions)
    ask_for_a_scan(home)
    last = writes_of(home, command)
    clean = results(home)
    assert len(clean["sessions"]) == sessions and clean["patterns"] and clean["lessons"]
    for write in spread(last, points):
        start_afresh(home)
        ask_for_a_scan(home)
        assert killed_at(home, write, command).returncode == -signal.SIGKILL
        wait_until(lambda: not processes_of(home))
        if command == "worker":
            home.hook("SessionEnd")
            wait_until(lambda: not processes_of(home))
            assert stored_sessions(home) == sessions and not any(
                (home.data / "queue").glob("*.taken")
            )
        assert results(home) == clean, f"killed at write {write} of {last}"
        assert not home.swallowed_errors()


def test_a_kill_during_a_restore_loses_no_decision(home):
    first, *_ = save_history(home)
    pattern = home.json("patterns")[0]["id"]
    first.unlink()
    mute = {"kind": "mute", "subject": pattern, "project": str(home.project), "time": 1, "data": {}}
    files.append_json(str(home.data / "backups/decisions.jsonl"), mute)
    (home.data / "signals.db").write_bytes(b"garbage" * 1000)
    damaged = shutil.copytree(home.data, home.path / "damaged")
    for write in spread(writes_of(home, "scan") // 2, 6):
        start_afresh(home)
        shutil.copytree(damaged, home.data)
        assert killed_at(home, write, "scan").returncode == -signal.SIGKILL
        assert home.json("patterns") == [] and stored_sessions(home) == 3


def test_twenty_sessions_end_at_once(home):
    paths = save_history(home, 20)

    def end(path):
        return home.hook("SessionEnd", session_id=path.stem, transcript_path=str(path))

    with ThreadPoolExecutor(20) as pool:
        assert not any(pool.map(end, paths))
    wait_until(lambda: not processes_of(home))
    assert stored_sessions(home) == 20 and not any((home.data / "queue").iterdir())
    assert not home.swallowed_errors()
    crowded = results(home)
    start_afresh(home)
    clean = results(home)
    for lesson in (*clean["lessons"], *crowded["lessons"]):
        del lesson["timestamp"]  # When it was learned depends on which sessions ended first.
    assert clean == crowded


def test_a_worker_that_waited_through_a_purge_brings_nothing_back(home):
    save_history(home)
    ask_for_a_scan(home)
    with locked(str(home.data / "locks/scan")):
        worker = subprocess.Popen([SIGNALS, "worker"], env=home.env)
        wait_until(lambda: f" {worker.pid} " in "".join(waiting_for_locks()))
        start_afresh(home)
    assert worker.wait() == 0 and not home.data.exists()


def waiting_for_locks():
    with open("/proc/locks") as listing:
        return [line for line in listing if "->" in line]


def on_its_own_disk(home, script):
    """Run a script with Signals's data on a 2 MiB disk, and keep that data afterwards."""
    if home.exec("unshare", "-rm", "true", expect=None).returncode:
        pytest.skip("this machine allows no mount namespace")
    home.data.mkdir(exist_ok=True)
    before = home.data.rename(home.path / "before")
    home.data.mkdir()
    whole = f"""set -e; data=$1 signals=$2
        mount -t tmpfs -o size=2m none "$data"; cp -a ~/before/. "$data"
        status=0; {script} || status=$?
        cp -a "$data" ~/after; exit $status"""
    done = home.exec("unshare", "-rm", "sh", "-c", whole, "sh", home.data, SIGNALS, expect=None)
    shutil.rmtree(before)
    (home.path / "after").replace(home.data)
    return done


def assert_one_line(done, *causes):
    assert done.returncode == 1 and done.stderr.count("\n") == 1, done.stderr
    assert any(cause in done.stderr for cause in causes), done.stderr
    assert "unexpected" not in done.stderr


@pytest.mark.parametrize("free_kib", [0, 24, 80, 160, 280])
def test_a_full_disk(home, free_kib):
    save_history(home, 8)
    clean = results(home)
    start_afresh(home)
    fill = f'head -c {(2048 - free_kib) * 1024} /dev/zero >"$data/filler"'
    assert_one_line(on_its_own_disk(home, f'{fill}; "$signals" scan'), "full", "No space left")
    assert results(home) == clean
    assert not list(home.data.glob("*corrupt*"))


def test_a_limit_on_the_size_of_files(home):
    save_history(home)
    done = home.exec("sh", "-c", 'ulimit -f 64; exec "$0" scan', SIGNALS, expect=None)
    assert_one_line(done, "over a limit")
    assert len(home.json("sessions")) == 3


def test_a_read_only_disk_fails_commands_and_never_a_hook(home):
    save_history(home)
    home.run("scan")
    home.save(stumble(home))
    hook = f'echo "{{}}" | {shlex.quote(str(ROOT))}/hooks/session-end.sh'
    script = f'mount -o remount,ro "$data"; {hook}; "$signals" scan'
    assert_one_line(on_its_own_disk(home, script), "Read-only file system")
    assert len(home.json("sessions")) == 4
