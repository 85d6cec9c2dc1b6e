"""`digest`."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager, nullcontext

import click

from claude_signals.base import paths
from claude_signals.base.exchange import announcements
from claude_signals.base.install import invocation
from claude_signals.base.settings.config import Config
from claude_signals.cli.output import is_read_by_a_person, json_option, print_json, say
from claude_signals.cli.reports import Window, scanned, window_options
from claude_signals.reports import analysis
from claude_signals.reports.digest import markdown, model, screen
from claude_signals.reports.digest.model import Digest
from claude_signals.store.store import Store


@click.command()
@window_options
@click.option("--html", "page", metavar="PATH", help="Also write a report that opens in a browser.")
@click.option("--demo", is_flag=True, help="Use a small made-up history instead of yours.")
@json_option
def digest(window: Window, page: str | None, demo: bool, as_json: bool) -> None:
    """Show what is worth doing now, what changed, and whether your fixes worked."""
    window.project = None if demo else window.project
    page = page and os.path.abspath(os.path.expanduser(page))
    with _demo_home() if demo else nullcontext(), scanned() as (store, config):
        must_not_wait = demo or invocation.is_answering_slash()
        made = _build(store, analysis.without_asking(config) if must_not_wait else config, window)
        saved = markdown.save(made, config) if made.latest_activity and not demo else None
        if page:
            from claude_signals.reports.digest.html import write_page

            write_page(store, made, page)
        if as_json:
            print_json({**made.public(), "path": saved})
            return
        if is_read_by_a_person():
            _show_screen(store, made)
        else:
            say(markdown.render(made))
    if demo:
        say("This history is made up and is gone again, so its ids lead nowhere.")
    for path in filter(None, (saved, page)):
        say(f"Saved {paths.abbreviate(path)}")


def _show_screen(store: Store, made: Digest) -> None:
    from claude_signals.cli.screen import show_screen

    show_screen(screen.lines(made, screen.last_look(store, made)))
    screen.note_look(store, made)


def _demo_home() -> AbstractContextManager[None]:
    from claude_signals.cli.demo.history import made_up_home

    return made_up_home()


def _build(store: Store, config: Config, window: Window) -> Digest:
    """A person's first digest covers all history, unless they chose a window."""
    seen = {decision.subject for decision in store.decisions("digest")}
    is_first = seen.isdisjoint(("", window.project))
    since = 0.0 if is_first and not window.days else window.since(config)
    made = model.build(store, config, since, window.project)
    if is_first and made.sessions and not since:
        store.decide("digest", window.project or "", "")
        announcements.withdraw("first-scan")
    return made
