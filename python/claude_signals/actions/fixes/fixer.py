"""One attempt at a fix, from the empty workspace to its removal."""

from __future__ import annotations

import os
import signal
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import TYPE_CHECKING, TypedDict

from claude_signals.actions.fixes import branches, outcomes, workspace
from claude_signals.actions.fixes.outcomes import FixAttempt
from claude_signals.actions.fixes.prompt import prompt_for
from claude_signals.actions.fixes.workspace import Place, place_of
from claude_signals.base import clock, locks, paths, projects
from claude_signals.base.errors import SignalsError
from claude_signals.base.install import invocation
from claude_signals.base.redaction import masked_line
from claude_signals.base.settings.config import Config
from claude_signals.base.text import plural, without_local_paths
from claude_signals.patterns.pattern import Pattern
from claude_signals.services import claude, git
from claude_signals.store.store import Store

if TYPE_CHECKING:
    from claude_signals.actions.fixes.outcomes import Outcome

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class _Result(TypedDict, total=False):
    """The fields of an attempt that its run changes."""

    outcome: Outcome
    detail: str
    dollars: float | None
    branch: str
    commit: str
    patch: str


def _limits_of(config: Config) -> claude.Limits:
    names = ("max_turns", "max_budget_usd", "timeout_seconds", "allowed_tools")
    return claude.Limits(*(config[f"actions.autofix.{name}"] for name in names))


def allowance(config: Config) -> str:
    turns, dollars, seconds, _ = _limits_of(config)
    return f"at most ${dollars:.2f}, {plural(turns, 'turn')} and {seconds:g} seconds"


def branch_for(patterns: Sequence[Pattern], place: Place, config: Config) -> str:
    return f"{config['actions.autofix.branch_prefix']}{patterns[0].id}" if place.base else ""


def check_ready(store: Store, config: Config, patterns: Sequence[Pattern]) -> None:
    """Raise what would keep a fix from starting."""
    place = place_of(patterns)
    claude.executable()
    earlier = _attempts_at(store, patterns)
    for attempt in earlier:
        if attempt.outcome == "running":
            raise _already_running(attempt.subject)
        if attempt.is_open:
            show = invocation.command(f"show {attempt.pattern}")
            raise SignalsError(
                f"A fix for {attempt.subject} already exists, on the branch {attempt.branch}."
                f" Merge or delete that first: `{show}` says how."
            )
    branch = branch_for(patterns, place, config)
    will_give_way = any(one.branch == branch and _is_replaceable(one) for one in earlier)
    if branch and not will_give_way and branch in git.branch_tips(place.root):
        raise _branch_exists(branch, place)


def fix(
    store: Store, config: Config, patterns: Sequence[Pattern], unattended: bool = False
) -> FixAttempt:
    """Make one attempt. A run that goes wrong is an outcome; only one that cannot start raises."""
    check_ready(store, config, patterns)
    with ExitStack() as stack:
        for pattern in patterns:
            try:
                stack.enter_context(locks.locked(outcomes.lock_of(pattern.id), wait=False))
            except locks.Busy:
                raise _already_running(pattern.id) from None
        _make_room(store, patterns)
        attempt = _plan(patterns, config, unattended)
        stack.enter_context(_signals_handled_by(signal.default_int_handler))
        outcomes.begin(store, attempt)
        _carry_out(store, config, patterns, attempt)
    return attempt


def _attempts_at(store: Store, patterns: Sequence[Pattern]) -> list[FixAttempt]:
    ids = {pattern.id for pattern in patterns}
    found = outcomes.attempts(store, patterns[0].project)
    return [attempt for attempt in found if ids.intersection(attempt.patterns)]


def _already_running(subject: str) -> SignalsError:
    status = invocation.command("status")
    return SignalsError(f"A fix for {subject} is already running. `{status}` reports on it.")


def _branch_exists(branch: str, place: Place) -> SignalsError:
    where = paths.abbreviate(place.root)
    return SignalsError(f"The branch {branch} already exists in {where}. Merge or delete it first.")


def _is_replaceable(attempt: FixAttempt) -> bool:
    """Return whether its branch may give way to a new one."""
    return branches.is_abandoned(attempt) or bool(attempt.merged_at and branches.is_ours(attempt))


def _make_room(store: Store, patterns: Sequence[Pattern]) -> None:
    for attempt in _attempts_at(store, patterns):
        if attempt.outcome == "running":
            attempt.outcome = "interrupted"  # The lock that makes it look alive is ours.
        if branches.is_abandoned(attempt):
            branches.clear_away(store, attempt)
        elif _is_replaceable(attempt):
            branches.delete_branch(attempt)


