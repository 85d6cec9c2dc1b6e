"""Pick the line of a failure that may blame the set-up and not the code.

A red test and a test that finds no database look alike, and tests log all kinds of errors. So
such a line is only a suspect. The scan believes it by what happened next.
"""

from __future__ import annotations

import re
from itertools import islice

from claude_signals.base.substrings import Substrings

_LONGEST_LINE = 300
_MOST_LINES = 12  # With one cue. More are a log.
_VARIABLE = r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b"


class Lack:
    """Something that the set-up may lack. `name` finds, in the line, which one it is."""

    def __init__(self, thing: str, advice: str, cues: tuple[str, ...], name: str = "") -> None:
        self.thing = thing
        self.advice = advice
        self.cues = cues
        self.name = name


# fmt: off
_LACKS = (
    Lack(
        "an installed package",
        "install the project's declared dependencies, or build the workspace package,",
        ("no module named", "cannot find package", "cannot find module", "failed to resolve import",
         "failed to load url", "failed to resolve entry", "cannot load such file"),
        r"""(?<=["'`‘])[@a-zA-Z][\w-]+(?:/[\w.-]+)*(?=["'`’])""",
    ),
    Lack(
        "an environment variable",
        "look up how the project's own scripts or its example env file set it",
        ("environment variable", "env var", "is not set", "must be set", "keyerror: '"),
        _VARIABLE,
    ),
    Lack(
        "a running service",
        "check that it is up, and start it in the way that the project documents,",
        ("connection refused", "econnrefused", "can't reach database", "could not connect to",
         "could not translate host name", "container runtime", "docker daemon",
         "valid docker environment"),
    ),
    Lack(
        "a tool, or the right version of one",
        "find the version that the project pins, and run it through its wrapper or version manager",
        ("is not installed", "executable file not found", "executable doesn't exist",
         "cannot find a java", "you must install", "not in the allowed range", "could not find `",
         "unsupported class file", "library not loaded", "cannot open shared object",
         "missing x server"),
    ),
)
# fmt: on
_BY_CUE = {cue: lack for lack in _LACKS for cue in lack.cues}
_CUES = Substrings(_BY_CUE)
# What a runner, a logger or a box puts before a message.
_FRAME = r"[\s│┃>×✗]*(?:E +|\[ERROR\] +)?"
_PLACE = r"\S+\.\w{1,4}(?::\d+(?::\d+)?|\(\d+,\d+\)): "
_LABELLED = (
    rf"(?m)^(?:[ \t│┃]*(?:E +)?(?:[\w.]*(?:Error|Exception)|error|ERROR): |[ \t]*{_PLACE})\S.*"
)
# Source code, a test's name, a comparison, and a finding in a package that is installed.
_NO_MESSAGE = (
    r"(?i)assert|expect|\b(?:got|want|raise|throw|warn\w*|passed|skip\w*|should)\b|^\s*\d+ +[|│]"
    r"|^\s*(?:[-+#✓✔]|\(pass\)|ok |=== RUN)|[{;]$|^node_modules/"
)
_DEMANDS = r"(?i)\b(?:must|need|requir|missing|cannot|please|first)"
_A_VERDICT = (
    r"(?i)could not compile|exit(?:ed with| code| status)|\d+ (?:fail|error)|\bfailed\b(?! to)"
)


class Suspect:
    """`lack` is None where only its label or its place speaks for the line."""

    def __init__(self, line: str, lack: Lack | None = None, name: str = "") -> None:
        self.line = line
        self.lack = lack
        self.name = name

    @property
    def message(self) -> str:
        """The line without what frames it."""
        return re.sub(rf"^{_FRAME}(?:{_PLACE})?", "", self.line)


def suspect_in(output: str) -> Suspect | None:
    """Return the line that says what is lacking, or else one that reads as an error."""
    if found := lack_in(output):
        return found
    labelled = (match[0] for match in islice(re.finditer(_LABELLED, output), _MOST_LINES))
    last = output.rstrip().rpartition("\n")[2]
    demands = [last] if re.search(_DEMANDS, last[:_LONGEST_LINE]) else []
    for line in (*labelled, *demands):
        if _is_a_message(line) and not re.search(_A_VERDICT, line):
            return Suspect(line)
    return None


def lack_in(output: str) -> Suspect | None:
    """Return the line that says what is lacking."""
    lowered = output.lower()
    for cue in _CUES.found_in(lowered):
        lack = _BY_CUE[cue]
        lines = [line for line in output.split("\n") if cue in line.lower()]
        for line in filter(_is_a_message, lines[:_MOST_LINES]):
            if not lack.name:
                return Suspect(line, lack)
            if name := re.search(lack.name, line):
                return Suspect(line, lack, name[0])
    return None


def _is_a_message(line: str) -> bool:
    return len(line) <= _LONGEST_LINE and not re.search(_NO_MESSAGE, line)
