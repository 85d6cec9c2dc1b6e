"""The real Claude Code as `claude` on a scratch home's PATH, talking to the scripted API."""

import json
import shlex
import sys

from support import ROOT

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
