"""What to do differently after a run. It quotes commands and prompts, never a tool's output."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from claude_signals.base.text import code_span, plural
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kinds import KINDS
from claude_signals.lessons.runs.gates import Gate, signature_of
from claude_signals.patterns.pattern import Pattern
from claude_signals.shell.names import without_wordy
from claude_signals.transcripts import events

_MANY_TIMES = 3  # What happened less often in a run, and is no pattern, is worth no advice.


class Advice(NamedTuple):
    text: str
    evidence: str
    uuids: list[str]
    lesson: str = ""  # What to tell later sessions if it recurs.
    signature: str = ""  # It recurs only where this is the same too.


def for_run(
    gates: Sequence[Gate], friction: Sequence[Occurrence], patterns: Mapping[str, Pattern]
) -> list[Advice]:
    """Return the advice, with one piece for one trouble. `patterns` is from `by_occurrence`."""
    of_patterns = (_for_pattern(one, patterns.get(_anchor(one))) for one in friction)
    chosen = list(filter(None, (*for_gates(gates), *of_patterns)))
    cited = {uuid for advice in chosen for uuid in advice.uuids}
    for signal in friction:
        if cited.isdisjoint(signal.uuids) and (advice := _for_signal(signal, patterns)):
            chosen.append(advice)
            cited.update(signal.uuids)
    return list({advice.text: advice for advice in chosen}.values())


def by_occurrence(patterns: Sequence[Pattern], since: float) -> dict[str, Pattern]:
    """Return the pattern of each occurrence since then, as `for_run` looks it up."""
    found = {}
    for pattern in patterns:
        for occurrence in reversed(pattern.occurrences):
            if occurrence.time < since:
                break
            found[_anchor(occurrence)] = pattern
    return found


def _anchor(occurrence: Occurrence) -> str:
    return f"{occurrence.key} {occurrence.uuids[0]}"


def for_gates(gates: Sequence[Gate]) -> Iterator[Advice]:
    passing = [gate for gate in gates if any(check.passed for check in gate.runs)]
    for gate in gates:
        if gate.flaky:
            yield _flaky(gate)
        elif gate.stuck:
            yield _stuck(gate)
        elif gate.is_left_failing:
            yield _left_failing(gate, any(other is not gate for other in passing))


def _flaky(gate: Gate) -> Advice:
    command = code_span(gate.command, 100)
    return Advice(
        f"Make {command} deterministic: it is flaky.",
        f"It failed and then passed with no edit between, {plural(len(gate.flaky), 'time')}.",
        [check.uuid for check in gate.flaky],
        lesson=f"{command} is flaky here: it has failed and then passed with no edit between. "
        "Run it once more before changing code for it.",
    )


def _stuck(gate: Gate) -> Advice:
    command, stuck = code_span(gate.command, 100), gate.stuck
    return Advice(
        f"When {command} fails the same way twice, find the cause before the next edit.",
        f"It failed {len(stuck)} times.",
        [check.uuid for check in stuck],
        lesson=f"The same failure of {command} has taken several attempts in more than one "
        "session. Read all of its output and find the cause before editing.",
        signature=signature_of(stuck[-1]),
    )


def _left_failing(gate: Gate, has_another_passed: bool) -> Advice:
    command, last = code_span(gate.command, 100), gate.runs[-1]
    lesson = (
        f"{command} has been left failing in the same way more than once, "
        "so that failure may be older than your change."
    )
    # Where another check reads the same code without complaint, the command may be at fault.
    is_doubtful = last.kind != "test" and has_another_passed
    return Advice(
        f"Get {command} to pass before ending the work.",
        "Its last run failed.",
        [last.uuid],
        lesson="" if is_doubtful else lesson,
        signature=signature_of(last),
    )


def _for_pattern(met: Occurrence, pattern: Pattern | None) -> Advice | None:
    """Advise on what the project repeats, if a way out is known. Its lesson is the pattern's."""
    if not pattern:
        return None
    elsewhere = f"in other sessions ({pattern.id})."
    if not met.failure:
        if met.is_signal:
            return None  # Its kind has advice of its own.
        evidence = f"It happened in this run, and {elsewhere}"
        return Advice(f"{pattern.title}. {pattern.fix}", evidence, met.uuids)
    remedy = pattern.safe_remedy
    if not remedy or remedy.was_objected_to:
        return None
    failed = code_span(without_wordy(met.failure.command), 100)
    evidence = f"{failed} failed, as it has {elsewhere}"
    if remedy.is_in_sentences:
        return Advice(remedy.change, evidence, met.uuids)
    # One error can come from several commands, and an inferred remedy is for one of them.
    is_same_program = met.failure.command.split()[:1] == remedy.failed.split()[:1]
    fits = met.remedy.key == remedy.key if met.remedy else is_same_program
    return Advice(f"Next time, {remedy.in_words()}.", evidence, met.uuids) if fits else None


def _for_signal(signal: Occurrence, patterns: Mapping[str, Pattern]) -> Advice | None:
    text = KINDS[signal.type].retro_advice
    is_notable = signal.count >= _MANY_TIMES or _anchor(signal) in patterns
    is_slip = signal.subject in events.FILE_TOOLS  # Slips in editing mend themselves.
    if not text or not is_notable or is_slip:
        return None
    return Advice(text, _evidence_of(signal), signal.uuids)


def _evidence_of(signal: Occurrence) -> str:
    """Return its context, with the first command where that names only the tool."""
    context = signal.context.rstrip(".")
    if signal.subject in events.SHELL_TOOLS:
        return f"{context}, from {code_span(signal.sample.partition(' | ')[0], 80)} on."
    return f"{context}."
