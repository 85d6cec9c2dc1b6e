"""Describe a recurring error. What Claude is told has commands, and nothing that a tool printed."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from claude_signals.base.exchange.shell_setup import PROGRAM_FOLDERS
from claude_signals.base.text import code_span
from claude_signals.detect.causes import Cause
from claude_signals.detect.command_error import expiry, grouping, remedies
from claude_signals.detect.command_error.changes import ENVIRONMENT
from claude_signals.detect.command_error.guards import guard_of
from claude_signals.detect.command_error.state import REMEDY_FAILS, Basis, replay
from claude_signals.detect.findings import Occurrence, Remedy
from claude_signals.detect.kind import (
    SESSIONS_TO_RECUR,
    Advice,
    AtStart,
    Cure,
    Description,
    OnError,
    Recurrence,
    Status,
    by_subject,
    most_common,
)
from claude_signals.shell import messages, programs, syntax
from claude_signals.shell.command_errors import HOOK_REFUSES, SET_UP
from claude_signals.shell.known import table
from claude_signals.shell.known.advice import words_for
from claude_signals.shell.names import without_wordy_code

_OF_ANY_COMMAND = {
    messages.GLOB: "An unquoted pattern that matches no file stops the shell",
    messages.NO_SHELL: "The shell fails to start, whatever the command",
}
_THINGS = {"Skill": "skill", "SlashCommand": "command", "Task": "agent", "Agent": "agent"}
_OF_ITS_OWN_ACCORD = (messages.NETWORK, messages.TIMEOUT, messages.NO_SHELL)
_IS_MISSING = (messages.MISSING_PROGRAM, messages.MISSING_MODULE)
# How a command is spelled can cause these, so an instruction may lie behind them.
_OF_THE_SPELLING = (
    *_IS_MISSING, messages.MISSING_SCRIPT, messages.BAD_ARGUMENTS, messages.WRONG_DIRECTORY,
    messages.GLOB, messages.SYNTAX, messages.OTHER,
)  # fmt: skip
_OF_THE_PROGRAM_CHOSEN = ("wrong-package-manager",)  # Known errors, of which the same holds.
# The same command fails or works depending on where and when it runs.
_CIRCUMSTANTIAL = (
    messages.GLOB, messages.SYNTAX, messages.WRONG_DIRECTORY, messages.MISSING_PATH,
    messages.NOT_A_FILE, messages.NETWORK, messages.TIMEOUT,
)  # fmt: skip
_OF_THE_PROJECT = (messages.MISSING_SCRIPT, messages.MISSING_MODULE, messages.MISSING_TOOL)
# Bugs in a script that Claude has just written. Two that read alike have nothing in common.
_A_SLIP = (
    r"(?:Key|Index|Type|Value|Name|Assertion|Reference|Syntax|Indentation|ZeroDivision)Error\b"
    r"|AttributeError: '|jq: error \(at "
)
_SESSIONS_FOR_A_SLIP = 3
_NO_COMMAND = "(none)"
_WITHOUT_A_REMEDY = {
    messages.MISSING_PROGRAM: "Do without it, or ask the user to install it.",
    messages.BAD_ARGUMENTS: "Take the arguments from its `--help`.",
    messages.MISSING_TOOL: "Do the work without it.",
    messages.NEEDS_TERMINAL: "Give the user the command to run.",
}
_CURES = {
    "glob_option": "Make zsh pass on a word that it cannot expand, as bash does",
    "working_directory": "Return the shell to the project's directory after each command",
}


def describe(found: Recurrence) -> Description | None:
    error = _Error(found)
    is_a_slip = not error.known and re.match(_A_SLIP, error.sample)
    is_chance = is_a_slip and not error.form and found.frequency < _SESSIONS_FOR_A_SLIP
    return None if is_chance else error.description()


class _Error:
    """What a project's history, its disk and the table of known errors say of one cause."""

    def __init__(self, found: Recurrence) -> None:
        self.found = found
        self.history = found.history
        self.expiry = expiry.Expiry(found.history)
        # Where several errors share the cause, the words are those of the commonest.
        seen = max(by_subject(found.occurrences).values(), key=_sessions_of)
        wanted = [remedies.as_the_person_wants(one, found.subject, self.history) for one in seen]
        self.objected = [
            one.remedy for one, now in zip(seen, wanted) if one.remedy and not now.remedy
        ]
        self.errors, self.outdated_because = remedies.without_outdated(wanted, self.expiry)
        self.failures = [one.failure for one in self.errors if one.failure]
        self.kind = self.failures[0].kind
        self.is_refused = seen[0].subject.startswith(HOOK_REFUSES)
        self.is_of_the_set_up = seen[0].subject.startswith(SET_UP + ": ")

        self.inferred, self.mended_in = remedies.best_remedy(self.errors)
        if self.inferred and not self.is_refused:  # A hook may want just that path.
            self.inferred = remedies.for_any_checkout(self.inferred, self.history.folder)
        is_safe = bool(self.inferred and not self.inferred.held_because)
        typical = [one for one in self.errors if _is_mended_by(one, self.inferred)] or self.errors
        self.typical = [one.failure for one in typical if one.failure]
        self.command = most_common(failure.command for failure in self.typical)
        self.sample = most_common(one.sample for one in typical if _ran(one, self.command))

        self.word = most_common(failure.named for failure in self.failures if failure.named)
        row = grouping.row_of(self.errors)
        self.known = row and words_for(row, self.word, self.expiry.disk)
        self.row = row if self.known else None
        # A fallback row knows the cause only broadly, so what was tried counts for more.
        self.is_broad = not (
            self.row and self.known and (self.known.is_from_disk or not self.row.fallback)
        )
        is_confirmed = is_safe and self.mended_in >= SESSIONS_TO_RECUR
        # This project's own way, which is told.
        self.form = self.inferred if is_confirmed and self._adds_to_the_advice() else None
        is_waiting = bool(self.inferred) and not is_safe and self.is_broad
        is_waiting = is_waiting and self.kind != messages.TIMEOUT
        self.is_explained = self.is_refused or (bool(self.known) and not is_waiting)

    def _adds_to_the_advice(self) -> bool:
        """Return whether the inferred remedy says more than the known error's own advice."""
        if self.is_broad or not (self.row and self.inferred):
            return True
        if self.inferred.kind in ("program", "setting"):
            return True
        if self.inferred.kind == "first":
            return self.row.reach != table.MOMENT or self.kind in _IS_MISSING
        return self.row.reach == table.PROJECT and self.inferred.kind in ("directory", "arguments")

    def description(self) -> Description:
        had_remedy = bool(self.objected) or any(one.remedy for one in self.errors)
        # The lesson of a family holds from the second session of any of its errors.
        others = [one for one in self.found.occurrences if one.subject != self.errors[0].subject]
        is_varied = len({failure.command for failure in self.failures}) > 1
        basis = Basis(had_remedy, self.is_explained, self._is_circumstantial(), is_varied)
        state, repeats = replay(self.errors, others, self.history, basis)
        advice, causes = self._advice(state.status, state.retired_because), self._causes()
        if state.retired_because == REMEDY_FAILS:  # No ticket or fix may suggest it either.
            self.form = self.inferred = None
        remedy = self._remedy()
        at_failure = [OnError(one, self._fitting()) for one in by_subject(self.found.occurrences)]
        # Nothing that Claude does beforehand keeps a connection up.
        is_a_dropped_connection = self.known and self.is_broad and self.kind == messages.NETWORK
        at_start = [] if is_a_dropped_connection else [AtStart()]
        is_of_repository = self._is_of_repository(causes)
        return Description(
            title=self._title(),
            cause=self._cause(causes),
            fix=self._fix(causes, remedy),
            chances=grouping.chances_for(self.found.occurrences, remedy),
            example=self.sample,
            command=self.command,
            causes=causes,
            remedy=remedy,
            remedy_sessions=self.mended_in if remedy and remedy.kind != "known" else 0,
            is_understood=bool(self.form or causes or is_of_repository),
            is_of_repository=is_of_repository,
            # A line that is added would contradict the one that causes the error.
            cure=self._cure(None if causes else advice),
            advice=advice,
            triggers=[*at_start, *at_failure],
            guard=guard_of(self.errors, self.row, remedy, self.command),
            repeats=repeats,
        )

    def _is_circumstantial(self) -> bool:
        """Return whether a like command that works leaves open that the cause is still there."""
        if self.kind in _CIRCUMSTANTIAL or self.is_of_the_set_up:  # Other tests need no database.
            return True
        # `sed -i ''` has the signature of `sed -i`, but `cat -vet` has not that of `cat -A`.
        shows_in_the_signature = self._missing_program() or self.failures[0].word.startswith("-")
        return bool(self.row and self.row.reach == table.MACHINE and not shows_in_the_signature)

    def _remedy(self) -> Remedy | None:
        if self.form or self.is_broad or not (self.row and self.known):
            return self.inferred
        return Remedy(self.command, "", self.known.advice, "known", self.row.id)

    # What the person reads.

    def _title(self) -> str:
        """Return the heading, with the error's own words where ours do not name it."""
        if self.known or self.kind in (*_OF_ANY_COMMAND, messages.MISSING_TOOL):
            return self._heading()
        said = code_span(re.sub("^" + messages.SHELL_PREFIX, "", self.sample), 70)
        if self.is_refused:
            return f"{self._heading()}: {said}"
        if self.errors[0].subject == messages.AUTO_MODE_IS_DOWN:
            return "Auto mode is unavailable for a while, and refuses every command"
        return f"{self._usual_command()} fails with {said}"

    def _cause(self, causes: list[Cause]) -> str:
        cited = f"{causes[0]} names the failing command." if causes else ""
        if self.known:
            return " ".join(filter(None, (self.known.cause, cited, self._other_messages())))
        if self.is_refused:
            return f"One of your PreToolUse hooks refuses it. {cited}".strip()
        if causes:
            return cited
        if not os.path.isdir(self.history.folder):
            return "Not known: the project's folder is not here, so no instructions were searched."
        return "No instruction or script in the project names the command now."

    def _other_messages(self) -> str:
        """Return a sample of each other error that has this cause."""
        groups = by_subject(self.found.occurrences)
        del groups[self.errors[0].subject]
        samples = [most_common(one.sample for one in group) for group in groups.values()]
        quoted = "; ".join(code_span(sample, 160) for sample in samples[:5])
        return f"It also shows as {quoted}." if quoted else ""

    def _fix(self, causes: list[Cause], remedy: Remedy | None) -> str:
        file = self.history.instructions
        if remedy and remedy.kind == "known":
            return (
                f"Edit {causes[0]}. {remedy.change}"
                if causes
                else f"Say in {file}: {remedy.change}"
            )
        change = remedy.change if remedy and not remedy.held_because else ""
        if causes:
            return f"Edit {causes[0]}: {change or 'replace the command with one that works here'}."
        if change:
            return f"Say in {file} to {change}."
        if self.is_refused:
            return f"Say in {file} what the hook wants instead, or loosen the hook."
        if remedy:
            return "What got past it is not known to be safe. Mend the cause instead."
        if self.row and self.row.is_about_a_program:
            return f"Install {code_span(self.word)}, or say in {file} what to use instead."
        return f"No remedy is known. Mend the command, or say in {file} what to use instead."

    def _causes(self) -> list[Cause]:
        is_of_its_own = self.kind in _OF_ITS_OWN_ACCORD
        if self.row:
            is_of_wording = self.kind in _OF_THE_SPELLING or self.row.id in _OF_THE_PROGRAM_CHOSEN
            is_of_its_own = not is_of_wording or self.row.reach == table.MOMENT
        if is_of_its_own or self.errors[0].subject == messages.AUTO_MODE_IS_DOWN:
            return []
        if self.kind == messages.MISSING_TOOL:
            return self.history.sources.telling_to_use(self.command.rpartition(" ")[2])
        blamed = most_common(failure.word for failure in self.failures)
        worked = self.inferred.worked if self.inferred else ""
        return self.history.sources.telling_to_run(self.command, blamed, worked)

    def _is_of_repository(self, causes: list[Cause]) -> bool:
        """Return whether a change to the repository can mend it for everyone who works there."""
        shared = (one.path for one in causes if not one.path.endswith(".local.md"))
        if not all(map(os.path.isabs, shared)) or (self.form and self.form.key == ENVIRONMENT):
            return True
        if self.row and not self.is_broad:
            agrees = not self.form or grouping.agrees(self.row, self.form.key)
            return self.row.reach == table.PROJECT and agrees
        if not self.form or self.is_refused:
            return False
        is_another_manager = self.form.worked.startswith(("npm ", "pnpm ", "yarn ", "bun ", "./"))
        is_its_set_up = self.form.kind in ("directory", "first")
        return self.kind in _OF_THE_PROJECT or is_its_set_up or is_another_manager

    def _cure(self, advice: Advice | None) -> Cure | None:
        named = self.row.cure if self.row else ""
        if named in _CURES:
            return Cure(named, _CURES[named])
        program = self._missing_program() or syntax.head_of(self.typical[0].signature, 1)
        disk = self.expiry.disk
        if disk.is_here:
            is_there = any(
                os.path.exists(f"{disk.folder}/{one}/{program}") for one in PROGRAM_FOLDERS
            )
            is_in_the_environment = is_there and bool(named or self._missing_program())
        else:
            is_in_the_environment = bool(named)
        if is_in_the_environment:
            summary = "Put the project's environment on the PATH of Claude's shell"
            return Cure("environment", summary, {"program": program})
        if advice and advice.status == "active" and (self.form or self.is_explained):
            summary = f"Add the lesson to {self.history.instructions}"
            return Cure("instruction", summary, {"line": advice.text})
        return None

    def _missing_program(self) -> str:
        is_missing = self.kind == messages.MISSING_PROGRAM
        return (self.word or most_common(one.word for one in self.failures)) if is_missing else ""

    # What Claude is told.

    def _usual_command(self) -> str:
        """Return the command if several sessions ran just that, or else only its first words."""
        failure = next(one for one in self.typical if one.command == self.command)
        if self.kind == messages.BAD_ARGUMENTS and failure.word.startswith("-"):
            return code_span(f"{syntax.head_of(failure.signature, 3)} {failure.word}", 60)
        same = [one for one in self.errors if _ran(one, self.command)]
        if _sessions_of(same) >= SESSIONS_TO_RECUR and not remedies.is_of_one_day(self.command):
            return code_span(self.command, 90)
        head = self._heads(3 if self.command.startswith("gh ") else 2)[0]
        if head in programs.TWO_WORD_WRAPPERS and self.kind != messages.MISSING_PROGRAM:
            head = most_common(one.program for one in self.errors)
        return code_span(head, 60)

    def _heads(self, length: int) -> list[str]:
        """Return how the failing commands start, the commonest first."""
        heads = [syntax.head_of(failure.signature, length) for failure in self.typical]
        return sorted(dict.fromkeys(heads), key=heads.count, reverse=True)

    def _heading(self) -> str:
        if self.known:
            return self.known.title
        if self.is_refused:
            return f"A hook refuses {self._usual_command()}"
        if self.kind in _OF_ANY_COMMAND:
            return _OF_ANY_COMMAND[self.kind]
        if self.kind == messages.MISSING_TOOL:
            tool, _, name = self.command.partition(" ")
            thing = _THINGS.get(tool)
            return f"There is no {thing or 'tool'} {code_span(name if thing else tool, 70)}"
        if self.is_of_the_set_up:
            return f"{self._usual_command()} can fail for its set-up, with no fault in the code"
        if self.kind == messages.OTHER:
            return f"{self._usual_command()} keeps failing with the same error"
        if self.inferred and self.inferred.kind == "directory":
            return f"{self._usual_command()} fails when the shell is in another directory"
        program = self._missing_program()
        reason = (
            f"{code_span(program, 40)} is not on PATH" if program else messages.MEANINGS[self.kind]
        )
        return f"{self._usual_command()} fails: {reason}"

    def _what_to_do(self) -> str:
        told = self.form if self.is_explained else self.inferred
        form = _as_sentence(told) if told else ""
        if self.is_refused:
            return form or "Do what its message asks, and do not look for a way round it."
        if not (self.row and self.known):
            return form or _WITHOUT_A_REMEDY.get(self.kind, "No remedy is known.")
        if not told:
            return self.known.advice
        if self.kind not in _IS_MISSING:
            return f"{self.known.advice} In this project, {told.change}."
        says_more = not self.row.fallback and grouping.agrees(self.row, told.key)
        return f"{self.known.cause} {form}" if says_more else form

    def _advice(self, status: Status, retired_because: str) -> Advice | None:
        heading = self._heading() if self.known else without_wordy_code(self._heading())
        waits = not self.is_explained and self.inferred
        # A known error's advice may well name the safe program that the person objected to.
        is_advised = any(one.kind == "program" and not one.held_because for one in self.objected)
        is_unwanted = is_advised or (self.is_broad and bool(self.objected))
        is_unwanted = is_unwanted and not self.inferred and not self.is_refused
        if self.expiry.is_installed(self._absent_program(), self.found.occurrences[-1].time):
            retired_because = expiry.INSTALLED
        retired_because = retired_because or self.outdated_because
        if is_unwanted:
            retired_because = "you objected to its remedy"
        elif status == "candidate" and not self.inferred and not self.outdated_because:
            return None
        says_something = bool(self.inferred) or self.is_explained
        return Advice(
            text=f"{heading}. {self._what_to_do()}",
            status="retired" if retired_because else status,
            retired_because=retired_because,
            held_because=self.inferred.held_because if waits and self.inferred else "",
            tags=[syntax.head_of(self.typical[0].signature, 1), self.kind],
            only_updates=is_unwanted or (bool(retired_because) and not says_something),
            rests_on=self.expiry.disk.seen,
            once_there=sorted(self.expiry.once_there),
        )

    def _absent_program(self) -> str:
        """Return the program whose installation here would end the error, if there is one."""
        program = self._missing_program()
        return program if self.errors[0].subject == f"{program}: command not found" else ""

    def _fitting(self) -> list[str]:
        """Return what a failure must be for the lesson to fit it. See `OnError.commands`."""
        if self.row:
            return [self.row.scope(self.word)]
        if self.is_refused and not self.form:
            return [_NO_COMMAND]  # The hook's own message has just said it better.
        if not self.inferred or self.kind in (*_OF_ANY_COMMAND, messages.MISSING_TOOL):
            return []
        if self.inferred.kind in ("first", "setting") and self.is_of_the_set_up:
            return []  # What is lacking is the same, whichever command finds it out.
        is_about_the_program = self.inferred.kind not in ("arguments", "first")
        is_another_way_in = self.kind in (messages.SERVICE, messages.BLOCKED)
        if is_about_the_program and not is_another_way_in:
            return self._heads(1)
        return self._heads(3 if self.command.startswith("gh ") else 2)


def _as_sentence(remedy: Remedy) -> str:
    change = remedy.change[0].upper() + remedy.change[1:]
    return f"{change}: {code_span(remedy.example)} works." if remedy.example else f"{change}."


def _sessions_of(errors: Sequence[Occurrence]) -> int:
    return len({one.session_id for one in errors})


def _is_mended_by(error: Occurrence, remedy: Remedy | None) -> bool:
    return bool(remedy and error.remedy and error.remedy.key == remedy.key)


def _ran(error: Occurrence, command: str) -> bool:
    return bool(error.failure and error.failure.command == command)
