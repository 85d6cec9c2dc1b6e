"""A project whose instructions name a program that is not there, and ways to fix it."""

import json
import shlex
import time

from claude_signals.base.settings import config
from claude_signals.jobs import pipeline
from claude_signals.patterns import catalog
from claude_signals.store.store import open_store

BROKEN = "# Reports\n\nRun `python report.py` for the figures.\n"
MENDED = BROKEN.replace("python ", "python3 ")
MEND = f"printf %s {shlex.quote(MENDED)} > CLAUDE.md"


def failing(session, program="python"):
    session.prompt("Get me the figures")
    session.bash(f"{program} report.py", f"bash: {program}: command not found", 127)
    return session.bash(f"{program}3 report.py", "ok").reply("Here they are.")


def clean(session):
    return session.prompt("Get me the figures").bash("python3 report.py", "ok").reply("Here.")


def recur(home, sessions=6, program="python", cwd=None):
    """Once a day, until yesterday."""
    for days in range(sessions, 0, -1):
        home.save(failing(home.session(days, cwd=cwd), program))


def later(home, minutes):
    """A session that starts this long from now."""
    return home.session().wait(3600 + 60 * minutes)


def scanned_patterns():
    pipeline.scan(config.load())
    with open_store() as store:
        return catalog.load(store)


def stand_in(home, script, **result):
    """A `claude` that runs a shell script and reports this result. It logs each call."""
    reply = {"subtype": "success", "is_error": False, "result": "Done.", "total_cost_usd": 0.25}
    printed = shlex.quote(json.dumps({**reply, **result}))
    home.program("claude", f'cat >/dev/null; echo >>"$HOME/calls"\n{script}\nprintf %s {printed}')


def calls(home):
    log = home.path / "calls"
    return len(log.read_text()) if log.exists() else 0


def travel(monkeypatch, days):
    """Move this process's clock on."""
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + days * 86400)


def state_of(home):
    """All that a fix must leave as it was."""
    own = (path for path in home.project.rglob("*") if ".git" not in path.parts)
    return {
        "files": {path: path.read_bytes() for path in own if path.is_file()},
        "git": [
            (home.project / ".git" / name).read_bytes() for name in ("HEAD", "index", "config")
        ],
        "head": home.git("rev-parse", "HEAD"),
        "worktrees": home.git("worktree", "list"),
        "workspaces": list(home.path.glob(".local/state/claude-signals/*/*")),
    }


def fix_branches(home, **options):
    return home.git("branch", "--list", "--format=%(refname:short)", "signals/*", **options).split()
