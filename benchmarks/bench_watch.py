"""The monitor's cost when idle, how soon it notices a change, and its growth over a long run.

Linux only: processor time and memory are read from /proc.
"""

from __future__ import annotations

import json
import os
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from claude_signals.base import files, paths
from claude_signals.cli.demo.transcript import Transcript
from claude_signals.recovery import daemon
from claude_signals.recovery.status import SessionStatus
from harness import PYTHON, SIGNALS, report, scratch_home

SESSIONS = 10
IDLE_SECONDS = 60
FLOOD_MB = 500
HOURS = 8
TURNS_AN_HOUR = 30  # In each session.
RULE = "─" * 120
INPUT_BOX = f"{RULE}\r\n❯ \r\n{RULE}\r\n  ? for shortcuts\r\n"
# An input line that shows what is typed, and empties at Enter.
STAND_IN = f"""
import os, textwrap, tty
tty.setraw(0)
typed = ""
while True:
    line = "\\r\\n  ".join(textwrap.wrap(typed, 100))
    os.write(1, ("\\x1b[H\\x1b[2J" + {INPUT_BOX!r}.replace("❯ ", "❯ " + line)).encode())
    typed = (typed + os.read(0, 4096).decode()).rpartition("\\r")[2]
"""


def seconds_until(condition: Callable[[], object]) -> float:
    start = time.perf_counter()
    while not condition():
        if time.perf_counter() - start > 120:
            raise TimeoutError("the monitor never noticed")
        time.sleep(0.01)
    return time.perf_counter() - start


def followed() -> list[SessionStatus]:
    return daemon.status()["sessions"]


def states() -> list[str]:
    return [session["current_state"] for session in followed()]


def processor_seconds(pid: int) -> float:
    """With that of the tmux clients that it ran."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def status_field(pid: int, name: str) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{name}:")[2].split()[0])


def peak_mib(pid: int) -> float:
    return status_field(pid, "VmHWM") / 1024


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
    show = [PYTHON, "-I", "-S", "-c", STAND_IN]
    start = [*tmux, "new-session", "-d", "-x", "120", "-y", "40", "-P", "-F", "#{pane_pid}", *show]
    try:
        yield [int(subprocess.check_output(start)) for _ in range(SESSIONS)]
    finally:
        subprocess.run([*tmux, "kill-server"], check=False)


def set_status(pid: int, cwd: Path, status: str, session_id: str = "") -> None:
    fields = {"pid": pid, "sessionId": session_id or f"session-{pid}", "cwd": str(cwd)}
    fields |= {"status": status, "statusUpdatedAt": time.time() * 1000}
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
            for number, pid in enumerate(pids, 1):
                time.sleep(random.random() / 2)
                set_status(pid, home / "project", "busy")
                delays.append(seconds_until(lambda n=number: states().count("working") == n))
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


class LiveSession:
    """A session in a project of its own, whose files are written as Claude Code writes them."""

    _numbers = count()

    def __init__(self, pid: int, cwd: Path) -> None:
        self.pid, self.cwd = pid, cwd
        cwd.mkdir()
        self.clear()

    def clear(self) -> None:
        self.id = f"session-{next(self._numbers)}"
        self._transcript = Transcript(str(self.cwd), time.time(), self.id).prompt("Go")
        self._path = self._transcript.save(paths.claude_dir())
        self._written = len(self._transcript.records)

    def work(self, fails: bool) -> None:
        self._transcript.now = time.time() - 60
        for number in range(10):
            self._transcript.bash(f"make step-{number}", "output\n" * 300)
        if fails:
            self._transcript.api_error("API Error: 529 Overloaded")
        else:
            self._transcript.reply("Done.")
        with open(self._path, "a") as file:
            for record in self._transcript.records[self._written :]:
                print(json.dumps(record), file=file, flush=True)
        del self._transcript.records[:-1]
        self._written = 1

    def show(self, status: str) -> None:
        set_status(self.pid, self.cwd, status, self.id)


class Usage(NamedTuple):
    seconds: float
    resident_mib: float
    handles: int  # Open files and threads.

    @classmethod
    def of(cls, pid: int) -> Usage:
        handles = len(os.listdir(f"/proc/{pid}/fd")) + status_field(pid, "Threads")
        return cls(processor_seconds(pid), status_field(pid, "VmRSS") / 1024, handles)


def log_count(words: str) -> int:
    return files.read_text(paths.data_dir("logs", "monitor.log")).count(words)


def play_a_turn(sessions: list[LiveSession], turn: int) -> None:
    """Each session works. Then one fails and is resumed, and the next asks for permission."""
    failing, asking = (sessions[(turn + ahead) % SESSIONS] for ahead in (0, 1))
    if turn % 10 == 0:
        sessions[SESSIONS // 2].clear()
    for session in sessions:
        session.show("busy")
    seconds_until(lambda: states() == ["working"] * SESSIONS)
    for session in sessions:
        session.work(fails=session is failing)
        session.show("waiting" if session is asking else "idle")
    seconds_until(lambda: states().count("idle") == SESSIONS - 2)
    seconds_until(lambda: log_count("Trying to resume") > turn)
    time.sleep(0.7)  # It types, checks and presses Enter.


def long_run() -> None:
    """Hours of turns, each played as soon as the monitor has dealt with the one before."""
    settings = """
recovery: {retry_delay: 0, stagger: 0, max_unattended: 1000}
monitoring: {input_timeout: 0}
"""
    with scratch_home() as home, panes(home) as pids, monitor(home, settings) as watcher:
        sessions = [LiveSession(pid, home / f"project-{pid}") for pid in pids]
        hourly = []
        for turn in range(HOURS * TURNS_AN_HOUR):
            play_a_turn(sessions, turn)
            if (turn + 1) % TURNS_AN_HOUR == 0:
                hourly.append(Usage.of(watcher))
        for session in sessions:
            session.show("busy")
        seconds_until(lambda: states() == ["working"] * SESSIONS)
        time.sleep(1)
        missed = HOURS * TURNS_AN_HOUR - log_count("took effect")
        written = sum(path.stat().st_size for path in home.glob(".claude/projects/*/*"))
    first, second, *_, before_last, last = hourly
    name = f"{HOURS} hours ({written / 1e6:.0f} MB of transcripts)"
    cost = (last.seconds - before_last.seconds) / (second.seconds - first.seconds)
    report(f"{name}: memory at the end", last.resident_mib, 60, "MiB")
    report(f"{name}: against hour 1", last.resident_mib / first.resident_mib, 1.1)
    report(f"{name}: files and threads gained", last.handles - first.handles, 0, "")
    report(f"{name}: CPU, last hour against 2nd", cost, 1.5)
    report(f"{name}: errors not resumed", missed, 0, "")


if __name__ == "__main__":
    ten_sessions()
    flood()
    long_run()
