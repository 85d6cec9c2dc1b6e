"""What a hook is given, and the shape of its reply."""

from __future__ import annotations

import os
import time
from functools import cached_property

from claude_signals.base import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LONGEST_WAIT = 0.9


class HookCall:
    def __init__(self, payload: dict[str, Any]) -> None:
        self.payload = payload
        self.event = str(payload.get("hook_event_name") or "")
        self.session_id = str(payload.get("session_id") or "")
        self.agent = str(payload.get("agent_id") or "")
        self.transcript = str(payload.get("transcript_path") or "")
        self.cwd = str(payload.get("cwd") or os.getcwd())

    @property
    def headless(self) -> bool:
        entrypoint = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "")
        return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0" or entrypoint.startswith("sdk")

    @cached_property
    def project(self) -> str:
        from claude_signals.base.projects import project_of

        return project_of(os.environ.get("CLAUDE_PROJECT_DIR") or self.cwd)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """As last published; the defaults until then. Also turns on the person's redaction."""
        from claude_signals import __version__
        from claude_signals.base import redaction

        published = self._published_settings()
        values: dict[str, Any] = published.get("values", {})
        if published.get("version") != __version__ or not published.get("only_quieter"):
            values = _brought_up_to_date(values)
        redaction.use_personal_patterns(values["redaction.patterns"])
        return values

    def _published_settings(self) -> dict[str, Any]:
        from claude_signals.base.exchange import snapshot

        return snapshot.read("settings", self.project) or snapshot.read("settings")

    def settings_are_stale(self) -> bool:
        """A config file changed since the settings were published, or they never were."""
        from claude_signals.base.exchange import snapshot

        stamps = snapshot.config_stamps(self.project)
        return self._published_settings().get("stamps") != (stamps if stamps[-1] else stamps[:-1])

    def snapshot_is_stale(self) -> bool:
        """The settings are, a lesson was edited, or a session has just ended here."""
        from claude_signals.base.exchange import snapshot, wakeup

        if self.settings_are_stale() or wakeup.is_awaited(self.project):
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

    def is_excluded(self) -> bool:
        # Few people exclude anything, and the rest should not pay for importing `snapshot`.
        if not os.path.exists(paths.data_dir("snapshots", "global", "excluded.json")):
            return False
        from claude_signals.base.exchange import snapshot

        return snapshot.is_excluded(self.project, self.cwd)

    def opted_out(self, hook: str) -> bool:
        """The shim looks in the session's folder. This covers worktrees and subfolders too."""
        marker = os.path.join(".claude", f"signals.no-{hook}")
        return any(os.path.exists(os.path.join(top, marker)) for top in (self.project, self.cwd))

    def record(self, kind: str, subject: str = "", **data: object) -> None:
        from claude_signals.base.exchange import journal

        journal.append(self.session_id, kind, subject, self.project, **data)

    def masked(self, reply: dict[str, Any]) -> dict[str, Any]:
        """What it was made from may have been stored under older rules."""
        from claude_signals.base import redaction

        redaction.use_personal_patterns(self.settings["redaction.patterns"])
        return dict(redaction.redact_all(reply))

    def note_what_was_told(self, reply: dict[str, Any]) -> None:
        """So that `signals status` can show the person every word."""
        from claude_signals.base.exchange import journal

        output = reply.get("hookSpecificOutput", {})
        if text := output.get("additionalContext") or output.get("permissionDecisionReason"):
            journal.append_told(self.session_id, self.event, self.agent, text)

    def reply(self, to_claude: str = "", to_person: str = "") -> dict[str, Any]:
        reply: dict[str, Any] = {}
        if to_claude:
            output = {"hookEventName": self.event, "additionalContext": to_claude}
            reply["hookSpecificOutput"] = output
        if to_person:
            reply["systemMessage"] = to_person
        return reply


def _brought_up_to_date(values: dict[str, Any]) -> dict[str, Any]:
    """Another release published them: it had other keys, and may have let a project be louder."""
    from claude_signals.base.exchange import snapshot
    from claude_signals.base.settings.table import SETTINGS, defaults

    personal = {**defaults(), **snapshot.read("settings").get("values", {})}
    quieter = {
        key: value
        for key, value in values.items()
        if key in SETTINGS and not SETTINGS[key].is_louder(value, personal[key])
    }
    return {**personal, **quieter}
