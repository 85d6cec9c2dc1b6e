"""Read what changed since the last scan, and store its facts and findings."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from claude_signals.base import errors, files, paths, projects
from claude_signals.base.exchange import journal
from claude_signals.base.redaction import redact_identifier
from claude_signals.base.settings.config import Config
from claude_signals.base.text import printable, short_hash
from claude_signals.jobs import parallel
from claude_signals.jobs.reading import Result, SessionReader, Task, read_file
from claude_signals.store import facts
from claude_signals.store.store import SESSION, Decision, Store
from claude_signals.transcripts import sources
from claude_signals.transcripts.format import Source

Progress = Callable[[int, int], None]  # Bytes done, and bytes in all.

_BATCH_BYTES = 6 * 1024 * 1024
_BATCH_SESSIONS = 50
_VERSIONS = [one.version for one in sources.FORMATS]


@dataclass
class Intake:
    files: int = 0
    files_read: int = 0
    bytes_read: int = 0
    bad_lines: int = 0
    problems: list[str] = field(default_factory=list)


def ingest(store: Store, config: Config, places: Sequence[str], progress: Progress) -> Intake:
    is_outdated = store.cached("stamp", "formats") != _VERSIONS
    found = sources.find([*places, *_read_before(store)] if is_outdated else places)
    changed = _changed(store, found)
    intake = Intake(files=len(found))
    reader = SessionReader(config, store.switched_on("exclude"))
    by_session: dict[str, list[tuple[str, Source]]] = {}
    for source in changed:
        if owner := sources.format_of(source.path).owner_of(source):
            session_id = redact_identifier(owner.session_id)
            by_session.setdefault(session_id, []).append((owner.part, source))
        else:
            _split_into_sessions(store, source, reader, intake)
    for session_id in store.pending(SESSION):
        by_session.setdefault(session_id, [])

    def read_batch(tasks: list[Task]) -> list[Result]:
        return [_read_or_report(reader, task) for task in tasks]

    total = sum(source.size for source in changed)
    is_large = total > 2 * _BATCH_BYTES or len(by_session) > 2 * _BATCH_SESSIONS
    run = parallel.map_unordered if is_large and parallel.worker_count() > 1 else map
    for results in run(read_batch, _batches(store, by_session)):
        with store.transaction():
            for result in results:
                _save(store, result, intake)
        progress(intake.bytes_read, total)
    if is_outdated:
        store.cache("stamp", "formats", "", _VERSIONS)
    return intake


def _read_before(store: Store) -> list[str]:
    """The files behind the stored facts that are still there, wherever they were found."""
    rows = store.connection.execute("SELECT DISTINCT path FROM facts")
    return [path for (path,) in rows if os.path.isabs(path) and os.path.isfile(path)]


def unread_bytes(store: Store) -> int:
    return sum(source.size for source in _changed(store, sources.find(sources.default_places())))


def _changed(store: Store, found: list[Source]) -> list[Source]:
    stamps = store.file_stamps([source.key for source in found])
    changed = [source for source in found if stamps.get(source.key) != source.stamp]
    left_out = store.file_stamps([short_hash(source.key) for source in changed])
    return [source for source in changed if left_out.get(short_hash(source.key)) != source.stamp]


def _read_or_report(reader: SessionReader, task: Task) -> Result:
    """A bug that one odd session brings out must not stop every later scan."""
    try:
        return reader(task)
    except Exception as error:
        errors.log_error(f"scan of session {task.session_id}", error)
        problem = f"session {task.session_id} could not be analysed (see {errors.error_log()})."
        return Result(task.session_id, problems=[problem])


def _batches(store: Store, by_session: dict[str, list[tuple[str, Source]]]) -> Iterator[list[Task]]:
    batch: list[Task] = []
    size = 0
    sizes = {key: sum(source.size for _, source in one) for key, one in by_session.items()}
    # A large session that came last would leave the other workers idle.
    for session_id in sorted(by_session, key=lambda key: sizes[key] < _BATCH_BYTES):
        # SessionStart notes the repository, because a worktree may be gone by now.
        checkout = store.checkout_of(session_id)
        batch.append(Task(session_id, by_session[session_id], store.parts(session_id), checkout))
        size += sizes[session_id]
        if size >= _BATCH_BYTES or len(batch) >= _BATCH_SESSIONS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _save(store: Store, result: Result, intake: Intake) -> None:
    if result.is_left_out:
        store.erase_session(result.session_id)
    for part in result.parts:
        store.save_part(result.session_id, part)
    if result.findings:
        store.save_session(
            result.session_id, result.project, result.ended, result.remote, result.findings
        )
    for source in result.read:
        if result.is_left_out:  # Not even its name is kept.
            store.note_file(short_hash(source.key), source.stamp)
        else:
            path = result.stored_as.get(source.key, source.key)
            store.note_file(path, source.stamp, result.session_id)
        intake.files_read += 1
        intake.bytes_read += source.size
    store.clear(SESSION, result.session_id)
    intake.bad_lines += result.bad_lines
    intake.problems += result.problems


def _split_into_sessions(
    store: Store, source: Source, reader: SessionReader, intake: Intake
) -> None:
    """Store the parts in a file that holds many sessions, and mark each session to be analysed."""
    result = Result(session_id="")
    threads = read_file(source, result)
    with store.transaction():
        for (session_id, name), (header, kept) in (threads or {}).items():
            cwd = printable(header.cwd)
            if not reader.leaves_out(projects.project_of(cwd), cwd):
                part = facts.Part(name, source.key, source.size, facts.pack(header, kept))
                store.save_part(printable(session_id), part)
                store.mark(SESSION, printable(session_id))
        result.read = [] if threads is None else [source]
        _save(store, result, intake)


def ingest_journals(store: Store, session_ids: Sequence[str] | None = None) -> None:
    """Store what hooks wrote in the journals of the given sessions, or of all."""
    if session_ids is None:
        session_ids = files.names_in(paths.data_dir("sessions"))
    stamps = {path: files.stamp(path) for path in map(journal.path_of, session_ids)}
    known = store.file_stamps(list(stamps))
    changed = {path: stamp for path, stamp in stamps.items() if stamp and known.get(path) != stamp}
    excluded = store.switched_on("exclude") if changed else set()
    for path, stamp in changed.items():
        with store.transaction():
            store.restore(
                decision
                for decision in decisions_in(path)
                if not any(paths.is_within(decision.project, folder) for folder in excluded)
            )
            store.note_file(path, stamp)


def decisions_in(path: str) -> Iterator[Decision]:
    for entry in files.read_json_lines(path):
        if entry.keys() == set(Decision._fields):
            yield Decision(**entry)
