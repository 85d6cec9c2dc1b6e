"""Run the CLI, and SIGKILL it just before its Nth write: `kill_at.py N ARGUMENTS...`.

A write is a statement that changes the database, or a file that is renamed or removed. If the
command ends first, the number of its writes is the last line of stderr.
"""

import atexit
import os
import signal
import sqlite3
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "python"))

from claude_signals.cli.main import main
from claude_signals.jobs import parallel

LAST = int(sys.argv.pop(1))
writes = 0
connect = sqlite3.connect


def count_write():
    global writes
    writes += 1
    if writes == LAST:
        os.kill(os.getpid(), signal.SIGKILL)


def traced_connect(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(lambda query: "SELECT" in query[:12] or count_write())
    return connection


sys.dont_write_bytecode = True  # That would count as writes, and only in the first run.
sqlite3.connect = traced_connect
parallel.worker_count = lambda: 2  # Also on a machine with one core.
sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove") and count_write())
atexit.register(lambda: print(writes, file=sys.stderr))
main()
