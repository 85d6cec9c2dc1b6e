"""Follow a session's checks: which are failing, whether its edits broke them, when they recover."""

from __future__ import annotations

from functools import lru_cache

from claude_signals.base.text import one_line, short_hash
from claude_signals.detect.replies import disowns_failure
from claude_signals.shell.edits import files_changed
from claude_signals.shell.failing import FailingChecks
from claude_signals.shell.programs import GIT_HOOKS
from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from claude_signals.shell import failing
    from claude_signals.shell.checks import Check
    from claude_signals.transcripts.events import Event

    class Failure(failing.Failure):
        """It lasts from a check's first failing run to its next pass."""

        id: str  # Of the first failing result.
        first_step: int
        command: str
        kind: str
        is_test: bool
        runs: int
        time: float  # Of the last failing run.
        edits: int  # How many the session had made by then.
        only_tests_edited: bool | None  # None until the first edit.
        broke: bool  # The session's own edits are the likely cause.
        in_doubt: bool  # It may have passed since, as behind a pipe.

    class BreakageState(TypedDict, total=False):
        failing: dict[str, Failure]
        edits_at_pass: dict[str, int]
        inherited: list[str]  # Hashes of the tests that failed before the first edit.
        edits: int
        steps: int


_MOST_REMEMBERED = 50


class Breakage:
    """Everything is kept in `state`, redacted and fit for JSON, so a later process can go on."""

    def __init__(self, state: BreakageState) -> None:
        self._state = state
        self._failing = state["failing"] = FailingChecks(state.get("failing", {}))
        self._edits_at_pass = state.setdefault("edits_at_pass", {})
        self._inherited = state.setdefault("inherited", [])
        state.setdefault("edits", 0)
        state.setdefault("steps", 0)

    @property
    def edits(self) -> int:
        """How many calls have changed files so far."""
        return self._state["edits"]

    @property
    def failing(self) -> list[Failure]:
        """The failures that are not in doubt, oldest first."""
        return [failure for failure in self._failing.values() if not failure["in_doubt"]]

    def steps_since(self, failure: Failure) -> int:
        return self._state["steps"] - failure["first_step"]

    def take(self, event: Event) -> list[Failure]:
        """Follow one event, and return the failures that it ended."""
        self._state["steps"] += event.kind != events.THINKING
        if event.kind == events.REPLY and self._failing and disowns_failure(event.text):
            for failure in self._failing.values():
                failure["broke"] = False
        if event.kind == events.REWIND:
            for key in [key for key, one in self._failing.items() if one["time"] >= event.started]:
                del self._failing[key]
        if event.kind != events.TOOL:
            return []
        changed, check = _effects_of(event)
        self._take_edits(changed)
        if check and not check.has_started:
            return []
        if check is None:
            if event.is_shell and event.status == events.OK and "git " in event.target:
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
        """Follow a run that passed, or whose result nothing tells."""
        covered = self._failing.covered_by(key)
        for old, failure in self._failing.items():
            # A fix followed by some other run of the same kind may well have been verified.
            fixed_since = failure["edits"] < self.edits and failure["kind"] == check.kind
            failure["in_doubt"] |= fixed_since or old in covered
            # Never seen to pass, and Claude has moved on: it may have been failing all along.
            failure["broke"] &= old in self._edits_at_pass
        if not check.passed:
            return []
        self._edits_at_pass[key] = self.edits
        if len(self._edits_at_pass) > _MOST_REMEMBERED:
            del self._edits_at_pass[next(iter(self._edits_at_pass))]
        return self._failing.end_with_pass(key)

    def _take_failure(self, key: str, check: Check, event: Event) -> None:
        from claude_signals.shell.checks import scope_of

        known = self._failing.get(key)
        # With no word of a failure, the exit code may be that of a runner that could not start.
        has_run = bool(check.summary or check.failures) or "fail" in event.text[-2000:].lower()
        failure: Failure = {
            "id": event.uuid or str(self._state["steps"]),
            "first_step": self._state["steps"],
            "command": one_line(key, 80),
            "kind": check.kind,
            "is_test": has_run and _tested(check),
            "scope": scope_of(key, check),
            "runs": int(has_run),
            "time": event.time,
            "edits": self.edits,
            "only_tests_edited": None,
            "broke": self._is_new(key, check, known) and has_run and key not in GIT_HOOKS,
            "in_doubt": not has_run and not known,
        }
        if known:
            failure["id"] = known["id"]
            failure["first_step"] = known["first_step"]
            failure["only_tests_edited"] = known["only_tests_edited"]
            failure["is_test"] |= known["is_test"]
            failure["runs"] += known["runs"]
        self._failing.add(key, failure)
        if len(self._failing) > _MOST_REMEMBERED:
            del self._failing[next(iter(self._failing))]

    def _is_new(self, key: str, check: Check, known: Failure | None) -> bool:
        """Whether it follows an edit, and is not what already failed when the session began."""
        names = [short_hash(name) for name in check.failures]
        if not self.edits:
            self._inherited[:] = [*self._inherited, *names][-_MOST_REMEMBERED:]
        if self.edits == self._edits_at_pass.get(key, 0):
            return False
        if names and self._inherited:
            return not set(names) <= set(self._inherited)
        return not known or not known["runs"] or known["broke"]

    def _forget_git_hooks(self, command: str) -> None:
        """Drop the failure of a git hook that ran again: a content hook often prints nothing."""
        for key in GIT_HOOKS:
            if key in command:
                self._failing.pop(key, None)


@lru_cache(maxsize=1)  # The Stop hooks are handed each event one after the other.
def _effects_of(event: Event) -> tuple[list[str], Check | None]:
    """Return the files that a call changed, and the check that it ran."""
    if not event.is_shell:
        return files_changed(event), None
    from claude_signals.shell.checks import check_of

    return files_changed(event), check_of(event)


def _is_test_file(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name.startswith("test_") or any(mark in name for mark in ("_test.", ".test.", ".spec."))


def _tested(check: Check) -> bool:
    return check.kind == "test" and "build failed" not in check.summary
