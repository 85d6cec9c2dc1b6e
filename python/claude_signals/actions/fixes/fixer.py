"""One attempt at a fix, from the empty workspace to its removal."""

from __future__ import annotations

import os
import signal
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, TypedDict

from claude_signals.actions.fixes import branches, outcomes, workspace
from claude_signals.actions.fixes.outcomes import FixAttempt
from claude_signals.actions.fixes.prompt import prompt_for
from claude_signals.actions.fixes.workspace import Place, place_of
from claude_signals.base import clock, locks, paths, projects
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import announcements
from claude_signals.base.install import invocation
from claude_signals.base.redaction import redact
from claude_signals.base.settings.config import Config
from claude_signals.base.text import one_line, plural
from claude_signals.patterns.pattern import Pattern
from claude_signals.services import claude, git
from claude_signals.store.store import Store

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class _Result(TypedDict, total=False):
    """The fields of an attempt that its run changes."""

    outcome: str
    detail: str
    dollars: float | None
    branch: str
    commit: str
    patch: str


def limits_of(config: Config) -> claude.Limits:
    names = ("max_turns", "max_budget_usd", "timeout_seconds", "allowed_tools")
    return claude.Limits(*(config[f"actions.autofix.{name}"] for name in names))


def allowance(config: Config) -> str:
    turns, dollars, seconds, _ = limits_of(config)
    return f"at most ${dollars:.2f}, {plural(turns, 'turn')} and {seconds:g} seconds"


def branch_for(pattern: Pattern, place: Place, config: Config) -> str:
    return f"{config['actions.autofix.branch_prefix']}{pattern.id}" if place.base else ""


def check_ready(store: Store, config: Config, pattern: Pattern) -> None:
    """Raises what would keep a fix from starting."""
    place = place_of(pattern)
    claude.executable()
    earlier = _attempts_at(store, pattern)
    if any(attempt.outcome == outcomes.RUNNING for attempt in earlier):
        raise _already_running(pattern)
    branch = branch_for(pattern, place, config)
    if branch and branch in git.branch_tips(place.root) and not any(map(_is_replaceable, earlier)):
        raise SignalsError(
            f"The branch {branch} already exists in {paths.abbreviate(place.root)}."
            " Merge or delete it first."
        )


def fix(store: Store, config: Config, pattern: Pattern, unattended: bool = False) -> FixAttempt:
    """Make one attempt. A run that goes wrong is an outcome; only one that cannot start raises."""
    check_ready(store, config, pattern)
    with ExitStack() as stack:
        try:
            stack.enter_context(locks.locked(outcomes.lock_of(pattern.id), wait=False))
        except locks.Busy:
            raise _already_running(pattern) from None
        _make_room(store, pattern)
        attempt = _plan(pattern, config, unattended)
        stack.enter_context(_signals_handled_by(signal.default_int_handler))
        outcomes.begin(store, attempt)
        _carry_out(store, config, pattern, attempt)
    return attempt


def announce(attempt: FixAttempt) -> None:
    announcements.post(f"fix-{attempt.id}", f"Signals: {attempt.describe()}", attempt.project)


def _attempts_at(store: Store, pattern: Pattern) -> list[FixAttempt]:
    return [one for one in outcomes.attempts(store, pattern.project) if one.pattern == pattern.id]


def _already_running(pattern: Pattern) -> SignalsError:
    status = invocation.command("status")
    return SignalsError(f"A fix for {pattern.id} is already running. `{status}` reports on it.")


def _is_replaceable(attempt: FixAttempt) -> bool:
    """Whether its branch may give way to a new one."""
    return branches.is_abandoned(attempt) or bool(attempt.merged_at and branches.is_ours(attempt))


def _make_room(store: Store, pattern: Pattern) -> None:
    for attempt in _attempts_at(store, pattern):
        if attempt.outcome == outcomes.RUNNING:
            attempt.outcome = outcomes.INTERRUPTED  # The lock that makes it look alive is ours.
        if branches.is_abandoned(attempt):
            branches.clear_away(store, attempt)
        elif _is_replaceable(attempt):
            branches.delete_branch(attempt)


