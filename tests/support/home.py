"""A scratch home in which the product runs through its real entry points."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

from claude_signals.base.locks import Busy, locked
from claude_signals.cli.demo.transcript import Transcript
from support import ROOT

DAY = 86400

# Ours, and never listening: no test can reach a server that it did not start.
_closed_port = socket.socket()
_closed_port.bind(("127.0.0.1", 0))
CLOSED_ADDRESS = f"127.0.0.1:{_closed_port.getsockname()[1]}"


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def registered_hooks(event, tool=""):
    """The commands in all hook files whose matcher takes this tool or slash command."""
    files = [json.loads(path.read_text())["hooks"] for path in sorted(ROOT.glob("hooks/*.json"))]
    groups = [group for hooks in files for group in hooks.get(event, [])]
    matching = [group for group in groups if re.fullmatch(group.get("matcher", ".*"), tool)]
    return [hook["command"] for group in matching for hook in group["hooks"]]


class Home:
    def __init__(self, path):
        self.path = Path(path)
        self.claude = self.path / ".claude"
        self.data = self.claude / "signals"
        self.project = self.path / "project"
        self.bin = self.path / "bin"
        for folder in (self.claude, self.project, self.bin):
            folder.mkdir(parents=True, exist_ok=True)
        self.env = {
            "HOME": str(self.path),
            "CLAUDE_CONFIG_DIR": str(self.claude),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "SIGNALS_ENVIRONMENT": sys.prefix,
            "SIGNALS_PYTHON": os.path.realpath(sys.executable),
            "OLLAMA_HOST": CLOSED_ADDRESS,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_AUTHOR_NAME": "Test",
            "GIT_AUTHOR_EMAIL": "test@example.invalid",
            "GIT_COMMITTER_NAME": "Test",
            "GIT_COMMITTER_EMAIL": "test@example.invalid",
        }
        self.program("claude", "echo 'no Claude Code in this test' >&2; exit 127")

    def program(self, name, script):
        """Put a shell script first on PATH."""
        path = self.bin / name
        path.unlink(missing_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def exec(self, *command, expect=0, stdin="", cwd=None, env=None):
        done = subprocess.run(
            [str(word) for word in command],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=cwd or self.project,
            env={**self.env, **(env or {})},
            timeout=300,
        )
        assert expect in (None, done.returncode), f"{command}\n{done.stdout}\n{done.stderr}"
        return done

    def run(self, *arguments, **options):
        return self.exec(ROOT / "bin/signals", *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def git(self, *arguments, **options):
        return self.exec("git", *arguments, **options).stdout.strip()

    def repository(self, contents=None):
        """Make the project a git repository with one commit."""
        for name, text in (contents or {"README.md": "A project.\n"}).items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text)
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-qm", "Start")
        return self.project

    def plugin_copy(self):
        """A copy of the plugin whose path has a space, and that has lost its execute bits."""
        copy = self.path / "my plugins/signals"
        for name in (".claude-plugin", "bin", "commands", "hooks", "lib", "python"):
            shutil.copytree(ROOT / name, copy / name)
        shutil.copy(ROOT / "requirements.txt", copy)
        for path in (*copy.glob("hooks/*.sh"), copy / "bin/signals"):
            path.chmod(0o644)
        return copy

    def configure(self, text):
        self.data.mkdir(exist_ok=True)
        (self.data / "config.yaml").write_text(text)

    def session(self, days_ago=0, cwd=None, **fields):
        """A transcript to build on, starting an hour ago or `days_ago` before that."""
        return Transcript(str(cwd or self.project), time.time() - 3600 - days_ago * DAY, **fields)

    def save(self, *transcripts):
        return [Path(transcript.save(str(self.claude))) for transcript in transcripts][-1]

    def hook(self, event, env=None, **fields):
        """Run every command that is registered for the event. Returns their replies."""
        payload = {"session_id": "live", "cwd": str(self.project), "hook_event_name": event}
        payload.update(fields)
        env = {"CLAUDE_PLUGIN_ROOT": str(ROOT), "CLAUDE_PROJECT_DIR": payload["cwd"], **(env or {})}
        matched = fields.get("tool_name") or fields.get("command_name", "")
        outputs = [
            self.exec("sh", "-c", command, stdin=json.dumps(payload), env=env).stdout
            for command in registered_hooks(event, matched)
        ]
        return [json.loads(output) for output in outputs if output]

    def told(self, event, **fields):
        """What the hooks on this event say to Claude."""
        outputs = [reply.get("hookSpecificOutput", {}) for reply in self.hook(event, **fields)]
        return "\n".join(filter(None, (output.get("additionalContext") for output in outputs)))

    def slash(self, line, **fields):
        """What the person is shown after typing `/signals:` and this line."""
        name, _, typed = line.partition(" ")
        fields |= {"command_name": f"signals:{name}", "command_args": typed}
        (reply,) = self.hook("UserPromptExpansion", **fields)
        return reply.get("reason") or reply["stopReason"]

    def swallowed_errors(self):
        log = self.data / "logs/errors.jsonl"
        return log.read_text().strip() if log.exists() else ""

    def wait_for_worker(self):
        def idle():
            try:
                with locked(str(self.data / "locks/scan"), wait=False):
                    return not any((self.data / "queue").glob("*.json"))
            except Busy:
                return False

        if (self.data / "queue").exists():
            wait_until(idle)
