"""The fixes that the daily run makes by itself, when the person has allowed it."""

from __future__ import annotations

import time
from collections.abc import Iterator

from claude_signals.actions.fixes import fixer, news, outcomes
from claude_signals.base import clock, locks, paths, projects
from claude_signals.base.errors import SignalsError
from claude_signals.base.install import invocation
from claude_signals.base.settings.config import Config
from claude_signals.base.text import plural
from claude_signals.detect.findings import SEVERITIES
from claude_signals.patterns import catalog
from claude_signals.patterns.pattern import Pattern
from claude_signals.store.store import Store

_STALE_AFTER = 30 * clock.DAY  # A first scan finds old trouble too, which is not worth paying for.


def run(store: Store, config: Config, dry_run: bool) -> list[str]:
    if config["actions.autofix.enabled"]:
        with locks.locked(paths.data_dir("locks", "unattended-fixes")):
            return list(_fix_what_is_due(store, config, dry_run))
    if due := _due(store, config):
        listing = invocation.command("fix")
        return [f"Unattended fixes are off. `{listing}` lists {plural(len(due), 'candidate')}."]
    return []


def _fix_what_is_due(store: Store, config: Config, dry_run: bool) -> Iterator[str]:
    today = [
        one for one in outcomes.attempts(store) if clock.day(one.time) == clock.day(time.time())
    ]
    cap = config["actions.autofix.max_per_day"]
    left = cap - sum(attempt.unattended for attempt in today)
    is_out_of_allowance = any(attempt.outcome == "usage_limit" for attempt in today)
    due = _due(store, config)
    while due and left > 0 and not is_out_of_allowance:
        pattern = due.pop(0)
        where = projects.name_of(pattern.project)
        try:
            if dry_run:
                fixer.check_ready(store, config, [pattern])
                yield f"Would fix {pattern.id} in {where}, using {fixer.allowance(config)}."
            else:
                attempt = fixer.fix(store, config, [pattern], unattended=True)
                news.announce(store, attempt)
                is_out_of_allowance = attempt.outcome == "usage_limit"
                yield f"{where}: {attempt.describe()} It cost {attempt.spent}."
            left -= 1
        except SignalsError as error:
            yield f"{where}: skipped the fix for {pattern.id}. {error}"
    if due:
        why = "a usage limit" if is_out_of_allowance else f"the daily cap of {cap}"
        yield f"Left {plural(len(due), 'fix', 'fixes')} for another day: {why} was reached."


def _due(store: Store, config: Config) -> list[Pattern]:
    attempts = outcomes.attempts(store)
    # A run that met a usage limit was no try at the fix.
    tried = {name for one in attempts if one.outcome != "usage_limit" for name in one.patterns}
    least_severity = SEVERITIES.index(config["actions.autofix.min_severity"])
    recent = catalog.load(store, since=time.time() - _STALE_AFTER)
    return [
        pattern
        for pattern in outcomes.offered(recent, attempts)
        if SEVERITIES.index(pattern.severity) >= least_severity
        and pattern.frequency >= config["actions.autofix.min_frequency"]
        and pattern.id not in tried
    ]
