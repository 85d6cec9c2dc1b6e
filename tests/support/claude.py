"""The real Claude Code as `claude` on a scratch home's PATH, talking to the scripted API."""

import json
import os
import pty
import select
import shlex
import subprocess
import sys
import uuid

from support import ROOT
from support.home import wait_until

_APPROVED_KEY_ENDING = "0" * 20


class ClaudeCode:
    def __init__(self, home, executable):
        self.home = home
        self.box = home.path.parent / "api"
        (self.box / "tmp").mkdir(parents=True)
        self.script({})
        onboarded = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [_APPROVED_KEY_ENDING], "rejected": []},
            "projects": {str(home.project): {"hasTrustDialogAccepted": True}},
        }
        (home.claude / ".claude.json").write_text(json.dumps(onboarded))
        words = [ROOT / "tests/support/isolated-claude", sys.executable, executable, self.box]
        home.program("claude", f'exec {shlex.join(map(str, words))} "$@"')

    def script(self, steps_by_trigger):
        """See scripted_api.py for the steps."""
        (self.box / "script.json").write_text(json.dumps(steps_by_trigger))

    def run(self, *arguments, **options):
        return self.home.exec(self.home.bin / "claude", *arguments, **options)

    def ask(self, prompt, *arguments, **options):
        """One headless turn with the plugin loaded. Returns the requests that it made."""
        before = len(self.requests())
        self.run("-p", prompt, "--plugin-dir", ROOT, *arguments, **options)
        return self.requests()[before:]

    def converse(self, *prompts, arguments=()):
        """Headless turns in one process, one after another. Returns the requests."""
        before = len(self.requests())
        formats = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
        command = [self.home.bin / "claude", "-p", *formats, "--plugin-dir", ROOT, *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen(
            command, cwd=self.home.project, env=self.home.env, **pipes
        ) as process:
            for prompt in prompts:
                message = {"type": "user", "message": {"role": "user", "content": prompt}}
                print(json.dumps(message), file=process.stdin, flush=True)
                assert any(json.loads(line)["type"] == "result" for line in process.stdout)
            process.communicate(timeout=120)
        self.home.wait_for_worker()
        return self.requests()[before:]

    def interact(self, prompt, *arguments, until):
        """Run it with the plugin on a terminal of its own. Returns what `until` gave at last."""
        ours, theirs = pty.openpty()
        command = [self.home.bin / "claude", prompt, "--plugin-dir", ROOT, *arguments]
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        process = subprocess.Popen(
            command, cwd=self.home.project, env=self.home.env, start_new_session=True, **streams
        )

        def finished():
            while select.select([ours], [], [], 0)[0]:
                os.read(ours, 65536)
            return until()

        try:
            return wait_until(finished, 120)
        finally:
            process.terminate()
            process.wait()
            os.close(ours)
            os.close(theirs)
            self.home.wait_for_worker()

    def interactive_turn(self, prompt, *arguments):
        """One turn of a new interactive session. Returns its transcript."""
        session = str(uuid.uuid4())

        def finished_transcript():
            found = self.home.claude.glob(f"projects/*/{session}.jsonl")
            text = "".join(path.read_text() for path in found)
            return text if '"turn_duration"' in text else ""

        return self.interact(prompt, "--session-id", session, *arguments, until=finished_transcript)

    def requests(self):
        """What reached the model: `step` names the script's step, `text` is all the messages."""
        log = self.box / "requests.jsonl"
        entries = (
            [json.loads(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []
        )
        return [
            {**entry, "text": json.dumps(entry["body"]["messages"], ensure_ascii=False)}
            for entry in entries
            if entry["step"] != "$side"
        ]


def bash(command):
    """A scripted step that runs a command."""
    return {"tool": "Bash", "input": {"command": command}}
