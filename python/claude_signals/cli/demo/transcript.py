"""Write made-up sessions in Claude Code's transcript format."""

from __future__ import annotations

import json
import os
import re
import uuid
from typing import Any

from claude_signals.base import clock, files

_STEP = 2  # Seconds from one record to the next.
_REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."


class Transcript:
    """Each method appends records, moves the clock on and returns the transcript."""

    def __init__(self, cwd: str, start: float, session_id: str = "", **fields: object) -> None:
        self.cwd = cwd
        self.now = start
        self.session_id = session_id or str(uuid.uuid4())
        self.records: list[dict[str, Any]] = []
        self._fields = {"isSidechain": False, "version": "2.1.358", "entrypoint": "cli", **fields}
        self._usage: dict[str, object] = {"input_tokens": 0}

    def add(self, kind: str, **fields: object) -> Transcript:
        self.now += _STEP
        record = {
            "parentUuid": self.records[-1]["uuid"] if self.records else None,
            "type": kind,
            "uuid": str(uuid.uuid4()),
            "timestamp": clock.utc(self.now),
            "cwd": self.cwd,
            "sessionId": self.session_id,
        }
        self.records.append({**record, **self._fields, **fields})
        return self

    def wait(self, seconds: float) -> Transcript:
        self.now += seconds
        return self

    def prompt(self, text: object, **fields: object) -> Transcript:
        return self.add("user", message={"role": "user", "content": text}, **fields)

    def rewind(self, text: str, turns: int = 1) -> Transcript:
        """Take back the latest turns, and type this in their place."""
        typed = [one for one in self.records if _is_typed(one)]
        return self.prompt(text, parentUuid=typed[-turns]["parentUuid"])

    def slash(self, name: str, arguments: str = "") -> Transcript:
        return self.prompt(
            f"<command-name>/{name}</command-name>\n<command-args>{arguments}</command-args>"
        )

    def assistant(self, *blocks: object, tokens: int = 100, **fields: object) -> Transcript:
        message = {
            "id": f"msg_{uuid.uuid4().hex}",
            "role": "assistant",
            "content": list(blocks),
            "usage": {**self._usage, "output_tokens": tokens},
        }
        return self.add("assistant", message=message, **fields)

    def reply(self, text: str, tokens: int = 100) -> Transcript:
        return self.assistant({"type": "text", "text": text}, tokens=tokens)

    def tool(
        self, name: str, tool_input: object, output: str = "", error: bool = False, **fields: object
    ) -> Transcript:
        return self._result(self._call(name, tool_input), output, error, **fields)

    def _call(self, name: str, tool_input: object) -> str:
        call_id = f"toolu_{uuid.uuid4().hex}"
        self.assistant({"type": "tool_use", "id": call_id, "name": name, "input": tool_input})
        return call_id

    def _result(self, call_id: str, output: str, error: bool, **fields: object) -> Transcript:
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        return self.prompt([{**result, "is_error": error}], **fields)

    def bash(self, command: str, output: str = "", exit_code: int = 0) -> Transcript:
        output = f"Exit code {exit_code}\n{output}" if exit_code else output
        return self.tool("Bash", {"command": command}, output, error=exit_code != 0)

    def edit(self, path: str, old: str = "before", new: str = "after") -> Transcript:
        change = {"file_path": os.path.join(self.cwd, path), "old_string": old, "new_string": new}
        return self.tool("Edit", change, "The file has been updated.")

    def rejected(self, command: str, reason: str = "") -> Transcript:
        text = f"{_REFUSAL} To tell you how to proceed, the user said:\n{reason}"
        return self.tool("Bash", {"command": command}, text if reason else _REFUSAL, error=True)

    def approved(self, command: str, seconds: float, output: str = "") -> Transcript:
        """Add a command that ran after the person had left its permission prompt open so long."""
        call_id = self._call("Bash", {"command": command})
        self.wait(seconds - _STEP).add("call-started", toolUseId=call_id)
        decision = {"decision": "accept", "source": "user_temporary"}
        return self._result(call_id, output, False, permissionDecision=decision)

    def turn_took(self, seconds: float) -> Transcript:
        """End a turn of so much work. The rest of the time since its prompt was spent waiting."""
        return self.add("system", subtype="turn_duration", durationMs=seconds * 1000)

    def stop_hooks(self, seconds: dict[str, float | None], blocked: str = "") -> Transcript:
        """Stop hooks by command. None is an asynchronous one; `blocked` names one that did."""
        batch = str(uuid.uuid4())
        if blocked:
            error = {"blockingError": "Not yet.", "command": blocked}
            self._hook("hook_blocking_error", "Stop", batch, blockingError=error)
        runs = [
            {"command": command} if took is None else {"command": command, "durationMs": took * 1e3}
            for command, took in seconds.items()
        ]
        errors = ["Not yet."] if blocked else []
        return self.add(
            "system",
            subtype="stop_hook_summary",
            toolUseID=batch,
            hookInfos=runs,
            hookErrors=errors,
        )

    def hook(self, event: str, command: str, seconds: float, timed_out: bool = False) -> Transcript:
        """Add a hook of another event, which is recorded only if it printed or timed out."""
        kind = "hook_cancelled" if timed_out else "hook_success"
        end = {"timedOut": True} if timed_out else {"stdout": "Done.", "exitCode": 0}
        batch = str(uuid.uuid4())
        return self._hook(kind, event, batch, command=command, durationMs=seconds * 1000, **end)

    def _hook(self, kind: str, event: str, batch: str, **fields: object) -> Transcript:
        attachment = {"type": kind, "hookEvent": event, "toolUseID": batch, **fields}
        return self.add("attachment", attachment=attachment)

    def usage(
        self, input: int = 0, cache_read: int = 0, cache_write: int = 0, cache_write_1h: int = 0
    ) -> Transcript:
        """Set what each request from now on is sent, in tokens."""
        self._usage = {
            "input_tokens": input,
            "cache_read_input_tokens": cache_read,
            "cache_creation_input_tokens": cache_write + cache_write_1h,
            "cache_creation": {"ephemeral_1h_input_tokens": cache_write_1h},
        }
        return self

    def compaction(self) -> Transcript:
        return self.add("system", subtype="compact_boundary", compactMetadata={"trigger": "auto"})

    def api_error(self, text: str = "API Error: 529", kind: str = "server_error") -> Transcript:
        block = {"type": "text", "text": text}
        return self.assistant(block, tokens=0, isApiErrorMessage=True, error=kind)

    def save(self, claude_dir: str) -> str:
        """Write it where Claude Code would, and return the path."""
        folder = os.path.join(claude_dir, "projects", re.sub(r"[^A-Za-z0-9]", "-", self.cwd))
        path = os.path.join(folder, f"{self.session_id}.jsonl")
        if agent := self._fields.get("agentId"):
            path = os.path.join(folder, self.session_id, "subagents", f"agent-{agent}.jsonl")
        lines = (json.dumps(record, separators=(",", ":")) + "\n" for record in self.records)
        files.write_atomic(path, "".join(lines))
        return path


def _is_typed(record: dict[str, Any]) -> bool:
    return record["type"] == "user" and isinstance(record["message"]["content"], str)