def _plan(patterns: Sequence[Pattern], config: Config, unattended: bool) -> FixAttempt:
    place = place_of(patterns)
    branch = branch_for(patterns, place, config)
    if branch and branch in git.branch_tips(place.root):
        raise _branch_exists(branch, place)
    attempt_id = uuid.uuid4().hex[:12]
    return FixAttempt(
        id=attempt_id,
        pattern=patterns[0].id,
        others=[pattern.id for pattern in patterns[1:]],
        project=patterns[0].project,
        time=time.time(),
        unattended=unattended,
        root=place.root,
        workspace=paths.state_dir("worktrees", f"fix-{attempt_id}"),
        base=place.base,
        base_branch=git.current_branch(place.root) if branch else "",
        branch=branch,
    )


def _carry_out(
    store: Store, config: Config, patterns: Sequence[Pattern], attempt: FixAttempt
) -> None:
    result: _Result = {"outcome": "interrupted"}
    try:
        start = workspace.create(attempt, config["scope_rules.ignore_paths"])
        prompt = prompt_for(patterns, Place(attempt.root, attempt.base))
        run = claude.run(prompt, attempt.workspace, _limits_of(config), attempt.root)
        result["dollars"] = run.dollars
        if run.ending == "completed":
            result.update(_keep_changes(attempt, _message(attempt, patterns), start, run))
        else:
            result.update({"outcome": run.ending, "detail": run.said})
    except (SignalsError, OSError) as error:
        result.update({"outcome": "failed", "detail": masked_line(str(error))})
    finally:
        with _signals_handled_by(signal.SIG_IGN):  # A second Ctrl-C must not leave litter.
            workspace.remove(attempt)
            if attempt.branch and "commit" not in result:
                branches.delete_branch(attempt)
                result["branch"] = ""
            outcomes.update(store, attempt, **result, workspace="")


def _keep_changes(
    attempt: FixAttempt, message: str, start: str, run: claude.ClaudeResult
) -> _Result:
    """Commit what can be committed, and make a patch of the rest."""
    result: _Result = {}
    if attempt.branch and (edited := _result_tree(attempt, start)) != start:
        result["commit"] = workspace.commit(attempt, edited, message)
        start = edited
    replayed, denied = workspace.replay_refused_edits(run.denials, attempt.workspace)
    if (final := _result_tree(attempt, start, replayed)) != start:
        name = f"{attempt.pattern}-{clock.day(attempt.time)}-{attempt.id[:4]}.patch"
        result["patch"] = paths.data_dir("patches", projects.key_of(attempt.project), name)
        workspace.write_patch(attempt.workspace, start, final, result["patch"])
    if result:
        result["outcome"] = "committed" if "commit" in result else "patch"
    else:
        result["outcome"] = "denied" if denied else "no_change"
    tools = ", ".join(dict.fromkeys(denial.tool for denial in denied))
    result["detail"] = f"Denied: {tools}.\n{run.said}".rstrip() if denied else run.said
    return result


def _result_tree(attempt: FixAttempt, start: str, even_if_ignored: Sequence[str] = ()) -> str:
    edited = workspace.snapshot(attempt.workspace, even_if_ignored)
    workspace.keep_agents_file_in_force(attempt, start, edited)
    return workspace.snapshot(attempt.workspace, list(filter(os.path.exists, even_if_ignored)))


def _message(attempt: FixAttempt, patterns: Sequence[Pattern]) -> str:
    titles = [without_local_paths(one.title, attempt.root) for one in patterns]
    subject = titles[0] if len(patterns) == 1 else plural(len(patterns), "recurring problem")
    seen = "\n".join(
        f"- {one.id}: {title} ({one.frequency} of {plural(one.total_sessions, 'session')})"
        for title, one in zip(titles, patterns)
    )
    return (
        f"[signals] Fix: {subject}\n\n{seen}\n\n"
        "Claude Code wrote the change, and it is untested.\n\n"
        f"{branches.trailer(attempt)}\n"
    )


@contextmanager
def _signals_handled_by(handler: Callable[[int, FrameType | None], object] | int) -> Iterator[None]:
    """Handle the ending signals meanwhile. One that is ignored, as under nohup, stays so."""
    heeded = [number for number in _ENDING_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    previous = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, original in previous.items():
            signal.signal(number, original)
