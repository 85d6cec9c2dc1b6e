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
from collections.abc import Callable
from pathlib import Path

import histories
from bench_scan import bare_loop, forget_everything, peak_mebibytes
from claude_signals.cli.demo.transcript import Transcript
from harness import SIGNALS, report, scratch_home, seconds

ROUNDS = 7
DAY = 86400
SESSIONS_A_DAY = 10

Maker = Callable[[str, float, random.Random], Transcript]


def cpu_seconds(*arguments: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([SIGNALS, *arguments], stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def beyond_start_up(command: str, *options: str) -> float:
    times = (cpu_seconds(command, *options) - cpu_seconds(command, "--help") for _ in range(ROUNDS))
    return statistics.median(times)


def ending_a_session(home: Path, make: Maker, number: int) -> float:
    """The worker's time for the request that SessionEnd leaves."""
    made = make(str(home / "project"), time.time() - 900, random.Random(f"end {number}"))
    request = home / ".claude/signals/queue/ended.json"
    request.parent.mkdir(parents=True, exist_ok=True)
    request.write_text(json.dumps({"transcript": made.save(str(home / ".claude"))}))
    os.environ.update(HOME=str(home), CLAUDE_CONFIG_DIR=str(home / ".claude"))
    return cpu_seconds("worker")


def compare_endings(name: str, small: Path, large: Path, make: Maker) -> None:
    """The two alternate, so that load on the machine hits both alike."""
    pairs = [
        [ending_a_session(home, make, number) for home in (small, large)]
        for number in range(ROUNDS)
    ]
    report(name, statistics.median(second / first for first, second in pairs), 2)
    report("  the larger", statistics.median(second for _, second in pairs), unit="s")


def fill_project(home: Path, make: Maker, sessions: int) -> None:
    """Its second half was told the lessons of the first, so that there are verdicts."""
    claude_dir, project = home / ".claude", str(home / "project")
    lessons: list[dict[str, str]] = []
    for number in range(sessions):
        if number == sessions // 2:
            listing = subprocess.check_output([SIGNALS, "lessons", "--json"], cwd=project)
            lessons = [one for one in json.loads(listing) if one.get("pattern")]
        start = time.time() - DAY - (sessions - number) * DAY / SESSIONS_A_DAY
        made = make(project, start, random.Random(number))
        made.save(str(claude_dir))
        histories.save_journal(claude_dir, made, lessons)
    cpu_seconds("scan")


def sessions() -> None:
    for make in (histories.plain_session, histories.busy_session, histories.varied_session):
        name = make.__name__.replace("_", " ")
        with scratch_home() as small:
            fill_project(small, make, 200)
            with scratch_home() as large:
                fill_project(large, make, 2000)
                compare_endings(f"ending a {name}, 2,000 against 200", small, large, make)


def scan_projects(home: Path, count: int) -> float:
    """Return the time for each. It has two sessions, in worktrees that are gone."""
    for number in range(2 * count):
        folder = f"/made-up/.codex/worktrees/{number}/project-{number // 2}"
        made = histories.busy_session(folder, time.time() - DAY, random.Random(number))
        made.save(str(home / ".claude"))
    return cpu_seconds("scan") / count


def projects() -> None:
    with scratch_home() as small:
        among_few = scan_projects(small, 50)
        with scratch_home() as large:
            among_many = scan_projects(large, 500)
            report("first scan of a project, among 500 against 50", among_many / among_few, 1.1)
            name = "ending a session, among 500 projects against 50"
            compare_endings(name, small, large, histories.busy_session)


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
