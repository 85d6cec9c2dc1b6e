"""Follow each failing check until it passes."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict, TypeVar

    from claude_signals.shell.checks import Scope

    class Failure(TypedDict):
        """All that the tracker needs to know. Its callers add fields of their own."""

        scope: Scope

    F = TypeVar("F", bound=Failure)


class FailingChecks(dict[str, "F"]):
    """The failures that no pass has ended yet, by name, oldest first. Hooks save it as JSON."""

    def add(self, name: str, failure: F) -> None:
        """Make this the newest failure, in place of any other of its name."""
        self.pop(name, None)
        self[name] = failure

    def covered_by(self, key: str) -> list[str]:
        """Return the names of the failures that a run of the check `key` tries again."""
        from claude_signals.shell.checks import covers

        return [name for name, failure in self.items() if covers(key, failure["scope"])]

    def end_with_pass(self, key: str) -> list[F]:
        """Remove and return the failures that a pass of the check `key` ends."""
        return [self.pop(name) for name in self.covered_by(key)]
