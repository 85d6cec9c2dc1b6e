"""Patterns that are worth a ticket, and ways to file them in this process."""

import os

from msgspec.structs import replace

from claude_signals.actions import tickets
from claude_signals.base.settings import config
from claude_signals.jobs import pipeline
from claude_signals.patterns import catalog
from claude_signals.patterns.pattern import Verdict
from claude_signals.patterns.significance import Tally
from claude_signals.store.store import open_store


def fail(home, *days_ago, program="python", cwd=None):
    """The folder's own instructions name the command, so the repository can mend it."""
    ((cwd or home.project) / "AGENTS.md").write_text(f"Run `{program} report.py`.\n")
    for days in days_ago:
        session = home.session(days, cwd=cwd).prompt("Run the report")
        session.bash(f"{program} report.py", f"bash: {program}: command not found", 127)
        home.save(session.bash(f"{program}3 report.py", "ok"))


def scan(home):
    os.environ.update(home.env)
    pipeline.scan(config.load())
    with open_store() as store:
        return catalog.load(store)


def file_all(home, dry_run=False, status="", fix=1):
    """With a `status`, every pattern has that verdict on its fix of that number."""
    patterns = scan(home)
    with open_store() as store:
        if status:
            since = f"2026-01-0{fix}T00:00:00+00:00"
            verdict = Verdict(status=status, before=Tally(), after=Tally(), since=since, by="merge")
            state = "over" if status == "fixed" else "open"
            judged = [replace(pattern, verdict=verdict, state=state) for pattern in patterns]
            catalog.save(store, patterns[0].project, judged)
        return tickets.file_all(store, config.load(), dry_run)


def known():
    with open_store() as store:
        found = tickets.known(store).values()
    return [(one.tracker, one.id, one.action) for its_tickets in found for one in its_tickets]


def file_as(home, *variants):
    """File the one pattern as each of these changes to it."""
    (pattern,) = scan(home)
    with open_store() as store:
        catalog.save(store, pattern.project, [replace(pattern, **one) for one in variants])
        return tickets.file_all(store, config.load(), dry_run=False)
