"""Run git."""

from __future__ import annotations

import os
import subprocess

from claude_signals.base.errors import SignalsError
from claude_signals.base.text import one_line
from claude_signals.services.quickgit import LOCATION_VARIABLES


def attempt(
    folder: str, *arguments: str, stdin: str = "", timeout: float = 120
) -> subprocess.CompletedProcess[str]:
    """For a command whose failure is an answer."""
    environment = {key: value for key, value in os.environ.items() if key not in LOCATION_VARIABLES}
    environment.update(GIT_TERMINAL_PROMPT="0", GIT_OPTIONAL_LOCKS="0", LC_ALL="C")
    try:
        return subprocess.run(
            ["git", "-C", folder, *arguments],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env=environment,
            timeout=timeout,
        )
    except FileNotFoundError:
        raise SignalsError("git is not on PATH. Install it.") from None
    except subprocess.TimeoutExpired:
        raise SignalsError(f"git {arguments[0]} took over {timeout:.0f} s in {folder}.") from None


def run(folder: str, *arguments: str, stdin: str = "") -> str:
    """The command's output, without its last line feed."""
    return _output(attempt(folder, *arguments, stdin=stdin), folder, arguments[0])


def _output(done: subprocess.CompletedProcess[str], folder: str, command: str) -> str:
    if done.returncode:
        raise SignalsError(f"git {command} failed in {folder}: {one_line(done.stderr)}")
    return done.stdout.removesuffix("\n")


def answer(folder: str, *arguments: str) -> str:
    """The command's output, or an empty text if it failed."""
    done = attempt(folder, *arguments)
    return "" if done.returncode else done.stdout.strip()


def run_without_hooks(folder: str, *arguments: str) -> str:
    """Adding a worktree or moving a branch would otherwise run the repository's hooks."""
    done = attempt(folder, "-c", f"core.hooksPath={os.devnull}", *arguments)
    return _output(done, folder, arguments[0])


def branch_tips(repository: str) -> dict[str, str]:
    listing = run(repository, "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads")
    pairs = (line.rpartition(" ") for line in listing.split("\n") if line)
    return {name.removeprefix("refs/heads/"): commit for name, _, commit in pairs}


def current_branch(folder: str) -> str:
    """Empty when HEAD is detached."""
    return answer(folder, "symbolic-ref", "-q", "HEAD").removeprefix("refs/heads/")


def checked_out_branches(repository: str) -> set[str]:
    """In the main checkout or in any worktree."""
    lines = run(repository, "worktree", "list", "--porcelain").split("\n")
    return {line.removeprefix("branch refs/heads/") for line in lines if line.startswith("branch ")}


def contains(repository: str, tip: str, commit: str) -> bool:
    return attempt(repository, "merge-base", "--is-ancestor", commit, tip).returncode == 0