def _plan(pattern: Pattern, config: Config, unattended: bool) -> FixAttempt:
    place = place_of(pattern)
    attempt = FixAttempt(uuid.uuid4().hex[:12], pattern.id, pattern.project, time.time())
    attempt.root, attempt.base, attempt.unattended = place.root, place.base, unattended
    attempt.workspace = paths.state_dir("worktrees", f"fix-{attempt.id}")
    if branch := branch_for(pattern, place, config):
        if branch in git.branch_tips(place.root):
            raise SignalsError(f"The branch {branch} already exists. Merge or delete it first.")
        attempt.branch, attempt.base_branch = branch, git.current_branch(place.root)
    return attempt


def _carry_out(store: Store, config: Config, pattern: Pattern, attempt: FixAttempt) -> None:
    result: _Result = {"outcome": outcomes.INTERRUPTED}
    try:
        start = workspace.create(attempt, config["scope_rules.ignore_paths"])
        prompt = prompt_for(pattern, Place(attempt.root, attempt.base))
        run = claude.run(prompt, attempt.workspace, limits_of(config), attempt.root)
        result["dollars"] = run.dollars
        if run.ending == claude.COMPLETED:
            result.update(_keep_changes(attempt, pattern, start, run))
        else:
            result.update({"outcome": run.ending, "detail": run.said})
    except (SignalsError, OSError) as error:
        result.update({"outcome": claude.FAILED, "detail": one_line(redact(str(error)))})
    finally:
        with _signals_handled_by(signal.SIG_IGN):  # A second Ctrl-C must not leave litter.
            workspace.remove(attempt)
            if attempt.branch and "commit" not in result:
                branches.delete_branch(attempt)
                result["branch"] = ""
            outcomes.update(store, attempt, **result, workspace="")


def _keep_changes(
    attempt: FixAttempt, pattern: Pattern, start: str, run: claude.ClaudeResult
) -> _Result:
    """Commit what can be committed, and make a patch of the rest."""
    result: _Result = {}
    if attempt.branch and (edited := _result_tree(attempt, start)) != start:
        result["commit"] = workspace.commit(attempt, edited, _message(attempt, pattern))
        start = edited
    replayed, denied = workspace.replay_refused_edits(run.denials, attempt.workspace)
    if (final := _result_tree(attempt, start, replayed)) != start:
        name = f"{pattern.id}-{clock.day(attempt.time)}-{attempt.id[:4]}.patch"
        result["patch"] = paths.data_dir("patches", projects.key_of(attempt.project), name)
        workspace.write_patch(attempt.workspace, start, final, result["patch"])
    if result:
        outcome = outcomes.COMMITTED if "commit" in result else outcomes.PATCH
    else:
        outcome = outcomes.DENIED if denied else outcomes.NO_CHANGE
    tools = ", ".join(dict.fromkeys(denial.tool for denial in denied))
    detail = f"Denied: {tools}. {run.said}".rstrip() if denied else run.said
    return {**result, "outcome": outcome, "detail": detail}


def _result_tree(attempt: FixAttempt, start: str, even_if_ignored: Sequence[str] = ()) -> str:
    edited = workspace.snapshot(attempt.workspace, even_if_ignored)
    workspace.keep_agents_file_in_force(attempt, start, edited)
    return workspace.snapshot(attempt.workspace, list(filter(os.path.exists, even_if_ignored)))


def _message(attempt: FixAttempt, pattern: Pattern) -> str:
    seen = f"{pattern.frequency} of {plural(pattern.total_sessions, 'session')}"
    return (
        f"[signals] Fix: {pattern.title}\n\n"
        f"This happened in {seen}. Claude Code wrote the change, and it is untested.\n\n"
        f"{branches.trailer(attempt)}\n"
    )


@contextmanager
def _signals_handled_by(handler: Any) -> Iterator[None]:
    """Handle the ending signals meanwhile. One that is ignored, as under nohup, stays so."""
    heeded = [number for number in _ENDING_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, original in previous.items():
            signal.signal(number, original)
