"""What a hook is given, and the shape of its reply."""

from __future__ import annotations

import json
import os
import time
from functools import cached_property

from claude_signals.base import paths, redaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Payload = dict[str, Any]  # As Claude Code sent it. No key can be relied on.
    Reply = dict[str, Any]  # As Claude Code reads it.
    Settings = dict[str, Any]  # By the keys of `settings.table`.

_LONGEST_WAIT = 0.9
_STOP_TAKES_CONTEXT_FROM = "2.1.163"


def read_payload() -> Any:
    """Return the JSON on stdin without waiting for its end: a host may be slow to close it."""
    data = bytearray()
    while chunk := os.read(0, 1 << 20):
        data += chunk
        if chunk.rstrip().endswith(b"}"):
            try:
                return json.loads(data.decode("utf-8", "replace"))
            except ValueError:
                continue
    return json.loads(data.decode("utf-8", "replace"))


class HookCall:
    """One call of a hook. From its creation on, this process masks the person's patterns too."""

    def __init__(self, payload: Payload) -> None:
        self.payload = payload
        self.event = str(payload.get("hook_event_name") or "")
        self.session_id = str(payload.get("session_id") or "")
        self.agent = str(payload.get("agent_id") or "")
        self.transcript = str(payload.get("transcript_path") or "")
        self.cwd = str(payload.get("cwd") or os.getcwd())
        self.version = ""  # Of Claude Code, once a hook has read it in the transcript.
        redaction.take_personal_patterns_from(lambda: self.settings["redaction.patterns"])

    @property
    def headless(self) -> bool:
        entrypoint = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "")
        return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0" or entrypoint.startswith("sdk")

    def host_is_older(self, than: str) -> bool:
        """Whether the transcript or the environment shows a Claude Code before that version."""
        from claude_signals.base.install import versions

        known = (self.version, versions.of_running_claude_code())
        return any(versions.is_older(version, than) for version in known)

    @cached_property
    def project(self) -> str:
        from claude_signals.base.projects import project_of

        return project_of(os.environ.get("CLAUDE_PROJECT_DIR") or self.cwd)

    @cached_property
    def settings(self) -> Settings:
        """The settings as last published; the defaults until then."""
        from claude_signals import __version__

        published = self._published_settings()
        values: Settings = published.get("values", {})
        if published.get("version") != __version__ or not published.get("only_quieter"):
            values = _brought_up_to_date(values)
        return values

    def _published_settings(self) -> dict[str, Any]:
        from claude_signals.base.exchange import snapshot

        return snapshot.read("settings", self.project) or snapshot.read("settings")

    def settings_are_stale(self) -> bool:
        """Whether a config file changed since the settings were published, or they never were."""
        from claude_signals.base.exchange import snapshot

        stamps = snapshot.config_stamps(self.project)
        return self._published_settings().get("stamps") != (stamps if stamps[-1] else stamps[:-1])

    def snapshot_is_stale(self) -> bool:
        """Whether settings, a lesson or news changed, or a session just ended here."""
        from claude_signals.base.exchange import announcements, snapshot, wakeup

        if self.settings_are_stale() or wakeup.is_awaited(self.project):
            return True
        if self.event == "SessionStart" and announcements.is_in_doubt(self.project):
            return True
        return any(
            snapshot.read("lessons", project).get("stamp", "") != snapshot.lessons_stamp(project)
            for project in (self.project, "")
        )

    def wait_for_snapshot(self) -> None:
        """Have the worker scan, and wait for it less than a second."""
        from claude_signals.base.exchange import wakeup

        wakeup.request_scan(project=self.project)
        deadline = time.monotonic() + _LONGEST_WAIT
        while self.snapshot_is_stale() and time.monotonic() < deadline:
            time.sleep(0.02)
        vars(self).pop("settings", None)  # They may have been read before.

    def is_excluded(self) -> bool:
        # Few people exclude anything, and the rest should not pay for importing `snapshot`.
        if not os.path.exists(paths.data_dir("snapshots", "global", "excluded.json")):
            return False
        from claude_signals.base.exchange import snapshot

        return snapshot.is_excluded(self.project, self.cwd)

    def opted_out(self, hook: str) -> bool:
        """Whether the project or this folder turns the hook off. The shim sees only one."""
        marker = os.path.join(".claude", f"signals.no-{hook}")
        return any(os.path.exists(os.path.join(top, marker)) for top in (self.project, self.cwd))

    def record(self, kind: str, subject: str = "", **data: object) -> None:
        from claude_signals.base.exchange import journal

        journal.append(self.session_id, kind, subject, self.project, **data)

    def masked(self, reply: Reply) -> Reply:
        """The reply, masked: what it was made from may have been stored under older rules."""
        return dict(redaction.redact_all(reply))

    def note_what_was_told(self, reply: Reply) -> None:
        """Keep what Claude was told, so that `signals status` can show the person every word."""
        from claude_signals.base.exchange import journal

        output = reply.get("hookSpecificOutput", {})
        reason = output.get("permissionDecisionReason") or reply.get("reason")
        if text := output.get("additionalContext") or reason:
            journal.append_told(self.session_id, self.event, self.agent, text)

    def reply(self, to_claude: str = "", to_person: str = "") -> Reply:
        """The masked reply that says these things; empty when there is nothing to say."""
        reply: Reply = {}
        if to_claude and self.event == "Stop" and self.host_is_older(_STOP_TAKES_CONTEXT_FROM):
            reply = {"decision": "block", "reason": redaction.redact(to_claude)}
        elif to_claude:
            output = {"hookEventName": self.event, "additionalContext": redaction.redact(to_claude)}
            reply["hookSpecificOutput"] = output
        if to_person:
            reply["systemMessage"] = redaction.redact(to_person)
        return reply


def _brought_up_to_date(values: Settings) -> Settings:
    """Another release's settings, with today's keys and no project louder than the person."""
    from claude_signals.base.exchange import snapshot
    from claude_signals.base.settings.table import SETTINGS, defaults

    personal = {**defaults(), **snapshot.read("settings").get("values", {})}
    quieter = {
        key: value
        for key, value in values.items()
        if key in SETTINGS and not SETTINGS[key].is_louder(value, personal[key])
    }
    return {**personal, **quieter}
