"""The wordings that shells and command-line programs use when a command cannot do its job.

These are for errors whose cause no row of `known` gives. A wording only sorts an error and finds
its subject. An error that fits none still gets a fingerprint, from its own words.
"""

from __future__ import annotations

import re

from claude_signals.base.substrings import Substrings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Final, Literal

    ErrorKind = Literal[
        "missing_program", "no_shell", "blocked", "glob", "syntax", "bad_arguments",
        "missing_script", "missing_module", "missing_tool", "needs_terminal", "wrong_directory",
        "network", "service", "permission", "timeout", "not_a_file", "missing_path", "other",
    ]  # fmt: skip
    Wording = tuple[ErrorKind, tuple[str, ...], str, str]

MISSING_PROGRAM: Final = "missing_program"
NO_SHELL: Final = "no_shell"
BLOCKED: Final = "blocked"
GLOB: Final = "glob"
SYNTAX: Final = "syntax"
BAD_ARGUMENTS: Final = "bad_arguments"
MISSING_SCRIPT: Final = "missing_script"
MISSING_MODULE: Final = "missing_module"
MISSING_TOOL: Final = "missing_tool"
NEEDS_TERMINAL: Final = "needs_terminal"
WRONG_DIRECTORY: Final = "wrong_directory"
NETWORK: Final = "network"
SERVICE: Final = "service"
PERMISSION: Final = "permission"
TIMEOUT: Final = "timeout"
NOT_A_FILE: Final = "not_a_file"
MISSING_PATH: Final = "missing_path"
OTHER: Final = "other"

AUTO_MODE_IS_DOWN = "auto mode is unavailable"  # A fingerprint, not a kind.

# Our own words for why a command fails. These may be said to Claude; an error's words never are.
MEANINGS = {
    MISSING_PROGRAM: "a program that it needs is not on PATH",
    NO_SHELL: "the shell cannot start",
    BLOCKED: "Claude Code or a hook blocks it",
    GLOB: "an unquoted pattern matches no file",
    SYNTAX: "the shell does not read it as meant",
    BAD_ARGUMENTS: "the program rejects its arguments",
    MISSING_SCRIPT: "there is no such script or target where it runs",
    MISSING_MODULE: "a module that it needs is missing",
    MISSING_TOOL: "there is no such tool",
    NEEDS_TERMINAL: "it needs a terminal",
    WRONG_DIRECTORY: "what it needs is not in the directory where it runs",
    NETWORK: "the connection fails",
    SERVICE: "the service refuses the request",
    PERMISSION: "it is not permitted",
    TIMEOUT: "it runs out of time",
    NOT_A_FILE: "that path is a directory",
    MISSING_PATH: "a path that it needs is missing",
    OTHER: "it keeps meeting the same error",
}

# As in `(eval):cd:1: `, `/bin/bash: line 3: ` and `sh: 1: `.
SHELL_PREFIX = (
    r"(?:\(eval\)|-?(?:\S{0,80}/)?(?:zsh|bash|dash|sh|[\w.-]{1,40}\.sh))"
    r"(?::[a-z]+|: eval|: -c)?(?::\d+|: line \d+|: \d+)?: "
)
_NAME = r"""[\s:=(]+(?:-- )?["'`‘]?(?P<subject>[\w@./:=-]*\w)"""

_REJECTIONS = ("unrecogni", "unknown", "unexpected", "invalid", "illegal", "no such")
_REJECTED = r"(?:unrecogni[sz]ed|unknown|unexpected|invalid|illegal|no such) "

