"""What the monitor publishes for `signals watch status`. These are the keys of its JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypedDict

if TYPE_CHECKING:
    from claude_signals.recovery.responses import Response
    from claude_signals.recovery.states import Cause, State

Method = Literal["paste", "keys", "notification"]


class ActionParameters(TypedDict):
    reason: str  # For the person, as whole sentences.
    method: Method
    max_retries: int


class NextAction(TypedDict):
    action_type: Response
    due: str
    command: str  # What will be typed; empty for a notification.
    parameters: ActionParameters
    timeout: int  # Seconds in which it must take effect.
    retry_count: int  # Attempts of this kind that were already made at this stall.


class TaskCounts(TypedDict):
    total_tasks: int
    pending_tasks: int
    in_progress_tasks: int
    completed_tasks: int
    work_complete: bool
    last_checked: str
    problems: list[str]


class SessionStatus(TypedDict):
    session_id: str
    pid: int | None
    project: str
    transport: str | None
    current_state: State
    cause: Cause
    confidence: float
    last_activity: str
    context_lines: list[str]  # Newest first.
    next_action: NextAction | None
    recovery_attempts: int
    task_status: TaskCounts


class MonitorStatus(TypedDict, total=False):
    running: bool
    pid: int | None
    sessions: list[SessionStatus]
    # Only a running monitor has these.
    started: str
    dry_run: bool
    log: str
    reloads: int
    file_events: bool  # False while some folder has to be polled.
