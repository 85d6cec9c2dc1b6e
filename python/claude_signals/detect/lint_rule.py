"""New code breaks the same lint rule, or is left unformatted, in session after session."""

from __future__ import annotations

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from claude_signals.base.text import code_span, one_line
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import (
    Advice,
    Cure,
    Description,
    Kind,
    OnFile,
    Recurrence,
    Settings,
    by_subject,
    most_common,
)
from claude_signals.detect.timeline import Call, Timeline
from claude_signals.shell import edits, excerpts
from claude_signals.shell.checks import Check, purposes
from claude_signals.shell.checks.findings import Finding, findings_in
from claude_signals.shell.checks.runners.row import BUILD, LINT
from claude_signals.shell.names import is_plain_name
from claude_signals.shell.programs import FIXING_FORMS, GIT_HOOKS
from claude_signals.transcripts import events

NAME = "lint_rule"
_SESSIONS = 3
_MOST_CALLS = 10  # To mend a failure. Later ones are other work.
_CALLS_TO_MOVE_ON = 2
_MOST_PLACES = 20
_FORMATTING = "formatting: "
_OWN_SCRIPT = "the project's script"
_SCRIPTS = ".ts .tsx .js .jsx .mjs .vue .svelte .css"
# The types of file that each formatter reads. Of the others, the session's edits tell.
_TYPES = {
    "biome": _SCRIPTS, "prettier": _SCRIPTS, "ruff format": ".py", "black": ".py", "isort": ".py",
    "gofmt": ".go", "rustfmt": ".rs", "dotnet format": ".cs", "spotless": ".java .kt",
    "clang-format": ".c .h .cc .cpp .hpp",
}  # fmt: skip
# Each formatter's fixing form. Those added here are known by their command, not by their words.
_FORMATTERS = {
    **FIXING_FORMS,
    **{name: name for name in ("dart format", "deno fmt", "mix format", "terraform fmt")},
    **{name: name for name in ("pint", "stylua", "swiftformat")},
    **{name: f"{name} -w" for name in ("gofumpt", "goimports", "shfmt")},
    "csharpier": "csharpier format",
    "dprint": "dprint fmt",
}
# A project's own way to format. Nothing else that mended a failure is repeated to Claude.
_FIXING_FORM = (
    r"(?:(?:npm|pnpm|yarn|bun|mise)(?: run)?|make|just|task) "
    r"(?:(?:lint|format|fmt|check|biome|prettier|style)[:_-](?:fix|write)|format|fmt|fix"
    r"|lint -- --fix)"
    r"|(?:\./)?gradlew spotlessApply|(?:\./)?mvnw? spotless:apply"
)
# Leftovers of an edit, and plain mistakes: to know of these beforehand helps nobody.
_NO_LESSON = (
    r"(?i).*(?:unused|dead.code|unresolved|missing.?(?:import|module)).*"
    r"|.*undefined.?var.*|no-undef|(?:invalid-|Lint/)?syntax"
    r"|F401|F8\d\d|E999|E\d{4}|W061\d|ARG\d+|RUF059|U1000|SC2034|IDE00(?:05|5[129]|60)|typecheck"
    r"|(?:MSB|NU|NETSDK)\d+|CS(?!8[67]|1591|1998|0618)\d+"
    r"|TS(?!70(?:06|31|53)|1804[678]|253[12]|237[59]|411[14]|1484|1205)\d+"
    r"|misc|import(?:-.+)?|(?:name|attr)-defined|(?:arg|return)-(?:type|value)|assignment|call-.+"
    r"|index|operator|invalid-(?:arg|assign|return|explicit).*|Lint/UselessAssignment"
    r"|report(?:Argument|Assignment|Return)Type|report\w+Issue"
)
# Commands that edit files which they do not name.
_REWRITES = r"[-:]fix\b|--write|--autocorrect|\bpython3? - "
_CODE = r"[A-Z]{1,5}\d{1,5}"
_LINE_LIMIT = r"(?:too long \(\d+ ?[>/] ?|maximum of |Maximum allowed is |Expected: )(\d{2,3})\b"


