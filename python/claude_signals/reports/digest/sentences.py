"""Sentences that the digest's formats share. Commands in them stand in code spans."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from claude_signals.base import clock, projects
from claude_signals.base.install import invocation
from claude_signals.base.settings.config import Config
from claude_signals.base.text import code_span, duration, plural
from claude_signals.detect.findings import Occurrence
from claude_signals.patterns.pattern import Pattern, cost_in_words
from claude_signals.reports.digest.model import Digest
from claude_signals.store.store import Decision

NOTHING_TO_DO = "Nothing is worth your time right now."

_MOST_RECOVERIES = 10


def headline(digest: Digest) -> str:
    where = f" in {code_span(projects.name_of(digest.project))}" if digest.project else ""
    if not digest.latest_activity:
        demo = code_span(invocation.command("digest --demo"), 1000)
        return f"No Claude Code history was found{where}. To see a digest anyway, run {demo}."
    window = f"since {clock.day(digest.since)}" if digest.since else "in all history"
    if not digest.sessions:
        latest = clock.day(digest.latest_activity)
        everything = code_span(invocation.command("digest --all"), 1000)
        return f"No sessions{where} {window}. The latest was on {latest}; see {everything}."
    found = plural(len(digest.patterns), "recurring pattern")
    words = f"{plural(len(digest.sessions), 'session')}{where} {window}, with {found}."
    total = digest.overview.cost
    if cost := cost_in_words(replace(total, is_inferred=False)):
        subject = "It has" if len(digest.patterns) == 1 else "They have"
        span = " since first seen" if digest.since else ""
        words += f" {subject} cost {cost}{span}{', partly inferred' if total.is_inferred else ''}."
    return words


def share(pattern: Pattern, place: str) -> str:
    """Of all of the project's sessions, whatever the digest's window."""
    sessions = plural(pattern.total_sessions, "session")
    return f"{pattern.frequency} of {sessions} in {code_span(place, 120)}"


def lately(pattern: Pattern) -> str:
    """Empty when the recent sessions are all that there are."""
    hits, sessions = pattern.recent.hits, pattern.recent.sessions
    return f"{hits} of the last {sessions}" if hits < pattern.frequency else ""


def cost(pattern: Pattern) -> str:
    return cost_in_words(pattern.cost)


def step(digest: Digest, pattern: Pattern) -> str:
    found = digest.next_step(pattern)
    return f"{found.lead_in()} {code_span(found.command, 1000)}"


def remedy(pattern: Pattern, with_held: bool = False) -> str:
    """Return the remedy in words. Claude may read a digest, so a held one only `with_held`."""
    found = pattern.remedy
    if not found:
        return "none is known"
    if found.held_because and not with_held:
        show = code_span(invocation.command(f"show {pattern.id}"), 1000)
        return f"one waits for you, because {found.held_because}: {show}"
    remarks = ["your own"] if found.is_own else []
    if pattern.remedy_sessions and not found.is_own:
        remarks.append(f"worked in {plural(pattern.remedy_sessions, 'session')}")
    if found.held_because:
        remarks.append(f"not taught, because {found.held_because}")
    return found.in_words() + (f" ({'; '.join(remarks)})" if remarks else "")


def recoveries(digest: Digest) -> list[str]:
    """Return the total, the latest attempts, and advice for a person who has it all off."""
    stalls = [one.data["stalled_seconds"] for one in digest.recoveries if one.data["succeeded"]]
    lines = [_recovery(one) for one in digest.recoveries[-_MOST_RECOVERIES:]]
    if len(lines) > 1:
        total = f"{len(stalls)} of {len(digest.recoveries)} attempts got a session moving"
        lines.insert(
            0, f"{total}, after {duration(sum(stalls))} in all." if stalls else f"{total}."
        )
    return list(filter(None, [*lines, auto_resume_advice(digest.friction, digest.config)]))


def _recovery(attempt: Decision) -> str:
    data = attempt.data
    what = f"{data['action']} after {data['cause'].replace('_', ' ')}, by the {data['by']}"
    where = code_span(projects.name_of(attempt.project))
    still = f"The session stood still for {duration(data['stalled_seconds'])}."
    outcome = still if data["succeeded"] else "It did not take effect."
    return f"{clock.minute(attempt.time)} in {where}: {what}. {outcome}"


def auto_resume_advice(friction: Sequence[Occurrence], config: Config) -> str:
    passing = (one for one in friction if one.type == "api_error" and not one.subject)
    stalls = [one for one in passing if one.severity != "low"]
    if not stalls or config["recovery.auto_resume"]:
        return ""
    lost = sum(stall.seconds for stall in stalls)
    cost = f", and sessions stood still for {duration(lost)}" if lost else ""
    switch = code_span(invocation.command("config set recovery.auto_resume true"), 1000)
    return f"API errors ended {plural(len(stalls), 'turn')}{cost}. To resume unattended: {switch}"
