"""Stop reading a project, and erase what is held about it."""

from __future__ import annotations

import glob
import os
import shutil

from claude_signals import announcements, files, locks, paths, projects
from claude_signals.errors import SignalsError
from claude_signals.store import database
from claude_signals.store.store import Store


def exclude(store: Store, folder: str, digest_folder: str) -> int:
    """Everything under the folder. Returns the number of sessions that were erased."""
    erased = 0
    with locks.locked(paths.scan_lock()):
        known = {folder, *store.projects(), *(one.project for one in store.decisions())}
        inside = [project for project in known if paths.is_within(project, folder)]
        store.decide("exclude", folder, "")
        store.connection.execute("PRAGMA secure_delete = ON")
        for project in inside:
            journals = [one.subject for one in store.decisions("session", project=project)]
            with store.transaction():
                session_ids = store.erase_project(project)
            erased += len(session_ids)
            _erase_files(project, [*session_ids, *journals])
        if erased:
            _erase_digests(digest_folder, [projects.name_of(project) for project in inside])
        store.connection.execute("VACUUM")
        database.back_up(store.connection, even_if_recent=True)
    return erased


def include(store: Store, folder: str) -> None:
    if folder not in store.switched_on("exclude"):
        raise SignalsError(f"{folder} is not excluded.")
    store.decide("exclude", folder, "", undone=True)
    store.forget_files_without_facts()


def _erase_files(project: str, session_ids: list[str]) -> None:
    """Lessons, retros, handoffs and snapshots are all kept under the project's key."""
    own = glob.glob(
        os.path.join(glob.escape(paths.data_dir()), "*", projects.key_of(project) + "*")
    )
    for path in (*own, *map(paths.session_dir, session_ids)):
        if os.path.isdir(path):
            shutil.rmtree(path)
        else:
            files.remove(path)
    announcements.discard(project)


def _erase_digests(folder: str, names: list[str]) -> None:
    for name in files.names_in(folder):
        path = os.path.join(folder, name)
        if name.endswith("_digest.md") and any(one in files.read_text(path) for one in names):
            files.remove(path)
