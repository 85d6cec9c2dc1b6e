"""`apply`."""

from __future__ import annotations

import click

from claude_signals.actions.cures import listing, plan
from claude_signals.actions.cures.plan import Report
from claude_signals.base.install import invocation
from claude_signals.cli.output import can_ask, json_option, print_json, say, warn
from claude_signals.cli.reports import Window, changing, scanned, window_options


@click.command()
@click.argument("given_ids", nargs=-1, metavar="[ID...]")
@click.option("--yes", "-y", is_flag=True, help="Make the change without asking.")
@click.option("--dry-run", is_flag=True, help="Show the change, and make none.")
@click.option("--undo", is_flag=True, help="Take the change back.")
@window_options
@json_option
def apply(
    given_ids: tuple[str, ...], yes: bool, dry_run: bool, undo: bool, window: Window, as_json: bool
) -> None:
    """Remove a pattern's cause with one small change, shown first. With no ID, list the cures."""
    if not given_ids:
        if yes or undo:
            warn("Nothing was changed: give the ID of each cure that you mean.")
        _list(window, as_json)
        return
    change = plan.undo if undo else plan.apply
    is_agreed = yes and not dry_run
    with (changing if is_agreed else scanned)() as (store, _):
        report = change(store, given_ids, dry_run=not is_agreed)
    if as_json:
        print_json(report)
        return
    say(_in_words(report, undo))
    if not report.has_changes:
        return
    ids = " ".join(one.id for one in report.cures if one.is_change)
    if not is_agreed and (dry_run or not can_ask()):
        words = f"apply {'--undo ' if undo else ''}{' '.join(given_ids)} --yes"
        say(f"\nNothing was changed. To make this change: {invocation.command(words)}")
        return
    if not is_agreed:
        if not click.confirm("\nMake this change?"):
            say("Nothing was changed.")
            return
        with changing() as (store, _):
            change(store, given_ids)
    if undo:
        say("\nUndone. A session that is running may keep the change until it ends.")
    else:
        say("\nApplied. It holds from the next session on, and those will show whether it worked.")
        say(f"To undo: {invocation.command(f'apply --undo {ids}')}")


def _list(window: Window, as_json: bool) -> None:
    with scanned() as (store, config):
        since = window.since_if_given(config)
        offered = listing.on_offer(store, window.project, since)
        made = listing.applied(store, window.project)
        others = listing.without_a_pattern(store, window.project)
    if as_json:
        print_json([pattern.public() for group in (*offered, made) for pattern in group])
    else:
        say(listing.in_words(offered, made, others))


def _in_words(report: Report, is_undo: bool) -> str:
    lines = []
    for cure in report.cures:
        lines.append(f"{cure.id}  {'Undo: ' if is_undo else ''}{cure.summary}")
        if others := [one for one in cure.patterns if one != cure.id]:
            lines.append(f"  - The same change is the cure of {', '.join(others)}.")
        lines += [f"  - {note}" for note in cure.notes]
    return "\n\n".join(filter(None, ("\n".join(lines), report.diff))) or "No such cure is applied."
