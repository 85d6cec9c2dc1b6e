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
_ERROR_WORDS = ("error", "fatal", "npm err", "panic: ", *ERROR_IN_OTHER_LOCALES)
_FROM_THE_SHELL = ("\n(eval):", "bash: line ")  # Even in the middle of long output.
_EDGE = 1000


def may_hold_an_error(command: str, output: str) -> bool:
    """Whether an error could hide in the output of a command that exited with 0."""
    if any(mark in output for mark in _FROM_THE_SHELL):
        return True
    steps = _rough_steps(command)
    lines = _edges(output).split("\n")
    is_coloured = "\x1b" in output or "\r" in output
    if all(step & ONLY_SHOW for step in steps) and not is_coloured:
        lines = list(filter(may_be_a_message, lines))
        output = "\n".join(lines)
    if not output:
        return False
    if is_coloured:
        from claude_signals.base.text import printable

        lines = printable("\n".join(lines)).split("\n")
    signatures = tuple(f"{name.rpartition('/')[2]}: " for step in steps for name in step)
    is_signed = len(steps) > 1 and any(line.startswith(signatures) for line in lines)
    return is_signed or speaks_of_an_error("\n".join(lines)) or _has_a_trigger(lines, output)


def may_hide_a_failed_check(command: str, output: str) -> bool:
    """Whether a command that exited with 0 may have run a check that failed."""
    steps = _rough_steps(command)
    if not output or all(step & (ONLY_SHOW | NEVER_CHECKS) for step in steps):
        return False
    return len(steps) > 1 or "fail" in _edges(output).lower() or "error" in _edges(output).lower()


def _edges(output: str) -> str:
    return output if len(output) < 2 * _EDGE else f"{output[:_EDGE]}\n{output[-_EDGE:]}"


def _has_a_trigger(lines: list[str], text: str) -> bool:
    """Whether a line has the wording of an error, or the text has the cue of a known one."""
    from claude_signals.base.text import without_escapes
    from claude_signals.shell.known.table import cues_in
    from claude_signals.shell.messages import matches_in

    return bool(cues_in(without_escapes(text))) or any(matches_in(lines))


def speaks_of_an_error(text: str) -> bool:
    """Whether a line opens by announcing an error. One that gives a count of errors does not."""
    lowered = text.lower()
    # One character is much the quicker to look for, and rules out the other scripts.
    if not any(word[0] in lowered and word in lowered for word in _ERROR_WORDS):
        return False
    for line in lowered.split("\n"):
        opening = " ".join(line.split(None, 2)[:2])
        label, _, figure = line.partition(": ")
        is_a_count = " " in label and figure.strip("0123456789.% ") == "" != figure
        if not is_a_count and any(word in opening for word in (*_ERROR_WORDS, "×", "✗", "❌")):
            return True
    return False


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
