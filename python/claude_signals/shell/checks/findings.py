"""Read a linter's findings: which rule was broken, and where."""

from __future__ import annotations

import re

from claude_signals.shell.checks.output import clipped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# fmt: off
_FILE = r"(?P<file>[^\s:\[(]+\.[A-Za-z]\w*)"
# `a.py:3`, `a.ts(3,1)`, `A.java:[3,1]`, `In a.sh line 3:`, or `3:1` under the name of its file.
_HAS_PLACE = r"\.[A-Za-z]\w*(?::\[?\d|\(\d+,\d| line \d+:$)|^ *\d+:\d+ "
_PLACE = rf"(?<![^\s:\[(]){_FILE}(?::\[?|\(| line )(?P<line>\d+)|^ *(?P<bare>\d+):\d+ "
_PLACE_ALONE = r"\s*(?:-->|[,╭┌][-─]+\[?) ?\S+$"  # Its rule is on the line above.
_FILE_ALONE = r"\S+\.[A-Za-z]\w*$"
# Put before each line by mise or concurrently, and by turbo or pnpm.
_TASK_PREFIX = r"(?m)^(?:\[[a-z0-9@/][^\] ]*\] |[\w@/.-]+[: ](?:lint|check|type|format)[\w:-]*: )"
_SOURCE = r"[\s>]*\d+ [|│]"
_WARNING = r"(?i)(?:^|\d\)?:? +|- |\[)(?:warning|warn|note|info)\b|^ *[!⚠] "
_LINES_TO_A_RULE = 12
_CLIPPY = "clippy::"  # Its flags spell a rule with hyphens, and all else with underscores.
# Where each family of tools puts the id of a rule, after a substring that is cheap to find.
_RULES = (
    (".go:", r"\.go:\d.* \(([a-z]\w+|[A-Z]{1,2}\d{4})\)$"),  # golangci-lint, Staticcheck
    ("t/", r" ((?:lint|assist)/[\w/]+) "),  # Biome
    ("html#", r"index\.html#(\w+)$"),  # Clippy
    (_CLIPPY, r"`(?:-[DW] |#\[\w+\()clippy::([\w-]+)"),
    (".rb:", r"\d: (?:[RCWEF]: )?(?:\[\w+\] )?([A-Z]\w+/[\w/]+): "),  # RuboCop, Standard
    (".kt", r"\.kts?:\d.* \((?:standard:)?([a-z][\w-]+)\)$"),  # ktlint
    (".dart:", r"\.dart:\d.* [-•] ([a-z_]+)$"),  # Dart, Flutter
    ("] (", r"\d\] \(\w+\) (\w+): "),  # Checkstyle under Maven
    ("): ", r"^ *[x×!⚠] [\w-]+\(([\w/-]+)\): "),  # oxlint
    ("]: ", r"^(?:error|warning)\[([\w-]+)\]"),  # ty
    (": error ", r": error (WHITESPACE|FINALNEWLINE|ENDOFLINE): "),  # dotnet format
    (" ", r"(?:^ *|[\d:^-] |error |warning )([A-Z]{1,5}\d{3,5})\b"),  # Ruff and many more
    (" [", r" \[(?:Error/|Warning/)?([A-Za-z@][\w/@-]{2,})(?:,[\w,.-]+)?\]$"),  # mypy and others
    (" (", r"(?:error|warning)\b.* \(([a-z][\w-]{2,})\)$"),  # SwiftLint, yamllint
    ("(report", r" \((report[A-Z]\w+)\)$"),  # Pyright
    ("  ", r"\S  +([a-z@][\w/@-]+)$"),  # ESLint
)
# What a formatter says of code that it would change, by itself or as a hook of pre-commit.
_UNFORMATTED = {
    "biome": r"Formatter would have printed|File content differs from formatting"
             r"|\S (?:format|organizeImports) +(?:FIXABLE +)?━",
    "ruff format": r"^Would reformat: |^unformatted: |files? would be reformatted(?:,[^.]*)?$"
                   r"|^ruff.format\.+Failed",
    "black": r"^would reformat |files? would be reformatted.*\.$|^black\.+Failed",
    "isort": r"Imports are incorrectly sorted|^isort\b.*\.Failed",
    "prettier": r"Code style issues found|(?i:^.{0,20}prettier.*\.Failed)",
    "rustfmt": r"^Diff in .+\.rs\b|^(?:cargo.fmt|rustfmt)\.+Failed",
    "gofmt": r"^go.?fmt\.+Failed",
    "spotless": r"The following files had format violations",
    "clang-format": r"code should be clang-formatted|^clang-format\.+Failed",
}
_MAY_BE_UNFORMATTED = ("ormat", "..Failed", "organizeImports", " sorted", "Code style", "Diff in ")
# Rules by which a linter only passes on a formatter's complaint.
_FORMAT_RULES = {
    "prettier/prettier": "prettier",
    "assist/source/organizeImports": "biome",
    **dict.fromkeys(("gofmt", "gofumpt", "goimports", "gci", "golines"), "gofmt"),
    **dict.fromkeys(("WHITESPACE", "FINALNEWLINE", "ENDOFLINE", "IDE0055"), "dotnet format"),
}
# fmt: on


