"""A small made-up history: two projects over four weeks, with a lesson and a cure that worked."""

from __future__ import annotations

import json
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

from claude_signals.actions.cures import plan
from claude_signals.base import clock, files
from claude_signals.base.settings import config
from claude_signals.cli.demo.transcript import Transcript
from claude_signals.jobs import pipeline
from claude_signals.lessons import library
from claude_signals.patterns import catalog, verdicts
from claude_signals.store.store import Store, open_store

# Days ago.
_LESSON_DELIVERED_FROM = 12
_CURED_FROM = 9
_CHANGES = ("Add", "Speed up", "Restyle", "Translate", "Simplify", "Log", "Cache")
_SHOP_PARTS = ("checkout", "search", "invoices", "reviews", "wishlists")
_LEDGER_PARTS = ("totals", "exports", "periods", "balances")
_WORKSPACE_ERROR = (
    'npm error code EUNSUPPORTEDPROTOCOL\nnpm error Unsupported URL Type "workspace:"'
)
_SHOP_INSTRUCTIONS = "# Storefront\n\nA web shop.\n\n- Install packages with `npm install`.\n"
_LINT_ERROR = (
    "src/Page{}.tsx\n"
    "  14:5  error  Promises must be awaited  @typescript-eslint/no-floating-promises"
    "\n\n✖ 1 problem (1 error, 0 warnings)"
)
_COMPLAINTS = {
    3: "The lint check failed in CI",
    9: "eslint is failing",
    12: "CI is red on this branch",
    15: "There are lint errors again",
}
_SLOW_HOOK = "make docs"


@contextmanager
def made_up_home() -> Iterator[None]:
    """While it lasts, Signals sees only a temporary Claude Code folder with this history."""
    saved = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="signals-demo-") as folder:
        os.environ["CLAUDE_CONFIG_DIR"] = os.path.join(folder, "claude")
        os.environ["XDG_CACHE_HOME"] = os.path.join(folder, "cache")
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
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": _SLOW_HOOK}]}]}
    settings = json.dumps({"hooks": hooks}, indent=2)
    files.write_atomic(os.path.join(ledger, ".claude", "settings.local.json"), settings)
    now = time.time() - 3600
    for number, days_ago in enumerate((26, 23, 21, 19, 16, 14, 12, 9, 7, 6, 5, 3, 2, 2, 1, 1, 0)):
        _shop_session(Transcript(shop, now - days_ago * clock.DAY - number), number).save(
            claude_dir
        )
    for number, days_ago in enumerate((27, 25, 24, 22, 21, 20, 18, 17, 15, 14, 13)):
        session = Transcript(ledger, now - days_ago * clock.DAY)
        _ledger_session(session, number, errs=number != 4, waits=True).save(claude_dir)
    pipeline.scan(config.load())
    with open_store() as store:
        lessons = [one for one in library.read(store, ledger).lessons.values() if one.pattern]
        _cure_the_slow_hook(store, ledger, now - _CURED_FROM * clock.DAY - 60)
        for days_ago in range(_LESSON_DELIVERED_FROM, 0, -1):
            session = Transcript(ledger, now - days_ago * clock.DAY)
            for lesson in lessons:
                told = {"session_id": session.session_id, "pattern": lesson.pattern}
                store.decide("delivery", lesson.id, ledger, session.now, channel="briefing", **told)
            waits = days_ago > _CURED_FROM
            _ledger_session(session, -days_ago, errs=False, waits=waits).save(claude_dir)


def _cure_the_slow_hook(store: Store, project: str, at: float) -> None:
    for pattern in catalog.load(store, project):
        if (cure := pattern.cure) and cure.kind == "async_hook":
            plan.apply(store, [pattern.id])
            # The next scan would date it now.
            store.decide(
                verdicts.APPLY, pattern.id, project, at, cure=cure.kind, summary=cure.summary
            )


def _task(parts: tuple[str, ...], number: int) -> str:
    """Return a request that no other session of the project makes."""
    return f"{_CHANGES[number % len(_CHANGES)]} {parts[number % len(parts)]}"


def _shop_session(session: Transcript, number: int) -> Transcript:
    page = f"src/Page{number}.tsx"
    session.usage(cache_read=30_000).prompt(_task(_SHOP_PARTS, number))
    if number % 4 != 2:
        session.bash("npm install", _WORKSPACE_ERROR, 1).wait(25)
        session.bash("pnpm install", "Done in 3.1s")
    if number % 3 == 1:
        session.bash(
            "grep -rn price --include=*.tsx src", "(eval):1: no matches found: --include=*.tsx"
        )
        session.wait(6).bash('grep -rn price --include="*.tsx" src', "src/Cart.tsx:8: price")
    if number in (6, 11):
        session.usage(cache_read=340_000)
    session.edit(page)
    if number % 5 == 0:
        session.bash("pnpm vitest run | tail -5", "      Tests  1 failed | 41 passed (42)")
        session.wait(40).edit(page)
    session.bash("pnpm vitest run | tail -5", "      Tests  42 passed (42)")
    if number in (2, 13):
        session.api_error("API Error: 529 Overloaded").wait(90).prompt("continue")
    session.reply("Done, and the tests pass.")
    if complaint := _COMPLAINTS.get(number):
        session.wait(300).prompt(complaint)
        session.bash("pnpm eslint .", _LINT_ERROR.format(number), 1).wait(45).edit(page)
        session.bash("pnpm eslint .").reply("Mended.")
    if number % 2 == 0:
        session.prompt("Address the review comments on the pull request").wait(15)
        session.bash("gh pr view --comments", "Please name the constant.")
        session.bash("gh pr diff", "+ const limit = 20").bash("gh pr checks", "build\tpass")
        session.wait(20).edit(page)
        session.approved("git push", 70 if number % 4 == 0 else 4).reply("Pushed.")
    return session


def _ledger_session(session: Transcript, number: int, errs: bool, waits: bool) -> Transcript:
    session.prompt(_task(_LEDGER_PARTS, number)).edit("ledger/reports.py")
    if errs:
        session.bash("pytest -q", "/bin/bash: line 1: pytest: command not found", 127).wait(12)
    session.bash("uv run pytest -q", "118 passed in 2.41s").reply("Done, and the tests pass.")
    return session.stop_hooks({_SLOW_HOOK: 24 if waits else None})
