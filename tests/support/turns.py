"""A live session whose turns end through the registered Stop hooks."""

import json
import time

from claude_signals.base.settings import config
from claude_signals.cli.demo.transcript import Transcript
from support import ROOT

RED = "FAILED tests/test_app.py::test_total - assert 1 == 2\n1 failed, 3 passed in 0.10s"
GREEN = "4 passed in 0.10s"


def configure(home, text):
    """Settings reach hooks once they are published."""
    home.configure(text)
    config.publish(config.load())


class Live(Transcript):
    def __init__(self, home, cwd=None, **fields):
        super().__init__(str(cwd or home.project), time.time() - 600, **fields)
        self.home = home

    def writes(self, name, text="changed\n"):
        (self.home.project / self.cwd / name).write_text(text)
        return self.edit(name)

    def runs(self, command):
        return self.bash(command, self.home.exec("sh", "-c", command, cwd=self.cwd).stdout)

    def fails(self, command="pytest", output=RED):
        return self.bash(command, output, exit_code=1)

    def passes(self, command="pytest"):
        return self.bash(command, GREEN)

    def commits(self):
        return self.bash("git commit -am Fix", "[main 3f2a1bc] Fix")

    def payload(self, **fields):
        path = str(self.home.save(self))
        return {"session_id": self.session_id, "transcript_path": path, "cwd": self.cwd, **fields}

    def stop(self, hook, message="Done.", env=None, **fields):
        """One hook's reply."""
        payload = self.payload(hook_event_name="Stop", last_assistant_message=message, **fields)
        done = self.home.exec(ROOT / f"hooks/stop-{hook}.sh", stdin=json.dumps(payload), env=env)
        assert not self.home.swallowed_errors()
        return json.loads(done.stdout or "{}")

    def asked(self, hook, message="Done.", **options):
        """What one hook says to Claude."""
        output = self.stop(hook, message, **options).get("hookSpecificOutput", {})
        return output.get("additionalContext", "")
