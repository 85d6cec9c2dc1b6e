"""The settings that decide when recovery acts and how it reports. The hook has them too."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

_LONGEST_BACKOFF = 6 * 3600


class Settings(NamedTuple):
    max_retries: int
    max_unattended: int
    retry_delay: float
    retry_backoff: float
    stagger: float
    compact_timeout: float
    idle_timeout: float
    input_timeout: float
    context_pressure_timeout: float
    task_check_interval: float
    completion_cooldown: float
    log_level: str
    log_file: str
    log_to_console: bool
    log_size_mb: float
    log_actions: bool
    notify_desktop: bool

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Settings:
        """Pick these out of all the settings."""
        return cls(
            max_retries=values["recovery.max_retries"],
            max_unattended=values["recovery.max_unattended"],
            retry_delay=values["recovery.retry_delay"],
            retry_backoff=values["recovery.retry_backoff"],
            stagger=values["recovery.stagger"],
            compact_timeout=values["recovery.compact_timeout"],
            idle_timeout=values["monitoring.idle_timeout"],
            input_timeout=values["monitoring.input_timeout"],
            context_pressure_timeout=values["monitoring.context_pressure_timeout"],
            task_check_interval=values["monitoring.task_check_interval"],
            completion_cooldown=values["monitoring.completion_cooldown"],
            log_level=values["logging.level"].upper(),
            log_file=values["logging.file"],
            log_to_console=values["logging.console"],
            log_size_mb=values["logging.max_size_mb"],
            log_actions=values["notifications.log_actions"],
            notify_desktop=values["notifications.desktop"],
        )

    def backoff(self, first: float, attempts: int) -> float:
        """Return the wait after this many attempts, where `first` is the wait before any."""
        wait = first
        for _ in range(min(attempts, 100)):
            wait = min(wait * self.retry_backoff, max(first, _LONGEST_BACKOFF))
        return wait
