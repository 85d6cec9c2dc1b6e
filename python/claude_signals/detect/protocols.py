"""Split a session into runs: the work under one slash command or skill, and all the rest."""

from __future__ import annotations

from functools import cache

from claude_signals.base.install import versions
from claude_signals.transcripts import events

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import TypedDict

    from claude_signals.transcripts.events import Event

    class SplitterState(TypedDict, total=False):
        run: tuple[str, str]  # The uuid that began it, and its protocol.
        typed: tuple[str, str]  # The same, of a command that Claude has not answered yet.
        time: float
        has_changed: bool


SESSION = "session"  # The protocol of whatever is done outside a command or skill.

# Earlier versions often logged a message's usage before it had finished streaming.
_RELIABLE_FROM = "2.1.110"
_LONGEST_NAME = 80
_LONGEST_PAUSE = 1800
# Claude answers no built-in command, but these are also typed while it works or before a resume.
_BUILT_IN = frozenset((
    "clear", "compact", "config", "context", "copy", "cost", "effort", "exit", "login", "model",
    "permissions", "rename", "resume", "status", "usage",
))  # fmt: skip


class Splitter:
    """Feed it events in order. Everything is kept in `state`, which can be saved as JSON.

    A command's run lasts until the next command. Once it has changed something, the person's
    next prompt ends it too; before that, one within half an hour is taken for an answer.
    """

    def __init__(self, state: SplitterState | None = None) -> None:
        self._state = state = {} if state is None else state
        # An earlier release may have saved one of our commands, or a name's long spelling.
        self._keep(*state.get("run", ("", SESSION)))

    def run_of(self, event: Event) -> tuple[str, str]:
        """Return the uuid that began the event's run (empty outside one), and its protocol."""
        if not event.agent:
            self._advance(event)
        self._state["time"] = event.time
        began, protocol = self._state["run"]
        if began and event.kind == events.TOOL and _changes_something(event):
            self._state["has_changed"] = True
        return began, protocol

    def _advance(self, event: Event) -> None:
        state = self._state
        typed = state.pop("typed", None)
        if event.kind == events.COMMAND:
            if event.target not in _BUILT_IN and not is_ours(event.target):
                state["typed"] = (event.uuid or str(event.time), event.target)
        elif event.kind in (events.PROMPT, events.PLAN):
            if state.get("has_changed") or event.time - state.get("time", 0) > _LONGEST_PAUSE:
                self._begin("", SESSION)
        elif typed and event.kind in events.BY_CLAUDE:
            self._begin(*typed)
        elif event.tool == "Skill" and event.status == events.OK and not state["run"][0]:
            self._begin(event.uuid or str(event.time), event.target)

    def _begin(self, uuid: str, name: str) -> None:
        self._keep(uuid, name)
        self._state["has_changed"] = False

    def _keep(self, uuid: str, name: str) -> None:
        self._state["run"] = ("", SESSION) if is_ours(name) else (uuid, protocol_of(name))


def is_ours(command: str) -> bool:
    """Return whether it is one of Signals' own slash commands, which begin and end no run."""
    return command.lstrip("/").startswith("signals:")


def protocol_of(command: str) -> str:
    """Return the one name for a command's runs: `/review:review` is also typed `/review`."""
    name = command.lstrip("/")
    plugin, _, short = name.partition(":")
    return (short if short == plugin else name)[:_LONGEST_NAME] or SESSION


def by_protocol(budgets: Mapping[str, float]) -> dict[str, float]:
    """Return budgets under their protocols' names. Of two spellings, the short one counts."""
    long_first = sorted(budgets, key=len, reverse=True)
    return {protocol_of(command): budgets[command] for command in long_first}


def _changes_something(event: Event) -> bool:
    if event.status != events.OK:
        return False
    return event.tool in events.EDIT_TOOLS or (event.is_shell and "git commit" in event.target)


@cache
def counts_are_reliable(version: str) -> bool:
    """Whether this version of Claude Code logs true token counts. An unknown one is trusted."""
    return not versions.is_older(version, _RELIABLE_FROM)