class Finding:
    """All its words are tool output. It has a `rule` or a `formatter`, or neither, never both."""

    __slots__ = ("file", "formatter", "is_warning", "line", "positions", "rule")

    def __init__(self, positions: list[int], formatter: str = "") -> None:
        self.positions = positions  # Of the lines that tell of it. The last has its rule.
        self.formatter = formatter
        self.rule = self.file = self.line = ""
        self.is_warning = False


def findings_in(lines: list[str]) -> list[Finding]:
    """Return one finding for each line that names a place, and each formatter's complaint."""
    has_place = re.compile(_HAS_PLACE).search
    text = "\n".join(lines)
    lines = re.sub(_TASK_PREFIX, "", text).split("\n")
    places = [number for number, line in enumerate(lines) if ":" in line and has_place(line[:400])]
    found = [_at(lines, *pair) for pair in zip(places, [*places[1:], len(lines)])]
    if any(sign in text for sign in _MAY_BE_UNFORMATTED):
        found += _unformatted(lines)
    return found


def _unformatted(lines: list[str]) -> Iterator[Finding]:
    for number, line in enumerate(lines):
        if any(sign in line for sign in _MAY_BE_UNFORMATTED):
            for formatter, words in _UNFORMATTED.items():
                if re.search(words, clipped(line)):
                    yield Finding([number], formatter)


def _at(lines: list[str], number: int, following: int) -> Finding:
    """The finding whose place is on this line. The next place is on the line `following`."""
    finding = Finding([number])
    near = [number]
    if place := re.search(_PLACE, lines[number][:400]):
        finding.file, finding.line = place["file"] or "", place["line"] or place["bare"]
    if number and re.match(_PLACE_ALONE, lines[number]):
        near.insert(0, number - 1)
    elif not finding.file and (heading := _heading_of(lines, number)) is not None:
        finding.file = lines[heading].strip()
        finding.positions.append(heading)
    if following < len(lines) and re.match(_PLACE_ALONE, lines[following]):
        following -= 1
    below = range(number + 1, min(following, number + _LINES_TO_A_RULE))
    for at in (*near, *below):
        if rule := _rule_in(lines[at], is_below=at > number):
            finding.formatter = _FORMAT_RULES.get(rule, "")
            finding.rule = "" if finding.formatter else rule
            finding.is_warning = bool(re.search(_WARNING, lines[near[0]][:400]))
            finding.positions += [near[0], at]
            break
    return finding


def _heading_of(lines: list[str], number: int) -> int | None:
    for at in range(number - 1, max(-1, number - 200), -1):
        if re.match(_FILE_ALONE, lines[at][:400]):
            return at
        if not lines[at].strip():
            break
    return None


def _rule_in(line: str, is_below: bool) -> str:
    line = clipped(line)
    if not line or (is_below and re.match(_SOURCE, line)):
        return ""
    for sign, rule in _RULES:
        if sign in line and (found := re.search(rule, line)):
            return found[1].replace("-", "_") if sign == _CLIPPY else found[1]
    return ""
