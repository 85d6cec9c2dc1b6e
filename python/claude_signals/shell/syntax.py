"""Just enough shell syntax to tell which programs a command line runs.

shlex has no notion of operators, heredocs or command substitution, and raises on the
unbalanced quotes that failing commands often have.
"""

from __future__ import annotations

import re
from functools import lru_cache

from claude_signals.shell import programs

_LONGEST = 20_000
_SUBSTITUTION = r"\$\((?:[^()]|\([^()]*\)){0,2000}\)"
_QUOTED = rf"""'[^']*'|"(?:[^"\\$]|\\.|{_SUBSTITUTION}|\$)*"|\\.|{_SUBSTITUTION}"""
_TOKEN = (
    r"(?s)(&&|\|\||\|&?|;+|\n|[()]|&(?!>))"  # An operator,
    r"|(?:\d?>&[\d-]|[\d&]?(?:>>?|<<?<?-?)[ ]?[^\s;|&()]*|#[^\n]*|\\\n)"  # something to drop,
    rf"|((?:[^\s;|&()<>'\"\\$]+|{_QUOTED}|[$'\"]|(?<=/)\([\w.-]*\))+)"  # or a word.
)
_HEREDOC = r"""(?<!<)<<-? ?\\?(['"]?)([A-Za-z_]\w*)\1"""
_SPECIAL = frozenset("'\"\\$;|&()<>#\n")
_QUOTING = frozenset("'\"\\")
_KEYWORDS = frozenset(("if", "then", "else", "elif", "do", "while", "until", "!", "{", "}"))
_VALUE_OPTIONS = frozenset((
    "--with", "--python", "--project", "--directory", "--extra", "--group", "--package",
    "--env-file", "-C", "-c", "-R", "--repo", "--prefix", "--cwd", "--dir", "--filter",
))  # fmt: skip
PREPARATIONS = programs.PREPARATIONS


class Step:
    """One simple command: its words, without redirections, and the operator that follows."""

    __slots__ = (
        "program", "signature", "subshell", "text", "then", "unwrapped", "words", "written",
    )  # fmt: skip

    def __init__(self, written: list[str], then: str, subshell: int = 0) -> None:
        self.written = written  # With their quotes.
        self.text = " ".join(written)
        self.then = then
        self.subshell = subshell  # Which pair of parentheses it is in; 0 for none.
        self.words, self.unwrapped, self.program, self.signature = _described(*written)


@lru_cache(maxsize=2048)  # Steps such as `head -20` recur far more than whole commands do.
def _described(*written: str) -> tuple[list[str], list[str], str, str]:
    """A step's words, those words unwrapped, its program and its signature."""
    words = [word if _QUOTING.isdisjoint(word) else _unquote(word) for word in written]
    unwrapped = unwrap(words)
    return words, unwrapped, _program_of(unwrapped), _signature(words)


@lru_cache(maxsize=2048)
def parse(command: str) -> tuple[Step, ...]:
    if _SPECIAL.isdisjoint(command):
        return (Step(command.split(), ""),) if command.strip() else ()
    steps: list[Step] = []
    written: list[str] = []
    subshells = [0]
    for operator, word in re.findall(_TOKEN, without_heredocs(command)[:_LONGEST]):
        if word and (written or word not in _KEYWORDS):
            written.append(word)
        elif operator and written:
            steps.append(Step(written, ";" if operator == "\n" else operator, subshells[-1]))
            written = []
        elif operator and steps and steps[-1].then == ")":
            steps[-1].then = operator
        if operator == "(":
            subshells.append(len(steps) + 1)
        elif operator == ")" and subshells[1:]:
            subshells.pop()
    return (*steps, Step(written, "")) if written else tuple(steps)


def has_redirection(command: str) -> bool:
    """Whether it reads or writes a file through the shell. Dropping output does not count."""
    rest = re.sub(rf"{_QUOTED}|\d?>&[\d-]|[\d&]?> ?/dev/null", "", command[:_LONGEST])
    return "<" in rest or ">" in rest


def without_heredocs(command: str) -> str:
    """Drop the bodies of heredocs: they are data, whatever they look like."""
    if "<<" not in command:
        return command
    kept = []
    delimiter = ""
    for line in command.split("\n"):
        if not delimiter:
            opening = re.search(_HEREDOC, line) if "<<" in line else None
            delimiter = opening[2] if opening else ""
            kept.append(line.replace(opening[0], "<<<…", 1) if opening else line)
        elif line.strip().rstrip(')"') == delimiter:
            kept.append(line.strip()[len(delimiter) :])
            delimiter = ""
    return "\n".join(kept)


