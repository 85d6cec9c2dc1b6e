"""The one event type, and what is known about the session that events came from."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Final, Literal

    Kind = Literal[
        "prompt", "queued", "command", "plan", "notice", "interrupt", "thinking", "reply", "tool",
        "compaction", "rewind", "api_error", "end",
    ]  # fmt: skip
    Status = Literal[
        "", "ok", "error", "rejected", "denied", "cancelled", "background", "pending", "retried"
    ]
    Action = Literal["", "shell", "read", "edit", "search", "agent", "other"]
    Refuser = Literal["", "hook", "rule", "person"]

# Kinds.
PROMPT: Final = "prompt"  # Typed by the person, or given to a headless run.
QUEUED: Final = "queued"  # Typed by the person while Claude worked.
COMMAND: Final = "command"  # A slash command: `target` is its name and `text` its arguments.
PLAN: Final = "plan"  # An approved plan, handed to a fresh session.
NOTICE: Final = "notice"  # A prompt that a program made.
INTERRUPT: Final = "interrupt"
THINKING: Final = "thinking"
REPLY: Final = "reply"
TOOL: Final = "tool"  # A call together with its result.
COMPACTION: Final = "compaction"
REWIND: Final = "rewind"  # The person took back all from `started` on. Their new prompt follows.
API_ERROR: Final = "api_error"  # `target` is its kind. ERROR ended the turn; RETRIED did not.
END: Final = "end"  # Only hook logs record the end of a session.

# Statuses.
OK: Final = "ok"
ERROR: Final = "error"
REJECTED: Final = "rejected"  # By the person: `text` is the reason they gave, if any.
DENIED: Final = "denied"  # By a rule, a hook or a missing permission.
CANCELLED: Final = "cancelled"  # Interrupted, or stopped because a parallel call failed.
BACKGROUND: Final = "background"  # Still running when the result was written.
PENDING: Final = "pending"  # No result was recorded.
RETRIED: Final = "retried"

# Actions: what a call does, whatever its tool is called. Other events have none.
SHELL: Final = "shell"
READ: Final = "read"
EDIT: Final = "edit"
SEARCH: Final = "search"
AGENT: Final = "agent"
OTHER: Final = "other"

# Who refused a call.
BY_HOOK: Final = "hook"
BY_RULE: Final = "rule"  # Also the permission mode, or a question that nobody was there to answer.
BY_PERSON: Final = "person"

TYPED: tuple[Kind, ...] = (PROMPT, QUEUED)
BY_CLAUDE: tuple[Kind, ...] = (REPLY, THINKING, TOOL)
OPENS_A_TURN: tuple[Kind, ...] = (PROMPT, COMMAND, PLAN)

AGENT_TOOLS = ("Task", "Agent")
SHELL_TOOLS = ("Bash", "PowerShell")
EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
FILE_TOOLS = (*EDIT_TOOLS, "Read", "NotebookRead")
_ACTIONS: dict[str, Action] = {
    "": "",
    **dict.fromkeys(SHELL_TOOLS, SHELL),
    **dict.fromkeys(EDIT_TOOLS, EDIT),
    **dict.fromkeys(("Read", "NotebookRead"), READ),
    **dict.fromkeys(("Grep", "Glob", "LS"), SEARCH),
    **dict.fromkeys(AGENT_TOOLS, AGENT),
}

# Every prompt that Signals types or sends starts with this, so it is never the person's.
OWN_PROMPT_PREFIX = "[signals]"

CACHE_READ_PRICE = 0.1  # With a token of input as 1.


class Event:
    """One thing that happened in a conversation. Build it with keywords.

    These are plain classes, because importing dataclasses would double a hook's start-up.
    """

    __slots__ = (
        "action", "agent", "call_uuid", "cwd", "excerpt", "exit_code", "input", "kind",
        "message_id", "mode", "outcome", "output_size", "paths", "refused_by", "started", "status",
        "target", "text", "time", "tokens", "tool", "uuid", "waited",
    )  # fmt: skip

    def __init__(
        self,
        kind: Kind,
        uuid: str = "",
        time: float = 0.0,
        text: str = "",
        tokens: int = 0,
        agent: str = "",
        status: Status = "",
        target: str = "",
        tool: str = "",
        call_uuid: str = "",
        started: float = 0.0,
        message_id: str = "",
        cwd: str = "",
        input: dict[str, Any] | None = None,
        *,
        action: Action = "",
        paths: tuple[str, ...] = (),
        exit_code: int | None = None,
        output_size: int = 0,
        excerpt: str = "",
        mode: str = "",
        waited: float | None = None,
        refused_by: Refuser = "",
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
        self.message_id = message_id  # Parallel calls share it with their `Request`.
        self.cwd = cwd  # Where the call was made.
        self.action = action or _ACTIONS.get(tool, OTHER)
        self.paths = paths  # What a file tool read, changed or searched.
        self.exit_code = exit_code  # Of a shell command, where it is known.
        self.output_size = output_size  # Characters of text in the whole result.
        self.excerpt = excerpt  # See `shell.excerpts`. Only stored facts have one.
        self.mode = mode  # The permission mode, in the agent's own word for it.
        self.waited = waited  # Seconds at a permission prompt. None where that is not recorded.
        self.refused_by = refused_by
        self.input = input  # The tool's input. Never stored.
        self.outcome: Any = None  # Kept here by `shell.outcome.judge`. Never stored.

    def to_row(self) -> tuple[Any, ...]:
        """The stored form, which `store.facts` decodes."""
        if not self.status and not self.target:
            return (self.kind, self.uuid, self.time, self.text, self.tokens, self.agent)
        return (
            self.kind, self.uuid, self.time, self.text, self.tokens, self.agent, self.status,
            self.target, self.tool, self.call_uuid, self.started, self.message_id, self.cwd,
            self.action, self.paths, self.exit_code, self.output_size, self.excerpt, self.mode,
            self.waited, self.refused_by,
        )  # fmt: skip

    @property
    def texts(self) -> tuple[str, ...]:
        """Those that could hold a secret."""
        return (self.text, self.target, self.excerpt, *self.paths)

    def mask(self, mask: Callable[[str], str]) -> None:
        """Pass each of its `texts` through `mask`."""
        self.text = self.text and mask(self.text)
        self.target = self.target and mask(self.target)
        self.excerpt = self.excerpt and mask(self.excerpt)
        self.paths = self.paths and tuple(map(mask, self.paths))
        self.outcome = None

    @property
    def is_shell(self) -> bool:
        return self.action == SHELL or self.tool in SHELL_TOOLS

    @property
    def uuids(self) -> list[str]:
        """The transcript records behind this event."""
        if self.call_uuid and self.call_uuid != self.uuid:
            return [self.call_uuid, self.uuid]
        return [self.uuid]

    def __repr__(self) -> str:
        return f"Event{self.to_row()!r}"


class HookRun:
    """One run of one of the person's hooks. Most silent runs are recorded only for Stop."""

    __slots__ = (
        "batch", "blocked", "command", "event", "is_async", "printed", "seconds", "time",
        "timed_out", "uuid",
    )  # fmt: skip

    def __init__(
        self,
        *,
        uuid: str,
        time: float,
        event: str,
        command: str,
        batch: int,
        seconds: float | None = None,
        timed_out: bool = False,
        is_async: bool = False,
        blocked: bool = False,
        printed: bool = False,
    ) -> None:
        self.uuid = uuid
        self.time = time
        self.event = event  # "Stop", "SessionStart", "PostToolUse"…
        self.command = command  # Or its status message, if it has one. Empty if not recorded.
        self.batch = batch  # Runs that share it ran side by side: the longest is what they cost.
        self.seconds = seconds  # None where that is not recorded.
        self.timed_out = timed_out
        self.is_async = is_async
        self.blocked = blocked  # Also when one of its batch did, and nothing says which.
        self.printed = printed


