"""Large histories to measure on: made up, or copies of real transcripts under new identities."""

from __future__ import annotations

import json
import os
import random
import re
import time
import uuid
from collections.abc import Sequence
from pathlib import Path

from claude_signals.base import clock
from claude_signals.cli.demo.transcript import Transcript

_UUID_START = re.compile(rb"[0-9a-f]{8}(?=-[0-9a-f]{4}-[0-9a-f]{4}-)")
_SESSIONS_PER_PROJECT = 100
_SOURCE_LINE = '    const total = items.reduce((sum, item) => sum + item["price"], 0); // ✓\n'
_WORDS = (
    "cart", "price", "search", "invoice", "review", "wishlist", "total", "export", "period",
    "balance", "coupon", "address", "stock", "refund", "banner", "filter", "session", "locale",
    "avatar", "token", "basket", "courier", "receipt", "rating", "catalog", "tax",
)  # fmt: skip
_ERRORS = [
    ("pytest -q", "bash: pytest: command not found", "uv run pytest -q"),
    ("python build.py", "bash: python: command not found", "python3 build.py"),
    ("tsc --noEmit", "bash: tsc: command not found", "npx tsc --noEmit"),
    ("rg price", "bash: rg: command not found", "grep -rn price ."),
    ("prettier -c .", "bash: prettier: command not found", "npx prettier -c ."),
]
_LINT_ERROR = (
    "src/page.ts\n  14:5  error  Unused  no-unused-vars\n\n✖ 1 problem (1 error, 0 warnings)"
)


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


def plain_session(project: str, start: float, chance: random.Random) -> Transcript:
    """A short one with one error, and its remedy."""
    made = Transcript(project, start, str(uuid.UUID(int=chance.getrandbits(128))))
    failed, error, worked = chance.choice(_ERRORS)
    made.prompt(f"Change {' '.join(chance.sample(_WORDS, 6))}").edit("src/page.ts")
    return made.bash(failed, error, 127).bash(worked, "Done").reply("Done.")


def varied_session(project: str, start: float, chance: random.Random) -> Transcript:
    """A short one whose error is of that day alone, so that patterns grow with the sessions."""
    made = Transcript(project, start, str(uuid.UUID(int=chance.getrandbits(128))))
    flag = "--" + "".join(random.Random(clock.day(start)).choices("abcdefghiklmnop", k=8))
    made.bash(f"git log {flag}", f"fatal: unrecognized argument: {flag}", 128)
    return made.bash("git log --oneline", "1a2b3c4 Change").edit("src/page.ts").reply("Done.")


def busy_session(project: str, start: float, chance: random.Random) -> Transcript:
    """A short one with errors, checks, requests, waits and runs: what makes findings large."""
    made = Transcript(project, start, str(uuid.UUID(int=chance.getrandbits(128))))
    made.usage(cache_read=chance.choice((30_000, 30_000, 340_000)))
    made.slash(chance.choice(("ship", "review", "plan")), " ".join(chance.sample(_WORDS, 3)))
    for failed, error, worked in chance.sample(_ERRORS, 2):
        made.bash(failed, error, 127).wait(5).bash(worked, "Done")
    for part in chance.sample(_WORDS, 3):
        made.prompt(f"Change {part} so that {' '.join(chance.sample(_WORDS, 6))}")
        made.bash(f"grep -rn {part} src | head -20", _SOURCE_LINE).edit(f"src/{part}.ts")
        if chance.random() < 0.4:
            failure = f" FAIL  src/{part}.test.ts > adds\n      Tests  1 failed | 41 passed (42)"
            made.bash("npx vitest run", failure, 1).wait(30).edit(f"src/{part}.ts")
        made.bash("npx vitest run", "      Tests  42 passed (42)").reply("Done.")
    if chance.random() < 0.2:
        made.prompt("The lint check failed in CI").bash("npx eslint .", _LINT_ERROR, 1)
        made.edit("src/page.ts").bash("npx eslint .").reply("Mended.")
    if chance.random() < 0.1:
        made.prompt(f"From now on, always use the {chance.choice(_WORDS[:9])} helper").reply("Yes.")
    made.prompt("Commit and push, then open a pull request").wait(15)
    made.bash('git add -A && git commit -m "Change"', "[main 1a2b3c4] Change")
    made.approved("git push", 70).bash("gh pr create --fill", "Created").reply("Pushed.")
    return made.stop_hooks({"make docs": 24})


def save_journal(claude_dir: Path, made: Transcript, lessons: Sequence[dict[str, str]]) -> None:
    """Write what the hooks note of a session that is briefed with these lessons."""
    start = clock.parse(made.records[0]["timestamp"])
    entries = [("session", made.session_id, {})]
    entries += [
        ("delivery", one["id"], {"channel": "briefing", "pattern": one["pattern"]})
        for one in lessons
    ]
    journal = claude_dir / "signals/sessions" / made.session_id / "journal.jsonl"
    journal.parent.mkdir(parents=True, exist_ok=True)
    with journal.open("w") as file:
        for kind, subject, data in entries:
            entry = {"kind": kind, "subject": subject, "project": made.cwd, "time": start}
            print(json.dumps({**entry, "data": {"session_id": made.session_id, **data}}), file=file)