def with_short_texts(command: str, limit: int) -> str:
    """Return the command with its long quoted texts cut, if it is longer than `limit`.

    Cutting the whole would lose the steps after a long message or script.
    """

    def cut(quoted: re.Match[str]) -> str:
        text = quoted[0]
        if len(text) <= limit // 4 or text[0] not in "'\"":
            return text
        start = re.split(r"\s\S*\Z", text[: limit // 4])[0].partition("$(")[0].rstrip("\\")
        return f"{start if len(start) < limit // 4 else text[0]} …{text[0]}"

    return command if len(command) <= limit else re.sub(f"(?s){_QUOTED}", cut, command[:_LONGEST])


def _unquote(word: str) -> str:
    if "'" in word or '"' in word:
        is_enclosed = word[0] in "'\"" and word[-1] == word[0]
        return word[1:-1] if is_enclosed else word.replace('"', "").replace("'", "")
    return re.sub(r"\\(\W)", r"\1", word)


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def program_name(word: str) -> str:
    return word.rpartition("/")[2]


def unwrap(words: list[str]) -> list[str]:
    """Drop assignments and wrappers: `CI=1 timeout 60 uv run pytest -x` runs `pytest -x`."""
    while words:
        name = words[0].rpartition("/")[2]
        if "=" in words[0] and is_assignment(words[0]):
            words = words[1:]
        elif name in programs.WRAPPERS:
            words = _after_options(words[1:], programs.WRAPPERS[name])
            words = words[1:] if name.endswith("timeout") else words
        elif len(words) > 2 and f"{name} {words[1]}" in programs.TWO_WORD_WRAPPERS:
            rest = words[words.index("--") + 1 :] if name == "mise" and "--" in words else words[2:]
            words = _after_options(rest, _VALUE_OPTIONS)
        else:
            break
    return words


def _after_options(words: list[str], with_value: tuple[str, ...] | frozenset[str]) -> list[str]:
    index = 0
    while index < len(words) and words[index].startswith("-"):
        index += 2 if words[index] in with_value else 1
    return words[index:]


def program_key(words: list[str]) -> str:
    """Program and subcommand: `git -C app commit -m x` is `git commit`."""
    return _program_of(unwrap(words))


def _program_of(words: list[str]) -> str:
    if not words:
        return ""
    program = program_name(words[0])
    if program in programs.WITHOUT_SUBCOMMANDS:
        return program
    rest = _after_options(words[1:], _VALUE_OPTIONS)
    return f"{program} {rest[0]}" if rest and _is_subcommand(rest[0]) else program


def _is_subcommand(word: str) -> bool:
    return word[:1].isalpha() and word.replace("-", "").replace(":", "").isalnum()


def head_of(signature: str, length: int) -> str:
    """Return the first words of a signature, without variables, folders or flags."""
    words = [word for word in signature.split() if not is_assignment(word) and word[0] != "-"]
    return " ".join([*map(program_name, words[:1]), *words[1:length]])


def program_keys(command: str) -> list[str]:
    return [step.program for step in parse(command) if step.program]


def remote_steps(step: Step) -> tuple[Step, ...]:
    """The steps of the quoted command line that ssh is given."""
    is_quoted = (
        step.words[0] == "ssh" and " " in step.words[-1] and step.words[-1] != step.written[-1]
    )
    return parse(step.words[-1]) if is_quoted else ()


def remotely(ssh: list[str], command: str) -> str:
    """That ssh step in brief, with `command` in place of its remote command line."""
    return f"{brief(ssh[:-1])} '{command}'"


def pipeline_heads(steps: tuple[Step, ...]) -> list[Step]:
    """The steps that are not filters on another's output."""
    before = ["", *(step.then for step in steps)]
    return [step for step, operator in zip(steps, before) if operator not in ("|", "|&")]


def is_question(step: Step) -> bool:
    """Whether failing is this step's way of saying no."""
    key = step.program
    if key.startswith("gh "):
        return not {"view", "checks", "status", "watch"}.isdisjoint(step.words[:3])
    return key in programs.QUESTIONS


def only_shows(step: Step) -> bool:
    """Whether its output is someone else's text, such as a file, a diff or a log."""
    key = step.program
    if remote := remote_steps(step):
        return all(map(only_shows, remote))
    is_listed = key in programs.ONLY_SHOW or key.partition(" ")[0] in programs.ONLY_SHOW
    return is_listed or not key or key.endswith(" logs") or is_question(step)


def main_step(steps: tuple[Step, ...]) -> Step | None:
    """The first step that does real work, or else asks something."""
    heads = pipeline_heads(steps)
    working = [step for step in heads if not only_shows(step)]
    return next(iter(working or list(filter(is_question, heads)) or heads), None)


def brief(written: list[str], limit: int = 120) -> str:
    """The words as a command, without the messages and scripts that are passed to it."""
    words = list(map(_shortened, written))
    while len(words) > 2 and len(" ".join(words)) > limit:
        words[-2:] = ["…"]
    return " ".join(words)


def _shortened(word: str) -> str:
    if "\n" in word or word.count(" ") > 2:
        return '"…"'
    if len(word) <= 80:
        return word
    name = word.rpartition("/")[2]
    return f"…/{name}" if word[0] not in "'\"" and len(name) <= 60 else '"…"'


def _signature(words: list[str]) -> str:
    """The form of a command without its data: `grep -rn x src/` has the signature `grep -rn`."""
    kept = words[:1]
    if words and program_name(words[0]) not in programs.WITHOUT_SUBCOMMANDS:
        for word in words[1:4]:
            if not _is_subcommand(word):
                break
            kept.append(word)
    flags = {word.partition("=")[0] for word in words if word[:1] == "-" and " " not in word}
    return " ".join((*kept, *sorted(flags)))
