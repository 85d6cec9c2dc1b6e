"""What the Stop hooks cost, as multiples of a bare Python start."""

from __future__ import annotations

import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from claude_signals.base import errors
from claude_signals.base.exchange import snapshot
from claude_signals.base.settings import config
from claude_signals.cli.demo.transcript import Transcript
from harness import ROOT, ratio_to_bare_start, report, scratch_home, seconds

ROUNDS = 25
_GIT = ("git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")


class Session:
    """A transcript that grows by one turn before each run of the hooks."""

    def __init__(self, home: Path, megabytes: int) -> None:
        self.project = home / "project"
        self.transcript = Transcript(str(self.project), time.time() - 3600)
        self.path = home / f"{self.transcript.session_id}.jsonl"
        self.transcript.prompt("Look around.").tool("Read", {"file_path": "app.py"}, "x\n" * 2000)
        self._flush()
        while self.path.stat().st_size < megabytes << 20:
            for _ in range(100):
                self.transcript.tool("Read", {"file_path": "app.py"}, "x = 1\n" * 1500)
            self._flush()

    def _flush(self) -> None:
        with self.path.open("a") as file:
            file.writelines(json.dumps(record) + "\n" for record in self.transcript.records)
        self.transcript.records.clear()

    def stop(self, turn: Callable[[Session], object]) -> float:
        turn(self)
        reply = "That is done. The handler reads the name from the query and returns a greeting."
        self.transcript.reply(reply)
        self._flush()
        payload = {
            "hook_event_name": "Stop",
            "session_id": self.transcript.session_id,
            "transcript_path": str(self.path),
            "cwd": str(self.project),
            "last_assistant_message": reply,
        }
        return seconds([str(ROOT / "hooks/stop.sh")], json.dumps(payload))

    def git(self, *arguments: str) -> str:
        return subprocess.check_output([*_GIT, *arguments], cwd=self.project, text=True)


def ordinary(session: Session) -> None:
    session.transcript.prompt("What does the handler do?")
    session.transcript.tool("Read", {"file_path": "app.py"}, "x = 1\n" * 200)
    session.transcript.bash("grep -n handler app.py | head -5", "3:def handler():")


def edits_and_tests(session: Session) -> None:
    (session.project / "app.py").write_text(f"x = {time.time()}\n")
    session.transcript.prompt("Change the greeting.").edit("app.py")
    session.transcript.bash("pytest -q 2>&1 | tail -5", "12 passed in 0.31s")


def commits_a_removal(session: Session) -> None:
    name = f"old_{time.time_ns()}.py"
    (session.project / name).write_text("pass\n")
    session.git("add", name)
    session.git("commit", "-m", "Add")
    session.git("rm", name)
    output = session.git("commit", "-m", "Remove")
    session.transcript.prompt("Remove it.").bash(f"git rm {name} && git commit -m Remove", output)


def measure(session: Session, turn: Callable[[Session], None]) -> float:
    return ratio_to_bare_start(lambda: session.stop(turn), ROUNDS)


def slow_git(home: Path) -> None:
    hooks = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]["Stop"]
    timeout = min(hook["timeout"] for group in hooks for hook in group["hooks"])
    (home / "bin").mkdir()
    (home / "bin/git").write_text("#!/bin/sh\nsleep 60\n")
    (home / "bin/git").chmod(0o755)
    for name, turn in (("an edit", edits_and_tests), ("a commit", commits_a_removal)):
        session = Session(home, 0)
        turn(session)
        usual = os.environ["PATH"]
        os.environ["PATH"] = f"{home}/bin:{usual}"
        report(f"Stop after {name}, git hangs", session.stop(ordinary), timeout, "s")
        os.environ["PATH"] = usual


def main() -> None:
    with scratch_home() as home:
        setup = Session(home, 0)
        for name in ("app.py", "README.md"):
            (setup.project / name).write_text("x = 1\n")
        setup.git("init", "-q")
        setup.git("add", "-A")
        setup.git("commit", "-m", "Start")
        config.publish(config.load())
        snapshot.publish("budgets", str(setup.project), {"session": 10**9})
        snapshot.set_flag("budgets", True)
        for megabytes in (0, 50):
            session = Session(home, megabytes)
            size = f"{megabytes} MB" if megabytes else "short"
            report(f"Stop, ordinary turn, {size}", measure(session, ordinary), 6)
            report(f"Stop, edit and test run, {size}", measure(session, edits_and_tests), 10)
            report(f"Stop, commit of a removal, {size}", measure(session, commits_a_removal), 10)
        slow_git(home)
        if failures := errors.logged_errors():
            raise SystemExit(f"A hook failed, so these figures mean nothing: {failures[0]}")


if __name__ == "__main__":
    main()
