"""The order of a scan, in one place."""

from __future__ import annotations

import os
from collections.abc import Sequence

from claude_signals.actions import fixes
from claude_signals.actions.cures import offers, plan
from claude_signals.base import errors, locks, paths
from claude_signals.base.exchange import announcements
from claude_signals.base.install import invocation
from claude_signals.base.settings import config as configuration
from claude_signals.base.settings.config import Config
from claude_signals.base.text import plural, short_hash
from claude_signals.jobs import access, checkouts, exclusion, pruning, remasking, staleness
from claude_signals.jobs.ingest import Intake, Progress, decisions_in, ingest, ingest_journals
from claude_signals.lessons import capture, expiry, ids, library, machine, own_remedies, publish
from claude_signals.lessons.lesson import ACTIVE, CANDIDATE
from claude_signals.lessons.runs import retros
from claude_signals.patterns import catalog, verdicts
from claude_signals.shell.known import table
from claude_signals.store import database, exports
from claude_signals.store.store import PROJECT, Store, open_store
from claude_signals.transcripts.sources import default_places


def scan(
    config: Config, places: Sequence[str] | None = None, progress: Progress = lambda *_: None
) -> Intake:
    """Read the given places, or all history; then everything that derives from it is current."""
    with locks.locked(paths.scan_lock()):
        return scan_while_locked(config, places, progress)


def scan_while_locked(
    config: Config, places: Sequence[str] | None, progress: Progress = lambda *_: None
) -> Intake:
    try:
        return _scan(config, places, progress)
    except Exception as error:
        if not database.is_corruption(error):
            raise
        message = _restore_database()
        intake = _scan(config, None, progress)
        intake.problems.insert(0, message)
        return intake


def repair_database() -> str:
    """Check every page. Returns what to tell the person, if it had to be restored."""
    with locks.locked(paths.scan_lock()):
        return "" if database.is_sound() else _restore_database()


def _restore_database() -> str:
    recent = decisions_in(database.recent_decisions_path())
    message = database.set_aside_and_restore(lambda connection: Store(connection).restore(recent))
    errors.log_error("store", errors.SignalsError(message))
    return message


def _scan(config: Config, places: Sequence[str] | None, progress: Progress) -> Intake:
    is_full = places is None
    with open_store() as store:
        configuration.publish(config)
        unfinished = _enforce_exclusions(store, config)
        ingest_journals(store, None if places is None else _session_ids(places))
        checkouts.sort_into_projects(store)
        staleness.mark_what_is_stale(store, config, thoroughly=is_full)
        remasking.begin(store, config)
        intake = ingest(store, config, default_places() if places is None else places, progress)
        intake.problems += [*unfinished, *table.problems()]
        if intake.files_read:
            checkouts.sort_into_projects(store)
        fixes.notice_merges(store)
        plan.notice(store)
        for project in {store.project(path).folder: None for path in store.pending(PROJECT)}:
            with store.transaction():
                if problem := access.problem_with(project):
                    intake.problems.append(problem)
                    _put_off(store, project)
                else:
                    _refresh(store, config, project)
        publish.publish_global(store)
        machine.publish()
        exports.export_pending_days(store, config)
        remasking.finish(store)
        if is_full:
            _announce_first_scan(store)
            pruning.prune(store)
            database.back_up(store.connection)
    return intake


def _enforce_exclusions(store: Store, config: Config) -> list[str]:
    """Returns the problems. A file that cannot be erased must not stop every scan."""
    try:
        exclusion.enforce(store, paths.digest_dir(config["actions.digest.output_dir"]))
    except PermissionError as error:
        return [
            f"{error.filename} is of an excluded project, and cannot be erased: access is denied."
        ]
    return []


def _session_ids(places: Sequence[str]) -> list[str]:
    return [os.path.basename(place).removesuffix(".jsonl") for place in places]


def _put_off(store: Store, project: str) -> None:
    """Leave the project pending. Its sessions were analysed without its own settings."""
    if os.path.exists(paths.config_files(project)[-1]):
        store.mark_sessions_of(project)


def _refresh(store: Store, personal: Config, project: str) -> None:
    """Everything that derives from one project's sessions."""
    config = personal.for_project(project)
    sessions, copied, patterns, aliases = catalog.compute(store, config, project)
    for old_id, new_id in aliases.items():
        store.decide("alias", old_id, project, now=new_id)
        if old_id in store.switched_on("mute"):
            store.decide("mute", new_id, project)
    store.save_in_project(project, sessions, copied)
    patterns = own_remedies.applied(store, project, patterns)
    patterns = catalog.with_dated_ids(store, project, offers.where_possible(patterns))
    catalog.save(store, project, patterns)
    news = dict(verdicts.news_of(store, project, patterns))
    announcements.withdraw_others("verdict-", news, project)
    for key, line in news.items():
        announcements.post(key, line, project)
    retros.refresh(store, config, project, sessions, patterns)
    if config["memory.enabled"]:
        for seen in expiry.sightings(store, project, patterns):
            store.decide(seen.kind, seen.subject, project, **seen.data)
        updates = capture.updates(store, config, project, sessions, patterns)
        untold = {*store.switched_on("mute"), *(one.id for one in patterns if one.is_cured)}
        _write_lessons(store, project, updates, untold)
    publish.publish(store, project, sessions, patterns)
    machine.note(project, sessions)
    configuration.publish(personal, project)
    staleness.note_fresh(store, config, project, patterns)


def _write_lessons(
    store: Store, project: str, updates: list[capture.Update], untold: set[str]
) -> None:
    """Write them, and tell the person of each that Claude now hears or no longer does.

    `untold` are the patterns whose lessons Claude does not hear.
    """
    held = []
    for lesson, changes, path, was in updates:
        is_replaced = was == ACTIVE and not {"learning", "status"}.isdisjoint(changes)
        is_held = was == ACTIVE and lesson.status == CANDIDATE and bool(lesson.held_because)
        if is_held or (is_replaced and capture.was_told_ungated(store, lesson)):
            held.append(lesson)
        if path:
            library.amend(store, path, lesson, **changes)
            library.note_written(store, lesson, changes)
        elif not library.add(store, lesson):
            continue
        is_new = was != ACTIVE and lesson.source != "compound"  # That hook told them.
        if lesson.status == ACTIVE and (is_new or announcements.is_waiting(lesson.id)):
            line = f"Signals learned: {lesson.learning} (undo: /signals:forget {lesson.id})"
            announcements.post(lesson.id, line, project)
        elif lesson.status != ACTIVE == was:
            announcements.withdraw(lesson.id)
    for lesson_id in filter(announcements.was_posted, map(ids.for_pattern, untold)):
        announcements.withdraw(lesson_id)
    if held:
        line = f"Signals stopped telling Claude {plural(len(held), 'lesson')} not known to be safe."
        if any(lesson.status == CANDIDATE for lesson in held):
            review = invocation.command("lessons --status candidate")
            line += f" To review the candidates: {review}"
        announcements.post(f"held-{short_hash(*sorted(one.id for one in held))}", line, project)


def _announce_first_scan(store: Store) -> None:
    key = database.FIRST_SCAN
    if announcements.was_posted(key) and not announcements.is_waiting(key):
        return
    if not (sessions := sum(store.projects().values())):
        return
    found = plural(len(catalog.load(store)), "recurring pattern")
    message = f"Signals read {plural(sessions, 'session')} and found {found}. See /signals:digest."
    announcements.post(key, message)
