"""Have a slow hook run in the background, in each settings file that registers it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from claude_signals.actions.cures.draft import Draft, Unavailable
from claude_signals.actions.cures.steps import Place, Setting, hash_of
from claude_signals.base import paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.redaction import redact

# A hook of any other event may stand guard over a call or a prompt, and must be waited for.
_EVENTS = (
    "Stop", "SubagentStop", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "SessionStart",
    "Notification",
)  # fmt: skip


def make(draft: Draft, values: dict[str, str]) -> list[str]:
    event = values["event"]
    if event not in _EVENTS:
        raise Unavailable(f"a {event} hook must be able to refuse")
    unreadable = None
    for path in draft.settings_files:
        try:
            for place in list(_waited_for(draft, path, event, values["command"])):
                draft.set(place, "async", True)
        except SignalsError as error:
            unreadable = unreadable or error
    if not draft.steps:
        raise unreadable or Unavailable("no settings file has that hook, or it is asynchronous")
    commands = {one.place.hook for one in draft.steps if isinstance(one, Setting)}
    if len(commands) > 1:
        raise Unavailable("the transcripts do not show which of several hooks it is")
    _, shared, personal = draft.settings_files
    reach = {
        shared: "The hook is in the repository's settings. Once committed, this holds for all.",
        personal: f"The hook is in {paths.abbreviate(personal)}, so this holds in every project.",
    }
    return [
        "The hook can no longer block, and Claude goes on while it runs. What it says reaches"
        " Claude later, and is not shown to you.",
        "Its timeout is not enforced, and under `claude -p` it may not get to finish.",
        *(words for path, words in reach.items() if any(one.path == path for one in draft.steps)),
    ]


def _waited_for(draft: Draft, path: str, event: str, recorded: str) -> Iterator[Place]:
    seen: Counter[str] = Counter()
    for group in _objects(draft.setting_in(path, "hooks", event)):
        for hook in _objects(group.get("hooks")):
            command = hash_of(str(hook.get("command")))
            is_waited_for = not (hook.get("async") or hook.get("asyncRewake"))
            names = (hook.get("command"), hook.get("statusMessage"))
            is_meant = any(isinstance(one, str) and _is_named(one, recorded) for one in names)
            if hook.get("type") == "command" and is_waited_for and is_meant:
                yield Place(path, ("hooks", event), command, seen[command])
            seen[command] += 1


def _objects(value: object) -> list[dict[str, object]]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def _is_named(written: str, recorded: str) -> bool:
    """Whether it is what was kept of a transcript's record: masked, and perhaps cut short."""
    written, recorded = (" ".join(redact(one).split()) for one in (written, recorded))
    return written.startswith(recorded[:-1]) if recorded.endswith("…") else written == recorded
