"""What the person needs to judge a fix: the diff, Claude's account, and how to take or drop it."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import asdict

from claude_signals.actions.fixes import patches
from claude_signals.actions.fixes.outcomes import FixAttempt, FixRecord
from claude_signals.base import files
from claude_signals.base.text import plural, printable
from claude_signals.services import git

_MOST_LINES = 150


class Step(Struct, frozen=True):
    purpose: str
    command: str


class Review(FixRecord, frozen=True, kw_only=True):
    diff: str
    steps: list[Step]


def waiting_among(attempts: Sequence[FixAttempt]) -> FixAttempt | None:
    """Return the latest attempt of which something is left to take."""
    waiting = (one for one in reversed(attempts) if one.awaits_review or _has_patch_to_apply(one))
    return next(waiting, None)


def of(attempt: FixAttempt) -> Review:
    """Return the attempt as it stands now. Only one that awaits review has a diff and steps."""
    diffs, steps = [], []
    if attempt.is_open and os.path.isdir(attempt.root):
        diffs.append(_branch_diff(attempt))
        steps += _branch_steps(attempt)
    if _has_patch_to_apply(attempt):
        diffs.append(files.read_text(attempt.patch).rstrip("\n"))
        steps += _patch_steps(attempt)
    return Review(**asdict(attempt.public()), diff="\n".join(diffs), steps=steps)


def _has_patch_to_apply(attempt: FixAttempt) -> bool:
    """Return whether its patch waits. One beside a branch still does once that is merged."""
    if attempt.deleted or not os.path.isfile(attempt.patch):
        return False
    return not patches.is_applied(attempt) if attempt.commit else attempt.awaits_review


def in_words(attempt: FixAttempt) -> str:
    review = of(attempt)
    said = [f"  > {line}".rstrip() for line in attempt.detail.splitlines()]
    width = max((len(step.purpose) for step in review.steps), default=0)
    parts = (
        [attempt.describe()],
        ["Claude's explanation:", *said] if said else [],
        _diff_lines(attempt, review.diff),
        [
            f"The change is untested: review it first. It cost {attempt.spent}.",
            *(f"  {step.purpose + ':':<{width + 1}}  {step.command}" for step in review.steps),
        ],
    )
    return "\n\n".join(filter(None, map("\n".join, parts)))


def _diff_lines(attempt: FixAttempt, diff: str) -> Iterator[str]:
    """Yield the diff, and say so if it holds more than is shown."""
    lines = diff.split("\n")
    yield from lines[:_MOST_LINES]
    whole = shlex.join(["cat", attempt.patch])
    if attempt.is_open:
        whole = _git(attempt, "diff", f"{attempt.base[:12]}...{attempt.branch}")
    if len(lines) > _MOST_LINES:
        yield f"… and {plural(len(lines) - _MOST_LINES, 'more line')}. To read them: {whole}"
    if printable(diff) != diff:
        yield f"It also holds characters that are invisible. To see them: {whole} | cat -v"


def _git(attempt: FixAttempt, *arguments: str) -> str:
    return shlex.join(["git", "-C", attempt.root, *arguments])


def _tip(attempt: FixAttempt) -> str:
    """Return where its branch points. The person may have reworked, or renamed, it."""
    return git.answer(attempt.root, "rev-parse", "-q", "--verify", f"refs/heads/{attempt.branch}")


def _branch_diff(attempt: FixAttempt) -> str:
    base, tip = attempt.base, _tip(attempt) or attempt.commit
    if tip != attempt.commit:
        base = git.answer(attempt.root, "merge-base", attempt.base_branch or base, tip) or base
    return git.answer(attempt.root, "diff-tree", "-p", base, tip)


def _branch_steps(attempt: FixAttempt) -> list[Step]:
    if not _tip(attempt):
        return [Step("To merge it", _git(attempt, "merge", attempt.commit[:12]))]
    merge = _git(attempt, "merge", attempt.branch)
    is_on_the_fix = git.current_branch(attempt.root) == attempt.branch
    if is_on_the_fix and attempt.base_branch:
        merge = f"{_git(attempt, 'checkout', attempt.base_branch)} && {merge}"
    elif not git.contains(attempt.root, "HEAD", attempt.base):
        # A merge would also bring in the commits that the fix was built on.
        commits = f"{attempt.base[:12]}..{attempt.branch}"
        merge = _git(attempt, "cherry-pick", commits)
    return [
        Step("To merge it", merge),
        Step("To discard it", _git(attempt, "branch", "-D", attempt.branch)),
    ]


def _patch_steps(attempt: FixAttempt) -> list[Step]:
    what = "the patch" if attempt.commit else "it"
    return [
        Step(f"To apply {what}", _git(attempt, "apply", *patches.arguments(attempt))),
        Step(f"To discard {what}", shlex.join(["rm", attempt.patch])),
    ]
