"""Ten times the history: is a first scan linear, memory flat, and everyday work unaffected?

Times are CPU time, which other work on the machine disturbs least. `bench_scale.py PART...` runs
only some of the parts.
"""

import json
import os
import random
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

import histories
from bench_scan import bare_loop, forget_everything, peak_mebibytes
from harness import SIGNALS, report, scratch_home, seconds

ROUNDS = 7
DAY = 86400
SESSIONS_A_DAY = 10


def cpu_seconds(*arguments: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([SIGNALS, *arguments], stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def beyond_start_up(command: str, *options: str) -> float:
    times = (cpu_seconds(command, *options) - cpu_seconds(command, "--help") for _ in range(ROUNDS))
    return statistics.median(times)


def ending_a_session(home: Path, project: str) -> float:
    """The worker's time for the request that SessionEnd leaves."""
    times = []
    for number in range(1, ROUNDS + 1):
        made = histories.busy_session(project, time.time() - 900, random.Random(f"end {number}"))
        request = home / ".claude/signals/queue/ended.json"
        request.parent.mkdir(parents=True, exist_ok=True)
        request.write_text(json.dumps({"transcript": made.save(str(home / ".claude"))}))
        times.append(cpu_seconds("worker"))
    return statistics.median(times)


def fill_busy_project(home: Path, sessions: int) -> str:
    """Return the project. Its second half was told the lessons of the first, which has verdicts."""
    claude_dir, project = home / ".claude", str(home / "project")
    lessons: list[dict[str, str]] = []
    for number in range(sessions):
        if number == sessions // 2:
            listing = subprocess.check_output([SIGNALS, "lessons", "--json"], cwd=project)
            lessons = [one for one in json.loads(listing) if one["pattern"]]
        start = time.time() - DAY - (sessions - number) * DAY / SESSIONS_A_DAY
        made = histories.busy_session(project, start, random.Random(number))
        made.save(str(claude_dir))
        histories.save_journal(claude_dir, made, lessons)
    cpu_seconds("scan")
    return project


def sessions() -> None:
    costs = []
    for count in (200, 2000):
        with scratch_home() as home:
            costs.append(ending_a_session(home, fill_busy_project(home, count)))
            report(f"ending a session in a project of {count:,}", costs[-1], unit="s")
    report("  large against small", costs[1] / costs[0], 2)


def projects() -> None:
    """Each project has two sessions in worktrees that are gone, and so patterns and lessons."""
    first_scans, endings = [], []
    for count in (50, 500):
        with scratch_home() as home:
            for number in range(2 * count):
                folder = f"/made-up/.codex/worktrees/{number}/project-{number // 2}"
                made = histories.busy_session(folder, time.time() - DAY, random.Random(number))
                made.save(str(home / ".claude"))
            first_scans.append(cpu_seconds("scan") / count)
            endings.append(ending_a_session(home, str(home / "project")))
    report("first scan of a project, among 500 against 50", first_scans[1] / first_scans[0], 1.1)
    report("ending a session, among 500 projects against 50", endings[1] / endings[0], 2)


def size() -> None:
    first_scans, memories = [], []
    for megabytes in (300, 3000):
        with scratch_home() as home:
            claude_dir = home / ".claude"
            written = histories.write(claude_dir, megabytes)
            print(f"{sum(map(os.path.getsize, written)) / 1e6:.0f} MB in {len(written)} files")
            os.sync()
            first_scans.append(seconds([SIGNALS, "scan"]) / bare_loop(claude_dir))
            report("  first scan, against the json.loads loop", first_scans[-1])
            forget_everything(claude_dir)
            memories.append(peak_mebibytes("scan"))
            report("  largest process", memories[-1], 100, "MiB")
            report("  a scan with nothing new, beyond start-up", beyond_start_up("scan"), unit="s")
            report("  a week's digest", beyond_start_up("digest", "--days", "7"), 1, "s")
            report("  the digest of all history", beyond_start_up("digest", "--all"), 1, "s")
    report("time for each byte, large against small", first_scans[1] / first_scans[0], 1.1)
    report("memory, large against small", memories[1] / memories[0])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sessions, projects, size)}
    for name in sys.argv[1:] or parts:
        parts[name]()
