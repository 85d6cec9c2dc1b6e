"""Read a Claude Code transcript, from 1.0 on, as a stream of events in file order."""

from __future__ import annotations

from claude_signals.base import clock
from claude_signals.transcripts import events, hook_runs, tools
from claude_signals.transcripts.events import Event, Header, Request, TimedTurn
from claude_signals.transcripts.prompts import prompt_event
from claude_signals.transcripts.records import Block, Record
from claude_signals.transcripts.rewinds import Rewinds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from claude_signals.transcripts.records import Usage

_CONVERSATION = ("assistant", "user", "system", "attachment")
_OWN_PASSES = ("message", "fallback_message")
_MOST_PULL_REQUESTS = 5
_LONGEST_ADDRESS = 500


class Reader:
    """Feed it records; it yields each tool call once, when its result arrives.

    Events are whole and unredacted. `shell.facts` makes them fit to keep.
    """

    def __init__(self, forks: dict[str, float] | None = None) -> None:
        """`forks` is what `Rewinds` remembers, for one who reads a file piece by piece."""
        self.header = Header()
        self._rewinds = Rewinds({} if forks is None else forks)
        self.waiting: dict[str, Event] = {}  # Calls without a result, by tool-use id.
        self._uuids: set[str] = set()
        self._call_ids: set[str] = set()
        self._requests: dict[str, Request] = {}
        self._unassigned_tokens = 0
        self._hook_runs = hook_runs.HookRuns(self.header.hook_runs)
        self._mode = ""
        self._turn_began = 0.0
        self._last_result = 0.0
        self._queue: list[Record] = []
        self._queued_texts: set[str] = set()
        self._out: list[Event] = []

    def read(self, records: Iterable[Record | dict[str, Any]]) -> Iterator[Event]:
        out = self._out
        for record in records:
            try:
                self._take(Record(record) if isinstance(record, dict) else record)
            except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
                self.header.bad_lines += 1  # Valid JSON, but not in the shape its type promises.
            if out:
                yield from out
                out.clear()

    def read_to_end(self, records: Iterable[Record | dict[str, Any]]) -> Iterator[Event]:
        """Also yields the calls that never got a result. The last event gets the tokens left."""
        last = None
        for last in self.read(records):
            yield last
        for last in self.waiting.values():
            yield last
        if last:
            last.tokens += self._unassigned_tokens

    def _take(self, record: Record) -> None:
        kind = record.type
        if record.permissionMode:
            self._mode = str(record.permissionMode)
        if kind not in _CONVERSATION:
            self._take_bookkeeping(record)
            return
        uuid = str(record.uuid or "")
        if uuid in self._uuids:
            return
        if uuid:
            self._uuids.add(uuid)
        if kind == "assistant" or kind == "user":
            time = self._note_time(record)
            agent = str(record.agentId or "sidechain") if record.isSidechain else ""
            if kind == "assistant":
                self._take_assistant(record, uuid, time, agent)
            else:
                self._take_user(record, uuid, time, agent)
        elif not record.isSidechain:
            self._rewinds.take_aside(uuid, _parent_of(record))
            if kind == "system":
                self._take_system(record, uuid)
            elif record.attachment:
                self._take_attachment(record, uuid)

    def _take_bookkeeping(self, record: Record) -> None:
        if record.type == "queue-operation":
            self._take_queue_operation(record)
        elif record.type == "call-started" and (call := self.waiting.get(record.toolUseId)):
            call.waited = self._wait_of(call, until=clock.parse(record.timestamp))
        elif record.type == "pr-link" and isinstance(record.prUrl, str):
            known = dict.fromkeys([*self.header.pull_requests, record.prUrl[:_LONGEST_ADDRESS]])
            self.header.pull_requests = list(known)[:_MOST_PULL_REQUESTS]

    def _time_of(self, record: Record) -> float:
        return clock.parse(record.timestamp) or self.header.ended

    def _note_time(self, record: Record) -> float:
        """The time of a record that counts towards the session's span."""
        header = self.header
        if not header.cwd:
            header.cwd = str(record.cwd or "")
            header.version = str(record.version or "")
            header.headless = str(record.entrypoint).startswith("sdk")
        time = clock.parse(record.timestamp) or header.ended
        if time > header.ended:
            header.ended = time
            header.started = header.started or time
        return time

    def _emit(self, event: Event) -> None:
        event.tokens = self._unassigned_tokens
        self._unassigned_tokens = 0
        self._out.append(event)

    def _take_assistant(self, record: Record, uuid: str, time: float, agent: str) -> None:
        message = record.message
        message_id = str(message.id or uuid or len(self._call_ids))
        content = message.content or ()
        if not agent:
            self._rewinds.take_step(uuid, _parent_of(record))
        if message.usage:
            for number, usage in enumerate(_passes(message.usage)):
                request_id = f"{message_id}:{number}" if number else message_id
                self._count_usage(request_id, usage, time, agent)
        if record.isApiErrorMessage:
            error = Event(kind=events.API_ERROR, uuid=uuid, time=time, agent=agent)
            error.text, error.status = _text_of(content), events.ERROR
            error.target = str(record.apiError or record.error or "")
            self._emit(error)
            return
        blocks = [Block({"type": "text", "text": content})] if isinstance(content, str) else content
        for block in blocks:
            kind = block.type
            if kind == "tool_use":
                call = Event(
                    kind=events.TOOL,
                    uuid=uuid,
                    time=time,
                    agent=agent,
                    status=events.PENDING,
                    tool=str(block.name or ""),
                    call_uuid=uuid,
                    started=time,
                    message_id=message_id,
                    cwd=str(record.cwd or ""),
                    mode=self._mode,
                )
                self._take_call(block, call)
            elif kind == "text" and message.model != "<synthetic>":
                reply = Event(kind=events.REPLY, uuid=uuid, time=time, agent=agent)
                reply.text, reply.message_id = str(_required(block.text)), message_id
                self._emit(reply)
            elif kind == "thinking" or kind == "redacted_thinking":
                self._emit(Event(kind=events.THINKING, uuid=uuid, time=time, agent=agent))

    def _count_usage(self, message_id: str, usage: Usage, time: float, agent: str) -> None:
        """A message is written as several lines that repeat its usage. The largest is right."""
        request = self._requests.get(message_id)
        if request is None:
            request = Request(message_id=message_id, time=time, agent=agent)
            self._requests[message_id] = request
            self.header.requests.append(request)
        # Through some gateways, only the last line says what the model was sent.
        if not (request.input or request.cache_read or request.written):
            written = int(usage.cache_creation_input_tokens or 0)
            for_an_hour = int((usage.cache_creation or {}).get("ephemeral_1h_input_tokens") or 0)
            request.input = int(usage.input_tokens or 0)
            request.cache_write_5m = max(0, written - for_an_hour)
            request.cache_write_1h = for_an_hour
            request.cache_read = int(usage.cache_read_input_tokens or 0)
            self._unassigned_tokens += request.input + written
        more = int(usage.output_tokens or 0) - request.output
        if more > 0:
            request.output += more
            self._unassigned_tokens += more
            if not agent:
                self.header.output_tokens += more

    def _take_call(self, block: Block, call: Event) -> None:
        call_id = _required(block.id)
        if call_id in self._call_ids:
            return
        self._call_ids.add(call_id)
        tools.take_input(call, block.input)
        self.waiting[call_id] = call
        if not call.agent:
            self.header.tool_calls += 1

    def _take_user(self, record: Record, uuid: str, time: float, agent: str) -> None:
        content = record.message.content
        blocks = content if isinstance(content, list) else ()
        has_result = False
        for block in blocks:
            if block.type == "tool_result":
                has_result = True
                self._take_result(record, block, uuid, time, agent)
        if has_result:
            if not agent:
                self._rewinds.take_step(uuid, _parent_of(record))
            return
        is_injected = record.isMeta or record.isCompactSummary
        has_image = any(block.type == "image" for block in blocks)
        if event := None if is_injected else prompt_event(_text_of(content), has_image):
            event.uuid, event.time, event.agent = uuid, time, agent
            self._take_prompt(record, event)
        elif not agent:
            self._rewinds.take_aside(uuid, _parent_of(record))

    def _take_prompt(self, record: Record, event: Event) -> None:
        if event.agent or record.promptSource == "system" or _is_from_a_program(record.origin):
            event.kind = events.NOTICE
        if not event.agent:
            self._turn_began = event.time
            if rewind := self._rewinds.take_prompt(event, _parent_of(record)):
                self._emit(rewind)
        self._emit(event)

    def _take_result(
        self, record: Record, block: Block, uuid: str, time: float, agent: str
    ) -> None:
        failed = block.is_error is True
        if failed and not agent:
            self.header.tool_errors += 1
        call = self.waiting.pop(block.tool_use_id, None)
        if call is None:
            return
        call.uuid, call.time = uuid, time
        output = tools.text_of(block.content)
        if failed:
            tools.settle_failure(call, output, _marked_status(record))
        else:
            tools.settle_success(call, output, record.toolUseResult)
        if failed or record.permissionDecision or call.waited:
            self._take_decision(call, record.permissionDecision)
        self._last_result = time
        self._emit(call)

    def _take_decision(self, call: Event, decision: object) -> None:
        """A call's start is recorded whether or not anyone was asked. The decision says who was."""
        source = str(decision.get("source") or "") if isinstance(decision, dict) else ""
        if source and not source.startswith("user"):
            call.waited = 0.0
            if call.refused_by:
                call.refused_by = events.BY_HOOK if source == "hook" else events.BY_RULE
        elif call.status == events.REJECTED:
            call.waited = self._wait_of(call, until=call.time)
        elif not source:
            call.waited = None

    def _wait_of(self, call: Event, until: float) -> float:
        """The calls of one message are asked about in turn."""
        return max(0.0, until - max(call.started, self._last_result))

    def _take_system(self, record: Record, uuid: str) -> None:
        subtype = record.subtype
        if subtype == "stop_hook_summary":
            self._hook_runs.take_summary(record, uuid, self._time_of(record))
        elif subtype == "turn_duration":
            self._take_turn(record, uuid)
        elif subtype == "compact_boundary":
            trigger = str((record.compactMetadata or {}).get("trigger") or "")
            time = self._note_time(record)
            self._emit(Event(kind=events.COMPACTION, uuid=uuid, time=time, target=trigger))
        elif subtype == "api_error":
            error = record.error
            retry = Event(kind=events.API_ERROR, uuid=uuid, status=events.RETRIED)
            retry.target = str(error.get("status") or "") if isinstance(error, dict) else ""
            retry.time = self._note_time(record)
            self._emit(retry)

    def _take_turn(self, record: Record, uuid: str) -> None:
        """The recorded duration leaves out the waits for the person."""
        seconds = clock.from_milliseconds(record.durationMs)
        if seconds is not None and self._turn_began:
            time = self._time_of(record)
            waited = max(0.0, time - self._turn_began - seconds)
            self.header.turns.append(
                TimedTurn(uuid=uuid, time=time, seconds=seconds, waited=waited)
            )
        self._turn_began = 0.0

    def _take_attachment(self, record: Record, uuid: str) -> None:
        attachment = record.attachment
        if attachment.type == "queued_command" and not _is_from_a_program(attachment.origin):
            self._take_queued(tools.text_of(attachment.prompt), uuid, record)
        elif attachment.type in hook_runs.ATTACHMENTS:
            self._hook_runs.take_attachment(attachment, uuid, self._time_of(record))

    def _take_queue_operation(self, record: Record) -> None:
        """Text that leaves the queue by `remove` joined the running turn, and has no record."""
        if record.operation == "enqueue":
            self._queue.append(record)
        elif record.operation == "popAll":
            self._queue.clear()
        elif self._queue:
            entry = self._queue.pop(0)
            # From the version that gives a reason on, an attachment with a uuid follows.
            if record.operation == "remove" and record.reason is None:
                text = tools.text_of(record.content or entry.content)
                self._take_queued(text, f"queued:{clock.utc(clock.parse(entry.timestamp))}", record)

    def _take_queued(self, text: str, uuid: str, record: Record) -> None:
        event = prompt_event(text)
        if not event or event.kind != events.PROMPT or text in self._queued_texts:
            return
        if not text.startswith(('{"task_id"', "<")):  # Older notices about background tasks.
            self._queued_texts.add(text)
            event.kind, event.uuid, event.time = events.QUEUED, uuid, self._time_of(record)
            self._emit(event)


