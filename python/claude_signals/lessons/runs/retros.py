"""Retrospectives: a YAML file for each substantial run, and lessons from what recurs in them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable
from typing import Any

from claude_signals.base import block_yaml, clock, files, paths, projects, yamlfiles
from claude_signals.base.install import invocation
from claude_signals.base.redaction import redact_all
from claude_signals.base.settings.config import Config
from claude_signals.base.text import duration, one_line, plural, short_hash
from claude_signals.detect.findings import Session
from claude_signals.lessons import ids
from claude_signals.lessons.runs import recommendations, retros, velocity
from claude_signals.lessons.runs.velocity import Execution, executions
from claude_signals.store.store import Store

Retro = dict[str, Any]

_WRITTEN_BY_SCAN = 10  # The latest runs. Older ones get their file when they are asked for.
_RECURS_AT = 2  # Sessions.
_MOST_CITED = 10
_HEADER = "# Signals keeps this file current until you edit it. Checksum: "


def refresh(store: Store, config: Config, project: str, sessions: list[Session]) -> None:
    """A scan's step for one project: velocity, the latest retros, and lessons from them."""
    history = executions(sessions)
    velocity.publish(history, config, project)
    if not config["visibility.auto_retro"]:
        return
    for execution in history[-_WRITTEN_BY_SCAN:]:
        _save(_retro(execution, config))
    if config["memory.auto_codify"] and config["memory.enabled"]:
        _codify(store, project, history)


def find(
    store: Store, config: Config, project: str | None = None, since: float = 0.0, given: str = ""
) -> list[Retro]:
    """Newest first, each with the `path` of its file. `given` begins a run's or session's id."""
    found = []
    for one in [project] if project else store.projects():
        own = config.for_project(one)
        if not own["visibility.auto_retro"]:
            continue
        for execution in executions(store.sessions(one)):
            run, session = execution
            names = (run.id, run.id.partition("-")[2], session.id)
            if run.ended >= since and any(name.startswith(given) for name in names):
                retro = _retro(execution, own)
                found.append((run.ended, {**retro, "path": _save(retro)}))
    return [retro for _, retro in sorted(found, key=lambda pair: -pair[0])]


def _retro(execution: Execution, config: Config) -> Retro:
    run, session = execution
    checks = recommendations.checks_of(execution)
    split = {"tokens_per_phase": run.tokens_per_phase, "tokens_per_agent": run.tokens_per_agent}
    return {
        "id": run.id,
        "protocol": run.protocol,
        "project": session.project,
        "session_id": session.id,
        "started_at": clock.iso(run.spans[0][0]),
        "completed_at": clock.iso(run.ended),
        "wall_clock_seconds": run.seconds,
        "tool_calls": run.tool_calls,
        "agent_count": run.agent_count,
        "tokens_used": run.tokens,
        "tokens_reliable": execution.has_true_counts,
        **(split if config["visibility.cost_tracking"] else {}),
        "checks": {
            "passed": sum(check.passed is True for check in checks),
            "failed": sum(check.passed is False for check in checks),
            "flaky": sum(check.flaky for check in checks),
        },
        "signals": [
            {"type": signal.type, "severity": signal.severity, "context": signal.context}
            for signal in recommendations.signals_of(execution)
        ],
        "recommendations": [
            {"text": one.text, "evidence": one.evidence, "uuids": one.uuids[:_MOST_CITED]}
            for one in recommendations.for_run(execution)
        ],
    }


def _folder(project: str) -> str:
    return paths.data_dir("retros", projects.key_of(project))


def _save(retro: Retro) -> str:
    path = os.path.join(_folder(retro["project"]), f"{retro['id']}.yaml")
    if not _was_edited(path):
        _write(path, retro)
    return path


def _write(path: str, retro: Retro) -> None:
    body = block_yaml.dumps(retro)
    files.write_atomic(path, f"{_HEADER}{short_hash(body)}\n{body}")


def mask_again(path: str, mask: Callable[[str], str]) -> None:
    """A file that was edited stays so, and one that was not is still kept current."""
    unescaped = files.read_text(path).replace('\\"', '"').replace("\\n", "\n")
    if mask(unescaped) == unescaped:
        return  # Parsing years of retros would take minutes.
    content = yamlfiles.load(path)
    masked = redact_all(content, mask)
    if masked != content and _was_edited(path):
        yamlfiles.save_changes(path, content, masked)
    elif masked != content:
        _write(path, masked)


def _was_edited(path: str) -> bool:
    try:
        header, _, body = files.read_text(path).partition("\n")
    except FileNotFoundError:
        return False
    return header != _HEADER + short_hash(body)


def _codify(store: Store, project: str, history: list[Execution]) -> None:
    seen_in: dict[tuple[str, str], set[str]] = {}
    for execution in history:
        for one in recommendations.for_checks(execution):
            seen_in.setdefault((one.lesson, one.signature), set()).add(execution.session.id)
    for (text, _), session_ids in seen_in.items():
        lesson_id = ids.for_text(project, text)
        # Deciding only once is what keeps a forgotten lesson forgotten.
        if len(session_ids) >= _RECURS_AT and not store.decisions("lesson", lesson_id):
            store.decide("lesson", lesson_id, project, text=text, source="retro")


# Retrospectives as the person and Claude read them.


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
