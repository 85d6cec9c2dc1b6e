import os
import time

import pytest

from claude_signals.store.store import open_store
from support import TOOLS, require
from support.beads import beads, beads_server
from support.claude import ClaudeCode
from support.github import github
from support.home import Home
from support.terminal import spawn, terminal, watch

__all__ = ["beads", "beads_server", "github", "spawn", "terminal", "watch"]  # Fixtures.


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test gets a scratch home, and code that runs in this process sees only that."""
    scratch = Home(tmp_path / "home")
    for name in list(os.environ):
        if name.startswith(("CLAUDE", "ANTHROPIC", "XDG_", "SIGNALS_", "TMUX", "DBUS_", "GH_")):
            monkeypatch.delenv(name)
    for name, value in scratch.env.items():
        monkeypatch.setenv(name, value)
    time.tzset()
    return scratch


@pytest.fixture
def store(home):
    with open_store() as opened:
        yield opened


@pytest.fixture
def claude(home):
    """The real Claude Code, in the scratch home, against a scripted API."""
    return ClaudeCode(home, require(TOOLS / "claude/node_modules/.bin/claude"))
