"""`config`, and the settings that every command runs on."""

from __future__ import annotations

import json

import click

from claude_signals.base import paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.projects import project_at
from claude_signals.base.settings import config
from claude_signals.base.settings.table import SETTINGS
from claude_signals.cli.output import json_option, print_table, project_option, say, warn
from claude_signals.lessons.delivery import context


def load_config(project: str = "") -> config.Config:
    """Return the settings, or raise: a command never runs on settings that were not meant."""
    loaded = config.load().for_project(project)
    for warning in loaded.warnings:
        warn(warning)
    if loaded.problems:
        raise SignalsError(" ".join(loaded.problems))
    return loaded


@click.group("config", invoke_without_command=True)
@project_option
@json_option
def config_group(place: str, as_json: bool) -> None:
    """List the settings in force, or get or set one."""
    if click.get_current_context().invoked_subcommand:
        return
    current = load_config(project_at(place))
    if as_json:
        _print_as_set(config.nested(current.values))
        return
    rows = [
        (key, json.dumps(value) + (" *" if key in current.origins else ""))
        for key, value in current.values.items()
    ]
    print_table(("Setting", "Value"), rows)
    sources = sorted(set(current.origins.values())) or paths.config_files()[-1:]
    say(f"\n* marks what is set in {' or '.join(map(paths.abbreviate, sources))}.")


@config_group.command()
@click.argument("key")
def get(key: str) -> None:
    """Print one setting as JSON."""
    if key not in SETTINGS:
        raise SignalsError(config.unknown_key(key))
    _print_as_set(load_config(project_at())[key])


def _print_as_set(value: object) -> None:
    """Unmasked, so that it can be given back to `config set`: a pattern may match itself."""
    click.echo(json.dumps(value, indent=2))


@config_group.command("set")
@click.argument("key")
@click.argument("value")
def set_value(key: str, value: str) -> None:
    """Write one setting to config.yaml. A list or a map is given as JSON."""
    config.set_value(key, value)
    changed = config.load()
    context.publish_flags()
    for problem in changed.problems:
        warn(problem)
    say(f"{key} is now {json.dumps(changed[key])}.")
