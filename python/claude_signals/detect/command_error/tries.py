"""One step of a command line, in its surroundings."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from claude_signals.base.text import code_span
from claude_signals.detect.findings import Change, Remedy
from claude_signals.detect.similarity import similarity
from claude_signals.shell import syntax
from claude_signals.shell.syntax import Step

ALIKE = 0.6
_LONGEST_QUOTE = 160


class CommandTry:
    def __init__(
        self,
        steps: tuple[Step, ...],
        step: Step,
        directory: str,
        command: str = "",
        meanwhile: Sequence[str] = (),
        was_edited: bool = False,
    ) -> None:
        """`meanwhile` holds the command lines that changed things since the error, as they ran."""
        self.command = command
        self.started_in = directory
        self.steps = steps
        self.texts = {one.text for one in steps}
        self.step = step
        self.directory = directory
        self.meanwhile = meanwhile
        self.was_edited = was_edited
        self.moves: list[str] = []
        self.preparations: list[str] = []
        before = steps[: steps.index(step) if step in steps else 0]
        self.earlier = [one for one in before if one.subshell in (0, step.subshell)]
        for earlier in self.earlier:
            if earlier.words[0] in ("cd", "pushd") and len(earlier.words) > 1:
                self.directory = os.path.normpath(os.path.join(self.directory, earlier.words[1]))
                self.moves = [syntax.brief(earlier.written)]
            elif earlier.words[0] in syntax.PREPARATIONS:
                self.preparations.append(earlier.text)
        start = 0
        while start < len(step.words) - 1 and syntax.is_assignment(step.words[start]):
            start += 1
        self.variables = step.written[:start]
        self.words = step.words[start:]
        self.written = step.written[start:]
        self.program = step.program
        self.flags = [word for word in self.words[1:] if word.startswith("-")]
        self.operands = [word for word in self.words[1:] if not word.startswith("-")]
        self.text = syntax.brief(step.written)

    def is_akin_to_work(self, step: Step) -> bool:
        """Could that step be another try at this one, or else real work?"""
        return step.words[0] == self.words[0] != "cd" or not syntax.only_shows(step)

    def mended_by(self, new: CommandTry, change: str, kind: Change, key: str = "") -> Remedy:
        return Remedy(self.text, new.text, change, kind, key or kind)


def can_be_quoted(command: str) -> bool:
    """Whether a lesson can hold the command line whole, as it ran."""
    return len(command) <= _LONGEST_QUOTE and "\n" not in command and "…" not in command


def without_pager(command: str) -> str:
    return re.sub(r"(?: 2>&1)? \| (?:head|tail)(?: -n)?(?: -?\d+)?$", "", command)


def likeness(old: list[str], new: list[str]) -> float:
    return similarity(" ".join(old), " ".join(new))


def span(*words: str) -> str:
    return code_span(syntax.brief(list(words), 80))
