"""The monitor's cost when idle, how soon it notices a change, and its memory under a flood.

Linux only: processor time and memory are read from /proc.
"""

from __future__ import annotations

import json
import os
import random
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from claude_signals.base import files, paths
from claude_signals.cli.demo.transcript import Transcript
from claude_signals.recovery import daemon
from harness import SIGNALS, report, scratch_home

SESSIONS = 10
IDLE_SECONDS = 60
FLOOD_MB = 500
RULE = "─" * 120
INPUT_BOX = f"{RULE}\r\n❯ \r\n{RULE}\r\n  ? for shortcuts\r\n"


def seconds_until(condition: Callable[[], object]) -> float:
    start = time.perf_counter()
    while not condition():
        if time.perf_counter() - start > 120:
            raise TimeoutError("the monitor never noticed")
        time.sleep(0.01)
    return time.perf_counter() - start


def states() -> list[str]:
    followed = files.read_json(daemon.status_file()).get("sessions", [])
    return [session["current_state"] for session in followed]


def processor_seconds(pid: int) -> float:
    """With that of the tmux clients that it ran."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def peak_mib(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


@contextmanager
def monitor(home: Path, settings: str = "") -> Iterator[int]:
    files.write_atomic(paths.config_files()[-1], f"notifications.desktop: false\n{settings}")
    process = subprocess.Popen([SIGNALS, "watch"], cwd=home / "project", stdout=subprocess.DEVNULL)
    try:
        yield process.pid
    finally:
        process.terminate()
        process.wait()


@contextmanager
def panes(home: Path) -> Iterator[list[int]]:
    """Processes that show an idle screen, on a tmux server of their own."""
    tmux = ["tmux", "-u", "-f", "/dev/null", "-S", str(home / "tmux")]
    show = f"printf %s {shlex.quote(INPUT_BOX)}; exec sleep 900"
    start = [*tmux, "new-session", "-d", "-x", "120", "-y", "40", "-P", "-F", "#{pane_pid}", show]
    try:
        yield [int(subprocess.check_output(start)) for _ in range(SESSIONS)]
    finally:
        subprocess.run([*tmux, "kill-server"], check=False)


def set_status(pid: int, cwd: Path, status: str) -> None:
    fields = {"pid": pid, "sessionId": f"session-{pid}", "cwd": str(cwd), "status": status}
    files.write_json(paths.claude_dir("sessions", f"{pid}.json"), fields)


def add_session(pid: int, cwd: Path) -> None:
    transcript = Transcript(str(cwd), time.time() - 7200, f"session-{pid}").prompt("Go")
    for number in range(1000):
        transcript.bash(f"make step-{number}", "output\n" * 500)
    transcript.reply("Done.").save(paths.claude_dir())
    set_status(pid, cwd, "idle")


def ten_sessions() -> None:
    with scratch_home() as home, panes(home) as pids:
        for pid in pids:
            add_session(pid, home / "project")
        with monitor(home) as watcher:
            seconds_until(lambda: states() == ["idle"] * SESSIONS)
            time.sleep(3)
            before = processor_seconds(watcher)
            time.sleep(IDLE_SECONDS)
            share = (processor_seconds(watcher) - before) / IDLE_SECONDS
            report("idle with ten sessions in tmux: share of a core", 100 * share, 1, "%")
            report("idle with ten sessions in tmux: peak memory", peak_mib(watcher), 60, "MiB")
            delays = []
            for count, pid in enumerate(pids, 1):
                time.sleep(random.random() / 2)
                set_status(pid, home / "project", "busy")
                delays.append(seconds_until(lambda n=count: states().count("working") == n))
            report("a session file's change is noticed: slowest of ten", max(delays), 2, "s")


def flood() -> None:
    """Scrolling output that never clears the screen, so that none of it is free to skip."""
    line = "\x1b[38;5;248m● Reading módulo 直して and a good deal more\x1b[39m\r\n".encode()
    megabyte = line * (1_000_000 // len(line))
    with scratch_home() as home, open(home / "terminal.log", "wb", buffering=0) as log:
        with monitor(home, f"monitoring.terminal_log: {json.dumps(log.name)}") as watcher:
            log.write(INPUT_BOX.encode())
            seconds_until(lambda: states() == ["idle"])
            log.write(f"∷ API Error: 529\r\n{INPUT_BOX}".encode())
            noticed = seconds_until(lambda: states() == ["error"])
            report("a terminal log's change is noticed", noticed, 2, "s")
            peaks = []
            for written in range(1, FLOOD_MB + 1):
                log.write(megabyte)
                time.sleep(0.04)
                if written in (FLOOD_MB // 10, FLOOD_MB):
                    peaks.append(peak_mib(watcher))
            log.write(f"∷ API Error: 529\r\n{INPUT_BOX}".encode())
            noticed = seconds_until(lambda: states() == ["error"])
        report("following 500 MB of log: peak memory", peaks[1], 60, "MiB")
        report("following 500 MB of log: peak against that at 50 MB", peaks[1] / peaks[0], 1.1)
        report("following 500 MB of log: its last screen is noticed", noticed, 2, "s")


if __name__ == "__main__":
    ten_sessions()
    flood()
