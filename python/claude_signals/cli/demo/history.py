"""A small made-up history: two projects over four weeks, with one mistake already fixed."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

from claude_signals.base import files
from claude_signals.base.settings import config
from claude_signals.cli.demo.transcript import Transcript
from claude_signals.jobs import pipeline
from claude_signals.lessons import library
from claude_signals.store.store import open_store

_DAY = 86400
_LESSON_DELIVERED_FROM = 12  # Days ago.
_SHOP_TASKS = (
    "Add a coupon field to the checkout form", "Show the delivery date on the order page",
    "Make the cart survive a reload", "Sort search results by price",
    "Add a size guide to product pages",
)  # fmt: skip
_LEDGER_TASKS = (
    "Round totals to the currency's precision", "Add a CSV export of monthly balances",
    "Reject entries dated in a closed period", "Speed up the trial balance query",
)  # fmt: skip
_WORKSPACE_ERROR = (
    'npm error code EUNSUPPORTEDPROTOCOL\nnpm error Unsupported URL Type "workspace:"'
)
_SHOP_INSTRUCTIONS = "# Storefront\n\nA web shop.\n\n- Install packages with `npm install`.\n"


@contextmanager
def made_up_home() -> Iterator[None]:
    """While it lasts, Signals sees only a temporary Claude Code folder with this history."""
    saved = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="signals-demo-") as folder:
        os.environ["CLAUDE_CONFIG_DIR"] = os.path.join(folder, "claude")
        try:
            _write(os.path.realpath(folder), os.environ["CLAUDE_CONFIG_DIR"])
            yield
        finally:
            os.environ.clear()
            os.environ.update(saved)


def _write(folder: str, claude_dir: str) -> None:
    shop, ledger = (os.path.join(folder, name) for name in ("storefront", "ledger"))
    for project in (shop, ledger):
        files.make_dir(os.path.join(project, ".git"))
    files.write_atomic(os.path.join(shop, "CLAUDE.md"), _SHOP_INSTRUCTIONS)
    now = time.time() - 3600
    for number, days_ago in enumerate((26, 23, 21, 19, 16, 14, 12, 9, 7, 6, 5, 3, 2, 2, 1, 1, 0)):
        _shop_session(Transcript(shop, now - days_ago * _DAY - number), number).save(claude_dir)
    for number, days_ago in enumerate((27, 25, 24, 22, 21, 20, 18, 17, 15, 14, 13)):
        session = Transcript(ledger, now - days_ago * _DAY)
        _ledger_session(session, number, errs=number != 4).save(claude_dir)
    pipeline.scan(config.load())
    with open_store() as store:
        lessons = [one for one in library.read(store, ledger).lessons.values() if one.pattern]
        for days_ago in range(_LESSON_DELIVERED_FROM, 0, -1):
            session = Transcript(ledger, now - days_ago * _DAY)
            for lesson in lessons:
                told = {"session_id": session.session_id, "pattern": lesson.pattern}
                store.decide("delivery", lesson.id, ledger, session.now, channel="briefing", **told)
            _ledger_session(session, days_ago, errs=False).save(claude_dir)


def _shop_session(session: Transcript, number: int) -> Transcript:
    session.prompt(_SHOP_TASKS[number % len(_SHOP_TASKS)])
    if number % 4 != 2:
        session.bash("npm install", _WORKSPACE_ERROR, 1).wait(25)
        session.bash("pnpm install", "Done in 3.1s")
    if number % 3 == 1:
        session.bash(
            "grep -rn price --include=*.tsx src", "(eval):1: no matches found: --include=*.tsx"
        )
        session.wait(6).bash('grep -rn price --include="*.tsx" src', "src/Cart.tsx:8: price")
    session.edit(f"src/Page{number}.tsx")
    if number % 5 == 0:
        session.bash("pnpm vitest run | tail -5", "      Tests  1 failed | 41 passed (42)")
        session.wait(40).edit(f"src/Page{number}.tsx")
    session.bash("pnpm vitest run | tail -5", "      Tests  42 passed (42)")
    if number in (9, 13):
        session.api_error("API Error: 529 Overloaded").wait(240).prompt("continue")
    return session.reply("Done, and the tests pass.")


def _ledger_session(session: Transcript, number: int, errs: bool) -> Transcript:
    session.prompt(_LEDGER_TASKS[number % len(_LEDGER_TASKS)]).edit("ledger/reports.py")
    if errs:
        session.bash("pytest -q", "/bin/bash: line 1: pytest: command not found", 127).wait(12)
    session.bash("uv run pytest -q", "118 passed in 2.41s")
    return session.reply("Done, and the tests pass.")
