"""The model cannot be reached."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec.structs import replace

from claude_signals.base.text import one_line
from claude_signals.detect.findings import Occurrence
from claude_signals.detect.kind import ANY_WORK, Description, Kind, Recurrence, Settings
from claude_signals.detect.timeline import Timeline
from claude_signals.transcripts import api_causes, events

NAME = "api_error"
_FEWEST_RETRIES_WORTH_TELLING = 3
_LONGEST_OUTAGE = 4 * 3600.0
_AUTO_RESUME = "recovery.auto_resume"

# The title, the cause and the fix, for the errors that waiting does not cure.
_LASTING: dict[str, tuple[str, str, str]] = {
    api_causes.LOGIN: (
        "A login that has expired interrupts the work",
        "Claude Code's login or API key was refused.",
        "Run `/login`. If it keeps coming back, see with `/status` whether an old key is in use.",
    ),
    api_causes.SPEND_LIMIT: (
        "A spend limit interrupts the work",
        "The account's spend limit was reached, or its usage credits ran out.",
        "Raise the limit or add credits with `/usage-credits`, or ask whoever runs the account.",
    ),
    api_causes.BILLING: (
        "A lack of credit interrupts the work",
        "The account's credit balance was too low.",
        "Add credit, and turn on its automatic reload in the account's billing settings.",
    ),
    api_causes.CONTEXT_LIMIT: (
        "A full context interrupts the work",
        "The conversation grew too long for the model.",
        "Run `/compact` sooner, and see in `/config` that auto-compact is on.",
    ),
    api_causes.OTHER: (
        "The API refuses requests",
        "Its errors name no cause that passes, so trying again does not help.",
        "Do as the error says. If it says nothing, update Claude Code and look at `/status`.",
    ),
}
_STEPS: dict[str, str] = {api_causes.LOGIN: "/login", api_causes.SPEND_LIMIT: "/usage-credits"}


def detect(timeline: Timeline, settings: Settings) -> Iterator[Occurrence]:
    """One for each stretch in which the model could not be reached. Its time is the cost."""
    stretch: list[int] = []
    for index, event in timeline.main:
        if event.kind == events.API_ERROR:
            stretch.append(index)
        elif stretch and event.kind in (events.REPLY, events.THINKING, events.TOOL):
            yield from _outage(timeline, stretch, until=event.started or event.time)
            stretch = []
    if stretch:
        yield from _outage(timeline, stretch, until=timeline.events[stretch[-1]].time)


def _outage(timeline: Timeline, stretch: list[int], until: float) -> Iterator[Occurrence]:
    errors = [timeline.events[index] for index in stretch]
    final = [error for error in errors if error.status == events.ERROR]
    seconds = min(max(until - errors[0].time, 0.0), _LONGEST_OUTAGE)
    if final:
        subject = _subject(api_causes.of_error(final[0].target, final[0].text))
        ended = timeline.occurrence(NAME, "medium", stretch, "An API error ended the turn", subject)
        yield replace(ended, sample=one_line(final[0].text), seconds=seconds)
    elif len(errors) >= _FEWEST_RETRIES_WORTH_TELLING:
        context = f"A request to the API was retried {len(errors)} times"
        yield replace(timeline.occurrence(NAME, "low", stretch, context), seconds=seconds)


def _subject(cause: str) -> str:
    """All that passes is one pattern, since one thing mends it."""
    return "" if cause in api_causes.PASSING else cause


def describe(found: Recurrence) -> Description:
    if found.subject:
        title, cause, fix = _LASTING[found.subject]
        step = _STEPS.get(found.subject, "") if _is_in_latest_session(found) else ""
        return Description(title=title, cause=cause, fix=fix, step=step, chances=[ANY_WORK])
    fix, step = "Claude Code tries again by itself. If it goes on, check your connection.", ""
    if found.history.settings[_AUTO_RESUME]:
        fix = f"Nothing more: `{_AUTO_RESUME}` is on, so the work goes on by itself."
    elif any(one.severity != "low" for one in found.occurrences):
        fix = f"Set `{_AUTO_RESUME}` to go on by itself after passing errors."
        step = f"config set {_AUTO_RESUME} true"
    return Description(
        title="API errors interrupt the work",
        cause="Overload, a usage limit or a dropped connection.",
        fix=fix,
        step=step,
        chances=[ANY_WORK],
    )


def _is_in_latest_session(found: Recurrence) -> bool:
    """Whether it may still hold. Whoever has worked since has logged in, or has credit again."""
    latest = max(found.history.sessions, key=lambda session: session.ended)
    return any(one.session_id == latest.id for one in found.occurrences)


KIND = Kind(NAME, detect, describe)
