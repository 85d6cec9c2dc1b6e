"""The little of a tool's output that is kept whatever it says, for detectors yet to be written."""

from __future__ import annotations

import re

from claude_signals.shell.checks.output import clipped, readable

OPENING = 120
_LINE_OF_WORDS = re.compile(r"^[ \t]*(?!Exit code )(?=\S+ +\S)", re.MULTILINE)
_MOST_DIAGNOSTICS = 2400
_PLACES_FOR_A_RULE = 3
# `a.py:3`, `a.ts(3,1)`, `In a.sh line 3:`, or `3:1` under the name of its file.
_PLACE = r"\.[A-Za-z]\w*(?::\d|\(\d+,\d| line \d+:$)|^ +\d+:\d+ "
_PLACE_ALONE = r"\s*(?:-->|[,╭┌][-─]+\[?) ?\S+$"  # Its rule is on the line above.
_FILE_ALONE = r"\S+\.[A-Za-z]\w*$"
_RULE = (
    r"\b[A-Z]{1,4}\d{3,5}\b|\blint/[\w/]+|(?<=index\.html#)\w+|[(\[][a-z][\w/@-]{2,}[)\]](?=:|$)"
    r"|(?<=  )[a-z@][\w/@-]+$"
)
_LINES_TO_A_RULE = 12
_CI_LOGS = ("gh run view", "/actions/jobs/", "glab ci trace")
# The job, the step and the time that GitHub puts before each line, and its mark of an annotation.
_CI_PREFIX = r"(?m)^(?:[^\t\n]*\t[^\t\n]*\t)?\ufeff?\d{4}-[\d-]+T[\d:.]+Z (?:##\[\w+\])?"


def opening(output: str, margin: int) -> str:
    """The first line that says anything, with `margin` more than is kept for masking to see.

    A line of one word is passed over: a bare password has nothing by which to be masked.
    """
    found = _LINE_OF_WORDS.search(output, 0, 600)
    if not found:
        return ""
    return output[found.end() : found.end() + OPENING + margin].partition("\n")[0].rstrip()


def diagnostics(output: str) -> str:
    """The lines of a failed check that name a file and line, each with its rule's id.

    Every rule gets a few places before any gets more, so that a common one hides no other.
    """
    lines = readable(output).split("\n")
    is_placed = re.compile(_PLACE).search
    places = [number for number, line in enumerate(lines) if is_placed(line[:400])]
    counts: dict[str, int] = {}
    ranked = []
    for number, following in zip(places, [*places[1:], len(lines)]):
        rule, entry = _entry(lines, number, following)
        counts[rule] = counts.get(rule, 0) + 1
        if rule or counts[rule] <= _PLACES_FOR_A_RULE:
            ranked.append((counts[rule], not rule, number, entry))
    kept: dict[int, str] = {}
    room = _MOST_DIAGNOSTICS
    for *_, entry in sorted(ranked):
        added = {at: clipped(lines[at]) for at in entry if at not in kept}
        room -= sum(len(line) + 1 for line in added.values())
        if room < 0:
            break
        kept.update(added)
    return "\n".join([kept[at] for at in sorted(kept)])


def _entry(lines: list[str], number: int, following: int) -> tuple[str, list[int]]:
    """The rule of the place on this line, if it has one, and the lines that tell of them."""
    entry = [number]
    if number and re.match(_PLACE_ALONE, lines[number]):
        entry.insert(0, number - 1)
    elif lines[number].lstrip()[:1].isdigit():
        above = range(number - 1, max(-1, number - 200), -1)
        heading = next((at for at in above if not lines[at].startswith(" ")), None)
        if heading is not None and re.match(_FILE_ALONE, lines[heading][:400]):
            entry.append(heading)
    if following < len(lines) and re.match(_PLACE_ALONE, lines[following]):
        following -= 1
    below = range(number + 1, min(following, number + _LINES_TO_A_RULE))
    for at in (*entry[:2], *below):
        is_source = at > number and re.match(r"[\s>]*\d+ [|│]", lines[at])
        if not is_source and (found := re.search(_RULE, clipped(lines[at]))):
            return found[0], [*entry, at]
    return "", entry


def fetched_diagnostics(command: str, output: str) -> str:
    """The diagnostics in a log of CI that the command fetched. Empty for any other command."""
    if not any(fetch in command for fetch in _CI_LOGS):
        return ""
    return diagnostics(re.sub(_CI_PREFIX, "", output))
