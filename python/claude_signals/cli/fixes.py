"""`fix` and `resolve`."""

from __future__ import annotations

import time

import click

from claude_signals.actions.fixes import fixer, news, offers, review
from claude_signals.actions.fixes.prompt import prompt_for
from claude_signals.actions.fixes.workspace import place_of
from claude_signals.base import clock, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.settings.config import Config
from claude_signals.base.text import one_line
from claude_signals.cli.output import json_option, print_json, say, warn
from claude_signals.cli.reports import Window, changing, scanned, window_options
from claude_signals.patterns import catalog, verdicts
from claude_signals.patterns.pattern import Pattern
from claude_signals.store.store import Store, open_store


@click.command()
@click.argument("given_ids", nargs=-1, metavar="[ID...]")
@click.option("--dry-run", is_flag=True, help="Show the prompt, and run nothing.")
@click.option("--announce", is_flag=True, hidden=True)
@window_options
@json_option
def fix(
    given_ids: tuple[str, ...], dry_run: bool, announce: bool, window: Window, as_json: bool
) -> None:
    """Have Claude fix the cause of these patterns, on one branch.

    With no ID, list what can be fixed.
    """
    with scanned() as (store, config):
        if not given_ids:
            _list(store, window.project, window.since_if_given(config), as_json)
            return
        patterns = offers.find(store, *given_ids)
        if dry_run:
            _preview(patterns, config, as_json)
            return
        fixer.check_ready(store, config, patterns)
        names = ", ".join(pattern.id for pattern in patterns)
        warn(f"Claude is working on {names}, using {fixer.allowance(config)}.")
        attempt = fixer.fix(store, config, patterns)
        if announce:
            news.announce(store, attempt)
    if as_json:
        print_json(review.of(attempt))
    if not attempt.has_result:
        raise SignalsError(f"{attempt.describe()} Nothing was kept. It cost {attempt.spent}.")
    if not as_json:
        say(review.in_words(attempt))


def _list(store: Store, project: str | None, since: float, as_json: bool) -> None:
    if as_json:
        print_json([pattern.public() for pattern in offers.fixable(store, project, since)])
    else:
        say(offers.listing(store, project, since))


def _preview(patterns: list[Pattern], config: Config, as_json: bool) -> None:
    place = place_of(patterns)
    prompt, branch = prompt_for(patterns, place), fixer.branch_for(patterns, place, config)
    if as_json:
        ids = [pattern.id for pattern in patterns]
        print_json({"pattern": ids[0], "patterns": ids, "branch": branch or None, "prompt": prompt})
        return
    result = f"the branch {branch}" if branch else "a patch"
    warn(
        f"Would make {result} for {paths.abbreviate(place.root)}, using {fixer.allowance(config)}."
    )
    say(prompt.rstrip())


@click.command()
@click.argument("given_id", metavar="ID")
@click.option("--at", metavar="TIME", help="When it was fixed, such as 2026-03-01T14:30.")
@json_option
def resolve(given_id: str, at: str | None, as_json: bool) -> None:
    """Record that you fixed a pattern by hand, so that later sessions give a verdict."""
    since = time.time() if at is None else _parse_time(at)
    with changing() as (store, _):
        (pattern,) = offers.find(store, given_id)
        verdicts.resolve(store, pattern, since)
    with open_store() as store:
        pattern = catalog.find(store, pattern.id)
    if as_json:
        print_json(pattern.public())
    elif pattern.verdict:
        say(f"Recorded a fix for {pattern.id} at {clock.minute(since)}.")
        say(verdicts.describe(pattern.verdict))


def _parse_time(text: str) -> float:
    is_epoch = text.isascii() and text.replace(".", "", 1).isdigit() and len(text) >= 9
    if seconds := clock.parse(float(text) if is_epoch else text):
        return seconds
    raise click.BadParameter(
        f"{one_line(text, 40)!r} is not a time. Write it like 2026-03-01 or 2026-03-01T14:30.",
        param_hint="--at",
    )
