"""Retrospectives as a person reads them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from claude_signals.base import clock, paths, projects
from claude_signals.base.install import invocation
from claude_signals.base.text import code_span, duration, one_line, plural
from claude_signals.lessons.runs.retros import Retro

_MOST_LISTED = 8
_MOST_GATES = 3


def render(found: list[Retro]) -> str:
    """Return the first in full, and a line for each of the next few."""
    latest, *earlier = found
    lines = [_title(latest), *_advice(latest), "", *_figures(latest)]
    if earlier:
        lines += ["", f"Earlier runs (`{invocation.command('retro ID')}` shows one):"]
        lines += _some([f"{_title(retro)}, {_outcome(retro)}" for retro in earlier])
    return "\n".join(lines)


def _title(retro: Retro) -> str:
    where = projects.name_of(retro.project)
    when = clock.minute(clock.parse(retro.completed_at))
    return f"{retro.id}  {when}  {one_line(retro.protocol)} in {where}"


def _advice(retro: Retro) -> list[str]:
    if not retro.recommendations:
        return ["No recommendations: there is nothing to do differently."]
    lines = [f"- {one.text}\n    {one.evidence}" for one in retro.recommendations]
    return ["Recommendations:", *_some(lines)]


def _figures(retro: Retro) -> list[str]:
    work = plural(retro.tool_calls, "tool call"), plural(retro.agent_count, "subagent")
    doubt = "" if retro.tokens_reliable else " (unreliable in this version of Claude Code)"
    agents = Counter(retro.tokens_per_agent or {}).most_common(_MOST_LISTED)
    checks = retro.checks
    ran = f"{checks.passed} passed, {checks.failed} failed, {checks.flaky} flaky"
    rows = {
        "Duration": ", ".join([duration(retro.wall_clock_seconds), *work]),
        "Tokens": f"{retro.tokens_used:,}{doubt}",
        "By phase": _counts(retro.tokens_per_phase or {}),
        "By subagent": _counts(dict(agents)),
        "Checks": ran if checks.passed or checks.failed else "none",
        "Left failing": _gates(retro, "failed"),
        "Borderline": _gates(retro, "borderline"),
        "Signals": _counts(Counter(signal.type for signal in retro.signals)) or "none",
        "File": paths.abbreviate(retro.path or ""),
    }
    return [f"  {label:<12} {text}" for label, text in rows.items() if text]


def _gates(retro: Retro, result: str) -> str:
    found = [gate for gate in retro.gates if gate.result == result]
    shown = [f"{code_span(gate.check, 60)}: {gate.reason}" for gate in found[:_MOST_GATES]]
    more = [f"and {len(found) - _MOST_GATES} more"] if len(found) > _MOST_GATES else []
    return "; ".join([*shown, *more])


def _outcome(retro: Retro) -> str:
    advice = plural(len(retro.recommendations), "recommendation")
    return f"{duration(retro.wall_clock_seconds)}, {advice}"


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{one_line(name, 40)} {count:,}" for name, count in counts.items())


def _some(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - _MOST_LISTED} more"] if len(lines) > _MOST_LISTED else []
    return [f"  {line}" for line in (*lines[:_MOST_LISTED], *more)]