def _required(field: Any) -> Any:
    if field is None:
        raise KeyError
    return field


def _parent_of(record: Record) -> str:
    return str(record.parentUuid or "")


def _is_from_a_program(origin: object) -> bool:
    return isinstance(origin, dict) and origin.get("kind") not in (None, "human")


def _passes(usage: Usage) -> list[Usage]:
    """Each request that the server made for one message, the message's own first.

    The totals leave out an advisor or a compaction, and the input of all passes but one.
    """
    passes = usage.iterations
    if not isinstance(passes, list) or (len(passes) == 1 and passes[0].type in _OWN_PASSES):
        return [usage]
    own = [one for one in passes if one.type in _OWN_PASSES]
    others = [one for one in passes if one.type not in _OWN_PASSES]
    return [*(own if len(own) > 1 else [usage]), *others]


def _text_of(content: object) -> str:
    """A message's content is a string or a list of blocks."""
    if isinstance(content, list):
        return "\n".join([block.text for block in content if isinstance(block.text, str)])
    return content if isinstance(content, str) else ""


def _marked_status(record: Record) -> events.Status:
    if record.toolCallEnded == "stopped_during_run":
        return events.CANCELLED
    if record.toolDenialByPerson:
        return events.REJECTED
    return events.DENIED if record.toolDenialKind else ""
