"""Read a Claude Code transcript, from 1.0 on, as a stream of events in file order."""

from __future__ import annotations

from claude_signals.base import clock
from claude_signals.transcripts import events, tools
from claude_signals.transcripts.events import Event, Header
from claude_signals.transcripts.prompts import prompt_event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    Record = dict[str, Any]

_CONVERSATION = ("assistant", "user", "system", "attachment")


class Reader:
    """Feed it records; it yields each tool call once, when its result arrives.

    Events are whole and unredacted. `detect.facts` makes them fit to keep.
    """

    def __init__(self) -> None:
        self.header = Header()
        self.waiting: dict[str, Event] = {}  # Calls without a result, by tool-use id.
        self._uuids: set[str] = set()
        self._call_ids: set[str] = set()
        self._output_tokens: dict[str, int] = {}
        self._unassigned_tokens = 0
        self._queue: list[Record] = []
        self._queued_texts: set[str] = set()
        self._out: list[Event] = []

    def read(self, records: Iterable[Record]) -> Iterator[Event]:
        out = self._out
        for record in records:
            try:
                self._take(record)
            except (AttributeError, KeyError, TypeError, ValueError):
                self.header.bad_lines += 1  # Valid JSON, but not in the shape its type promises.
            if out:
                yield from out
                out.clear()

    def read_to_end(self, records: Iterable[Record]) -> Iterator[Event]:
        """Also yields the calls that never got a result."""
        yield from self.read(records)
        yield from self.waiting.values()

    def _take(self, record: Record) -> None:
        kind = record.get("type")
        if kind not in _CONVERSATION:
            if kind == "queue-operation":
                self._take_queue_operation(record)
            return
        uuid = str(record.get("uuid") or "")
        if uuid in self._uuids:
            return
        if uuid:
            self._uuids.add(uuid)
        if kind == "attachment":
            self._take_attachment(record, uuid)
        elif kind == "system":
            self._take_system(record, uuid)
        else:
            time = self._note_time(record)
            agent = str(record.get("agentId") or "sidechain") if record.get("isSidechain") else ""
            if kind == "assistant":
                self._take_assistant(record, uuid, time, agent)
            else:
                self._take_user(record, uuid, time, agent)

    def _note_time(self, record: Record) -> float:
        header = self.header
        if not header.cwd:
            header.cwd = str(record.get("cwd") or "")
            header.version = str(record.get("version") or "")
            header.headless = str(record.get("entrypoint")).startswith("sdk")
        time = clock.parse(record.get("timestamp")) or header.ended
        if time > header.ended:
            header.ended = time
            header.started = header.started or time
        return time

    def _emit(self, event: Event) -> None:
        event.tokens = self._unassigned_tokens
        self._unassigned_tokens = 0
        self._out.append(event)

    def _take_assistant(self, record: Record, uuid: str, time: float, agent: str) -> None:
        message = record["message"]
        message_id = str(message.get("id") or uuid or len(self._call_ids))
        content = message.get("content") or []
        if usage := message.get("usage"):
            self._count_usage(message_id, usage, agent)
        if record.get("isApiErrorMessage"):
            cause = str(record.get("apiError") or record.get("error") or "")
            text = tools.text_of(content)
            self._emit(Event(events.API_ERROR, uuid, time, text, 0, agent, events.ERROR, cause))
            return
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            kind = block.get("type")
            if kind == "tool_use":
                call = Event(events.TOOL, uuid, time, "", 0, agent, events.PENDING)
                call.call_uuid, call.started, call.message_id = uuid, time, message_id
                call.cwd = str(record.get("cwd") or "")
                self._take_call(block, call)
            elif kind == "text" and message.get("model") != "<synthetic>":
                reply = Event(events.REPLY, uuid, time, str(block["text"]), 0, agent)
                reply.message_id = message_id
                self._emit(reply)
            elif kind == "thinking" or kind == "redacted_thinking":
                self._emit(Event(events.THINKING, uuid, time, "", 0, agent))

    def _count_usage(self, message_id: str, usage: Record, agent: str) -> None:
        """A message is written as several lines that repeat its usage. The largest is right."""
        counted = self._output_tokens.get(message_id)
        if counted is None:
            counted = self._output_tokens[message_id] = 0
            self._unassigned_tokens += int(usage.get("input_tokens") or 0)
            self._unassigned_tokens += int(usage.get("cache_creation_input_tokens") or 0)
        more = int(usage.get("output_tokens") or 0) - counted
        if more > 0:
            self._output_tokens[message_id] += more
            self._unassigned_tokens += more
            if not agent:
                self.header.output_tokens += more

    def _take_call(self, block: Record, call: Event) -> None:
        call_id = block["id"]
        if call_id in self._call_ids:
            return
        self._call_ids.add(call_id)
        tool_input = block.get("input")
        call.tool = str(block.get("name") or "")
        call.action = Event(events.TOOL, tool=call.tool).action
        call.input = tool_input if isinstance(tool_input, dict) else {}
        call.target = tools.target_of(call.input)
        self.waiting[call_id] = call
        if not call.agent:
            self.header.tool_calls += 1

    def _take_user(self, record: Record, uuid: str, time: float, agent: str) -> None:
        content = record["message"].get("content")
        blocks = content if isinstance(content, list) else ()
        has_result = False
        for block in blocks:
            if block.get("type") == "tool_result":
                has_result = True
                self._take_result(record, block, uuid, time, agent)
        if has_result or record.get("isMeta") or record.get("isCompactSummary"):
            return
        has_image = any(block.get("type") == "image" for block in blocks)
        if event := prompt_event(tools.text_of(content), has_image):
            if agent or record.get("promptSource") == "system":
                event.kind = events.NOTICE
            event.uuid, event.time, event.agent = uuid, time, agent
            self._emit(event)

    def _take_result(
        self, record: Record, block: Record, uuid: str, time: float, agent: str
    ) -> None:
        failed = block.get("is_error") is True
        if failed and not agent:
            self.header.tool_errors += 1
        call = self.waiting.pop(block.get("tool_use_id", ""), None)
        if call is None:
            return
        call.uuid, call.time = uuid, time
        output = tools.text_of(block.get("content"))
        if failed:
            tools.settle_failure(call, output, record)
        else:
            tools.settle_success(call, output, record.get("toolUseResult"))
        self._emit(call)

    def _take_system(self, record: Record, uuid: str) -> None:
        subtype = record.get("subtype")
        if record.get("isSidechain"):
            return
        if subtype == "compact_boundary":
            trigger = str((record.get("compactMetadata") or {}).get("trigger") or "")
            self._emit(Event(events.COMPACTION, uuid, self._note_time(record), target=trigger))
        elif subtype == "api_error":
            error = record.get("error")
            status = str(error.get("status") or "") if isinstance(error, dict) else ""
            time = self._note_time(record)
            self._emit(Event(events.API_ERROR, uuid, time, status=events.RETRIED, target=status))

    def _take_attachment(self, record: Record, uuid: str) -> None:
        attachment = record.get("attachment") or {}
        if attachment.get("type") == "queued_command" and not record.get("isSidechain"):
            self._take_queued(tools.text_of(attachment.get("prompt")), uuid, record)

    def _take_queue_operation(self, record: Record) -> None:
        """Text that leaves the queue by `remove` joined the running turn, and has no record."""
        operation = record.get("operation")
        if operation == "enqueue":
            self._queue.append(record)
        elif operation == "popAll":
            self._queue.clear()
        elif self._queue:
            entry = self._queue.pop(0)
            # From the version that gives a reason on, an attachment with a uuid follows.
            if operation == "remove" and "reason" not in record:
                text = tools.text_of(record.get("content") or entry.get("content"))
                self._take_queued(text, f"queued:{entry.get('timestamp')}", record)

    def _take_queued(self, text: str, uuid: str, record: Record) -> None:
        event = prompt_event(text)
        if not event or event.kind != events.PROMPT or text in self._queued_texts:
            return
        if not text.startswith(('{"task_id"', "<")):  # Older notices about background tasks.
            self._queued_texts.add(text)
            event.kind, event.uuid = events.QUEUED, uuid
            event.time = clock.parse(record.get("timestamp")) or self.header.ended
            self._emit(event)
