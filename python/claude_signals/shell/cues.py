"""Rule out ordinary output cheaply, before the code that judges a command is imported."""

from __future__ import annotations

from claude_signals.shell.programs import NEVER_CHECKS, ONLY_SHOW

FROM_A_CLIENT = (
    "Post ", "Get ", "ssh: ", "GraphQL: ", "HTTP ", "error connecting", "Cannot connect",
    "Connection ",
)  # fmt: skip
ERROR_IN_OTHER_LOCALES = (
    "fehler:", "schwerwiegend:", "erreur :", "erreur:", "erro:", "errore:", "ошибка:", "错误",
    "錯誤", "エラー",
)  # fmt: skip
_FROM_THE_SHELL = ("\n(eval):", "bash: line ")  # Even in the middle of long output.
_EDGE = 1000


def may_hold_trouble(command: str, output: str) -> bool:
    """Whether an error or a failed check could hide in the output of a command that exited 0."""
    if not output:
        return False
    steps = _rough_steps(command)
    lines = f"{output[:_EDGE]}\n{output[-_EDGE:]}".split("\n")
    if any(mark in output for mark in _FROM_THE_SHELL):
        return True
    if all(step & ONLY_SHOW for step in steps):
        is_coloured = "\x1b" in output or "\r" in output
        lines = lines if is_coloured else list(filter(may_be_a_message, lines))
        return bool(lines) and _may_hold_error(lines, "\n".join(lines))
    if len(steps) > 1:  # An exit code may be hidden.
        signatures = tuple(f"{name}: " for step in steps for name in step)
        is_signed = any(line.startswith(signatures) for line in lines)
        if is_signed or not all(step & NEVER_CHECKS for step in steps):
            return True
    return "fail" in "".join(lines).lower() or _may_hold_error(lines, output)


def _may_hold_error(lines: list[str], text: str) -> bool:
    """Whether a line speaks of an error or has a wording of one, or the text has a row's cue."""
    if speaks_of_an_error("\n".join(lines)):
        return True
    from claude_signals.shell.messages import matches_in

    if any(matches_in(lines)):
        return True
    from claude_signals.shell.known.table import cues_in

    return bool(cues_in(text))


def speaks_of_an_error(text: str) -> bool:
    lowered = text.lower()
    return any(word in lowered for word in ("error", "fatal", *ERROR_IN_OTHER_LOCALES))


def may_be_a_message(line: str) -> bool:
    """Whether a program may have said it. Most displayed text is source, a diff or a search hit."""
    speaker, colon, _ = line[:60].partition(": ")
    is_signed = bool(colon) and "." not in speaker and line[0] not in " \t+#*0123456789"
    return is_signed or line.startswith(FROM_A_CLIENT)


def _rough_steps(command: str) -> list[set[str]]:
    """Each step's program, with and without its next word. A quoted operator adds a false step."""
    command = command.replace(">&", ">")
    for operator in "&|;":
        command = command.replace(operator, "\n")
    steps = filter(None, map(str.split, command.split("\n")))
    return [{words[0], " ".join(words[:2])} for words in steps]
