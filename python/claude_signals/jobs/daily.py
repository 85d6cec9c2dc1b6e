"""The order of the daily run, in one place."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from claude_signals.actions import fixes, schedule, tickets
from claude_signals.base import clock, errors, files, locks, paths
from claude_signals.base.redaction import masked_line
from claude_signals.base.settings.config import Config
from claude_signals.base.text import duration, plural
from claude_signals.jobs import pipeline
from claude_signals.reports import analysis, digest
from claude_signals.store.exports import DAY_FILE
from claude_signals.store.store import Store, open_store

# It is given the settings and whether this is a dry run, and says what was or would be done.
_Action = Callable[[Config, bool], list[str]]
_END_OF_THE_NIGHT = 6  # O'clock.


@dataclass
class StepResult:
    name: str
    ok: bool
    lines: list[str]  # Its action's, or why that failed.


def run(config: Config, dry_run: bool, scheduled: bool = False) -> Iterator[StepResult]:
    """Yield each step as it ends. Raises locks.Busy if another run is under way."""
    steps = _steps(config, dry_run, start_of_report(config, scheduled, time.time()))
    if dry_run:
        yield from steps
        return
    with locks.locked(paths.data_dir("locks", "daily"), wait=False):
        failed = []
        for step in steps:
            if not step.ok:
                failed.append(step.name)
            yield step
        schedule.note_run(failed)


def start_of_report(config: Config, scheduled: bool, now: float) -> float:
    """Return the moment from which the analysis and the digest count.

    A run at night is about the day that ended, and so is a timer's run that sleep put off.
    """
    is_about_yesterday = scheduled or time.localtime(now).tm_hour < _END_OF_THE_NIGHT
    return clock.start_of_window(config["analyzer.lookback_days"] + is_about_yesterday, now)


def _steps(config: Config, dry_run: bool, since: float) -> Iterator[StepResult]:
    actions: dict[str, _Action] = {
        "scan": _scan,
        "analysis": _with_store(partial(_analyse, since=since)),
        "tickets": _with_store(tickets.file_all),
        "fixes": _with_store(fixes.run_unattended),
        "clean-up": _with_store(fixes.clean_up),
        "digest": _with_store(partial(_save_digest, since=since)),
        "archive": archive_old_days,
    }
    for name, action in actions.items():
        try:
            yield StepResult(name, ok=True, lines=action(config, dry_run))
        except Exception as error:
            errors.log_error(f"daily {name}", error)
            is_expected = isinstance(error, (errors.SignalsError, OSError))
            cause = str(error) if is_expected else f"unexpected {type(error).__name__}: {error}"
            yield StepResult(name, ok=False, lines=[masked_line(cause, 500)])


def _with_store(action: Callable[[Store, Config, bool], list[str]]) -> _Action:
    """Give the action its own connection, so that its failure leaves no transaction open."""

    def with_own_connection(config: Config, dry_run: bool) -> list[str]:
        with open_store() as store:
            return action(store, config, dry_run)

    return with_own_connection


def _scan(config: Config, dry_run: bool) -> list[str]:
    """Scan, in a dry run too: what would be done depends on it."""
    intake = pipeline.scan(config)
    return [f"Read {intake.files_read:,} of {plural(intake.files, 'file')}.", *intake.problems]


def _analyse(store: Store, config: Config, dry_run: bool, since: float) -> list[str]:
    asking = analysis.without_asking(config) if dry_run else config
    found = digest.build(store, asking, since=since, batch=True).analysis
    if dry_run and found.unanswered:
        questions = plural(found.unanswered, "question")
        budget = duration(config["analyzer.time_budget_seconds"])
        return [f"Would ask {found.model} {questions} through Ollama, for at most {budget}."]
    if found.status == "done":
        return [f"{found.model} has commented on {plural(len(found.by_pattern), 'pattern')}."]
    return [f"{found.status}: {found.reason}."]


def _save_digest(store: Store, config: Config, dry_run: bool, since: float) -> list[str]:
    if not config["actions.digest.enabled"]:
        return ["off: actions.digest.enabled is false."]
    if dry_run:
        folder = paths.digest_dir(config["actions.digest.output_dir"])
        return [f"Would save it in {paths.abbreviate(folder)}."]
    # The model has had its turn, and a server that was absent is not waited for again.
    built = digest.build(store, analysis.without_asking(config), since=since, batch=True)
    path = digest.save(built, config)
    return [f"Saved {paths.abbreviate(str(path))}."]


def archive_old_days(config: Config, dry_run: bool) -> list[str]:
    """Move old days of the export to the archive, and say what was or would be done."""
    days = config["actions.archive.after_days"]
    oldest_kept = clock.day(clock.start_of_window(days + 1, time.time()))
    with locks.locked(paths.scan_lock()):  # A scan rewrites these files.
        names = files.names_in(paths.history_dir())
        old = [name for name in names if re.fullmatch(DAY_FILE, name) and name[:10] < oldest_kept]
        if not dry_run:
            for name in old:
                _move(paths.history_dir(name), paths.history_dir("archive", name))
    if not old:
        return []
    what = f"{plural(len(old), 'file')} older than {plural(days, 'day')}"
    where = paths.abbreviate(paths.history_dir("archive"))
    return [f"{'Would move' if dry_run else 'Moved'} {what} to {where}."]


def _move(source: str, target: str) -> None:
    if not os.path.exists(target):
        files.make_dir(os.path.dirname(target))
        os.replace(source, target)
        return
    # The day is in both places, as after a restore from a backup. Lose neither.
    lines = (files.read_text(target) + "\n" + files.read_text(source)).split("\n")
    files.write_atomic(target, "".join(f"{line}\n" for line in dict.fromkeys(lines) if line))
    files.remove(source)
