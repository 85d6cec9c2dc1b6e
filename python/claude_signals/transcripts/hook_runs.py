"""Gather the runs of the person's hooks, which Claude Code spreads over several records."""

from __future__ import annotations

from claude_signals.base import clock
from claude_signals.transcripts.events import HookRun

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.transcripts.records import Attachment, Record

_BLOCKED = "hook_blocking_error"
_FAILED = "hook_non_blocking_error"
_ASYNC = "async_hook_response"
ATTACHMENTS = ("hook_success", "hook_cancelled", _BLOCKED, _FAILED, _ASYNC)


class HookRuns:
    """A run that printed or failed has an attachment. A summary then lists every Stop hook."""

    def __init__(self, runs: list[HookRun]) -> None:
        self._runs = runs
        self._batches: dict[tuple[object, str], list[HookRun]] = {}
        self._blamed: set[int] = set()  # Batches in which a run has owned up to an error.

    def take_attachment(self, attachment: Attachment, uuid: str, time: float) -> None:
        kind = attachment.type
        error = attachment.blockingError
        command = error.get("command") if isinstance(error, dict) else attachment.command
        run = self._add(attachment.toolUseID, str(attachment.hookEvent), command, uuid, time)
        run.seconds = clock.from_milliseconds(attachment.durationMs)
        run.timed_out = bool(attachment.timedOut)
        run.is_async = kind == _ASYNC
        run.blocked = kind == _BLOCKED
        run.printed = bool(attachment.stdout)
        if kind in (_BLOCKED, _FAILED):
            self._blamed.add(run.batch)

    def take_summary(self, record: Record, uuid: str, time: float) -> None:
        batch_id = record.toolUseID or uuid
        listed = record.hookInfos or ()
        attached = {run.command: run for run in self._batches.get((batch_id, "Stop"), ())}
        # Older versions time no hook, so only beside a timed one does no duration mean async.
        has_durations = any("durationMs" in entry for entry in listed)
        for entry in listed:
            command = entry.get("command")
            run = attached.pop(command, None) or self._add(batch_id, "Stop", command, uuid, time)
            if "durationMs" in entry:
                run.seconds = clock.from_milliseconds(entry["durationMs"])
            if record.preventedContinuation or (
                record.hookErrors and run.batch not in self._blamed
            ):
                run.blocked = True
            run.is_async = has_durations and run.seconds is None and not run.blocked

    def _add(
        self, batch_id: object, event: str, command: object, uuid: str, time: float
    ) -> HookRun:
        batch = self._batches.setdefault((batch_id or uuid, event), [])
        number = batch[0].batch if batch else len(self._batches)
        run = HookRun(uuid=uuid, time=time, event=event, command=str(command or ""), batch=number)
        batch.append(run)
        self._runs.append(run)
        return run