class _Report(NamedTuple):
    """What a linter said: in a check, in CI's log, or as the person pasted it."""

    at: int  # The index of its event.
    check: Check | None
    lines: list[str]
    findings: list[Finding]

    @property
    def has_failed(self) -> bool:
        return bool(self.check and self.check.passed is False and self.check.kind == LINT)

    @property
    def has_passed(self) -> bool:
        return bool(self.check and self.check.passed)

    @property
    def has_summary(self) -> bool:
        return bool(self.check and self.check.summary)

    def runs_again(self, earlier: _Report) -> bool:
        if not self.check or self.at <= earlier.at:
            return False
        if not earlier.check or earlier.check.key in GIT_HOOKS:
            return self.check.kind != BUILD
        return self.check.runner == earlier.check.runner or self.check.key == earlier.check.key


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    """Yield one occurrence for each rule, from its first failure until the linter passes."""
    reports = sorted(_reports(timeline), key=lambda report: report.at)
    counted_until: dict[str, float] = {}
    old: set[tuple[str, str, str]] = set()
    for report in reports:
        if not (report.findings or report.has_failed):
            continue
        reruns = [later for later in reports if later.runs_again(report)]
        passed_at = next((later.at for later in reruns if later.has_passed), math.inf)
        following = _calls_after(timeline, report.at)
        mending = [call for call in following if call.index <= passed_at]
        mending = mending if passed_at < math.inf else _until_next_run(following)
        key = report.check.key if report.check else ""
        new = {}
        for subject, found in _by_subject(report, mending).items():
            places = {(subject, one.file, one.line) for one in found}
            if places <= old or _is_old(found, key, following, reruns):
                old |= places
            elif counted_until.get(subject, -1) < report.at:
                new[subject], counted_until[subject] = found, passed_at
        for subject, found in new.items():
            one = _occurrence(timeline, report.at, subject, mending, share=len(new))
            sample = report.lines[found[0].positions[-1]] if found[0].positions else one.sample
            details = _details(found, report.lines, mending)
            details["types"] = details["types"] or _type_last_edited(timeline, report.at)
            details["mended"] = "yes" if passed_at < math.inf else ""
            yield replace(one, sample=one_line(sample, 200), details=details)


def _reports(timeline: Timeline) -> Iterator[_Report]:
    for call in timeline.calls:
        check = call.check
        # Analysers and Checkstyle run as a part of the build.
        if check and check.has_started and (check.kind == BUILD or _lints(call)):
            yield _report(call.index, check, "" if check.passed else call.event.excerpt)
        elif not check and call.steps and excerpts.is_ci_log(call.event.target):
            yield _report(call.index, None, call.event.excerpt)
    for index, event in timeline.main:
        if event.kind in events.TYPED:
            yield _report(index, None, event.text)


def _report(index: int, check: Check | None, output: str) -> _Report:
    lines = output.split("\n")
    return _Report(index, check, lines, findings_in(lines) if output else [])


def _lints(call: Call) -> bool:
    if not call.check:
        return False
    return call.check.kind == LINT or LINT in purposes.served_by(call.event.target)


def _calls_after(timeline: Timeline, index: int) -> list[Call]:
    thread = timeline.threads.get(timeline.events[index].agent, [])
    return list(islice((call for call in thread if call.index > index), _MOST_CALLS))


def _until_next_run(calls: list[Call]) -> list[Call]:
    return calls[: next((count for count, call in enumerate(calls, 1) if _lints(call)), 1)]


def _by_subject(report: _Report, mending: list[Call]) -> dict[str, list[Finding]]:
    """Return the findings that failed the check, by the subject of their pattern."""
    # A warning fails a check only if nothing worse does.
    warnings_fail = report.has_failed and all(one.is_warning for one in report.findings)
    found: dict[str, list[Finding]] = {}
    for finding in report.findings:
        if finding.formatter:
            found.setdefault(_FORMATTING + finding.formatter, []).append(finding)
        elif finding.rule and (warnings_fail or not finding.is_warning):
            found.setdefault(finding.rule, []).append(finding)
    if not found and (formatter := _formatter_that_mended(report, mending)):
        return {_FORMATTING + formatter: [Finding([], formatter)]}
    return {rule: it for rule, it in found.items() if not re.fullmatch(_NO_LESSON, rule)}


