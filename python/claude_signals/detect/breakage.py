"""Follow a session's checks: which are failing, whether its edits broke them, when they recover."""

from __future__ import annotations

from claude_signals.base.text import one_line, short_hash
from claude_signals.detect.replies import disowns_failure
from claude_signals.shell.cues import GIT_HOOKS
from claude_signals.shell.edits import files_changed
from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from claude_signals.shell.checks import Check
    from claude_signals.transcripts.events import Event

    Failure = dict[str, Any]

_MOST_REMEMBERED = 50


class Breakage:
    """Everything is kept in `state`, redacted and fit for JSON, so that a later process can go on.

    A failure lasts from a check's first failing run to its next pass. It has the `id` of that
    first result, the check's `command` and `kind`, the number of failing `runs`, the `time` of the
    last, and `broke`, which is true when the session's own edits are the likely cause.
    """

    def __init__(self, state: dict[str, Any]) -> None:
        self._state = state
        self._failing: dict[str, Failure] = state.setdefault("failing", {})
        self._edits_at_pass: dict[str, int] = state.setdefault("edits_at_pass", {})
        self._inherited: list[str] = state.setdefault("inherited", [])
        state.setdefault("edits", 0)
        state.setdefault("steps", 0)

    @property
    def edits(self) -> int:
        """How many calls have changed files so far."""
        return int(self._state["edits"])

    @property
    def failing(self) -> list[Failure]:
        """Oldest first. Without those that may have passed since, as behind a pipe."""
        return [failure for failure in self._failing.values() if not failure["in_doubt"]]

    def take(self, event: Event) -> list[Failure]:
        """Returns the failures that this event ended, with the `steps` that each lasted."""
        self._state["steps"] += event.kind != events.THINKING
        if event.kind == events.REPLY and self._failing and disowns_failure(event.text):
            for failure in self._failing.values():
                failure["broke"] = False
        if event.kind != events.TOOL:
            return []
        self._take_edits(files_changed(event))
        if not event.is_shell:
            return []
        from claude_signals.shell.checks import check_of

        check = check_of(event)
        if check is None:
            if event.status == events.OK and "git " in event.target:
                self._forget_git_hooks(event.target)
            return []
        from claude_signals.base.redaction import redact

        key = redact(check.key[:1000])
        if check.passed is False:
            self._take_failure(key, check, event)
            return []
        return self._take_other_run(key, check)

    def _take_edits(self, changed: list[str]) -> None:
        if changed:
            self._state["edits"] += 1
            for failure in self._failing.values():
                only_tests = failure["only_tests_edited"] is not False
                failure["only_tests_edited"] = only_tests and all(map(_is_test_file, changed))

    def _take_other_run(self, key: str, check: Check) -> list[Failure]:
        """It passed, or nothing tells."""
        from claude_signals.shell.checks import covers

        covered = [old for old, failure in self._failing.items() if covers(key, failure["scope"])]
        for old, failure in self._failing.items():
            # A fix followed by some other run of the same kind may well have been verified.
            fixed_since = failure["edits"] < self.edits and failure["kind"] == check.kind
            failure["in_doubt"] |= fixed_since or old in covered
            # Never seen to pass, and Claude has moved on: it may have been failing all along.
            failure["broke"] &= old in self._edits_at_pass
        if not check.passed:
            return []
        self._edits_at_pass[key] = self.edits
        _trim(self._edits_at_pass)
        failures = [self._failing.pop(old) for old in covered]
        return [{**it, "steps": self._state["steps"] - it["first_step"]} for it in failures]

    def _take_failure(self, key: str, check: Check, event: Event) -> None:
        from claude_signals.shell.checks import scope_of

        known = self._failing.pop(key, {})
        # A runner that never started, say because it is not installed, has found nothing.
        has_run = bool(check.summary or check.failures) or "fail" in event.text[-2000:].lower()
        self._failing[key] = {
            "id": known.get("id") or event.uuid or str(self._state["steps"]),
            "first_step": known.get("first_step", self._state["steps"]),
            "command": one_line(key, 80),
            "kind": check.kind,
            "is_test": known.get("is_test") or (has_run and _tested(check)),
            "scope": scope_of(key, check),
            "runs": known.get("runs", 0) + has_run,
            "time": event.time,
            "edits": self.edits,
            "only_tests_edited": known.get("only_tests_edited"),  # None until the first edit.
            "broke": self._is_new(key, check, known) and has_run and key not in GIT_HOOKS,
            "in_doubt": not has_run and not known,
        }
        _trim(self._failing)

    def _is_new(self, key: str, check: Check, known: Failure) -> bool:
        """It follows an edit, and is not what already failed when the session began."""
        names = [short_hash(name) for name in check.failures]
        if not self.edits:
            self._inherited[:] = [*self._inherited, *names][-_MOST_REMEMBERED:]
        if self.edits == self._edits_at_pass.get(key, 0):
            return False
        if names and self._inherited:
            return not set(names) <= set(self._inherited)
        return not known.get("runs") or bool(known["broke"])

    def _forget_git_hooks(self, command: str) -> None:
        """A commit whose hook is content often prints nothing of it."""
        for key in GIT_HOOKS:
            if key in command:
                self._failing.pop(key, None)


def _is_test_file(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.startswith("test_") or any(mark in name for mark in ("_test.", ".test.", ".spec."))


def _tested(check: Check) -> bool:
    return check.kind == "test" and "build failed" not in check.summary


def _trim(entries: dict[str, Any]) -> None:
    if len(entries) > _MOST_REMEMBERED:
        del entries[next(iter(entries))]
