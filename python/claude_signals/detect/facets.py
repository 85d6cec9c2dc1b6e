"""Plain figures about a session's main thread."""

from __future__ import annotations

import os
from collections.abc import Sequence
from fnmatch import fnmatch
from typing import Literal

from claude_signals.base import paths
from claude_signals.detect import abandon_signal
from claude_signals.detect.findings import Facets, Occurrence
from claude_signals.detect.timeline import Timeline
from claude_signals.transcripts import events
from claude_signals.transcripts.events import Header

_EXTENSIONS = {
    "python": "py pyi ipynb", "typescript": "ts tsx mts cts", "javascript": "js jsx mjs cjs",
    "go": "go", "rust": "rs", "java": "java", "kotlin": "kt kts", "scala": "scala", "ruby": "rb",
    "php": "php", "c": "c h", "cpp": "cc cpp cxx hpp", "csharp": "cs", "swift": "swift",
    "dart": "dart", "elixir": "ex exs", "haskell": "hs", "lua": "lua", "r": "r", "zig": "zig",
    "shell": "sh bash zsh bats", "powershell": "ps1", "sql": "sql", "html": "html htm",
    "css": "css scss sass less", "vue": "vue", "svelte": "svelte", "markdown": "md mdx",
    "json": "json", "yaml": "yaml yml", "toml": "toml", "terraform": "tf", "nix": "nix",
}  # fmt: skip
_LANGUAGES = {
    extension: language
    for language, extensions in _EXTENSIONS.items()
    for extension in extensions.split()
}


def language_of(path: str) -> str:
    return _LANGUAGES.get(path.rpartition(".")[2].lower(), "")


def is_ignored(path: str, ignore_paths: Sequence[str]) -> bool:
    """A name matches whole folders only: `build` leaves `rebuild` alone."""
    path = path.replace("\\", "/")
    for ignored in ignore_paths:
        if "*" in ignored:
            if fnmatch(path, os.path.expanduser(ignored)) or fnmatch(path, f"*/{ignored}"):
                return True
        elif ignored.startswith(("/", "~")):
            if paths.is_within(path, os.path.expanduser(ignored)):
                return True
        elif f"/{ignored.strip('/')}/" in f"/{path}/":
            return True
    return False


def facets_of(
    timeline: Timeline, header: Header, signals: list[Occurrence], ignore_paths: Sequence[str]
) -> Facets:
    kinds = [event.kind for _, event in timeline.main]
    calls = [call.event for call in timeline.threads[""]]
    touched = {call.target for call in calls if call.tool in events.FILE_TOOLS}
    relative = (path.removeprefix(header.cwd) for path in touched)
    languages = {language_of(path) for path in relative if not is_ignored(path, ignore_paths)}
    return Facets(
        languages=sorted(languages - {""}),
        tools_used=sorted({call.tool for call in calls}),
        tool_failure_rate=round(min(header.tool_errors / max(header.tool_calls, 1), 1.0), 3),
        session_duration_min=round((header.ended - header.started) / 60, 1),
        total_turns=sum(map(kinds.count, events.OPENS_A_TURN)),
        outcome=_outcome(timeline, signals),
        typed_prompts=kinds.count(events.PROMPT),
        tool_calls=header.tool_calls,
        tool_errors=header.tool_errors,
        compactions=kinds.count(events.COMPACTION),
        output_tokens=header.output_tokens,
    )


def _outcome(
    timeline: Timeline, signals: list[Occurrence]
) -> Literal["completed", "abandoned", "errored"]:
    if any(signal.type == abandon_signal.NAME for signal in signals):
        return "abandoned"
    for _, event in reversed(timeline.main):
        if event.kind == events.END and "error" in event.target:
            return "errored"
        if event.kind == events.API_ERROR and event.status == events.ERROR:
            return "errored"
        if event.kind in (events.REPLY, events.TOOL):
            break
    return "completed"
