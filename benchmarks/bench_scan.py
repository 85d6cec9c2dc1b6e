"""A first scan and a rescan of 300 MB, against a bare json.loads loop and ccusage."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import histories
from harness import SIGNALS, report, scratch_home, seconds

ROUNDS = 5
TARGETS = {"first scan": 0.5, "rescan with nothing new": 0.15}
# A second yardstick, which only counts tokens and is native code.
CCUSAGE = "ccusage@20.0.24"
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


def install_ccusage(folder: str) -> list[str]:
    """Return the command that counts all tokens without the network; none if there is no npm."""
    npm, node = shutil.which("npm"), shutil.which("node")
    if not npm or not node:
        print("There is no npm, so ccusage is left out.")
        return []
    subprocess.run([npm, "install", "--silent", "--prefix", folder, CCUSAGE], check=True)
    return [node, f"{folder}/node_modules/.bin/ccusage", "claude", "daily", "--offline", "--json"]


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


def measure(claude_dir: Path, ccusage: list[str]) -> None:
    written = histories.write(claude_dir, 300)
    print(f"{sum(map(os.path.getsize, written)) / 1e6:.0f} MB in {len(written)} files")
    os.sync()
    commands = {"first scan": [SIGNALS, "scan"], "rescan with nothing new": [SIGNALS, "scan"]}
    if ccusage:
        counted = json.loads(subprocess.check_output(ccusage))
        assert counted["totals"]["totalTokens"], "ccusage found no transcripts"
        commands["ccusage"] = ccusage
    rounds = []
    for _ in range(ROUNDS):
        forget_everything(claude_dir)
        rounds.append((bare_loop(claude_dir), *map(seconds, commands.values())))
    bare, *medians = map(statistics.median, zip(*rounds))
    report("bare json.loads loop", bare, unit="s")
    for name, median in zip(commands, medians):
        report(name, median / bare, TARGETS.get(name))
    forget_everything(claude_dir)
    report("largest process of a first scan", peak_mebibytes("scan"), 100, "MiB")


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="signals-ccusage-") as folder:
        ccusage = install_ccusage(folder)  # npm needs the person's own settings.
        with scratch_home() as home:
            measure(home / ".claude", ccusage)


if __name__ == "__main__":
    main()
