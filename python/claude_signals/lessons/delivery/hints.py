"""What Claude is told together with a failed call's result. Standard library only."""

from __future__ import annotations

import os

from claude_signals.base.exchange import snapshot
from claude_signals.lessons.delivery import check_notice, context
from claude_signals.shell import facts, programs, suspects, syntax
from claude_signals.shell.command_errors import errors_beside, suspected_error
from claude_signals.shell.outcome import judge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.base.exchange.call import HookCall
    from claude_signals.lessons.delivery.context import Entry
    from claude_signals.shell.command_errors import CommandError
    from claude_signals.shell.known.matching import Match
    from claude_signals.transcripts.events import Event

# The parts of the snapshot that `lessons.machine` publishes: for a project, and for all.
SEEN_PART = "known"
MACHINE_PART = "machine"
_OPENING = "Signals knows this error."


def after_result(call: HookCall, event: Event) -> str:
    if not context.is_on(call, "hint"):
        return ""
    facts.distill(event)
    outcome = judge(event)
    error = outcome.error or suspected_error(event, outcome.check)
    errors = [error, *errors_beside(error, outcome.steps)] if error else []
    remedies = [_remedy(call, one) for one in errors if not one.is_probe]
    remedy = " The call also met a second error. ".join(filter(None, remedies))
    notice = check_notice.about(call, event, has_remedy=bool(remedy))
    if remedy:
        return f"{_OPENING} {remedy} {notice}".rstrip()
    return f"{notice} {_how_to_format(event) or _what_may_lack(event)}".rstrip() if notice else ""


def _what_may_lack(event: Event) -> str:
    """Return a warning for a failed check that no change to the code may mend."""
    if not ((suspect := suspects.lack_in(event.text)) and suspect.lack):
        return ""
    return (
        f"Its output suggests that the set-up lacks {suspect.lack.thing}. If that is why it failed,"
        f" {suspect.lack.advice} before you change any code."
    )


def _how_to_format(event: Event) -> str:
    """Return the formatter's fixing form, for a check that failed on formatting."""
    from claude_signals.shell.checks.findings import findings_in

    formatters = (finding.formatter for finding in findings_in(event.excerpt.split("\n")))
    if not (form := programs.FIXING_FORMS.get(next(filter(None, formatters), ""))):
        return ""
    return (
        f"Do not mend formatting by hand: run the project's format script, or `{form}`, on the"
        " files that you changed, and do so before you lint or commit."
    )


def _remedy(call: HookCall, error: CommandError) -> str:
    """Return the lesson that fits the failure, or else what the table knows of it."""
    for project in (call.project, ""):
        entry = _entry(error, snapshot.read("hints", project))
        if entry and not entry["text"]:  # The person does not want to hear of this error.
            return ""
        if entry and _fits(entry, error) and context.has_passed_the_gate(entry, project):
            return _lesson(call, entry)
    advice = _known_advice(call, error.known) if error.known else ""
    return advice if advice and context.first_time(call, advice) else ""


def _entry(error: CommandError, entries: dict[str, Entry]) -> Entry | None:
    is_of_first_release = any(one["text"] and "is_vetted" not in one for one in entries.values())
    is_reworded = is_of_first_release and error.step
    return entries.get(error.plain_fingerprint if is_reworded else error.fingerprint)


def _fits(entry: Entry, error: CommandError) -> bool:
    """Return whether the lesson suits this command, and the disk is as it was when it was made."""
    if entry.get("is_own"):
        return True
    signature = error.step.signature if error.step else ""
    scopes = {syntax.head_of(signature, length) for length in (1, 2, 3)}
    if error.known:
        scopes.add(error.known.row.scope(error.known.word))
    if entry.get("commands") and scopes.isdisjoint(entry["commands"]):
        return False
    if not entry.get("rests_on"):
        return True
    from claude_signals.shell.disk import has_changed

    return not has_changed(entry["rests_on"])


def _lesson(call: HookCall, entry: Entry) -> str:
    if not context.first_time(call, f"hint {entry['id']}"):
        return ""
    text = context.fresh_words(call, entry)
    if not context.first_time(call, f"{_OPENING} {text}"):
        return ""
    context.record(call, entry, "hint")
    return text


def _known_advice(call: HookCall, known: Match) -> str:
    from claude_signals.shell.disk import Disk
    from claude_signals.shell.known.advice import words_for

    errors = snapshot.read(MACHINE_PART).get("errors", [])
    of_the_machine = next((one for one in errors if one["key"] == known.key), None)
    is_the_top = os.path.realpath(call.cwd) == call.project or os.path.exists(f"{call.cwd}/.git")
    disk = Disk(call.cwd, is_the_top)
    words = words_for(known.row, known.word, disk)
    if not words or (of_the_machine and of_the_machine["is_silenced"]):
        return ""
    if words.is_from_disk:
        return f"{words.title}. {words.advice}"
    if of_the_machine and known.row.is_about_a_program:
        if disk.is_here and disk.has_program(known.word, since=of_the_machine["last"]):
            of_the_machine = None
        elif form := of_the_machine["form"]:
            general = "" if known.row.fallback else f" {words.advice}"
            return f"{words.title}.{general} What has worked on this machine is to {form}."
    has_recurred = of_the_machine or known.key in snapshot.read(SEEN_PART, call.project).get(
        "met", ()
    )
    return f"{words.title}. {words.advice}" if has_recurred or not known.row.obvious else ""
