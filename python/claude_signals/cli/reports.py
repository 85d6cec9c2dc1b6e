"""What the reports share: their options, and the scan that comes first."""

from __future__ import annotations

import functools
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import click

from claude_signals.api import ScanRecord, Signals
from claude_signals.base import clock
from claude_signals.base.exchange.announcements import withdraw
from claude_signals.base.install import invocation
from claude_signals.base.projects import project_at
from claude_signals.base.settings.config import Config
from claude_signals.cli.output import warn
from claude_signals.cli.settings import load_config
from claude_signals.jobs import pipeline
from claude_signals.jobs.ingest import Progress
from claude_signals.store import database
from claude_signals.store.store import Store, open_store

_WORTH_A_BAR = 100 * 1024 * 1024
_Result = TypeVar("_Result")


@dataclass
class Window:
    """What a report shows. Findings always come from all history."""

    days: int | None = None  # None until the settings give the default.
    everything: bool = False
    project: str | None = None

    def last_days(self, config: Config) -> int | None:
        return None if self.everything else self.days or int(config["analyzer.lookback_days"])

    def since(self, config: Config) -> float:
        days = self.last_days(config)
        return clock.start_of_window(days, time.time()) if days else 0.0

    def since_if_given(self, config: Config) -> float:
        """Return the start, for a report that covers all history unless --days says otherwise."""
        return self.since(config) if self.days else 0.0

    def nothing_found(self, things: str) -> str:
        with open_store() as store:
            latest = store.latest_activity(self.project)
        if not latest:
            demo = invocation.command("digest --demo")
            where = f" for {self.project}" if self.project else ""
            return f"No Claude Code history was found{where}. To see a digest anyway: {demo}"
        if self.everything:
            return f"No {things} in any session."
        when = clock.day(latest)
        return f"No {things} in this window. The latest session was on {when}; --all shows all."


def window_options(command: Callable[..., None]) -> Callable[..., None]:
    """Makes a report: adds --days, --all and --project, and passes them on as `window`."""

    @click.option("--days", type=click.IntRange(min=1), help="Cover only the last N days.")
    @click.option("--all", "everything", is_flag=True, help="Cover all history.")
    @click.option("--project", metavar="PATH", help="Cover only this project.")
    @functools.wraps(command)
    def with_window(days: int | None, everything: bool, project: str | None, **rest: Any) -> None:
        place = project and project_at(project)
        restoring(command)(window=Window(days, everything, place), **rest)

    return with_window


def restoring(action: Callable[..., _Result]) -> Callable[..., _Result]:
    """Return the action, made to restore a damaged database that it meets and to run again.

    A scan with nothing new reads few pages, so what follows one may be first to meet damage.
    """

    @functools.wraps(action)
    def with_second_try(*arguments: Any, **options: Any) -> _Result:
        try:
            return action(*arguments, **options)
        except Exception as error:
            if not (database.is_corruption(error) and pipeline.repair_database()):
                raise
        return action(*arguments, **options)

    return with_second_try


def scan_now(config: Config, places: Sequence[str] = ()) -> ScanRecord:
    with _progress_bar() as progress:
        done = Signals(config).scan(*places, progress=progress)
    repairs = [news for key, news in database.untold_repairs().items() if withdraw(key)]
    for problem in dict.fromkeys((*repairs, *done.problems)):
        warn(problem)
    return done


def up_to_date() -> Signals:
    """Return the Python interface, after a scan."""
    config = load_config()
    scan_now(config)
    return Signals(config)


@contextmanager
def scanned() -> Iterator[tuple[Store, Config]]:
    """The store, brought up to date."""
    config = up_to_date().config
    with open_store() as store:
        yield store, config


@contextmanager
def changing() -> Iterator[tuple[Store, Config]]:
    """For a command that changes something: afterwards hooks and reports know of it."""
    with scanned() as (store, config):
        yield store, config
    scan_now(config)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    bars: list[Any] = []

    def show(done: int, total: int) -> None:
        if not bars and total > _WORTH_A_BAR and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress as Bar

            bars.append(Bar(console=Console(stderr=True), transient=True, auto_refresh=False))
            bars[0].add_task("Reading your history", total=total)
            bars[0].start()
        for bar in bars:
            bar.update(bar.task_ids[0], completed=done, refresh=True)

    try:
        yield show
    finally:
        for bar in bars:
            bar.stop()
