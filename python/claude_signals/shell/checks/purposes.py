"""What a check is for, so that one can stand in for another: `go vet` is no run of the linter."""

from __future__ import annotations

from claude_signals.shell.checks.commands import ANY, runs_of
from claude_signals.shell.checks.runners.row import BUILD, LINT, TEST
from claude_signals.shell.edits import files_changed
from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.shell.checks.commands import CheckCommand
    from claude_signals.transcripts.events import Event

TYPES = "types"
FORMAT = "format"
_TYPE_CHECKERS = ("tsc", "mypy", "pyright", "ty", "go vet", "phpstan")
_FORMATTERS = ("black", "isort", "prettier")
_COMPILING = ("go test", "gotestsum", "cargo test", "dotnet test", "swift test", "maven", "gradle")
_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc")


def purpose_of(name: str, kind: str) -> str:
    """Return that of a runner or a script: its kind, or for a linter perhaps TYPES or FORMAT."""
    if kind != LINT or "lint" in name:
        return kind
    if name in _TYPE_CHECKERS or "type" in name.lower():
        return TYPES
    return FORMAT if name in _FORMATTERS or "fmt" in name or "format" in name else LINT


def served_by(command: str) -> set[str]:
    """Return the purposes of all the checks in a command line."""
    return {purpose for _, run in runs_of(command) if run and run.kind for purpose in _served(run)}


def _served(run: CheckCommand) -> tuple[str, ...]:
    if run.kind == ANY:
        return (LINT, TYPES, TEST, BUILD)
    if run.kind == LINT and run.runner and "*" in run.runner.also:
        return (LINT, TYPES)
    if run.kind == TEST and run.name in (*_COMPILING, "xcodebuild"):
        return (TEST, BUILD)
    return (FORMAT,) if run.key.startswith("ruff format") else (purpose_of(run.name, run.kind),)


class Checked:
    """Follows a session's calls, to tell what has been checked since the code last changed."""

    def __init__(self) -> None:
        self.purposes: set[str] = set()
        self.has_edited = False
        self.has_edited_code = False

    def take(self, event: Event) -> None:
        changed = files_changed(event)
        self.has_edited |= bool(changed)
        if not all(path.endswith(_PROSE) for path in changed):
            self.has_edited_code = True
            self.purposes.clear()
        if event.is_shell and event.status in (events.OK, events.ERROR, events.BACKGROUND):
            self.purposes |= served_by(event.target)
