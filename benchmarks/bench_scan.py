"""A first scan and a rescan of 300 MB, against a bare json.loads loop over the same files."""

import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

import histories
from harness import SIGNALS, report, scratch_home, seconds

ROUNDS = 5
BARE_LOOP = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    with open(path, "rb") as file:
        for line in file:
            try:
                json.loads(line)
            except ValueError:
                pass
"""


def bare_loop(claude_dir: Path) -> float:
    return seconds([sys.executable, "-I", "-c", BARE_LOOP, str(claude_dir / "projects")])


def forget_everything(claude_dir: Path) -> None:
    for name in ("signals", "history"):
        shutil.rmtree(claude_dir / name, ignore_errors=True)


def peak_mebibytes(*arguments: str) -> float:
    """Of the largest process: the command or one of its workers."""
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", measure, SIGNALS, *arguments]))
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    with scratch_home() as home:
        claude_dir = home / ".claude"
        written = histories.write(claude_dir, 300)
        print(f"{sum(map(os.path.getsize, written)) / 1e6:.0f} MB in {len(written)} files")
        os.sync()
        rounds = []
        for _ in range(ROUNDS):
            forget_everything(claude_dir)
            rounds.append((bare_loop(claude_dir), *(seconds([SIGNALS, "scan"]) for _ in range(2))))
        bare, first, again = map(statistics.median, zip(*rounds))
        report("bare json.loads loop", bare, unit="s")
        report("first scan", first / bare, 0.5)
        report("rescan with nothing new", again / bare, 0.15)
        forget_everything(claude_dir)
        report("largest process of a first scan", peak_mebibytes("scan"), 100, "MiB")


if __name__ == "__main__":
    main()
