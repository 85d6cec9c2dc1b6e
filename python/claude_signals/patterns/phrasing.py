"""Put a pattern into words. They hold commands and counts, and nothing that a tool printed."""

from __future__ import annotations

import os

from claude_signals.base.text import code_span
from claude_signals.detect.findings import DIRECTORY
from claude_signals.patterns.pattern import Pattern
from claude_signals.shell import messages

_OF_ANY_COMMAND = {
    messages.GLOB: "An unquoted pattern that matches no file stops the shell",
    messages.NO_SHELL: "The shell fails to start, whatever the command",
}
_INSTRUCTIONS = "<instructions>"
_THINGS = {"Skill": "skill", "SlashCommand": "command", "Task": "agent", "Agent": "agent"}

# Signal: (description, likely cause, what to do).
_SIGNALS = {
    "rephrase_storm": (
        "You have to repeat a request several times",
        "Claude lacks context that you take for granted.",
        "Put what you keep repeating into <instructions>.",
    ),
    "tool_failure_cascade": (
        "{subject} calls fail several times in a row",
        "Claude guesses at how things are run here.",
        "Write the commands that work into <instructions>.",
    ),
    "context_churn": (
        "Sessions are compacted again and again",
        "Long sessions or large outputs fill the context.",
        "Split the work into smaller sessions, and give wide searches to subagents.",
    ),
    "permission_friction": (
        "{subject} is refused and tried again",
        "Claude does not know that this is unwanted here, or a permission is missing.",
        "Allow it in the project's permissions, or say in <instructions> what to do instead.",
    ),
    "abandon_signal": (
        "Sessions end right after {subject} fails",
        "The failure blocks the work, and no way round it is known.",
        "Run the command yourself and mend what stops it.",
    ),
    "long_stall": (
        "Claude is slow to make its first call",
        "A slow hook, MCP server or connection, or a very large context.",
        "Check your hooks and MCP servers, and compact sooner.",
    ),
    "retry_loop": (
        "{subject} is run again and again with the same failure",
        "The failure's message does not lead Claude to its cause.",
        "Say in <instructions> how to diagnose this command's failures.",
    ),
    "user_correction": (
        "You have to correct Claude",
        "Work is handed over untried, or expectations are not written down.",
        "Read the corrections, and turn what they share into a lesson or a check.",
    ),
    "api_error": (
        "API errors interrupt the work",
        "Overload, a usage limit, a login that expired or a dropped connection.",
        "Set `recovery.auto_resume` to go on by itself after passing errors.",
    ),
}


def put_into_words(pattern: Pattern, instructions: str) -> None:
    """`instructions` is the name of the project's instructions file."""
    if pattern.is_error:
        words = _error_description(pattern), _error_cause(pattern), _error_fix(pattern)
    else:
        description, cause, fix = _SIGNALS[pattern.signal]
        words = description.format(subject=code_span(pattern.subject, 60)), cause, fix
    pattern.description, pattern.root_cause_hypothesis, fix = words
    pattern.suggested_fix = fix.replace(_INSTRUCTIONS, instructions)


def _error_description(pattern: Pattern) -> str:
    """Some errors are about no command in particular, and one example would mislead."""
    command = pattern.remedy.failed if pattern.remedy else pattern.command
    first = pattern.occurrences[0]
    if pattern.subject == messages.NO_SUCH_DIRECTORY:
        return "`cd` fails, because its path is wrong from where the last command left the shell"
    if pattern.subject.startswith("read-only variable") and "=" in first.word:
        return (
            f"{code_span(first.word.partition('=')[0], 40)} is a read-only variable in this shell"
        )
    if pattern.kind in _OF_ANY_COMMAND:
        return _OF_ANY_COMMAND[pattern.kind]
    if pattern.kind == messages.MISSING_TOOL:
        tool, _, name = command.partition(" ")
        thing = _THINGS.get(tool)
        return f"There is no {thing or 'tool'} {code_span(name if thing else tool, 70)}"
    if pattern.kind == messages.OTHER:
        return f"{code_span(command, 90)} keeps failing with the same error"
    if pattern.remedy and pattern.remedy.key == DIRECTORY:
        return f"{code_span(command, 90)} fails when the shell was left in another directory"
    reason = messages.MEANINGS[pattern.kind]
    if pattern.kind == messages.MISSING_PROGRAM and first.word:
        reason = f"{code_span(first.word, 40)} is not on PATH"
    elif pattern.kind == messages.BAD_ARGUMENTS and first.word.startswith("-"):
        # The other arguments are incidental.
        command = f"{first.signature.partition(' -')[0]} {first.word}"
    return f"{code_span(command, 90)} fails: {reason}"


def _error_cause(pattern: Pattern) -> str:
    if pattern.causes:
        return f"{pattern.causes[0]} names the failing command."
    if not os.path.isdir(pattern.project):
        return "Not known: the project's folder is not here, so its instructions were not searched."
    return "No instruction or script in the project names the command now."


def _error_fix(pattern: Pattern) -> str:
    remedy = pattern.safe_remedy
    if pattern.causes:
        what = remedy.change if remedy else "replace the command with one that works here"
        return f"Edit {pattern.causes[0]}: {what}."
    if remedy:
        return f"Say in <instructions> to {remedy.change}."
    if pattern.remedy:
        return "What got past it is not known to be safe. Mend the cause instead."
    return "No remedy is known. Mend the command, or say in <instructions> what to use instead."
