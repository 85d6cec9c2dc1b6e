"""Velocity: what each protocol's runs cost in a project, and the token budget that follows."""

from __future__ import annotations

import statistics
from typing import Any, NamedTuple

from claude_signals.base import block_yaml, clock, files, paths, projects
from claude_signals.base.exchange import snapshot
from claude_signals.base.settings.config import Config
from claude_signals.base.text import one_line, plural
from claude_signals.detect.findings import Session, WorkRun
from claude_signals.detect.protocols import counts_are_reliable
from claude_signals.store.store import Store

TOKEN_DEFINITION = (
    "Tokens are input, cache-write and output tokens, subagents included. Cache reads are not "
    "counted. Runs from Claude Code before 2.1.110 are left out, as their counts are unreliable."
)
FEWEST_RUNS = 5
WINDOW = 20  # The latest runs of each protocol.
_MOST_SUMMARISED = 3


class Execution(NamedTuple):
    run: WorkRun
    session: Session

    @property
    def has_true_counts(self) -> bool:
        return self.run.tokens > 0 and counts_are_reliable(self.session.version)


def executions(sessions: list[Session]) -> list[Execution]:
    """Oldest first. `sessions` are all of one project's."""
    by_id: dict[str, Execution] = {}
    for session in sessions:
        for run in session.runs:
            # A fork repeats the runs before it, and may carry the last one further.
            if run.id not in by_id or run.ended > by_id[run.id].run.ended:
                by_id[run.id] = Execution(run, session)
    return sorted(by_id.values(), key=lambda execution: execution.run.ended)


def path_of(project: str) -> str:
    return paths.data_dir("velocity", projects.key_of(project), "velocity.yaml")


def compute(history: list[Execution], config: Config, since: float = 0.0) -> dict[str, Any]:
    """`since` chooses only which executions are listed."""
    counted = [execution for execution in history if execution.has_true_counts]
    by_protocol: dict[str, list[Execution]] = {}
    for execution in counted:
        by_protocol.setdefault(execution.run.protocol, []).append(execution)
    recent = {name: found[-WINDOW:] for name, found in sorted(by_protocol.items())}
    tokens = {name: [one.run.tokens for one in found] for name, found in recent.items()}
    calibrated = {name: _p75(each) for name, each in tokens.items() if len(each) >= FEWEST_RUNS}
    default, configured = config["velocity.default_budget"], config["velocity.budgets"]
    budgets = {**dict.fromkeys(tokens, default), **configured, **calibrated}
    listed = sorted(
        (one for found in recent.values() for one in found), key=lambda it: it.run.ended
    )
    return {
        "executions": [_entry(one, config) for one in listed if one.run.ended >= since],
        "calibrated_budgets": calibrated,
        "rolling_averages": {name: round(sum(each) / len(each)) for name, each in tokens.items()},
        "budgets": {name: round(budget) for name, budget in budgets.items() if budget},
        "runs": {name: len(by_protocol[name]) for name in recent},
        "runs_left_out": len(history) - len(counted),
        "token_definition": TOKEN_DEFINITION,
    }


def _p75(tokens: list[int]) -> int:
    return round(statistics.quantiles(tokens, n=4, method="inclusive")[2])


def _entry(execution: Execution, config: Config) -> dict[str, Any]:
    run = execution.run
    phases = {"tokens_per_phase": run.tokens_per_phase}
    return {
        "protocol": run.protocol,
        "run": run.id,
        "completed_at": clock.iso(run.ended),
        "wall_clock_seconds": run.seconds,
        "tokens_used": run.tokens,
        **(phases if config["visibility.cost_tracking"] else {}),
    }


def publish(history: list[Execution], config: Config, project: str) -> None:
    """Write velocity.yaml, and give the Stop hook its budgets."""
    figures = compute(history, config)
    if history:
        files.write_atomic(path_of(project), block_yaml.dumps({"project": project, **figures}))
    else:
        files.remove(path_of(project))
    snapshot.publish("budgets", project, figures["calibrated_budgets"])
    if figures["budgets"] or config["velocity.default_budget"]:
        snapshot.set_flag("budgets", True)


def of_project(store: Store, config: Config, project: str, since: float = 0.0) -> dict[str, Any]:
    history = executions(store.sessions(project))
    return {"project": project, **compute(history, config.for_project(project), since)}


def budget_in_words(figures: dict[str, Any], protocol: str) -> str:
    if protocol in figures["calibrated_budgets"]:
        return f"{figures['budgets'][protocol]:,} (p75)"
    wait = f"calibrated after {plural(FEWEST_RUNS - figures['runs'][protocol], 'more run')}"
    configured = figures["budgets"].get(protocol)
    return f"{configured:,} (configured; {wait})" if configured else wait


def summary(store: Store, config: Config, project: str) -> list[str]:
    """A line for each of the most used protocols; none when no run was counted."""
    figures = of_project(store, config, project)
    most_used = sorted(figures["runs"], key=lambda name: -figures["runs"][name])
    return [
        f"{one_line(name)}: {plural(figures['runs'][name], 'run')}, "
        f"{figures['rolling_averages'][name]:,} tokens on average, "
        f"budget {budget_in_words(figures, name)}"
        for name in most_used[:_MOST_SUMMARISED]
    ]
