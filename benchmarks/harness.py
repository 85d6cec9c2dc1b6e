"""What the benchmarks share: a scratch home, and timings that are taken side by side."""

from __future__ import annotations

import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PYTHON = os.path.realpath(sys.executable)
BARE_START = (PYTHON, "-I", "-S", "-c", "pass")
SIGNALS = str(ROOT / "bin/signals")


@contextmanager
def scratch_home() -> Iterator[Path]:
    """Until it ends, this process and its children see only a scratch home and its `project`."""
    saved = dict(os.environ)
    with (
        tempfile.TemporaryDirectory(prefix="signals-benchmark-") as folder,
        socket.socket() as unused,
    ):
        unused.bind(("127.0.0.1", 0))  # Ours and never listening, so no Ollama is ever reached.
        home = Path(folder).resolve()
        (home / "project").mkdir()
        os.environ.clear()
        os.environ.update(
            HOME=str(home),
            CLAUDE_CONFIG_DIR=str(home / ".claude"),
            CLAUDE_PROJECT_DIR=str(home / "project"),
            PATH="/usr/bin:/bin",
            LANG="C.UTF-8",
            OLLAMA_HOST=f"127.0.0.1:{unused.getsockname()[1]}",
            SIGNALS_ENVIRONMENT=sys.prefix,
            SIGNALS_PYTHON=PYTHON,
        )
        try:
            yield home
        finally:
            os.environ.clear()
            os.environ.update(saved)


def seconds(command: Sequence[str], stdin: str = "") -> float:
    start = time.perf_counter()
    subprocess.run(command, input=stdin.encode(), stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def ratio_to_bare_start(measure: Callable[[], float], rounds: int = 40) -> float:
    """Median against median. The two alternate, so that load on the machine hits both alike."""
    measure()
    pairs = [(measure(), seconds(BARE_START)) for _ in range(rounds)]
    measured, bare = zip(*pairs)
    return statistics.median(measured) / statistics.median(bare)


def report(name: str, value: float, target: float | None = None, unit: str = "x") -> None:
    line = f"{name:<58}{value:>8.2f} {unit}"
    if target is not None:
        line += f"  target {target:g}: {'ok' if value <= target else 'MISSED'}"
    print(line, flush=True)
