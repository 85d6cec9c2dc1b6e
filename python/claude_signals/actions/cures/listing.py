"""The cures as a list: those that are on offer by what they would save, then the applied ones."""

from __future__ import annotations

from claude_signals.actions.cures import ledger, offers
from claude_signals.base import projects
from claude_signals.base.install import invocation
from claude_signals.base.text import plural
from claude_signals.patterns import catalog, significance, verdicts
from claude_signals.patterns.pattern import Pattern, cost_in_words, total_cost
from claude_signals.store.store import Store


def on_offer(store: Store, project: str | None, since: float = 0.0) -> list[list[Pattern]]:
    """Return for each cure the patterns that it would remove. The cure that saves most is first."""
    patterns = catalog.load(store, project, since)
    wanted = [one for one in patterns if one.cure and not one.is_cure_applied]
    groups = offers.sharing_a_change(wanted, ledger.read())
    live = [group for group in groups if any(one.state != "over" for one in group)]
    return sorted(live, key=lambda group: sum(one.waste for one in group), reverse=True)


def applied(store: Store, project: str | None) -> list[Pattern]:
    return [one for one in catalog.load(store, project, with_muted=True) if one.is_cure_applied]


def without_a_pattern(store: Store, project: str | None) -> list[str]:
    """Return a line for each applied cure whose patterns are no longer found."""
    found, renamed = set(store.pattern_ids()), verdicts.current_ids(store)
    return [
        f"  {next(iter(cure.claims))}  {cure.summary}"
        for cure in ledger.read().cures
        if project is None or cure.project in store.project(project).checkouts
        if found.isdisjoint(renamed.get(name, name) for name in cure.claims)
    ]


def in_words(offered: list[list[Pattern]], made: list[Pattern], others: list[str]) -> str:
    lines = [line for group in offered for line in _offer(group)]
    if offered:
        first = invocation.command(f"apply {offered[0][0].id}")
        lines = ["Cures, by what they would save:", *lines, "", f"To see the change: {first}"]
    else:
        lines = ["No cure is on offer."]
    if applied_lines := [line for pattern in made for line in _applied(pattern)] + others:
        lines += ["", "Applied:", *applied_lines]
    return "\n".join(lines)


def _offer(group: list[Pattern]) -> list[str]:
    cost = cost_in_words(total_cost(group))
    sessions = plural(len({name for one in group for name in one.sessions}), "session")
    places = ", ".join(dict.fromkeys(projects.name_of(one.project) for one in group))
    titles = dict.fromkeys(one.title for one in group)
    return [
        _heading(group[0]),
        *(f"      {title}" for title in titles),
        f"      {f'It cost {cost}' if cost else 'It happened'} in {sessions} of {places}.",
    ]


def _applied(pattern: Pattern) -> list[str]:
    lines = [_heading(pattern), f"      {pattern.title} ({projects.name_of(pattern.project)})"]
    if pattern.verdict:
        lines.append(f"      {verdicts.describe(pattern.verdict)}")
    if pattern.status == significance.NO_EFFECT:
        lines.append(f"      To undo it: {invocation.command(f'apply --undo {pattern.id}')}")
    return lines


def _heading(pattern: Pattern) -> str:
    return f"  {pattern.id}  {pattern.cure.summary if pattern.cure else ''}"
