"""Store what hooks wrote in their journals."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from claude_signals.base import files, paths
from claude_signals.base.exchange import journal
from claude_signals.store.store import Decision, Store


def ingest_journals(store: Store, session_ids: Sequence[str] | None = None) -> None:
    """Of the given sessions, or of all."""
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
