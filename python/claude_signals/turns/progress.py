"""Follow what a session set out to do, what it finished, and which files it touched."""

from __future__ import annotations

from claude_signals.base.redaction import redact
from claude_signals.base.text import one_line
from claude_signals.detect.breakage import Breakage
from claude_signals.shell import milestones
from claude_signals.shell.edits import files_changed
from claude_signals.transcripts import events
from claude_signals.turns import steps
from claude_signals.turns.requests import FIRM, Requests

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    from claude_signals.detect.breakage import BreakageState
    from claude_signals.transcripts.events import Event
    from claude_signals.turns.requests import RequestsState
    from claude_signals.turns.steps import StepsState

    class Said(RequestsState, StepsState, total=False):
        """What the conversation has settled, and so what a rewind takes back."""

        tasks: dict[str, list[str]]  # Each one's subject and status.

    class ProgressState(Said, total=False):
        checks: BreakageState
        beads: dict[str, bool | None]  # Whether each is closed; None if nobody works on it.
        commits: list[str]
        files: list[str]  # Changed, and not seen committed.
        worked: float
        turns: list[tuple[float, Said]]  # As each of the latest began.

    class Summary(TypedDict, total=False):
        worked: float
        request: str
        done: list[str]
        tasks: list[str]
        steps: list[str]
        beads: list[str]
        failing_checks: list[str]
        files: list[str]


_MOST_FILES = 500
_MOST_ITEMS = 50
_MOST_TURNS = 20
_LONGEST_SUBJECT = 120
_TASK_TOOLS = ("TodoWrite", "TaskCreate", "TaskUpdate")
_CLOSED = ("completed", "deleted", "cancelled")


class Progress:
    """Everything is kept in `state`, redacted and fit for JSON."""

    def __init__(self, state: ProgressState) -> None:
        self._state = state
        self._breakage = Breakage(state.setdefault("checks", {}))
        self._requests = Requests(state)
        self._tasks = state.setdefault("tasks", {})
        self._beads = state.setdefault("beads", {})
        self._commits = state.setdefault("commits", [])
        self.files = state.setdefault("files", [])
        self.may_have_changed_files = False

    def take(self, event: Event) -> None:
        self._breakage.take(event)
        if event.kind in events.OPENS_A_TURN:
            self._remember(event.time)
        self._requests.take(event)
        steps.follow(self._state, event)
        if event.kind == events.TOOL:
            self._take_tool(event)
        elif event.kind == events.REWIND:
            self._rewind(event)

    def _remember(self, time: float) -> None:
        turns = self._state.get("turns", [])
        self._state["turns"] = [*turns, (time, _said_in(self._state))][-_MOST_TURNS:]

    def _rewind(self, event: Event) -> None:
        """Forget what was said. Commits and beads stay, and git tells which files still differ."""
        state = self._state
        turns = state.get("turns", [])
        state["turns"] = [turn for turn in turns if turn[0] < event.started]
        dropped = turns[len(state["turns"]) :]
        is_remembered = dropped and (state["turns"] or dropped[0][0] == event.started)
        said: Said = state
        said.update(_said_in(dropped[0][1] if is_remembered else {}))
        self._tasks = state["tasks"]
        if state.get("worked", 0) >= event.started:
            state["worked"] = event.time  # Claude's own words on that work no longer hold.
        self.may_have_changed_files = True

    def _take_tool(self, event: Event) -> None:
        changed = files_changed(event)
        beads = milestones.bead_changes(event)
        is_task = event.tool in _TASK_TOOLS and not event.agent
        if changed or beads or is_task:
            self._state["worked"] = event.time
            self._requests.note_work()
        self.may_have_changed_files |= bool(changed) or (event.is_shell and "git" in event.target)
        if changed:
            self.files[:] = list(dict.fromkeys([*self.files, *changed]))[-_MOST_FILES:]
        self._beads.update(beads)
        if is_task and event.status == events.OK:
            self._take_task(event.tool, event.input or {}, event.text)
        for commit, subject in milestones.commits_of(event):
            made = ": ".join(filter(None, (f"commit {commit[:7]}".strip(), _kept(subject))))
            self._commits[:] = [*self._commits, made][-_MOST_ITEMS:]
            self._requests.note_commit()

    def _take_task(self, tool: str, given: dict[str, Any], output: str) -> None:
        if tool == "TodoWrite":
            todos = given.get("todos")
            self._tasks.clear()
            for index, todo in enumerate(todos[:_MOST_ITEMS] if isinstance(todos, list) else []):
                if isinstance(todo, dict):
                    subject = _kept(todo.get("content"))
                    self._tasks[f"todo{index}"] = [subject, str(todo.get("status"))]
        elif tool == "TaskCreate":
            number = output.partition("#")[2].partition(" ")[0] or str(len(self._tasks) + 1)
            self._tasks[number] = [_kept(given.get("subject")), "pending"]
        elif task := self._tasks.get(str(given.get("taskId"))):
            task[:] = _kept(given.get("subject")) or task[0], str(given.get("status") or task[1])

    def summary(self) -> Summary:
        tasks = sorted(self._tasks.values(), key=lambda task: task[1] != "in_progress")
        completed = [subject for subject, status in tasks if status == "completed"]
        closed = [f"bead {bead}" for bead, is_closed in self._beads.items() if is_closed]
        return {
            "worked": self._state.get("worked", 0),
            "request": self._state.get("request", ""),
            "done": [*completed, *closed, *self._commits],
            "tasks": [subject for subject, status in tasks if status not in _CLOSED],
            "steps": self._state.get("steps", []),
            "beads": [bead for bead, is_closed in self._beads.items() if is_closed is False],
            "failing_checks": [failure["command"] for failure in self._breakage.failing],
            "files": self.files,
        }


def _said_in(state: Said) -> Said:
    """Return a copy of all that a rewind restores."""
    return {
        "request": state.get("request", ""),
        "asked_for": state.get("asked_for", ""),
        "strength": state.get("strength", FIRM),
        "has_question": state.get("has_question", False),
        "steps": state.get("steps", []),
        "may_be_taken": state.get("may_be_taken", False),
        "tasks": {number: [*task] for number, task in state.get("tasks", {}).items()},
    }


def _kept(text: object) -> str:
    return one_line(redact(str(text or "")[:5000]), _LONGEST_SUBJECT)
