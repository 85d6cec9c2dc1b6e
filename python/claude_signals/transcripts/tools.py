"""Read tool calls and results, wherever they come from: a transcript, a log or a live hook."""

from __future__ import annotations

from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TARGET_KEYS = (
    "command", "file_path", "notebook_path", "skill", "url", "pattern", "subagent_type", "query",
)  # fmt: skip
_REFUSALS = ("The user doesn't want to ", "User rejected ")
_REASON_MARKERS = ("the user said:", "reason for the rejection:")
_CANCELLATIONS = (
    "Sibling tool call errored",
    "Cancelled: parallel tool call",
    "[Request interrupted by user",
    "Interrupted by user",
    "Tool execution was interrupted",
    "Streaming fallback",
)
_DENIALS = (
    "requires approval",
    "require approval",
    "Claude requested permissions",
    "Permission to use ",
    "Permission for this action",
    "Permission for this tool use",
    "was blocked. For security",
    "denied by your permission settings",
)
_BACKGROUND_STARTS = ("Command running in background", "Command was manually backgrounded")


def target_of(tool_input: dict[str, Any]) -> str:
    for key in TARGET_KEYS:
        value = tool_input.get(key)
        if value and isinstance(value, str):
            return value
    return ""


def text_of(content: object) -> str:
    """Message content is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return ""
    texts = [block.get("text") for block in content if isinstance(block, dict)]
    return "\n".join([text for text in texts if isinstance(text, str)])


def settle_success(event: Event, output: str, details: object) -> None:
    """`details` is the structured result: `toolUseResult` or a hook's `tool_response`."""
    event.text = output
    moved = isinstance(details, dict) and details.get("backgroundTaskId")
    event.status = (
        events.BACKGROUND if moved or output.startswith(_BACKGROUND_STARTS) else events.OK
    )


def settle_failure(event: Event, output: str, record: dict[str, Any]) -> None:
    """An error flag covers failures, refusals and cancellations. Only the first is a failure."""
    event.text = output.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    event.status = _failure_status(event.text, record)
    if event.status == events.REJECTED:
        event.text = _reason_given(event.text)


def _failure_status(text: str, record: dict[str, Any]) -> events.Status:
    if record.get("toolCallEnded") == "stopped_during_run" or record.get("is_interrupt"):
        return events.CANCELLED
    if text.startswith(_CANCELLATIONS) or text.endswith("interrupted by user for tool use]"):
        return events.CANCELLED
    if text.startswith("Exit code "):
        return events.ERROR
    if text.startswith(_REFUSALS) or record.get("toolDenialByPerson"):
        return events.REJECTED
    opening = text[:400].partition("\n")[0]
    if record.get("toolDenialKind") or any(denial in opening for denial in _DENIALS):
        return events.DENIED
    return events.ERROR


def _reason_given(text: str) -> str:
    for marker in _REASON_MARKERS:
        if marker in text:
            return text.partition(marker)[2].partition("\n\nNote: ")[0].strip()
    return ""


def call_from_payload(payload: dict[str, Any]) -> Event:
    """The tool call that a hook payload describes, with its result if it has one yet."""
    tool_input = payload.get("tool_input")
    tool_input = tool_input if isinstance(tool_input, dict) else {}
    event = Event(
        events.TOOL,
        status=events.PENDING,
        tool=str(payload.get("tool_name") or ""),
        target=target_of(tool_input),
        cwd=str(payload.get("cwd") or ""),
        agent=str(payload.get("agent_id") or ""),
        input=tool_input,
    )
    hook = payload.get("hook_event_name")
    if hook == "PostToolUseFailure":
        settle_failure(
            event, _output_of(payload.get("error") or payload.get("tool_response")), payload
        )
    elif hook == "PostToolUse":
        response = payload.get("tool_response")
        settle_success(event, _output_of(response), response)
    return event


def _output_of(response: object) -> str:
    if not isinstance(response, dict):
        return text_of(response)
    streams = (text_of(response.get(stream)) for stream in ("stdout", "stderr", "error"))
    return "\n".join(filter(None, streams))
