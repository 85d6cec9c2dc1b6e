"""Velocity: what each protocol's runs cost in a project, and the token budget that follows."""

from __future__ import annotations

import statistics

import msgspec
from msgspec import UNSET, Struct, UnsetType

from claude_signals.base import block_yaml, clock, files, paths, projects
from claude_signals.base.exchange import snapshot
from claude_signals.base.settings.config import Config
from claude_signals.base.text import one_line, plural
from claude_signals.detect import protocols
from claude_signals.lessons.runs.history import Execution, executions
from claude_signals.store.store import Project, Store

TOKEN_DEFINITION = (
    "Tokens are input, cache-write and output tokens, subagents included. Cache reads are not "
    "counted. Runs from Claude Code before 2.1.110 are left out, as their counts are unreliable."
)
FEWEST_RUNS = 5
WINDOW = 20  # The latest runs of each protocol.
_MOST_SUMMARISED = 3


class RunCost(Struct):
    protocol: str
    run: str
    completed_at: str
    wall_clock_seconds: float
    tokens_used: int
    tokens_per_phase: dict[str, int] | UnsetType


class Velocity(Struct):
    """The fields of velocity.yaml. Each map is by protocol."""

    project: str
    executions: list[RunCost]
    calibrated_budgets: dict[str, int]
    rolling_averages: dict[str, int]
    budgets: dict[str, int]
    runs: dict[str, int]
    runs_left_out: int
    token_definition: str = TOKEN_DEFINITION


def path_of(project: str) -> str:
    return paths.data_dir("velocity", projects.key_of(project), "velocity.yaml")


def compute(project: str, history: list[Execution], config: Config, since: float = 0.0) -> Velocity:
    """Return the project's figures. `since` chooses only which executions are listed."""
    counted = [execution for execution in history if execution.has_true_counts]
    by_protocol: dict[str, list[Execution]] = {}
    for execution in counted:
        by_protocol.setdefault(execution.run.protocol, []).append(execution)
    recent = {name: found[-WINDOW:] for name, found in sorted(by_protocol.items())}
    tokens = {name: [one.run.tokens for one in found] for name, found in recent.items()}
    calibrated = {name: _p75(each) for name, each in tokens.items() if len(each) >= FEWEST_RUNS}
    default = config["velocity.default_budget"]
    configured = protocols.by_protocol(config["velocity.budgets"])
    budgets = {**dict.fromkeys(tokens, default), **configured, **calibrated}
    listed = [one for found in recent.values() for one in found if one.run.ended >= since]
    listed.sort(key=lambda one: one.run.ended)
    return Velocity(
        project=project,
        executions=[_cost_of(one, config) for one in listed],
        calibrated_budgets=calibrated,
        rolling_averages={name: round(sum(each) / len(each)) for name, each in tokens.items()},
        budgets={name: round(budget) for name, budget in budgets.items() if budget},
        runs={name: len(by_protocol[name]) for name in recent},
        runs_left_out=len(history) - len(counted),
    )


def _p75(tokens: list[int]) -> int:
    return round(statistics.quantiles(tokens, n=4, method="inclusive")[2])


def _cost_of(execution: Execution, config: Config) -> RunCost:
    run = execution.run
    return RunCost(
        protocol=run.protocol,
        run=run.id,
        completed_at=clock.iso(run.ended),
        wall_clock_seconds=run.seconds,
        tokens_used=run.tokens,
        tokens_per_phase=run.tokens_per_phase if config["visibility.cost_tracking"] else UNSET,
    )


def publish(history: list[Execution], config: Config, project: Project) -> None:
    """Write velocity.yaml, and give the Stop hook its budgets."""
    figures = compute(project.folder, history, config)
    if history:
        content = block_yaml.dumps(msgspec.to_builtins(figures))
        files.write_atomic(path_of(project.folder), content)
    for checkout in project.checkouts:  # Another may have been the one in use before.
        if checkout != project.folder or not history:
            files.remove(path_of(checkout))
    snapshot.publish("budgets", project.folder, figures.calibrated_budgets)
    if figures.budgets or config["velocity.default_budget"]:
        snapshot.set_flag("budgets", True)


def of_project(store: Store, config: Config, project: str, since: float = 0.0) -> Velocity:
    history = executions(store.sessions(project))
    return compute(project, history, config.for_project(project), since)


def budget_in_words(figures: Velocity, protocol: str) -> str:
    if protocol in figures.calibrated_budgets:
        return f"{figures.budgets[protocol]:,} (p75)"
    wait = f"calibrated after {plural(FEWEST_RUNS - figures.runs[protocol], 'more run')}"
    configured = figures.budgets.get(protocol)
    return f"{configured:,} (configured; {wait})" if configured else wait


def summary(store: Store, config: Config, project: str) -> list[str]:
    """Return a line for each of the most used protocols; none when no run was counted."""
    figures = of_project(store, config, project)
    most_used = sorted(figures.runs, key=lambda name: -figures.runs[name])
    return [
        f"{one_line(name)}: {plural(figures.runs[name], 'run')}, "
        f"{figures.rolling_averages[name]:,} tokens on average, "
        f"budget {budget_in_words(figures, name)}"
        for name in most_used[:_MOST_SUMMARISED]
    ]
