"""For tests of recovery: a private tmux server, stand-in sessions, and a running monitor."""

import json
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from claude_signals.base import yamlfiles
from claude_signals.base.exchange import journal
from claude_signals.base.settings import config
from support import ROOT, require
from support.home import wait_until

RULE = "─" * 100
OVERLOADED = "API Error: Repeated 529 Overloaded errors. The API is at capacity."
PERMISSION_PROMPT = f"{RULE}\n Bash command\n\n Do you want to proceed?\n ❯ 1. Yes\n   2. No\n"
_AT_ONCE = {
    "recovery.retry_delay": 0,
    "recovery.stagger": 0,
    "monitoring.idle_timeout": 0,
    "monitoring.input_timeout": 0,
    "monitoring.context_pressure_timeout": 0,
    "monitoring.task_check_interval": 0,
    "monitoring.completion_cooldown": 0,
    "notifications.desktop": False,
}


def screen(*conversation, typed="", footer="? for shortcuts"):
    """A screen laid out as Claude Code does."""
    return "\n".join([*conversation, RULE, f"❯\xa0{typed}", RULE, f"  {footer}"])


def configure(home, changes=None):
    """Settings without any waiting, published as a scan would."""
    home.configure(yamlfiles.dumps({**_AT_ONCE, **(changes or {})}))
    config.publish(config.load())


def write_tasks(project, boxes, spec="shop"):
    path = project / ".spec-workflow/specs" / spec / "tasks.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"- [{box}] {n}. A task\n" for n, box in enumerate(boxes, 1)))
    return path


def write_approval(project, status, spec="shop", day=1, document="tasks.md"):
    path = project / ".spec-workflow/approvals" / spec / f"approval_{day}_{status}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    request = {"status": status, "createdAt": f"2026-03-{day:02}T09:00:00.000Z"}
    path.write_text(json.dumps({**request, "filePath": f".spec-workflow/specs/{spec}/{document}"}))
    return path


def recoveries(session_id):
    return [entry["data"] for entry in journal.read(session_id) if entry["kind"] == "recovery"]


def write_session_file(home, pid, session_id, status="idle", **fields):
    content = {"pid": pid, "sessionId": session_id, "cwd": str(home.project), "status": status}
    content |= {"kind": "interactive", "statusUpdatedAt": int(time.time() * 1000), **fields}
    path = home.claude / "sessions" / f"{pid}.json"
    path.parent.mkdir(exist_ok=True)
    path.with_suffix(".new").write_text(json.dumps(content))
    path.with_suffix(".new").rename(path)
    return path


class Terminal:
    """One pane, on a tmux server of its own."""

    def __init__(self, home, socket):
        self._home = home
        self._tmux = (require("/usr/bin/tmux"), "-u", "-f", "/dev/null", "-S", socket)

    def tmux(self, *arguments, **options):
        return self._home.exec(*self._tmux, *arguments, **options).stdout

    def start(self, *command):
        words = shlex.join(map(str, command))
        self.tmux("new-session", "-d", "-x", "120", "-y", "40", f"exec {words}")
        return int(self.tmux("display-message", "-p", "#{pane_pid}"))

    def text(self):
        return self.tmux("capture-pane", "-p")

    def wait_for(self, text):
        try:
            wait_until(lambda: text in self.text())
        except AssertionError:
            pytest.fail(f"{text!r} never appeared in:\n{self.text()}")

    def type(self, text):
        self.tmux("set-buffer", text, ";", "paste-buffer", "-p", "-d")
        self.wait_for(text)

    def press(self, key):
        self.tmux("send-keys", key)

    def submit(self, text):
        self.type(text)
        self.press("Enter")


class Watcher:
    """`signals watch` in the foreground."""

    def __init__(self, home, process):
        self._home = home
        self.process = process

    def has_ended(self):
        return self.process.poll() is not None

    def log(self):
        path = self._home.data / "logs/monitor.log"
        return path.read_text() if path.exists() else ""

    def wait_for(self, text):
        try:
            wait_until(lambda: text in self.log())
        except AssertionError:
            pytest.fail(f"{text!r} never appeared in:\n{self.log()}{self._home.swallowed_errors()}")


@pytest.fixture
def spawn(home):
    """Start a process without a terminal. It is ended with the test."""
    started = []

    def start(*command, env=None, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, **options}
        words, env = list(map(str, command)), {**home.env, **(env or {})}
        process = subprocess.Popen(
            words, cwd=home.project, env=env, start_new_session=True, **options
        )
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def watch(home, spawn):
    def start(*arguments, env=None):
        watcher = Watcher(home, spawn(ROOT / "bin/signals", "watch", *arguments, env=env))
        wait_until(lambda: (home.data / "recovery/monitor.json").exists() or watcher.has_ended())
        return watcher

    return start


@pytest.fixture
def terminal(home):
    with tempfile.TemporaryDirectory(prefix="tmux-") as folder:  # A socket's path must be short.
        pane = Terminal(home, Path(folder) / "a socket")
        yield pane
        pane.tmux("kill-server", expect=None)
