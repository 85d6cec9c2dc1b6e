"""Read an `all-events.jsonl` log of hook payloads, in which many sessions are interleaved."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

import msgspec

from claude_signals.base import clock, paths
from claude_signals.transcripts import events, lines, tools
from claude_signals.transcripts.events import Event, Header
from claude_signals.transcripts.format import LOG_PREFIX, Format, Keep, Owner, Reading, Source
from claude_signals.transcripts.prompts import prompt_event

_CALL_HOOKS = ("PreToolUse", "PermissionRequest", "PermissionDenied")
_RESULT_HOOKS = ("PostToolUse", "PostToolUseFailure")


class LoggedSession:
    """`keep` is applied to each finished event, so that whole outputs are not held in memory."""

    def __init__(self, keep: Keep) -> None:
        self.header = Header()
        self._keep = keep
        self._events: list[Event] = []
        self._waiting: dict[tuple[str, str], Event] = {}
        self._asked: dict[str, float] = {}  # When, by the call's uuid.

    def finish(self) -> list[Event]:
        for key in list(self._waiting):
            self._give_up(key)
        return self._events

    def take(self, payload: dict[str, Any], uuid: str, time: float) -> None:
        header = self.header
        header.cwd = header.cwd or str(payload.get("cwd") or "")
        header.started = header.started or time
        header.ended = max(header.ended, time)
        hook = payload["hook_event_name"]
        if hook in _CALL_HOOKS or hook in _RESULT_HOOKS:
            self._take_tool(payload, uuid, time)
        elif event := _plain_event(payload):
            event.uuid, event.time = uuid, time
            self._events.append(self._keep(event))

    def _take_tool(self, payload: dict[str, Any], uuid: str, time: float) -> None:
        hook = payload["hook_event_name"]
        seen = tools.call_from_payload(payload)
        key = (seen.tool, seen.target)
        if hook in _RESULT_HOOKS and key not in self._waiting and not seen.target:
            key = next((waiting for waiting in self._waiting if waiting[0] == seen.tool), key)
        if key in self._waiting and self._is_new_attempt(self._waiting[key], hook):
            self._give_up(key)
        call = self._waiting.get(key) or self._start(key, seen, uuid, time)
        if hook == "PermissionRequest":
            self._asked[call.call_uuid] = time
        elif hook != "PreToolUse":
            call.uuid, call.time, call.text = uuid, time, seen.text
            call.status, call.refused_by = seen.status, seen.refused_by
            call.exit_code, call.output_size = seen.exit_code, seen.output_size
            if hook == "PermissionDenied":
                call.status, call.refused_by = events.DENIED, events.BY_RULE
            self._note_wait(call, payload)
            self.header.tool_errors += hook == "PostToolUseFailure" and not call.agent
            self._keep(self._waiting.pop(key))

    def _note_wait(self, call: Event, payload: dict[str, Any]) -> None:
        """A call's recorded duration leaves out its permission prompt."""
        took = clock.from_milliseconds(payload.get("duration_ms"))
        if took is not None and call.call_uuid in self._asked:
            call.waited = max(0.0, call.time - took - self._asked[call.call_uuid])

    def _is_new_attempt(self, call: Event, hook: str) -> bool:
        return hook == "PreToolUse" or (
            hook == "PermissionRequest" and call.call_uuid in self._asked
        )

    def _start(self, key: tuple[str, str], call: Event, uuid: str, time: float) -> Event:
        call.uuid = call.call_uuid = call.message_id = uuid
        call.time = call.started = time
        self._waiting[key] = call
        self._events.append(call)
        self.header.tool_calls += not call.agent
        return call

    def _give_up(self, key: tuple[str, str]) -> None:
        """No hook reports a refusal: it shows as a request that never led to a result."""
        call = self._waiting.pop(key)
        if call.call_uuid in self._asked:
            call.status, call.refused_by = events.REJECTED, events.BY_PERSON
        self._keep(call)


def _plain_event(payload: dict[str, Any]) -> Event | None:
    hook = payload["hook_event_name"]
    if hook == "UserPromptSubmit":
        text = tools.text_of(payload.get("prompt"))
        name, _, arguments = text.partition(" ")
        if name.startswith("/") and name.count("/") == 1:
            return Event(kind=events.COMMAND, text=arguments, target=name[1:])
        return prompt_event(text)
    if hook == "PreCompact":
        return Event(kind=events.COMPACTION, target=str(payload.get("trigger") or ""))
    if hook == "Stop":
        return Event(kind=events.REPLY, text=tools.text_of(payload.get("last_assistant_message")))
    if hook == "StopFailure":
        text = tools.text_of(payload.get("last_assistant_message"))
        cause = str(payload.get("error") or "")
        return Event(kind=events.API_ERROR, text=text, status=events.ERROR, target=cause)
    if hook == "SessionEnd":
        return Event(kind=events.END, target=str(payload.get("reason") or ""))
    return None


def _sessions(
    records: Iterable[dict[str, Any]], log_name: str, keep: Keep
) -> dict[str, LoggedSession]:
    """Entries have no uuid, so each is named by its place in the session and the log."""
    sessions: dict[str, LoggedSession] = {}
    counts: dict[str, int] = {}
    for record in records:
        wrapped = record.get("payload")
        payload = {**record, **wrapped} if isinstance(wrapped, dict) else record
        hook = payload.get("hook_event_type") or payload.get("hook_event_name")
        session_id = payload.get("session_id")
        if not (hook and session_id and isinstance(hook, str) and isinstance(session_id, str)):
            continue
        if session_id not in sessions:
            sessions[session_id] = LoggedSession(keep)
        session = sessions[session_id]
        counts[session_id] = counts.get(session_id, 0) + 1
        time = clock.parse(record.get("timestamp") or payload.get("timestamp"))
        uuid = f"{session_id}:{log_name}:{counts[session_id]}"
        session.take({**payload, "hook_event_name": hook}, uuid, time or session.header.ended)
    return sessions


def _read(source: Source, keep: Keep) -> Reading:
    """A session may go on in the next day's log, so each log is a part of its own."""
    name = os.path.basename(source.key)
    damage = Header()
    with lines.open_as_saved(source.path) as file:
        sessions = _sessions(lines.records(file, damage, msgspec.json.decode), name, keep)
    threads = {
        Owner(session_id, LOG_PREFIX + name): (session.header, session.finish())
        for session_id, session in sessions.items()
    }
    return Reading(threads, damage)


FORMAT = Format(
    version=2,
    places=lambda: [paths.claude_dir("history", "raw-outputs")],
    claims=lambda path: path.endswith("all-events.jsonl"),
    owner_of=lambda source: None,
    read=_read,
)
