"""Whether a run that passed shows that an earlier failure of a check is over."""

from __future__ import annotations

from functools import lru_cache

from claude_signals.base.text import short_hash
from claude_signals.shell.check_commands import runs_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    class Failed(Protocol):
        kind: str
        runner: str
        failures: list[str]
        files: list[str]

    Scope = dict[str, list[str]]

_NO_NARROWING = frozenset(("", ".", "-x", "--fix", "--write"))


def scope_of(key: str, failed: Failed) -> Scope:
    """What has to pass. It is fit for JSON, and holds no text from the check's output.

    Of several checks in one command, only those that can have caused the failure are suspects.
    """
    parts = key.split(" && ")
    by_runner = [part for part in parts if _runner_and_kind(part)[0] == failed.runner]
    by_kind = [part for part in parts if _runner_and_kind(part)[1] == failed.kind]
    files = [short_hash(_last_name(path)) for path in failed.files]
    return {"suspects": by_runner or by_kind or parts, "files": files}


def covers(key: str, scope: Scope) -> bool:
    """The command ran the same check, a wider run of it, or the files that failed."""
    return all(
        any(_includes(part, suspect, scope["files"]) for part in key.split(" && "))
        for suspect in scope["suspects"]
    )


def _includes(wide: str, narrow: str, files: list[str]) -> bool:
    if wide == narrow:
        return True
    program, *words = wide.split()
    failed_program, *failed_words = narrow.split()
    if _last_name(program) != _last_name(failed_program):
        return False
    if _runner_and_kind(wide)[1] != _runner_and_kind(narrow)[1]:
        return False  # `make` is no wider run of `make test`.
    known = _NO_NARROWING.union(*map(_names, failed_words))
    added = [word for word in words if _last_name(word) not in known]
    if not all(map(_is_path, added)):
        return False
    paths = {_last_name(word) for word in words if _is_path(word)}
    kept = [not paths.isdisjoint(_names(word)) for word in failed_words if _is_path(word)]
    if not paths or (all(kept) if kept else not added):
        return True
    return bool(files) and {short_hash(path.partition("::")[0]) for path in paths} >= set(files)


@lru_cache(maxsize=256)
def _runner_and_kind(key: str) -> tuple[str, str]:
    return next(((run.name, run.kind) for _, run in runs_of(key) if run), ("", ""))


def _is_path(word: str) -> bool:
    """Of a part of the tree: `.` and `./...` are all of it."""
    names_a_place = ("/" in word or "." in word) and not word.startswith("-") and "|" not in word
    return names_a_place and _last_name(word) not in _NO_NARROWING


def _names(word: str) -> list[str]:
    """Its own name and those of all that holds it: `tests`, `a.py` and `a.py::test_b`."""
    name = _last_name(word)
    return [*word.split("/")[:-1], name.partition("::")[0], name]


def _last_name(word: str) -> str:
    """`lint:fix` runs `lint`, and a path may be relative one time and absolute the next."""
    return word.removesuffix("/...").rstrip("/").rpartition("/")[2].removesuffix(":fix")
