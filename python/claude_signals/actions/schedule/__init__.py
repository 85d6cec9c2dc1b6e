"""Have the daily run start at midnight, with launchd, a systemd user timer or cron."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass

from claude_signals.actions.schedule import job
from claude_signals.actions.schedule.cron import Cron
from claude_signals.actions.schedule.job import DailyRun, Scheduler
from claude_signals.actions.schedule.launchd import Launchd
from claude_signals.actions.schedule.systemd import Systemd
from claude_signals.base.errors import SignalsError
from claude_signals.base.install import invocation
from claude_signals.base.settings.config import Config
from claude_signals.base.text import plural

# The better first: cron skips a run that falls due while the machine sleeps.
_IN_ORDER: list[Scheduler] = [Systemd(), Cron()]
_IN_ORDER.insert(0 if sys.platform == "darwin" else 2, Launchd())
SCHEDULERS = {scheduler.name: scheduler for scheduler in _IN_ORDER}


@dataclass
class Status:
    scheduler: str  # Empty when no timer is installed.
    catches_up: bool  # Whether a run that was missed in sleep is made up for.
    entries: list[str]  # Where the timer is written down.
    log: str
    last_run: DailyRun | None  # By the timer or by hand.
    problem: str = ""  # Why an installed timer will not run.

    @property
    def installed(self) -> bool:
        return bool(self.scheduler)


def status() -> Status:
    """With no timer installed, it starts no program."""
    found = Status("", False, [], job.log_path(), job.last_run())
    for scheduler in SCHEDULERS.values():
        if entries := scheduler.entries():
            found.scheduler, found.catches_up = scheduler.name, scheduler.catches_up
            found.entries = entries
            is_whole = os.path.exists(job.script_path())
            found.problem = scheduler.problem() if is_whole else "its script is missing"
            break
    return found


def install(wanted: str | None = None) -> None:
    """Afterwards there is one timer, whatever there was before."""
    chosen = _choose(wanted)
    was_installed = bool(chosen.entries())
    job.write_script()
    try:
        chosen.install()
    except SignalsError:
        if not was_installed:
            chosen.remove()
        if not any(scheduler.entries() for scheduler in SCHEDULERS.values()):
            job.remove_script()
        raise
    for scheduler in SCHEDULERS.values():
        if scheduler is not chosen:
            scheduler.remove()


def remove() -> list[str]:
    """Undo `install`. Returns what was removed."""
    removed = [entry for scheduler in SCHEDULERS.values() for entry in scheduler.remove()]
    return removed + job.remove_script()


def spending(config: Config) -> str:
    """What one daily run may cost under these settings."""
    if not config["actions.autofix.enabled"]:
        return "It spends no Claude tokens: unattended fixes are off (actions.autofix.enabled)."
    fixes = config["actions.autofix.max_per_day"]
    each = config["actions.autofix.max_budget_usd"]
    return (
        f"It may spend about ${fixes * each:.2f} a day of your Claude allowance: up to"
        f" {plural(fixes, 'unattended fix', 'unattended fixes')}, each stopped at ${each:.2f}."
    )


def _choose(wanted: str | None) -> Scheduler:
    for scheduler in SCHEDULERS.values():
        if wanted in (None, scheduler.name) and scheduler.is_available():
            return scheduler
    missing = wanted or "launchd, systemd user session or cron"
    by_hand = invocation.command("daily")
    raise SignalsError(f"There is no {missing} here. Set one up, or run `{by_hand}` yourself.")
