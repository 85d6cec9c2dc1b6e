"""Imports at size: a large log in each form, and a thousand review comments.

Usage: bench_imports.py [MEGABYTES]
"""

from __future__ import annotations

import json
import os
import resource
import sys
from pathlib import Path

from harness import PYTHON, SIGNALS, report, scratch_home, seconds

IMPORT = (SIGNALS, "lessons", "import")
READ_LINES = (PYTHON, "-c", "import sys\nfor line in open(sys.argv[1]): pass")
REQUEST = "GET /cart/items?page=2 answered 200 in 12 ms for a customer of the shop"
TRACEBACK = """\
Traceback (most recent call last):
  File "/srv/app/views.py", line 40, in show
    return total(cart)
  File "/srv/app/cart.py", line 12, in total
    return prices[item]
KeyError: 'item {number}'
"""


def plain(number: int) -> str:
    return f"2026-01-01 10:00:00 INFO {REQUEST}\n" * 99 + TRACEBACK.format(number=number)


def json_lines(number: int) -> str:
    error = {"level": "error", "exc_info": TRACEBACK.format(number=number)}
    return f"{json.dumps({'level': 'info', 'msg': REQUEST})}\n" * 99 + f"{json.dumps(error)}\n"


def measure_logs(home: Path, megabytes: int) -> None:
    log = home / "errors.log"
    for name, entries in (("plain log", plain), ("JSON Lines", json_lines)):
        with log.open("w") as file:
            file.writelines(map(entries, range(megabytes * 1_000_000 // len(entries(0)))))
        taken = seconds((*IMPORT, "errors", str(log)))
        report(f"{megabytes} MB {name}, an error in 100 entries", taken, unit="s")
        report("  against only reading its lines", taken / seconds((*READ_LINES, str(log))))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    report("peak memory", peak / (1e6 if sys.platform == "darwin" else 1e3), unit="MB")


def measure_reviews(home: Path) -> None:
    """A script stands in for `gh`, so that only Signals is timed."""
    comments = [
        {"id": n, "body": f"Always round item {n}.", "path": "a.py", "author_association": "OWNER"}
        for n in range(1000)
    ]
    (home / "comments.json").write_text(json.dumps(comments))
    (home / "gh").write_text('#!/bin/sh\ncat "$HOME/comments.json"\n')
    (home / "gh").chmod(0o755)
    os.environ["PATH"] = f"{home}:{os.environ['PATH']}"
    first, again = seconds((*IMPORT, "reviews")), seconds((*IMPORT, "reviews"))
    report("1,000 review comments", first, unit="s")
    report("  a second run against the first", again / first)


if __name__ == "__main__":
    with scratch_home() as scratch:
        os.chdir(scratch / "project")
        measure_logs(scratch, int(sys.argv[1]) if sys.argv[1:] else 100)
        measure_reviews(scratch)
