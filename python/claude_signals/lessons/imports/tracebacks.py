"""Find the tracebacks in a log: Python, JavaScript, JVM, .NET, Go and Ruby."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from claude_signals.base.text import printable

_MOST_LINES = 200  # At each end of a traceback.
_LONGEST_LINE = 2000
_LINES_OF_MESSAGE = 8
_PYTHON_START = "Traceback (most recent call last):"
_PYTHON_CHAIN = ("During handling of the above", "The above exception was")
# Put before every line by Compose, journald, a platform's log drain or `kubectl --timestamps`.
_PREFIX = re.compile(
    r"(?:[\w.-]{0,60} {1,30}\| ?)?"
    r"(?:(?:\d{4}-\d\d-\d\d[T ]|\w{3} [ \d]\d )\d\d:\d\d:\d\d\S{0,16}"
    r"(?: (?:[\w.-]+ )?[\w.-]+\[[\w.]+\]:)?(?: |$))?"
)
_NAMED_ERROR = re.compile(
    r"(?<![\w.$])(?P<type>[\w.$]{0,200}(?:Error|Exception))(?: \[\w+\])?(?:: (?P<message>.*)|$)"
)
_PYTHON_ERROR = re.compile(r"(?P<type>(?:[\w<>]+\.)*[A-Za-z_]\w*)(?:: ?(?P<message>.*))?$")
_PYTHON_FRAME = re.compile(r' +File "(?P<file>[^"]+)", line \d+(?:, in (?P<function>.+))?')
_AT_FRAME = re.compile(r"\s+at (?:async |new )?(?=.*(?::\d+|:line \d+|\))(?: [{~\[].*)?$)")
_AT_PLACES = (
    re.compile(r"(?P<function>[^\s(]+)\([^()]*\) in (?P<file>.+):line \d+"),
    re.compile(r"(?P<function>[^\s(]*)(?: [^(]*)?\((?P<file>[^()]+?):\d+(?::\d+)?\)"),
    re.compile(r"(?P<function>)(?P<file>\S+?):\d+(?::\d+)?(?: \{)?$"),
)
_GO_START = re.compile(r"(?:^|\bhttp: )panic(?: serving \S+)?: (?P<message>.*)")
_GO_LINE = re.compile(r"$|\t|goroutine \d|\[signal |created by |\S+\(.*\)$")
_GO_FILE = re.compile(r"\t(?P<file>.+\.go):\d+")
_RUBY_FRAME = re.compile(r"\s*(?:from )?(?P<file>\S+\.rb):\d+:in [`'](?P<function>[^']+)'")
_RUBY_ERROR = re.compile(_RUBY_FRAME.pattern + r": (?P<message>.*) \((?P<type>[\w:]+)\)$")


class Frame(NamedTuple):
    file: str
    function: str


class Crash(NamedTuple):
    type: str
    message: str
    frames: list[Frame]  # Innermost first.
    text: str
    time: float = 0.0
    fingerprint: str = ""  # If the event brought its own.


class _Language(NamedTuple):
    continues: Callable[[str, str], bool]  # Given the last line that was not blank, and the next.
    crash: Callable[[list[str]], Crash | None]


def crashes_in(lines: Iterable[str]) -> Iterator[Crash]:
    recent: deque[str] = deque(maxlen=_LINES_OF_MESSAGE)
    source = iter(lines)
    for line in source:
        while _may_open(line) and (opening := _opening(_bare(line), recent)):
            language, block = opening
            line = _read_on(language, block, source)
            if crash := language.crash(block):
                yield crash
            recent.clear()
        recent.append(line)


def _may_open(line: str) -> bool:
    """Return whether a traceback may start here. It sees every line, so it must be quick."""
    return (
        "  at " in line
        or "\tat " in line
        or "\xa0" in line
        or "Traceback (" in line
        or "panic" in line
        or ".rb:" in line
    )


def _bare(line: str) -> str:
    line = printable(line[:_LONGEST_LINE].rstrip()).replace("\xa0", " ")  # As from a web page.
    prefix = _PREFIX.match(line)
    return line[prefix.end() :] if prefix else line


def _opening(line: str, recent: Iterable[str]) -> tuple[_Language, list[str]] | None:
    if line.endswith(_PYTHON_START):
        return _PYTHON, [_PYTHON_START]
    if _AT_FRAME.match(line):
        before = [_bare(one) for one in recent]
        named = [index for index, one in enumerate(before) if _NAMED_ERROR.search(one)]
        return _AT, [*before[named[-1] if named else -1 :], line]
    if _GO_START.search(line):
        return _GO, [line]
    if _RUBY_ERROR.match(line):
        return _RUBY, [line]
    return None


def _read_on(language: _Language, block: list[str], source: Iterator[str]) -> str:
    """Add the rest of the traceback to `block`, and return the line after it."""
    for line in source:
        bare = _bare(line)
        if not language.continues(block[-1], bare):
            return line
        if bare:
            block.append(bare)
        if len(block) > 2 * _MOST_LINES:
            del block[_MOST_LINES]
    return ""


def _python_continues(last: str, line: str) -> bool:
    if line.endswith(_PYTHON_START):
        return last.startswith(_PYTHON_CHAIN)
    if last.startswith(" ") or last == _PYTHON_START:
        return not line or line.startswith(" ") or bool(_PYTHON_ERROR.match(line))
    return not line or line.startswith(_PYTHON_CHAIN)


def _python_crash(block: list[str]) -> Crash | None:
    """Return the last exception of the chain, which is the one that got out."""
    start = len(block) - block[::-1].index(_PYTHON_START)
    if not (error := _PYTHON_ERROR.match(block[-1])):
        return None
    places = filter(None, map(_PYTHON_FRAME.match, reversed(block[start:])))
    frames = [Frame(place["file"], place["function"] or "") for place in places]
    return Crash(error["type"], error["message"] or "", frames, "\n".join(block))


def _at_continues(_last: str, line: str) -> bool:
    return line.lstrip().startswith(("at ", "... ", "Caused by: ", "Suppressed: ", "--- End of"))


def _at_crash(block: list[str]) -> Crash:
    frames = [frame for frame in map(_at_frame, block) if frame]
    if error := _NAMED_ERROR.search(block[0]):
        return Crash(error["type"], error["message"] or "", frames, "\n".join(block))
    return Crash("", block[0].strip(), frames, "\n".join(block))


def _at_frame(line: str) -> Frame | None:
    if not (start := _AT_FRAME.match(line)):
        return None
    for expression in _AT_PLACES:
        if place := expression.match(line, start.end()):
            file, function = place["file"].removeprefix("file://"), place["function"]
            if file.endswith((".java", ".kt", ".scala")):  # The package names the folder.
                file = "/".join([*function.rpartition("/")[2].split(".")[:-2], file])
            return Frame(file, function)
    return None


def _go_crash(block: list[str]) -> Crash | None:
    start = _GO_START.search(block[0])
    frames = [
        Frame(place["file"], call.rpartition("(")[0])
        for call, place in zip(block, map(_GO_FILE.match, block[1:]))
        if place
    ]
    return Crash("panic", start["message"], frames, "\n".join(block)) if start and frames else None


def _ruby_crash(block: list[str]) -> Crash | None:
    error = _RUBY_ERROR.match(block[0])
    places = filter(None, map(_RUBY_FRAME.match, block))
    frames = [Frame(place["file"], place["function"]) for place in places]
    return Crash(error["type"], error["message"], frames, "\n".join(block)) if error else None


_PYTHON = _Language(_python_continues, _python_crash)
_AT = _Language(_at_continues, _at_crash)
_GO = _Language(lambda _, line: bool(_GO_LINE.match(line)), _go_crash)
_RUBY = _Language(lambda _, line: line.lstrip().startswith("from "), _ruby_crash)
