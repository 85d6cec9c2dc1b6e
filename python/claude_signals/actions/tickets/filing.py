"""Decide which patterns get a ticket, and keep each ticket current."""

from __future__ import annotations

import re
import time
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from claude_signals.actions.tickets import wording
from claude_signals.actions.tickets.trackers import MARK, Beads, GitHub, Issue, Tracker
from claude_signals.base import clock, locks, paths, projects
from claude_signals.base.errors import SignalsError, log_error
from claude_signals.base.settings.config import Config
from claude_signals.base.text import plural
from claude_signals.detect.findings import SEVERITIES
from claude_signals.detect.similarity import similarity
from claude_signals.patterns import catalog, verdicts
from claude_signals.patterns.pattern import Pattern
from claude_signals.patterns.verdicts import regression_of
from claude_signals.services import github, programs
from claude_signals.store.store import Store

TRACKERS: tuple[type[Tracker], ...] = (Beads, GitHub)

_MOST_NAMES = 3

TicketAction = Literal["created", "updated", "existing"]
_KIND = "ticket"

_ALIKE = 0.8


class Ticket(NamedTuple):
    tracker: str  # Its name, as people write it.
    id: str
    action: TicketAction
    time: float
    figures: str = ""  # What the ticket last said about the pattern.
    regression: float = 0.0  # The time of the fix whose regression it was told of.
    remedy: str | None = None  # What it last suggested. Release 0.1.0 did not note that.


def file_all(store: Store, config: Config, dry_run: bool) -> list[str]:
    """File and update tickets. Each line says what was done, would be or could not be."""
    with locks.locked(paths.data_dir("locks", "tickets")):
        patterns = catalog.load(store)
        if not dry_run:
            _note_recoveries(store, patterns)
        current = [one for one in patterns if not _is_stale(store, config, one)]
        return [line for kind in TRACKERS for line in _file(store, config, kind, current, dry_run)]


def absence(config: Config, patterns: Iterable[Pattern]) -> str:
    """Return why these patterns get no tickets, in one line, or an empty text."""
    patterns = list(patterns)
    notes = []
    for kind in TRACKERS:
        due = _due(config, kind, patterns)
        if due and not programs.find(kind.program):
            notes.append(_not_installed(kind))
        elif unready := [one.project for one in due if not one.is_set_up()]:
            notes.append(_not_set_up(kind, unready))
    return " ".join(notes)


def _note_recoveries(store: Store, patterns: list[Pattern]) -> None:
    """Note the regressions that ended with no new fix, so that the next one is news."""
    tickets = known(store)
    for pattern in patterns:
        for ticket in tickets.get(pattern.id, []):
            if ticket.regression and not regression_of(pattern):
                over = ticket._replace(action="existing", time=time.time(), regression=0.0)
                remember(store, pattern.id, pattern.project, over)


def _is_stale(store: Store, config: Config, pattern: Pattern) -> bool:
    """Return whether it predates the days up to the latest session: a holiday is no cure."""
    latest = store.latest_activity(pattern.project)
    return pattern.last_seen < clock.start_of_window(config["analyzer.lookback_days"], latest)


def _due(
    personal: Config, kind: type[Tracker], patterns: list[Pattern], filed: Container[str] = ()
) -> dict[Tracker, list[Pattern]]:
    """Return each project's tracker, with the patterns that it should hear of."""
    if not personal[f"{kind.section}.enabled"]:
        return {}
    by_project: dict[str, list[Pattern]] = {}
    for pattern in patterns:
        is_its_business = pattern.is_of_repository or pattern.id in filed
        if is_its_business and pattern.state == "open" and not pattern.muted:
            by_project.setdefault(pattern.project, []).append(pattern)
    due = {}
    for project, found in by_project.items():
        config = personal.for_project(project)
        severities = SEVERITIES[SEVERITIES.index(config[f"{kind.section}.min_severity"]) :]
        fewest = config[f"{kind.section}.min_frequency"]
        found = [one for one in found if one.severity in severities and one.frequency >= fewest]
        if found and config[f"{kind.section}.enabled"]:
            due[kind(project, config)] = found
    return due


