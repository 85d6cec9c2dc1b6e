"""Run git. Hooks use the read-only questions that take a `deadline` on the monotonic clock."""

from __future__ import annotations

import os

from claude_signals.base.errors import SignalsError
from claude_signals.services import programs

_VARIABLES = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LFS_SKIP_SMUDGE": "1",  # A new worktree would download every large file.
    "LC_ALL": "C",
}
# No lock that could get in the person's way, and no program that the repository names.
_READ_ONLY = ("--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false")


def attempt(folder: str, *arguments: str, stdin: str = "", timeout: float = 120) -> programs.Done:
    """Run a command whose failure is an answer, as it is when the folder has gone."""
    command = ["git", "-C", os.path.abspath(folder), *arguments]
    return programs.attempt(
        command, "/", _VARIABLES, stdin, timeout=timeout, errors="surrogateescape"
    )


def run(folder: str, *arguments: str, stdin: str = "") -> str:
    """Return the command's output, without its last line feed."""
    return _output(attempt(folder, *arguments, stdin=stdin), folder, arguments[0])


def _output(done: programs.Done, folder: str, command: str) -> str:
    if done.returncode:
        raise SignalsError(f"git {command} failed in {folder}: {programs.complaint(done)}")
    return done.stdout.removesuffix("\n")


def answer(folder: str, *arguments: str) -> str:
    """Return the command's output, or an empty text if it failed."""
    done = attempt(folder, *arguments)
    return "" if done.returncode else done.stdout.strip()


def run_without_hooks(folder: str, *arguments: str) -> str:
    """Do as `run` does, without the hooks that adding a worktree or moving a branch would start."""
    no_hooks = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
    done = attempt(folder, *no_hooks, *arguments)
    return _output(done, folder, arguments[0])


def branch_tips(repository: str) -> dict[str, str]:
    listing = run(repository, "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads")
    pairs = (line.rpartition(" ") for line in listing.split("\n") if line)
    return {name.removeprefix("refs/heads/"): commit for name, _, commit in pairs}


def current_branch(folder: str) -> str:
    """Return the branch's name, or an empty text when HEAD is detached."""
    return answer(folder, "symbolic-ref", "-q", "HEAD").removeprefix("refs/heads/")


def checked_out_branches(repository: str) -> set[str]:
    """Return the branches that are in use in the main checkout or in any worktree."""
    lines = run(repository, "worktree", "list", "--porcelain").split("\n")
    return {line.removeprefix("branch refs/heads/") for line in lines if line.startswith("branch ")}


def contains(repository: str, tip: str, commit: str) -> bool:
    return attempt(repository, "merge-base", "--is-ancestor", commit, tip).returncode == 0


def ask(checkout: str, deadline: float, *arguments: str) -> str | None:
    """Return git's output; None if it is missing, is slow or fails, as `grep` can."""
    return programs.output_of(["git", *_READ_ONLY, *arguments], checkout, deadline)


def uncommitted(checkout: str, deadline: float, names: list[str]) -> list[str] | None:
    """Return those of these paths that differ from HEAD or are untracked. No other is read."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
    output = ask(checkout, deadline, "--literal-pathspecs", "status", *options, "--", *names)
    return None if output is None else [entry[3:] for entry in output.split("\0") if entry]


def recent_commits(checkout: str, deadline: float) -> list[tuple[str, float, str]]:
    """Return each one's hash, commit time and subject, newest first."""
    output = ask(checkout, deadline, "log", "-z", "-n", "50", "--format=%H %ct %s") or ""
    rows = (entry.split(" ", 2) for entry in output.split("\0") if entry)
    return [(commit, float(seconds), subject) for commit, seconds, subject in rows]