# (kind, trigger words in lower case, expression, fingerprint). The first row that fits wins.
# `{subject}` and `{phrase}` are groups, and `{program}` is that of the step to blame. With no
# fingerprint, the whole line is generalised.
# fmt: off
_WORDINGS: tuple[Wording, ...] = (
    (NO_SHELL, ("cygpath", "fork", "*** fatal"),
     r"failed: cygpath|cygpath: command not|dofork: child|fork: re[ts]|\*\*\* fatal error",
     "the shell could not start"),
    (MISSING_PROGRAM, ("command not found: ",), r"command not found: (?P<subject>\S+)",
     "{subject}: command not found"),
    (MISSING_PROGRAM, (": command not found",), r"(?P<subject>[^\s:]+): command not found",
     "{subject}: command not found"),
    (MISSING_PROGRAM, (": not found",), SHELL_PREFIX + r"(?:exec: )?(?P<subject>\S+): not found",
     "{subject}: command not found"),
    (MISSING_PROGRAM, ("is not recognized as",), r"'(?P<subject>[^']+)' is not recognized as",
     "{subject}: command not found"),
    (MISSING_PROGRAM, ("failed to spawn", "executable file not found"),
     r"(?:failed to spawn|exec)" + _NAME, "{subject}: command not found"),
    (MISSING_PROGRAM, ("env: ",), r"\benv: ['‘]?(?P<subject>[\w.-]+)['’]?: no such file",
     "{subject}: command not found"),
    (MISSING_PROGRAM, ("make: ", "make["),
     r"^make(?:\[\d\])?: (?P<subject>[\w-]+): (?:no such file|command not found)",
     "{subject}: command not found"),
    (GLOB, ("no matches found: ",), SHELL_PREFIX + r"no matches found: (?P<subject>.+)",
     "no matches found"),
    (SYNTAX, (": =",), SHELL_PREFIX + r"(?P<subject>=\S*) not found", "= not found"),
    (SYNTAX, ("read-only variable", "readonly variable"),
     SHELL_PREFIX + r"(?:read-only variable: )?(?P<subject>\w+)", "read-only variable {subject}"),
    (SYNTAX, ("statement separator",), r"not a valid statement separator", "shell: separator"),
    (SYNTAX, ("parse error", "syntax error", "unmatched", "bad ", "unexpected eof", "event not"),
     SHELL_PREFIX + r"(?P<phrase>parse error|syntax error|unmatched|bad \w+|unexpected eof|event)",
     "shell: {phrase}"),
    (MISSING_TOOL, ("unknown skill", "unknown slash command", "no such tool", "agent type"),
     r"(?P<phrase>unknown skill|unknown slash command|no such tool available|^agent type)" + _NAME,
     "{phrase} {subject}"),
    (MISSING_SCRIPT, ("script", "no rule to make", "recipe"),
     r"(?:script not found|missing script|find a script named|make target|contain recipe)" + _NAME,
     "no script {subject}"),
    (MISSING_SCRIPT, ("command \"", "task "),
     r"""(?:command|task|no task) ["']?(?P<subject>[\w:.-]+)["']? (?:not found|found|does not)""",
     "no script {subject}"),
    (BAD_ARGUMENTS, ("sed: ",), r'^sed: \d+: "', "sed: bad script"),
    (BAD_ARGUMENTS, ("unexpected argument",), r"unexpected argument '(?P<subject>[^-'][^']*)'",
     "{program}: unexpected argument"),
    (BAD_ARGUMENTS, _REJECTIONS, _REJECTED + r"(?P<phrase>subcommand|command|json field)s?" + _NAME,
     "unknown {phrase} {subject}"),
    (BAD_ARGUMENTS, (*_REJECTIONS, "not defined"),
     rf"(?:{_REJECTED}(?:shorthand )?(?:option|flag|argument|choice|switch|predicate|file type)s?"
     rf"|flag provided but not defined){_NAME}", "{program}: unknown option {subject}"),
    (BAD_ARGUMENTS, ("illegal",), r"^\w+: illegal \w+ count", ""),
    (BAD_ARGUMENTS, ("' is not a",), r"'(?P<subject>[\w-]+)' is (?P<phrase>not a \w+ command)",
     "{phrase} {subject}"),
    (MISSING_MODULE, ("no module named", "cannot find module", "cannot find package"),
     r"(?:no module named|cannot find module|cannot find package) ['\"]?(?P<subject>[\w@][\w/.-]*)",
     "no module {subject}"),
    (NEEDS_TERMINAL, ("sudo: ",), r"^sudo: .*(?:terminal|tty|password)", "sudo: needs a terminal"),
    (NEEDS_TERMINAL, ("terminal", "tty", "password is required", "could not read username"),
     r"terminal is required|not a (?:tty|terminal)|no tty|/dev/tty|password is required"
     r"|could not read username|requires? an? (?:interactive )?(?:tty|terminal)", ""),
    (WRONG_DIRECTORY, ("cd:",), r"\bcd:(?:\d+:)? no such file or directory: (?P<subject>.+)",
     "cd: no such directory"),
    (WRONG_DIRECTORY, ("cd:",), r"\bcd: (?P<subject>.+): no such file or directory",
     "cd: no such directory"),
    (WRONG_DIRECTORY, ("pathspec",), r"pathspec '(?P<subject>[^']+)' did not match any files",
     "pathspec did not match any files"),
    (WRONG_DIRECTORY, ("not a git repo", "go.mod", "main module", "package.json", "cargo.toml",
                       "makefile", "directory not found", "can't open file", "pyproject.toml"),
     r"(?P<phrase>not a git repository|go\.mod file not found|does not contain main module"
     r"|could not read package\.json|could not find `cargo\.toml`|no makefile found"
     r"|(?<=: )directory not found|(?<=or )directory not found"
     r"|can't open file|no `?pyproject\.toml`? found)", "{phrase}"),
    (OTHER, ("ambiguous argument",), r"ambiguous argument '(?P<subject>[^']+)'",
     "git: unknown revision or path"),
    (NETWORK, ("connect",),
     r"connection refused|(?:failed|unable|cannot|could not) (?:to )?connect",
     "{program}: cannot connect"),
    (NETWORK, ("connect", "resolve host", "tls", "x509", "certificate", "timeout", "timedout",
               "unreachable", "hung up", "no such host", "deadline", ": eof", "ed eof"),
     r"(?P<phrase>connection (?:reset|closed|timed out)|could not resolve host"
     r"|tls handshake timeout|failed to verify certificate|certificate verify failed"
     r"|i/o timeout|network is unreachable|error connecting to|no such host"
     r'|context deadline exceeded|(?<=": )(?:unexpected )?eof$'
     r"|\be(?:connreset|connrefused|timedout)\b|remote end hung up)", "{phrase}"),
    (SERVICE, ("graphql: ", "http 4", "http 5", "curl: (22)"),
     r"GraphQL: |^HTTP [45]\d\d: |\(HTTP [45]\d\d\)|^curl: \(22\)", ""),
    (SERVICE, ("so auto mode cannot",), r"^\S+ is temporarily unavailable", AUTO_MODE_IS_DOWN),
    (PERMISSION, ("permission denied", "not permitted", "externally-managed", "read-only file"),
     r"permission denied|operation not permitted|externally-managed-|read-only file system", ""),
    (TIMEOUT, ("command timed out",), r"^command timed out", "{program}: timed out"),
    (BLOCKED, ("blocked: sleep",), r"^blocked: sleep", "blocked: sleep"),
    (NOT_A_FILE, (": is a directory",), r"(?P<subject>[^\s/:]+): is a directory",
     "{subject}: is a directory"),
    (MISSING_PATH, ("no such file", "cannot access"), r"no such file|cannot access", ""),
)
# fmt: on
_TRIGGERS = [(trigger, row) for row in _WORDINGS for trigger in row[1]]
_DISTINCT_TRIGGERS = Substrings(dict(_TRIGGERS))

