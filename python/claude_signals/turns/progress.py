"""Follow what a session set out to do, what it finished, and which files it touched."""

from __future__ import annotations

from claude_signals.base.text import one_line
from claude_signals.detect.breakage import Breakage
from claude_signals.detect.protocols import Splitter
from claude_signals.detect.replies import asks_question
from claude_signals.shell import milestones
from claude_signals.shell.edits import files_changed
from claude_signals.transcripts import events
from claude_signals.turns import requests, steps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    from claude_signals.detect.breakage import BreakageState
    from claude_signals.detect.protocols import SplitterState
    from claude_signals.transcripts.events import Event

    class Said(TypedDict, total=False):
        """What the conversation has settled, and so what a rewind takes back."""

        asked_for: str  # What further work would be for.
        strength: requests.Strength  # The least that a prompt needs to take its place.
        has_asked: bool  # Claude's latest reply put a question.
        request: str  # What the latest work was for.
        tasks: dict[str, list[str]]  # Each one's subject and status.
        steps: list[str]  # What Claude said was left to do.
        has_acted: bool  # Since it said so.

    class ProgressState(Said, total=False):
        checks: BreakageState
        runs: SplitterState
        is_mid_turn: bool  # The steps were stated in this turn, so any call may be one of them.
        command: list[str]  # The uuid and words of one that Claude has not answered yet.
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
_LONGEST_REQUEST = 200
_LONGEST_STEP = 160
_TASK_TOOLS = ("TodoWrite", "TaskCreate", "TaskUpdate")
_CLOSED = ("completed", "deleted", "cancelled")


