"""Large histories to measure on: made up, or copies of real transcripts under new identities."""

from __future__ import annotations

import os
import random
import re
import time
import uuid
from pathlib import Path

from claude_signals.cli.demo.transcript import Transcript

_UUID_START = re.compile(rb"[0-9a-f]{8}(?=-[0-9a-f]{4}-[0-9a-f]{4}-)")
_SESSIONS_PER_PROJECT = 100
_SOURCE_LINE = '    const total = items.reduce((sum, item) => sum + item["price"], 0); // ✓\n'


def write(claude_dir: Path, megabytes: int) -> list[Path]:
    """SIGNALS_BENCHMARK_HISTORY names a folder of real transcripts to copy instead."""
    if real := REAL_HISTORY:
        _copy(Path(real), claude_dir / "projects", megabytes * 10**6)
    else:
        _make_up(claude_dir, megabytes * 10**6)
    return sorted((claude_dir / "projects").rglob("*.jsonl"))


REAL_HISTORY = os.environ.get("SIGNALS_BENCHMARK_HISTORY", "")


def _copy(source: Path, target: Path, size: int) -> None:
    """Each copy has its own uuids and working directories, so none is taken for a fork."""
    written = copy = 0
    while written < size:
        mark = b"%04x" % copy

        def renamed(data: bytes, mark: bytes = mark) -> bytes:
            return _UUID_START.sub(lambda found: mark + found[0][4:], data)

        for path in source.rglob("*.jsonl"):
            name = renamed(os.fsencode(path.relative_to(source)))
            new = target / f"{copy}{os.fsdecode(name)}"
            new.parent.mkdir(parents=True, exist_ok=True)
            data = renamed(path.read_bytes()).replace(b'"cwd":"/', b'"cwd":"/%d/' % copy)
            written += new.write_bytes(data)
        copy += 1


def _make_up(claude_dir: Path, size: int) -> None:
    chance = random.Random(1)
    written = number = 0
    while written < size:
        project = f"/made-up/project-{number // _SESSIONS_PER_PROJECT}"
        start = time.time() - chance.uniform(1, 30) * 86400
        written += os.path.getsize(session(project, start, chance).save(str(claude_dir)))
        number += 1


def session(project: str, start: float, chance: random.Random) -> Transcript:
    """About 600 KB and 50 calls, as a real one: mostly file contents, each written twice."""
    made = Transcript(project, start, str(uuid.UUID(int=chance.getrandbits(128))))
    for turn in range(4):
        made.prompt(f"Change how part {chance.randrange(999)} of the order page is shown")
        for _ in range(4):
            path = f"{project}/src/part{chance.randrange(99)}.ts"
            content = _SOURCE_LINE * chance.randrange(20, 320)
            made.reply("I will look at that file first.")
            made.tool("Read", {"file_path": path}, content, toolUseResult={"content": content})
            made.bash(f"grep -rn part{chance.randrange(99)} src | head -20", _SOURCE_LINE * 12)
        made.edit(path, _SOURCE_LINE * 5, _SOURCE_LINE * 6).edit(path, _SOURCE_LINE, "")
        if turn == 0 and chance.random() < 0.5:
            made.bash("vitest run", "/bin/bash: line 1: vitest: command not found", 127)
        if chance.random() < 0.3:
            made.bash("npx vitest run 2>&1 | tail", "      Tests  1 failed | 41 passed (42)")
        made.bash("npx vitest run 2>&1 | tail", "      Tests  42 passed (42)")
        made.bash(f'git add -A && git commit -m "Change part {turn}"', "[main 1a2b3c4] Change")
        made.reply("Done.")
    return made
