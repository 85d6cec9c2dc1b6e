"""Retrospectives as the person and Claude read them."""

from __future__ import annotations

from collections import Counter

from claude_signals.base import clock, paths, projects
from claude_signals.base.install import invocation
from claude_signals.base.settings.config import Config
from claude_signals.base.text import duration, one_line, plural
from claude_signals.lessons.runs import retros
from claude_signals.lessons.runs.retros import Retro
from claude_signals.store.store import Store

_MOST_LISTED = 8


def latest(store: Store, config: Config, project: str, given: str = "") -> str:
    """The project's latest retro, or that of the `given` run, and a list of those before it."""
    found = retros.find(store, config, project, given=given)
    if found:
        return render_all(found)
    return switched_off(config.for_project(project)) or "No substantial run was found here."


def switched_off(config: Config) -> str:
    is_on = config["visibility.auto_retro"]
    return "" if is_on else "Retrospectives are off: `visibility.auto_retro` is false."


def render_all(found: list[Retro]) -> str:
    """The first in full, and a line for each of the next few."""
    lines = [render(found[0])]
    if earlier := found[1:]:
        lines += ["", f"Earlier runs (`{invocation.command('retro ID')}` shows one):"]
        lines += _some([f"{_title(retro)}, {_outcome(retro)}" for retro in earlier])
    return "\n".join(lines)


def render(retro: Retro) -> str:
    kinds = Counter(signal["type"] for signal in retro["signals"])
    work = plural(retro["tool_calls"], "tool call"), plural(retro["agent_count"], "subagent")
    doubt = "" if retro["tokens_reliable"] else " (unreliable in this version of Claude Code)"
    agents = sorted(retro.get("tokens_per_agent", {}).items(), key=lambda item: -item[1])
    rows = {
        "Duration": ", ".join([duration(retro["wall_clock_seconds"]), *work]),
        "Tokens": f"{retro['tokens_used']:,}{doubt}",
        "By phase": _counts(retro.get("tokens_per_phase", {})),
        "By subagent": _counts(dict(agents[:_MOST_LISTED])),
        "Checks": ", ".join(f"{count} {verdict}" for verdict, count in retro["checks"].items()),
        "Signals": _counts(kinds) or "none",
        "File": paths.abbreviate(retro["path"]),
    }
    advice = [f"- {one['text']} {one['evidence']}" for one in retro["recommendations"]]
    return "\n".join(
        [
            _title(retro),
            *(f"  {label:<12} {text}" for label, text in rows.items() if text),
            "Recommendations:" if advice else "No recommendations.",
            *_some(advice),
        ]
    )


def _title(retro: Retro) -> str:
    where = projects.name_of(retro["project"])
    when = clock.minute(clock.parse(retro["completed_at"]))
    return f"{retro['id']}  {when}  {one_line(retro['protocol'])} in {where}"


def _outcome(retro: Retro) -> str:
    advice = plural(len(retro["recommendations"]), "recommendation")
    return f"{duration(retro['wall_clock_seconds'])}, {advice}"


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{one_line(name, 40)} {count:,}" for name, count in counts.items())


def _some(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - _MOST_LISTED} more"] if len(lines) > _MOST_LISTED else []
    return [f"  {line}" for line in (*lines[:_MOST_LISTED], *more)]