class Progress:
    """Everything is kept in `state`, redacted and fit for JSON."""

    def __init__(self, state: ProgressState) -> None:
        self._state = state
        self._breakage = Breakage(state.setdefault("checks", {}))
        self._splitter = Splitter(state.setdefault("runs", {}))
        self._tasks = state.setdefault("tasks", {})
        self._beads = state.setdefault("beads", {})
        self._commits = state.setdefault("commits", [])
        self.files = state.setdefault("files", [])
        self.may_have_changed_files = False

    def take(self, event: Event) -> None:
        self._breakage.take(event)
        self._follow_command(event)
        if event.kind in events.OPENS_A_TURN:
            self._remember(event.time)
            self._state["is_mid_turn"] = False
        if event.kind == events.TOOL:
            self._take_tool(event)
        elif event.kind == events.REWIND:
            self._rewind(event)
        elif event.kind == events.PLAN:
            self._ask(requests.title_of(event.text), requests.FIRM)
        elif event.kind in events.TYPED:
            self._take_prompt(event)
        elif event.kind == events.REPLY and not event.agent:
            self._take_reply(event.text)
        elif event.kind == events.NOTICE:
            self._state["has_acted"] = True  # A subagent or a background task has.

    def _follow_command(self, event: Event) -> None:
        """Take a slash command for a prompt once Claude answers it, as it does no built-in one."""
        began, _ = self._splitter.run_of(event)
        if event.kind == events.COMMAND:
            typed = _kept(f"/{event.target} {event.text}", _LONGEST_REQUEST)
            self._state["command"] = [event.uuid, typed]
        elif not event.agent and (command := self._state.pop("command", None)):
            uuid, typed = command
            if uuid == began:
                self._ask(typed, requests.strength_of_command(typed))

    def _take_prompt(self, prompt: Event) -> None:
        strength = requests.strength_of(prompt.text)
        if prompt.kind == events.QUEUED:  # Typed during the work, it is mostly about that work.
            strength = requests.WEAK if strength == requests.FIRM else requests.NONE
        is_answer = self._state.get("has_asked") and self._has_waiting_order()
        if not is_answer or requests.changes_course(prompt.text):
            self._ask(prompt.text, strength)

    def _has_waiting_order(self) -> bool:
        """Whether the person gave an order on which no work has been done yet."""
        state = self._state
        is_new = state.get("asked_for") != state.get("request")
        return is_new and state.get("strength") == requests.FIRM

    def _ask(self, text: str, strength: requests.Strength) -> None:
        state = self._state
        if not state.get("asked_for") or strength >= state.get("strength", requests.FIRM):
            state["asked_for"] = _kept(text, _LONGEST_REQUEST)
            state["strength"] = strength or requests.WEAK

    def _take_reply(self, text: str) -> None:
        """Keep the steps that it states. Earlier ones outlast a reply that follows no work."""
        self._state["has_asked"] = asks_question(text)
        stated = steps.stated_in(text)
        if self._state.pop("has_acted", False) or stated:
            self._state["steps"] = [_kept(step, _LONGEST_STEP) for step in stated]
            self._state["is_mid_turn"] = True

    def _remember(self, time: float) -> None:
        turns = self._state.get("turns", [])
        self._state["turns"] = [*turns, (time, _said_in(self._state))][-_MOST_TURNS:]

    def _rewind(self, event: Event) -> None:
        """Forget what was said. Commits and beads stay, and git tells which files still differ."""
        state = self._state
        turns = state.get("turns", [])
        state["turns"] = kept = [turn for turn in turns if turn[0] < event.started]
        began, said = turns[len(kept)] if len(kept) < len(turns) else (0.0, None)
        is_remembered = bool(kept) or began == event.started
        state.update(_said_in(said if said and is_remembered else {}))  # type: ignore[typeddict-item]
        self._tasks = state["tasks"]
        if state.get("worked", 0) >= event.started:
            state["worked"] = event.time  # Claude's own words on that work no longer hold.
        self.may_have_changed_files = True

    def _take_tool(self, event: Event) -> None:
        state = self._state
        changed = files_changed(event)
        beads = milestones.bead_changes(event)
        is_task = event.tool in _TASK_TOOLS and not event.agent
        uses_git = event.is_shell and "git" in event.target
        if event.tool == "ExitPlanMode":
            self._take_plan(event)
        if changed or beads or is_task:
            state["worked"], state["request"] = event.time, state.get("asked_for", "")
            state["strength"] = requests.FIRM if state["request"] else requests.WEAK
        if changed or state.get("is_mid_turn") or (event.is_shell and not uses_git):
            state["has_acted"] = True
        self.may_have_changed_files |= bool(changed) or uses_git
        if changed:
            self.files[:] = list(dict.fromkeys([*self.files, *changed]))[-_MOST_FILES:]
        self._beads.update(beads)
        if is_task and event.status == events.OK:
            self._take_task(event.tool, event.input or {}, event.text)
        for commit, subject in milestones.commits_of(event):
            made = ": ".join(filter(None, (f"commit {commit[:7]}".strip(), _kept(subject))))
            self._commits[:] = [*self._commits, made][-_MOST_ITEMS:]
            state["strength"] = requests.WEAK  # What is asked next is likely other work.

    def _take_plan(self, call: Event) -> None:
        """Take an approved plan for the request, unless it was made for the person's own order."""
        self._state["steps"] = []  # The plan replaces them, and may go to a fresh session.
        plan = str((call.input or {}).get("plan") or "")
        if plan and call.status == events.OK and not self._has_waiting_order():
            self._ask(requests.title_of(plan), requests.FIRM)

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
    """Return a copy, with nothing missing."""
    return {
        "asked_for": state.get("asked_for", ""),
        "strength": state.get("strength", requests.FIRM),
        "has_asked": state.get("has_asked", False),
        "request": state.get("request", ""),
        "tasks": {number: [*task] for number, task in state.get("tasks", {}).items()},
        "steps": state.get("steps", []),
        "has_acted": state.get("has_acted", False),
    }


def _kept(text: object, limit: int = 120) -> str:
    from claude_signals.base.redaction import redact

    return one_line(redact(str(text or "")[:5000]), limit)