def _file(
    store: Store, config: Config, kind: type[Tracker], patterns: list[Pattern], dry_run: bool
) -> Iterator[str]:
    filed = {
        pattern_id: ticket
        for pattern_id, its_tickets in known(store).items()
        for ticket in its_tickets
        if ticket.tracker == kind.name
    }
    due = _due(config, kind, patterns, filed)
    if due and not programs.find(kind.program):
        yield _not_installed(kind)
        return
    unready = []
    for tracker, its_patterns in due.items():
        where = f"{kind.name} in {projects.name_of(tracker.project)}"
        try:
            if tracker.is_set_up() and tracker.accepts_tickets():
                for outcome in _Filing(store, tracker, dry_run).file(its_patterns, filed):
                    yield f"{where}: {outcome}"
            else:
                unready.append(tracker.project)
        except SignalsError as error:
            log_error("tickets", SignalsError(f"{where}: {error}"))
            yield f"{where}: {error}"
    if unready:
        yield _not_set_up(kind, unready)


def _not_installed(kind: type[Tracker]) -> str:
    return f"{kind.name}: no tickets, because `{kind.program}` is not installed or not on PATH."


def _not_set_up(kind: type[Tracker], folders: list[str]) -> str:
    names = ", ".join(sorted(map(projects.name_of, folders))[:_MOST_NAMES])
    if len(folders) > _MOST_NAMES:
        names += f" and {plural(len(folders) - _MOST_NAMES, 'other project')}"
    return f"{kind.name}: not set up for tickets in {names}."


@dataclass
class _Filing:
    """The work in one project's tracker."""

    store: Store
    tracker: Tracker
    dry_run: bool
    titles: set[str] = field(default_factory=set)  # Of the tracker's issues, in lower case.

    @property
    def prefix(self) -> str:
        return str(self.tracker.config[f"{self.tracker.section}.title_prefix"]).strip()

    def file(self, patterns: list[Pattern], filed: dict[str, Ticket]) -> Iterator[str]:
        ours = self.store.pattern_ids(self.tracker.project)
        tickets = {pattern_id: filed[pattern_id] for pattern_id in ours if pattern_id in filed}
        listed = self.tracker.issues({tickets[one.id].id for one in patterns if one.id in tickets})
        self.titles = {issue.title.casefold() for issue in listed}
        issues = _match(patterns, listed, tickets, self.prefix)
        for pattern in patterns:
            try:
                outcome = self._keep_current(
                    pattern, issues.get(pattern.id), tickets.get(pattern.id)
                )
            except github.RateLimited:
                raise
            except SignalsError as error:
                log_error("tickets", error)
                outcome = f"nothing filed ({error})"
            if outcome:
                yield f"{outcome}: {pattern.title}"

    def _keep_current(self, pattern: Pattern, issue: Issue | None, last: Ticket | None) -> str:
        is_back = regression_of(pattern) not in (0.0, last.regression if last else 0.0)
        if not issue:  # Deleting a ticket says at least as much as closing it.
            is_wanted = pattern.is_of_repository and (is_back or not last)
            return self._create(pattern) if is_wanted else ""
        has_new_remedy = _has_new_remedy(pattern, last)
        has_recurred = wording.figures(pattern) not in (last.figures if last else issue.body)
        if is_back or (not issue.is_closed and (has_recurred or has_new_remedy)):
            return self._update(pattern, issue, wording.update(pattern, is_back, has_new_remedy))
        if not self.dry_run and (not last or last.id != issue.id):
            self._remember(pattern, issue.id, "existing")
        return ""

    def _create(self, pattern: Pattern) -> str:
        has_twin = wording.title(pattern, self.prefix).casefold() in self.titles
        draft = wording.draft(pattern, self.prefix, has_twin)
        self.titles.add(draft.title.casefold())
        if self.dry_run:
            return f"would create a ticket of priority {draft.priority}"
        issue_id = self.tracker.create(draft)
        self._remember(pattern, issue_id, "created")
        return f"created {issue_id}"

    def _update(self, pattern: Pattern, issue: Issue, comment: str) -> str:
        if self.dry_run:
            return f"would {'reopen' if issue.is_closed else 'update'} {issue.id}"
        if issue.is_closed:
            self.tracker.reopen(issue.id)
        self.tracker.comment(issue.id, comment)
        self._remember(pattern, issue.id, "updated")
        return f"{'reopened' if issue.is_closed else 'updated'} {issue.id}"

    def _remember(self, pattern: Pattern, issue_id: str, action: TicketAction) -> None:
        said = wording.figures(pattern), regression_of(pattern), wording.remedy(pattern)
        ticket = Ticket(self.tracker.name, issue_id, action, time.time(), *said)
        remember(self.store, pattern.id, pattern.project, ticket)


