"""The `signals` command, and the one place where its errors become exit codes."""

from __future__ import annotations

import gc
import importlib
import io
import os
import sys

import click

from claude_signals import __version__
from claude_signals.base import errors
from claude_signals.base.redaction import masked_line
from claude_signals.base.text import printable

# Each command's module, which is imported only when it runs.
MODULES = {
    "digest": "digest",
    "scan": "history",
    "sessions": "history",
    "patterns": "patterns",
    "show": "patterns",
    "mute": "patterns",
    "exclude": "history",
    "lessons": "lessons",
    "learn": "lessons",
    "backtest": "lessons",
    "retro": "runs",
    "velocity": "runs",
    "handoff": "runs",
    "apply": "cures",
    "fix": "fixes",
    "resolve": "fixes",
    "daily": "daily",
    "schedule": "daily",
    "watch": "recovery",
    "run": "recovery",
    "status": "health",
    "doctor": "health",
    "config": "settings",
    "setup": "install",
    "purge": "install",
    "slash": "slash",
    "worker": "history",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        module = importlib.import_module(f"claude_signals.cli.{MODULES[cmd_name]}")
        commands = (one for one in vars(module).values() if isinstance(one, click.Command))
        return next(command for command in commands if command.name == cmd_name)


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, message="signals %(version)s")
def signals() -> None:
    """Find the mistakes Claude Code repeats, and stop them coming back. Start with `digest`."""


def describe(error: Exception) -> str:
    """Return one line for the person. What was not expected is logged with its traceback."""
    if isinstance(error, errors.SignalsError):
        return printable(str(error))
    if isinstance(error, OSError) and error.strerror:
        where = f"{error.filename}: " if error.filename else ""
        return printable(f"{where}{error.strerror}. Put that right and run this again.")
    if trouble := _database_trouble(error):
        return printable(trouble)
    errors.log_error("cli", error)
    said = masked_line(str(error))
    return f"unexpected {type(error).__name__}: {said} (see {errors.error_log()})"


def _database_trouble(error: Exception) -> str:
    from claude_signals.base.install import invocation
    from claude_signals.store import database

    if database.is_corruption(error):
        repair = invocation.command("scan --repair")
        return f"{database.path()} is damaged. `{repair}` restores it from its backup."
    if cause := database.outside_cause(error):
        return f"{database.path()}: {cause}. Nothing is lost: put that right and run this again."
    return ""


def main() -> None:
    gc.set_threshold(200_000)  # Scans and reports make millions of objects and hardly a cycle.
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        signals(prog_name="signals")
    except Exception as error:
        if os.environ.get("SIGNALS_DEBUG"):
            raise
        sys.exit(f"signals: {describe(error)}")
    finally:
        gc.freeze()  # Collecting everything on the way out would add a fifth to a short command.
