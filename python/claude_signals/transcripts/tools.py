"""Read tool calls and results, wherever they come from: a transcript, a log or a live hook."""

from __future__ import annotations

from claude_signals.transcripts import events
from claude_signals.transcripts.events import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TARGET_KEYS = (
    "command", "file_path", "notebook_path", "skill", "url", "pattern", "subagent_type", "query",
)  # fmt: skip
INPUT_KEYS = (*_TARGET_KEYS, "path")
_ON_FILES = (events.READ, events.EDIT, events.SEARCH)
_EXIT_CODE = "Exit code "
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


def take_input(call: Event, tool_input: object) -> None:
    """Note what the call acts on."""
    fields = call.input = tool_input if isinstance(tool_input, dict) else {}
    for key in _TARGET_KEYS:
        value = fields.get(key)
        if value and isinstance(value, str):
            call.target = value
            break
    if call.action in _ON_FILES:
        path = fields.get("path") if call.action == events.SEARCH else call.target
        call.paths = (path,) if path and isinstance(path, str) else ()


def text_of(content: object) -> str:
    """Message content is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return ""
    texts = [block.get("text") for block in content if isinstance(block, dict)]
    return "\n".join([text for text in texts if isinstance(text, str)])


def settle_success(call: Event, output: str, details: object) -> None:
    """`details` is the structured result: `toolUseResult` or a hook's `tool_response`."""
    call.text, call.output_size, call.status = output, len(output), events.OK
    fields = details if isinstance(details, dict) else {}
    if fields.get("backgroundTaskId") or output.startswith(_BACKGROUND_STARTS):
        call.status = events.BACKGROUND
    # Claude Code passes over some exit codes, such as grep's 1, and does not say what they were.
    elif call.action == events.SHELL and not fields.get("returnCodeInterpretation"):
        call.exit_code = 0


def settle_failure(call: Event, output: str, marked_as: events.Status = "") -> None:
    """Tell a failure from a refusal or a cancellation, which carry the same error flag.

    `marked_as` is what the result's other fields say.
    """
    text = output.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    call.text, call.output_size = text, len(output)
    call.status = _failure_status(text, marked_as)
    if call.status == events.REJECTED:
        call.text, call.refused_by = _reason_given(text), events.BY_PERSON
    elif text.startswith(f"PreToolUse:{call.tool} hook error"):
        call.refused_by = events.BY_HOOK
    elif call.status == events.DENIED:
        call.refused_by = events.BY_RULE
    call.exit_code = exit_code_in(text)


def exit_code_in(output: str) -> int | None:
    """The code with which Claude Code opens the output of a command that failed."""
    if not output.startswith(_EXIT_CODE):
        return None
    code = output[len(_EXIT_CODE) : len(_EXIT_CODE) + 12].partition("\n")[0].strip()
    return int(code) if code.removeprefix("-").isdecimal() else None


def _failure_status(text: str, marked_as: events.Status) -> events.Status:
    if marked_as == events.CANCELLED:
        return events.CANCELLED
    if text.startswith(_CANCELLATIONS) or text.endswith("interrupted by user for tool use]"):
        return events.CANCELLED
    if text.startswith(_EXIT_CODE):
        return events.ERROR
    if text.startswith(_REFUSALS):
        return events.REJECTED
    opening = text[:400].partition("\n")[0]
    is_denial = any(denial in opening for denial in _DENIALS)
    return marked_as or (events.DENIED if is_denial else events.ERROR)


def _reason_given(text: str) -> str:
    for marker in _REASON_MARKERS:
        if marker in text:
            return text.partition(marker)[2].partition("\n\nNote: ")[0].strip()
    return ""


def call_from_payload(payload: dict[str, Any]) -> Event:
    """The tool call that a hook payload describes, with its result if it has one yet."""
    event = Event(
        kind=events.TOOL,
        status=events.PENDING,
        tool=str(payload.get("tool_name") or ""),
        cwd=str(payload.get("cwd") or ""),
        agent=str(payload.get("agent_id") or ""),
        mode=str(payload.get("permission_mode") or ""),
    )
    take_input(event, payload.get("tool_input"))
    hook = payload.get("hook_event_name")
    if hook == "PostToolUseFailure":
        output = _output_of(payload.get("error") or payload.get("tool_response"))
        settle_failure(event, output, events.CANCELLED if payload.get("is_interrupt") else "")
    elif hook == "PostToolUse":
        response = payload.get("tool_response")
        settle_success(event, _output_of(response), response)
    return event


def _output_of(response: object) -> str:
    if not isinstance(response, dict):
        return text_of(response)
    streams = (text_of(response.get(stream)) for stream in ("stdout", "stderr", "error"))
    return "\n".join(filter(None, streams))