class Request:
    """The tokens of one request to the model, by how they are priced."""

    __slots__ = (
        "agent", "cache_read", "cache_write_1h", "cache_write_5m", "input", "message_id", "output",
        "time",
    )  # fmt: skip

    def __init__(
        self,
        *,
        message_id: str,
        time: float,
        agent: str = "",
        input: int = 0,
        cache_write_5m: int = 0,
        cache_write_1h: int = 0,
        cache_read: int = 0,
        output: int = 0,
    ) -> None:
        self.message_id = message_id
        self.time = time
        self.agent = agent
        self.input = input
        self.cache_write_5m = cache_write_5m
        self.cache_write_1h = cache_write_1h
        self.cache_read = cache_read
        self.output = output

    @property
    def written(self) -> int:
        """The tokens that were written to the cache."""
        return self.cache_write_5m + self.cache_write_1h

    @property
    def context(self) -> int:
        """The tokens that the model was sent."""
        return self.input + self.written + self.cache_read

    @property
    def cost_of_writing(self) -> float:
        return 1.25 * self.cache_write_5m + 2 * self.cache_write_1h

    @property
    def cost(self) -> float:
        """Its tokens weighted by price, with a token of input as 1."""
        cache = self.cost_of_writing + CACHE_READ_PRICE * self.cache_read
        return self.input + cache + 5 * self.output


class TimedTurn:
    """A turn whose length was recorded. `time` is its end."""

    __slots__ = ("seconds", "time", "uuid", "waited")

    def __init__(self, *, uuid: str, time: float, seconds: float, waited: float) -> None:
        self.uuid = uuid
        self.time = time
        self.seconds = seconds  # Of work.
        self.waited = waited  # The rest: at permission prompts, and at Claude's questions.


class Header:
    """What one file says about its session, beside the events. Counts are of the main thread.

    Requests, hook runs and turns are no events, so that an event's neighbours are conversation.
    """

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
        self.requests: list[Request] = []  # In a whole session, subagents' follow.
        self.hook_runs: list[HookRun] = []  # Of the main thread.
        self.turns: list[TimedTurn] = []
        self.pull_requests: list[str] = []  # Addresses. They tell whose a deleted worktree was.


Thread = tuple[Header, list[Event]]
