"""Did a command line cause a message, or only display it? And which of its steps is to blame?"""

from __future__ import annotations

import re

from claude_signals.shell import messages, syntax
from claude_signals.shell.cues import ERROR_IN_OTHER_LOCALES, FROM_A_CLIENT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.shell.messages import ErrorMatch
    from claude_signals.shell.syntax import Step

    Steps = tuple[Step, ...]

_ERROR_START = r"(?i)(?:npm |mise |\[|[\w.]*(?=error\b))?(?:err(?:or)?|fatal|panic)\b|[×✗❌] "
_REACH_A_REMOTE = ("git fetch", "git pull", "git push", "git clone", "git ls-remote")
_START_UP_FILES = ("bashrc:", "zshrc:", "zshenv:", "profile:", "/shell-snapshots/")
# These stop even a command that only shows things.
_FROM_THE_SHELL = (messages.NO_SHELL, messages.BLOCKED, messages.SYNTAX, messages.MISSING_PROGRAM)


def starts_as_an_error(line: str) -> bool:
    return line.lower().startswith(ERROR_IN_OTHER_LOCALES) or bool(re.match(_ERROR_START, line))


def is_caused_by(
    steps: Steps, line: str, match: ErrorMatch, has_failed: bool, is_brief: bool
) -> bool:
    """Whether the command caused the line. A call that failed with brief output is believed."""
    if any(name in line.partition(" ")[0] for name in _START_UP_FILES):
        return False
    is_believed = has_failed and is_brief
    named = step_naming(match.kind, match.subject, steps)
    if line.startswith("(eval):") or _speaker(line, steps):
        return True
    if match.kind in _FROM_THE_SHELL and (is_believed or named):
        return True
    is_remote = any(step.words[0] == "ssh" for step in steps)
    runs_something = not all(map(syntax.only_shows, steps)) or (is_believed and is_remote)
    if re.match(messages.SHELL_PREFIX, line):
        # A lone step that exits with 0 went well, whatever the shell's profile complained of.
        return bool(named) or is_believed or (runs_something and (has_failed or len(steps) > 1))
    if line.startswith("fatal: "):
        return any(step.program.startswith("git") for step in steps)
    is_error = starts_as_an_error(line)
    if match.kind in (messages.NETWORK, messages.SERVICE):
        connects = runs_something or is_remote or any(step.words[0] == "gh" for step in steps)
        return connects and (is_believed or is_error or line.startswith(FROM_A_CLIENT))
    opens_with_phrase = match.fingerprint and line.lower().startswith(match.fingerprint[:7])
    if named and (is_error or opens_with_phrase):
        return True
    return runs_something and (is_believed or is_error)


def culprit(steps: Steps, match: ErrorMatch, line: str, output: str) -> Step:
    """The step to blame for the line."""
    if "Traceback (most recent call last):" in output or 'File "<string>"' in output:
        steps = tuple(step for step in steps if step.program.startswith("py")) or steps
    if "unable to access" in line or "remote repository" in line:
        steps = tuple(step for step in steps if step.program in _REACH_A_REMOTE) or steps
    quoted = line.split("'")[1] if line.count("'") > 1 else ""
    return (
        step_naming(match.kind, match.subject, steps)
        or _speaker(line, steps)
        or step_naming(messages.OTHER, quoted, steps)
        or _likeliest_step(steps, output)
    )


def failed_step(steps: Steps, command: str, output: str) -> Step:
    """The step to blame for a failure that names none: a check, if there is one."""
    from claude_signals.shell.checks.commands import runs_of

    checks = {step.text for step, run in runs_of(command) if run and run.kind}
    return _likeliest_step(tuple(step for step in steps if step.text in checks) or steps, output)


def refused_step(steps: Steps, reason: str) -> Step:
    """The step that a hook's reason names, or else the one that does the work."""
    words = " ".join(["", *re.findall(r"[\w.-]*\w", reason.lower()), ""])
    named = (step for step in steps if step.words[0] != "cd" and f" {step.program} " in words)
    return next(named, None) or syntax.main_step(steps) or steps[0]


def remote_culprit(kind: str, subject: str, step: Step) -> Step | None:
    """The step to blame inside the command line that ssh was given, if there is one."""
    remote = syntax.remote_steps(step)
    return step_naming(kind, subject, remote) or syntax.main_step(remote)


def _speaker(line: str, steps: Steps) -> Step | None:
    """The step whose program signed the line, as in `sed: illegal option`."""
    is_from_cd = ":cd:" in line[:20] or ": cd: " in line[:60]
    name = "cd" if is_from_cd else syntax.program_name(line.partition(": ")[0])
    signing = [
        step
        for step in steps
        for part in (step, *syntax.remote_steps(step))
        if name in map(syntax.program_name, (part.words[0], *part.unwrapped[:1]))
    ]
    last_word = line.rpartition(" ")[2]
    named = (step for step in signing if last_word in (word.lstrip("-") for word in step.words))
    return next(named, signing[0]) if signing else None


def step_naming(kind: str, subject: str, steps: Steps) -> Step | None:
    for step in steps if subject else ():
        if kind == messages.MISSING_PROGRAM:
            parts = (step, *syntax.remote_steps(step))
            if any(subject in (part.words[0], *part.unwrapped[:1]) for part in parts):
                return step
        elif any(names(word, subject) for word in step.words):
            return step
    return None


def names(word: str, subject: str) -> bool:
    """Whether an error means this word. It may cite one letter of a group of flags."""
    if len(subject.lstrip("-")) == 1 and subject[-1].isalpha():
        return bool(re.match(f"-[a-zA-Z]*{subject[-1]}", word))
    if not subject.strip("="):
        return word == "=" + subject
    return subject in (word, word.lstrip("-"), word.partition("=")[0], *word.split(","))


def _likeliest_step(steps: Steps, output: str) -> Step:
    """The last step that does real work, unless the output mentions another's subcommand."""
    heads = syntax.pipeline_heads(steps)
    working = [step for step in heads if not syntax.only_shows(step)]
    asking = [step for step in heads if syntax.is_question(step)]
    candidates = working or asking or [step for step in heads if step.words[1:]] or heads
    for step in reversed(candidates):
        subcommand = step.program.partition(" ")[2]
        if subcommand and subcommand in output:
            return step
    return candidates[-1]