_LONGEST = 300
_MOST_WORDS = 14
# What differs each time that a message recurs, and what stands for it.
_VARYING = (
    (r"\b[a-z][a-z+]{1,10}://\S+|\b[\w.-]+@[\w.-]+\S*", "<url>"),
    (r"\bbranch (?!<)(?:named )?['\"]?[^\s'\"]+['\"]?", "branch <name>"),
    (r"(?<![^\s'\"`(=\[‘])[^\s'\"`()=\[‘/\\]*[/\\][^\s'\"`),\]’]*(?<!:)", "<path>"),
    (r"(?<![\w.-])[\w-]+(?:\.[\w-]+)*\.[a-z]{1,5}(?![\w.])", "<path>"),
    (r"\b(?=[a-f-]*\d)[0-9a-f][0-9a-f-]{6,}\b|\b(?=\w*\d\w*\d)\w{12,}\b", "<n>"),
    (r"(?<![a-z\d])\d[\d.:,]*(?<![.:,])[a-z]{0,2}\b", "<n>"),
    (r"(?<=\w)[-_]\d+\b", "-<n>"),
)


class ErrorMatch:
    __slots__ = ("fingerprint", "kind", "subject")

    def __init__(self, kind: ErrorKind, subject: str = "", fingerprint: str = "") -> None:
        self.kind = kind
        self.subject = subject  # The word that the error complains about.
        self.fingerprint = fingerprint


def matches_in(lines: list[str]) -> Iterator[tuple[str, ErrorMatch]]:
    """The lines that have a known wording, in order."""
    present = set(_DISTINCT_TRIGGERS.found_in("\n".join(lines).lower()))
    if not present:
        return
    triggered = [entry for entry in _TRIGGERS if entry[0] in present]
    for line in lines:
        lowered = line.lower()
        for trigger, (kind, _, expression, fingerprint) in triggered:
            if trigger in lowered and (match := re.search(expression, line, re.IGNORECASE)):
                yield line, _filled(kind, fingerprint, match.groupdict(""))
                break


def _filled(kind: ErrorKind, fingerprint: str, groups: dict[str, str]) -> ErrorMatch:
    subject = groups.get("subject", "")
    name = subject.rpartition("/")[2] if kind == MISSING_PROGRAM else subject.partition("=")[0]
    phrase = groups.get("phrase", "").lower()
    return ErrorMatch(
        kind, subject, fingerprint.format(subject=name, phrase=phrase, program="{program}")
    )


def generalise(message: str) -> str:
    """What stays the same each time: lower case, without paths, addresses, ids and numbers."""
    message = message[:_LONGEST].lower()
    for expression, placeholder in _VARYING:
        message = re.sub(expression, placeholder, message)
    return " ".join(message.split()[:_MOST_WORDS]).rstrip(".:")