def _formatter_that_mended(report: _Report, mending: list[Call]) -> str:
    """Some only list files, and `| tail` often leaves only a count. Then what came next tells."""
    check = report.check
    if not check or not report.has_failed:
        return ""
    has_own_form = bool(_fixing_form(mending[:1]))
    has_complained = report.has_summary and check.runner in _FORMATTERS
    if has_complained and (check.runner == "gofmt" or has_own_form):
        return check.runner
    name = next((one for one in _FORMATTERS if f"{check.key} ".startswith(f"{one} ")), "")
    if not name:
        is_of_format = purposes.purpose_of(check.key, check.kind) == purposes.FORMAT
        return _OWN_SCRIPT if is_of_format and has_own_form else ""
    is_rewritten = any(
        _FORMATTERS[name] in call.event.target and not call.failed for call in mending[:1]
    )
    return name if is_rewritten or has_own_form else ""


def _is_old(found: list[Finding], key: str, following: list[Call], reruns: list[_Report]) -> bool:
    """Whether Claude let the findings stand, as it does with those that are not its own."""
    if found[0].formatter:
        return False
    files = {_name(one.file) for one in found}
    telling = [one for one in reruns if one.findings or one.has_passed or one.has_summary]
    last = telling[-1].findings if telling else []
    if files <= {_name(one.file) for one in last if one.rule == found[0].rule}:
        return True
    if any(one.has_passed and one.check and one.check.key == key for one in telling):
        return False
    changed = {_name(path) for call in following for path in edits.files_changed(call.event)}
    is_rewritten = any(re.search(_REWRITES, call.event.target) for call in following if call.steps)
    has_passed = bool(telling) and telling[0].has_passed
    has_acted = is_rewritten or changed & files or (changed and (has_passed or "" in files))
    return len(following) >= _CALLS_TO_MOVE_ON and not has_acted


def _name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _type(path: str) -> str:
    extension = os.path.splitext(path)[1]
    return extension if re.fullmatch(r"\.[A-Za-z]\w{0,7}", extension) else ""


def _fixing_form(calls: list[Call]) -> str:
    steps = (" ".join(step.words) for call in calls for step in call.steps)
    return next((step for step in steps if re.fullmatch(_FIXING_FORM, step)), "")


