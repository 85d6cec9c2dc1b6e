"""`setup` and `purge`."""

from __future__ import annotations

import os
import sys

import click

from claude_signals.base import paths
from claude_signals.base.errors import SignalsError
from claude_signals.cli.output import json_option, print_json, say, warn
from claude_signals.jobs import footprint


@click.command()
def setup() -> None:
    """Put `signals` in ~/.local/bin, so that it works across plugin updates."""
    path = footprint.install_command()
    say(f"Installed {paths.abbreviate(path)}.")
    if os.path.dirname(path) not in os.environ.get("PATH", "").split(os.pathsep):
        say('Add its folder to PATH in your profile: export PATH="$HOME/.local/bin:$PATH"')


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Remove without asking.")
@click.option("--dry-run", is_flag=True, help="Only list.")
@json_option
def purge(yes: bool, dry_run: bool, as_json: bool) -> None:
    """List and then remove everything that Signals made. Transcripts are not touched."""
    items = footprint.listing()
    if as_json:
        print_json(items)
    elif items:
        say("\n  ".join(["Signals made:", *items]))
    else:
        say("Nothing to remove.")
    if dry_run or not items or (as_json and not yes):
        return
    if not yes and not _confirmed():
        raise SignalsError("Nothing was removed. Answer yes, or add --yes.")
    for line in footprint.remove_all():
        warn(line)
    if not as_json:
        say("Removed. While the plugin is installed, the next session starts afresh.")
        say("To remove it too: claude plugin uninstall signals@signals")


def _confirmed() -> bool:
    click.echo("Remove all of this? [y/N] ", nl=False)
    answer = sys.stdin.readline()
    if not sys.stdin.isatty():
        say()
    return answer.strip().lower() in ("y", "yes")
