"""The monitor's log, and notifications that are never repeated."""

from __future__ import annotations

import logging
import os
import sys
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler

from claude_signals.base import files, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.redaction import masked_line, redact
from claude_signals.base.text import short_hash
from claude_signals.recovery.settings import Settings
from claude_signals.services import notify

log = logging.getLogger("signals.recovery")
NOTICE = "notice"  # Added to a stall's key, it leaves room for a later alert on that stall.
_BACKUPS = 2
_REMEMBERED = 1000


class _PrivateLog(RotatingFileHandler):
    def _open(self) -> TextIOWrapper:
        descriptor = files.open_private(self.baseFilename, os.O_WRONLY | os.O_APPEND)
        return open(descriptor, "a", encoding="utf-8", errors="replace")


class _SafeFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return masked_line(super().format(record), 1000)


class Alerts:
    def __init__(self, console: bool = False, dry_run: bool = False) -> None:
        self.log_file = ""
        self._console = console
        self._dry_run = dry_run
        self._desktop = False
        self._sent: dict[str, None] = {}

    def configure(self, settings: Settings) -> None:
        self._desktop = settings.notify_desktop and not self._dry_run
        default = paths.data_dir("logs", "monitor.log")
        wanted = os.path.join(paths.data_dir(), os.path.expanduser(settings.log_file))
        try:
            self._open_log(wanted if settings.log_file else default, settings)
        except (OSError, ValueError) as error:
            self._open_log(default, settings)
            self.notify("The log cannot be written", f"{error}. Logging to {default} instead.")

    def _open_log(self, path: str, settings: Settings) -> None:
        limit = max(1, int(settings.log_size_mb * 1024 * 1024))
        handlers: list[logging.Handler] = [_PrivateLog(path, maxBytes=limit, backupCount=_BACKUPS)]
        if self._console and settings.log_to_console:
            handlers.append(logging.StreamHandler(sys.stdout))
        for handler in log.handlers[:]:
            log.removeHandler(handler)
            handler.close()
        layout = _SafeFormatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S")
        for handler in handlers:
            handler.setFormatter(layout)
            log.addHandler(handler)
        log.setLevel(settings.log_level)
        self.log_file = path

    def notify(
        self, title: str, body: str, level: int = logging.WARNING, key: str = "", session: str = ""
    ) -> None:
        """Say it once for each key. With `session`, once among all hooks and monitors."""
        name = short_hash(session, key or title + body)
        if name in self._sent:
            return
        self._sent[name] = None
        if len(self._sent) > _REMEMBERED:
            del self._sent[next(iter(self._sent))]
        shared = session and not self._dry_run
        if shared and not files.claim(paths.session_dir(session, f"notified-{name}")):
            return
        log.log(level, "%s: %s", title, body)
        if self._desktop:
            self._show(title, body, urgent=level >= logging.ERROR)

    def _show(self, title: str, body: str, urgent: bool) -> None:
        try:
            notify.send(f"Signals: {redact(title)}", redact(body), urgent)
        except SignalsError as error:
            if "desktop" not in self._sent:
                self._sent["desktop"] = None
                log.warning("Notifications reach only this log: %s", error)


def quote(message: str) -> str:
    """Return a short quotation without secrets."""
    return f"“{masked_line(message, 140)}”"