def _occurrence(
    timeline: Timeline, index: int, subject: str, mending: list[Call], share: int
) -> Occurrence:
    """Rules that failed together share the cost of mending them."""
    context = f"Lint failed on {_about(subject)}"
    one = replace(timeline.occurrence(NAME, "low", [index], context, subject), is_signal=False)
    if not mending:
        return one
    cost = timeline.wasted(NAME, "low", mending, context)
    calls = max(1, cost.calls // share)
    return replace(one, calls=calls, seconds=cost.seconds / share, tokens=cost.tokens // share)


def _details(found: list[Finding], lines: list[str], mending: list[Call]) -> dict[str, str]:
    types = {_type(one.file) for one in found} - {""}
    if formatter := found[0].formatter:
        types = types or set(_TYPES.get(formatter, "").split())
    edited = (path for call in mending for path in edits.files_changed(call.event))
    limit = re.search(_LINE_LIMIT, "\n".join(lines[at] for at in found[0].positions))
    places = (f"{_name(one.file)}:{one.line}" for one in found[:_MOST_PLACES] if one.line)
    return {
        "types": " ".join(sorted(types)) or most_common(map(_type, edited)),
        "places": " ".join(places),
        "fix": _fixing_form(mending) if formatter else "",
        "limit": limit[1] if limit else "",
    }


def _type_last_edited(timeline: Timeline, index: int) -> str:
    earlier = (call.event for call in reversed(timeline.calls) if call.index < index)
    return next((_type(event.target) for event in earlier if event.action == events.EDIT), "")


def chances(timeline: Timeline) -> Iterable[str]:
    """A session could break a rule if it edited files of that type, and then had them linted."""
    types: set[str] = set()
    linted: set[str] = set()
    for call in timeline.calls:
        if call.event.action == events.EDIT:
            types.add(_type(call.event.target))
        elif types - linted and call.steps and (_lints(call) or _may_run_hooks(call)):
            linted |= types
    return map(_chance, linted - {""})


def _may_run_hooks(call: Call) -> bool:
    return any(step.program in GIT_HOOKS for step in call.steps)


def _chance(file_type: str) -> str:
    return f"(lint {file_type})"


def group(occurrences: list[Occurrence]) -> dict[str, list[Occurrence]]:
    """An old finding, left at the same line by an earlier session, is no new failure."""
    left: set[tuple[str, str]] = set()
    new = []
    for one in occurrences:
        places = {(one.subject, place) for place in one.details["places"].split()}
        if not places or not places <= left:
            new.append(one)
        left = left - places if one.details["mended"] else left | places
    return by_subject(new)


def describe(found: Recurrence) -> Description | None:
    if found.frequency < _SESSIONS:
        return None
    counts = Counter(it for one in found.occurrences for it in one.details["types"].split())
    types = [file_type for file_type, _ in counts.most_common(8)]
    is_formatting = found.subject.startswith(_FORMATTING)
    line = _formatting_line(found) if is_formatting else _rule_line(found, types)
    instructions = found.history.instructions
    if is_formatting:
        title = f"Lint keeps failing on {_about(found.subject)}"
        cause = "Claude's edits are not formatted before the check runs."
        summary = f"Say in {instructions} to format first"
        fix = f"{summary}, or format in a PostToolUse hook."
    else:
        title = f"Lint rule {code_span(found.subject, 70)} keeps failing"
        cause = "Claude learns of the rule only from the linter, after it has written the code."
        summary = f"Name the rule in {instructions}"
        fix = f"{summary}, or turn it off if the project does not want it."
    can_be_told = bool(line and types)
    return Description(
        title=title,
        cause=cause,
        fix=fix,
        chances=list(map(_chance, types)),
        is_understood=bool(line),
        is_of_repository=True,
        is_cost_inferred=True,
        cure=Cure("instruction", summary, {"line": line}) if line else None,
        advice=Advice(text=line, tags=[LINT]) if can_be_told else None,
        triggers=[OnFile([f"*{file_type}" for file_type in types])] if can_be_told else [],
    )


def _about(subject: str) -> str:
    if subject.startswith(_FORMATTING):
        return f"formatting ({subject.removeprefix(_FORMATTING)})"
    return code_span(subject, 70)


def _formatting_line(found: Recurrence) -> str:
    usual = _FORMATTERS.get(found.subject.removeprefix(_FORMATTING), "")
    own = most_common(filter(None, (one.details["fix"] for one in found.occurrences)))
    how = (
        f"Run {code_span(own)}" if own else f"Format the files that you change ({code_span(usual)})"
    )
    return f"{how} before you lint or commit: the check keeps failing on formatting here."


def _rule_line(found: Recurrence, types: list[str]) -> str:
    """A rule's id is tool output, so one that could be read as a sentence is never told."""
    rule = found.subject
    if not re.fullmatch(_CODE, rule) and not is_plain_name(rule):
        return ""
    limit = most_common(one.details["limit"] for one in found.occurrences)
    is_about_length = limit and re.search(r"(?i)E501|C0301|MD013|lll|len", rule)
    width = f" (at most {limit} characters to a line)" if is_about_length else ""
    files = " and ".join(f"`{file_type}`" for file_type in types[:3]) or "new"
    return (
        f"Write {files} code to pass the lint rule {code_span(rule)}{width}: it often fails here."
    )


KIND = Kind(NAME, detect, describe, chances, group)