def _has_new_remedy(pattern: Pattern, last: Ticket | None) -> bool:
    if last and last.remedy is not None:
        return pattern.is_of_repository and last.remedy != wording.remedy(pattern)
    return bool(wording.remedy(pattern) and pattern.remedy and pattern.remedy.is_own)


def known(store: Store) -> dict[str, list[Ticket]]:
    """Return each pattern's ticket in each tracker. One from an earlier day is `existing`."""
    latest: dict[str, dict[str, Ticket]] = {}
    for decision in store.decisions(_KIND):
        ticket = Ticket(time=decision.time, **decision.data)
        if clock.day(ticket.time) != clock.day(time.time()):
            ticket = ticket._replace(action="existing")
        latest.setdefault(decision.subject, {})[ticket.tracker] = ticket
    for earlier, now in verdicts.current_ids(store).items():
        if inherited := latest.pop(earlier, None):
            latest[now] = {**inherited, **latest.get(now, {})}
    return {pattern_id: list(tickets.values()) for pattern_id, tickets in latest.items()}


def remember(store: Store, pattern_id: str, project: str, ticket: Ticket) -> None:
    fields = ticket._asdict()
    store.decide(_KIND, pattern_id, project, at=fields.pop("time"), **fields)


def _match(
    patterns: list[Pattern], issues: list[Issue], tickets: dict[str, Ticket], prefix: str
) -> dict[str, Issue]:
    """Return each pattern's issue: the remembered one, else by its mark, else by its title."""
    issues = sorted(issues, key=lambda issue: issue.is_closed)
    by_id = {issue.id: issue for issue in issues}
    by_mark = {mark: issue for issue in reversed(issues) for mark in issue.marks}
    found = {}
    for pattern in patterns:
        remembered = by_id.get(tickets[pattern.id].id) if pattern.id in tickets else None
        if issue := remembered or by_mark.get(MARK + pattern.id):
            found[pattern.id] = issue
    taken = {ticket.id for ticket in tickets.values()} | {issue.id for issue in found.values()}
    free = [one for one in issues if one.id not in taken and one.title.startswith(prefix)]
    return {**found, **_by_title([one for one in patterns if one.id not in found], free, prefix)}


def _by_title(patterns: list[Pattern], issues: list[Issue], prefix: str) -> dict[str, Issue]:
    """Pair patterns with issues by title: the closest first, and each issue once."""
    pairs = []
    for pattern in patterns:
        ours = wording.title(pattern, "")
        for issue in issues:
            likeness = _likeness(ours, issue.title.removeprefix(prefix))
            # A marked issue may be a teammate's for the same pattern, or another pattern's.
            if likeness >= (1 if issue.marks else _ALIKE):
                pairs.append((likeness, pattern.id, issue))
    found: dict[str, Issue] = {}
    for _, pattern_id, issue in sorted(pairs, key=lambda pair: (pair[2].is_closed, -pair[0])):
        if pattern_id not in found and issue not in found.values():
            found[pattern_id] = issue
    return found


def _likeness(ours: str, theirs: str) -> float:
    """Return how alike the titles are; 0 if their commands differ, as `npm test` and `npm lint`."""
    command, other = _command(ours), _command(theirs)
    names_the_command = command == other if other else f" {command} " in f" {_words(theirs)} "
    if command and not names_the_command:
        return 0.0
    return similarity(_words(ours), _words(theirs))


def _command(title: str) -> str:
    return _words(title.partition("`")[2].lstrip("`").partition("`")[0])


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
