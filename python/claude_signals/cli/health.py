"""`status` and `doctor`."""

from __future__ import annotations

import os
import sys

import click

from claude_signals.base.projects import project_at
from claude_signals.cli.output import json_option, print_json, project_option, say
from claude_signals.cli.reports import restoring, scanned


@click.command("status")
@project_option
@click.option("--session", metavar="ID", help="Also show exactly what that session was told.")
@json_option
@restoring
def status_command(place: str, session: str | None, as_json: bool) -> None:
    """Show what Signals knows and is doing, for this project and in all."""
    from claude_signals.reports import status

    session = session or os.environ.get("CLAUDE_CODE_SESSION_ID", "")
    with scanned() as (store, config):
        found = status.gather(store, config, project_at(place), session)
    if as_json:
        print_json(found)
    else:
        say(status.in_words(found))


@click.command("doctor")
@click.option("--clear", is_flag=True, help="Empty that log afterwards.")
@json_option
def doctor_command(clear: bool, as_json: bool) -> None:
    """Check the set-up, and show the errors that hooks have logged."""
    from claude_signals.base import errors
    from claude_signals.reports import doctor

    findings = doctor.diagnose(project_at())
    if as_json:
        print_json([finding._asdict() for finding in findings])
    else:
        for finding in findings:
            say(f"{finding.state:<8} {finding.topic}: {finding.detail}")
    if clear:
        errors.clear_log()
    if problems := [one for one in findings if one.state == doctor.PROBLEM]:
        sys.exit(f"signals: {problems[0].topic} needs attention; see above.")
