"""The one event type, and what is known about the session that events came from."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Kinds.
PROMPT = "prompt"  # Typed by the person, or given to a headless run.
QUEUED = "queued"  # Typed by the person while Claude worked.
COMMAND = "command"  # A slash command: `target` is its name and `text` its arguments.
PLAN = "plan"  # An approved plan, handed to a fresh session.
NOTICE = "notice"  # A prompt that a program made.
INTERRUPT = "interrupt"
THINKING = "thinking"
REPLY = "reply"
TOOL = "tool"  # A call together with its result.
COMPACTION = "compaction"
API_ERROR = "api_error"  # `target` is its kind. Status ERROR ended the turn; RETRIED did not.
END = "end"  # Only hook logs record the end of a session.

# Statuses.
OK = "ok"
ERROR = "error"
REJECTED = "rejected"  # By the person: `text` is the reason they gave, if any.
DENIED = "denied"  # By a rule, a hook or a missing permission.
CANCELLED = "cancelled"  # Interrupted, or stopped because a parallel call failed.
BACKGROUND = "background"  # Still running when the result was written.
PENDING = "pending"  # No result was recorded.
RETRIED = "retried"

TYPED = (PROMPT, QUEUED)
BY_CLAUDE = (REPLY, THINKING, TOOL)
OPENS_A_TURN = (PROMPT, COMMAND, PLAN)

AGENT_TOOLS = ("Task", "Agent")
SHELL_TOOLS = ("Bash", "PowerShell")
EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
FILE_TOOLS = (*EDIT_TOOLS, "Read", "NotebookRead")

# Every prompt that Signals types or sends starts with this, so it is never the person's.
OWN_PROMPT_PREFIX = "[signals]"


class Event:
    """A plain class, because importing dataclasses would double a hook's start-up."""

    __slots__ = (
        "agent", "call_uuid", "check", "cwd", "input", "kind", "message_id", "started", "status",
        "target", "text", "time", "tokens", "tool", "uuid",
    )  # fmt: skip

    def __init__(
        self,
        kind: str,
        uuid: str = "",
        time: float = 0.0,
        text: str = "",
        tokens: int = 0,
        agent: str = "",
        status: str = "",
        target: str = "",
        tool: str = "",
        call_uuid: str = "",
        started: float = 0.0,
        message_id: str = "",
        cwd: str = "",
        input: dict[str, Any] | None = None,
    ) -> None:
        self.kind = kind
        self.uuid = uuid  # For a tool, of the result's record.
        self.time = time
        self.text = text  # A prompt, a reply or a tool's output.
        self.tokens = tokens  # Input, cache-write and output tokens since the previous event.
        self.agent = agent  # The subagent's id; empty on the main thread.
        self.status = status
        self.target = target  # What a tool acted on: a command, a file, a skill.
        self.tool = tool
        self.call_uuid = call_uuid
        self.started = started  # When the call was made.
        self.message_id = message_id  # Parallel calls share it.
        self.cwd = cwd  # Where the call was made.
        self.input = input  # The whole tool input. Never stored.
        self.check: Any = None  # What the whole output said, if it was a check. Never stored.

    def to_row(self) -> tuple[Any, ...]:
        """The stored form, in the constructor's order: `Event(*row)` restores it."""
        common = (self.kind, self.uuid, self.time, self.text, self.tokens, self.agent)
        if not self.status and not self.target:
            return common
        call = (self.tool, self.call_uuid, self.started, self.message_id, self.cwd)
        return (*common, self.status, self.target, *call)

    @property
    def is_shell(self) -> bool:
        return self.tool in SHELL_TOOLS

    @property
    def uuids(self) -> list[str]:
        """The transcript records behind this event."""
        if self.call_uuid and self.call_uuid != self.uuid:
            return [self.call_uuid, self.uuid]
        return [self.uuid]

    def __repr__(self) -> str:
        return f"Event{self.to_row()!r}"


class Header:
    """What one file says about its session, beside the events. Counts are of the main thread."""

    def __init__(self) -> None:
        self.cwd = ""
        self.version = ""
        self.headless = False
        self.started = 0.0
        self.ended = 0.0
        self.tool_calls = 0
        self.tool_errors = 0
        self.output_tokens = 0
        self.bad_lines = 0
        self.oversized_lines = 0
        self.overnested_lines = 0
