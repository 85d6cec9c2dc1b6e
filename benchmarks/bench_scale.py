"""Ten times the history: is a first scan linear, memory flat, and everyday work unaffected?"""

import json
import os
import random
import statistics
import time
from pathlib import Path
from typing import NamedTuple

import histories
from bench_scan import bare_loop, forget_everything, peak_mebibytes
from harness import SIGNALS, report, scratch_home, seconds

ROUNDS = 7


class Costs(NamedTuple):
    first_scan: float  # Against the bare loop over the same files.
    memory: float
    ending_a_session: float  # Against the command's start-up.


def start_up() -> float:
    return seconds([SIGNALS, "scan", "--help"])


def ending_a_session(claude_dir: Path) -> float:
    """The worker's time for the request that SessionEnd leaves."""
    ratios = []
    for number in range(ROUNDS):
        session = histories.session("/made-up/project-0", time.time(), random.Random(-number - 9))
        request = claude_dir / "signals/queue/ended.json"
        request.parent.mkdir(parents=True, exist_ok=True)
        request.write_text(json.dumps({"transcript": session.save(str(claude_dir))}))
        ratios.append(seconds([SIGNALS, "worker"]) / start_up())
    return statistics.median(ratios)


def digest_work(*options: str) -> float:
    times = (seconds([SIGNALS, "digest", *options]) - start_up() for _ in range(ROUNDS))
    return statistics.median(times)


def measure(megabytes: int) -> Costs:
    with scratch_home() as home:
        claude_dir = home / ".claude"
        written = histories.write(claude_dir, megabytes)
        print(f"{sum(map(os.path.getsize, written)) / 1e6:.0f} MB in {len(written)} files")
        os.sync()
        first_scan = seconds([SIGNALS, "scan"]) / bare_loop(claude_dir)
        report("  first scan, against the json.loads loop", first_scan)
        forget_everything(claude_dir)
        memory = peak_mebibytes("scan")
        report("  largest process", memory, 100, "MiB")
        report("  digest with nothing new, beyond start-up", digest_work("--days", "7"), 1, "s")
        report("  the same for all history", digest_work("--all"), 1, "s")
        return Costs(first_scan, memory, ending_a_session(claude_dir))


def main() -> None:
    with scratch_home() as home:
        on_empty_history = ending_a_session(home / ".claude")
    small, large = measure(300), measure(3000)
    report("time for each byte, large against small", large.first_scan / small.first_scan, 1.1)
    report("memory, large against small", large.memory / small.memory)
    report("ending a session, large against empty", large.ending_a_session / on_empty_history, 1.1)


if __name__ == "__main__":
    main()
