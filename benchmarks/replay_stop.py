"""Replay every turn end of real transcripts through the Stop hooks, and count the interruptions.

Usage: replay_stop.py FOLDER [--show]

FOLDER is laid out like Claude Code's `projects` folder. Each transcript grows turn by turn in a
scratch home, so throttles run on its own clock. The hooks are called in this process, for speed.
"""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from claude_signals.base.exchange import journal
from claude_signals.base.exchange.call import HookCall
from claude_signals.hooks import stop
from claude_signals.transcripts import events, lines
from claude_signals.transcripts.reader import Reader
from harness import report, scratch_home

HOOKS = ("handoff", "heal", "compound", "drift")
_TURN_STARTS = (events.PROMPT, events.COMMAND, events.PLAN, events.NOTICE)


def turn_ends(path: Path) -> Iterator[tuple[int, str]]:
    """The offset and text of each reply after which Claude did nothing more."""
    reader = Reader()
    last = None
    with lines.open_lines(str(path)) as file:
        for event in reader.read(lines.records(file, reader.header)):
            if event.agent or event.kind == events.THINKING:
                continue
            if last and event.kind in _TURN_STARTS:
                yield last
            last = (file.tell(), event.text) if event.kind == events.REPLY else None
    if last:
        yield last


def replay(path: Path, home: Path) -> Iterator[dict[str, str]]:
    """For each turn end, what each hook that spoke said to Claude."""
    content = path.read_bytes()
    copy = home / path.name
    written = 0
    for offset, reply in turn_ends(path):
        with copy.open("ab") as file:
            file.write(content[written:offset])
        written = offset
        payload = {
            "hook_event_name": "Stop",
            "session_id": path.stem,
            "transcript_path": str(copy),
            "cwd": str(home / "project"),
            "last_assistant_message": reply,
        }
        yield _said(payload)
    copy.unlink(missing_ok=True)


def _said(payload: dict[str, str]) -> dict[str, str]:
    known = len(journal.read(payload["session_id"]))
    reply = stop.handle(HookCall(payload), *HOOKS)
    said = reply.get("reason") or reply.get("hookSpecificOutput", {}).get("additionalContext", "")
    requests = said.split("\n\n")
    entries = journal.read(payload["session_id"])[known:]
    askers = [entry["subject"] for entry in entries if entry["kind"] == "stop_request"]
    return dict(zip(askers, requests))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print each request")
    arguments = parser.parse_args()
    transcripts = sorted(arguments.folder.resolve().glob("*/*.jsonl"))
    with scratch_home() as home:
        turns = [(path.stem, said) for path in transcripts for said in replay(path, home)]
    if not turns:
        parser.error(f"no finished turns in {arguments.folder}/*/*.jsonl")
    interrupted = [(session, said) for session, said in turns if said]
    for session, said in interrupted if arguments.show else ():
        print(session, *(text.partition("\n")[0] for text in said.values()))
    counts = {
        "sessions": len({session for session, _ in turns}),
        "sessions_interrupted": len({session for session, _ in interrupted}),
        "turn_ends": len(turns),
        "interrupted": len(interrupted),
        "by_hook": Counter(hook for _, said in interrupted for hook in said),
    }
    print(json.dumps(counts))
    report("Turn ends interrupted", 100 * len(interrupted) / len(turns), 5, "%")


if __name__ == "__main__":
    main()
