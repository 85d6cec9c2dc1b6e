"""Choose the lessons that a session or a subagent starts with. Standard library only."""

from __future__ import annotations

import os

from claude_signals.base import projects
from claude_signals.base.instructions import file_in_force
from claude_signals.lessons.delivery import budget, context
from claude_signals.shell import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall
    from claude_signals.lessons.delivery.context import Entry

HEADING = "## Signals"
HOST_LIMIT = 9900  # Claude Code shows only a preview of more than 10,000 characters.
_INTRODUCTION = "Lessons from earlier sessions in this project:"
_SHORT = 1300  # Under 400 tokens. Only what a person wrote may make a briefing longer.
_RECENT_BYTES = 64 * 1024
_AGENTS_WITHOUT_INSTRUCTIONS = ("Explore", "Plan")


def briefing(call: HookCall, channel: str, room: int = HOST_LIMIT) -> str:
    entries = context.published(call, "briefing")
    limit = min(room, budget.in_bytes(call))
    lines = [HEADING, _INTRODUCTION]
    used = len(HEADING) + len(_INTRODUCTION) + 1
    used_by_learned = 0
    instructions = _instructions(call) if entries else ""
    for entry in _most_relevant_first(call, entries):
        line = f"- {entry['text']}"
        # Other scripts take about a token for each character, as their bytes suggest.
        size = len(line.encode()) + 1
        learned = 0 if entry["is_personal"] else size
        if used + size > limit or used_by_learned + learned > _SHORT:
            continue
        if "rests_on" in entry and disk.has_changed(entry["rests_on"]):
            continue  # It no longer holds, and the next scan will retire it.
        used += size  # Also if it was said before, so that a resume brings no second helping.
        used_by_learned += learned
        if context.first_time(call, entry["text"]):
            context.record(call, entry, channel)
            if f"{line} <!--" not in instructions:  # Once it is codified, Claude reads it there.
                lines.append(line)
    return "\n".join(lines) if lines[2:] else ""


def _instructions(call: HookCall) -> str:
    if call.payload.get("agent_type") in _AGENTS_WITHOUT_INSTRUCTIONS:
        return ""
    checkout = projects.checkout_of(call.cwd) or call.project
    return _end_of(os.path.join(checkout, file_in_force(checkout)))


def _most_relevant_first(call: HookCall, entries: list[Entry]) -> list[Entry]:
    if not entries:
        return []
    role = str(call.payload.get("agent_type") or "").lower()
    phase = _phase(role, call.payload.get("permission_mode"))
    recent = _end_of(call.transcript)
    folder = os.path.relpath(os.path.realpath(call.cwd), call.project)
    topics = {phase, *_words(role), *_words(folder), *_words(_branch(call))}

    def relevance(entry: Entry) -> float:
        has_topic = any(tag.lower() in topics for tag in entry["tags"])
        has_file = any(path in recent or path.startswith(folder + "/") for path in entry["files"])
        has_phase = entry["phase"] == phase
        return entry["weight"] + 2 * has_topic + 3 * has_file + 2 * has_phase

    # A session goes through every phase. A subagent has one.
    fitting = [one for one in entries if not call.agent or one["phase"] in ("", phase)]
    return sorted(fitting, key=relevance, reverse=True)


def _phase(role: str, permission_mode: object) -> str:
    if "review" in role:
        return "review"
    is_planning = permission_mode == "plan" or "plan" in role or "explore" in role
    return "plan" if is_planning else "implement"


def _words(text: str) -> list[str]:
    return "".join(c if c.isalnum() else " " for c in text.lower()).split()


def _branch(call: HookCall) -> str:
    checkout = projects.checkout_of(call.cwd) or call.project
    # In a worktree, .git is a file that names the folder with its HEAD.
    git_dir = _end_of(os.path.join(checkout, ".git")).removeprefix("gitdir: ").strip() or ".git"
    return _end_of(os.path.join(checkout, git_dir, "HEAD")).rpartition("refs/heads/")[2]


def _end_of(path: str) -> str:
    return context.end_of(path, _RECENT_BYTES).decode("utf-8", "replace")
