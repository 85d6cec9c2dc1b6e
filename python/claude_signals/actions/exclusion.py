"""Stop reading a project, and erase what is held about it."""

from __future__ import annotations

import glob
import json
import os
from collections.abc import Iterator

from claude_signals import announcements, files, journal, locks, paths, projects, snapshot
from claude_signals.errors import SignalsError
from claude_signals.store import database, facts
from claude_signals.store.store import Store

_KIND = "exclude"


def exclude(store: Store, folder: str, digest_folder: str) -> int:
    """Everything under the folder. Returns the number of sessions that were erased.

    Files go before the rows that name them, so a run that is killed can be done again.
    """
    with locks.locked(paths.scan_lock()):
        known = {folder, *store.projects(), *(one.project for one in store.decisions())}
        inside = [project for project in known if paths.is_within(project, folder)]
        session_ids = [one.id for project in inside for one in store.sessions(project)]
        store.decide(_KIND, folder, "")
        for worktree in set(_worktrees_elsewhere(store, session_ids, folder)):
            store.decide(_KIND, worktree, "", worktree_of=folder)
        publish(store)
        _erase_files(inside, [*session_ids, *_journaled_in(folder)], digest_folder)
        _erase_rows(store, inside)
    return len(session_ids)


def include(store: Store, folder: str) -> None:
    if folder not in store.switched_on(_KIND):
        raise SignalsError(f"{folder} is not excluded.")
    along = (one.subject for one in store.decisions(_KIND) if one.data.get("worktree_of") == folder)
    for place in {folder, *along}:
        store.decide(_KIND, place, "", undone=True)
    store.forget_files_without_facts()


def publish(store: Store) -> None:
    """Hooks stay out of these folders."""
    folders = sorted(store.switched_on(_KIND))
    snapshot.publish("excluded", "", {"folders": folders} if folders else {})


def _worktrees_elsewhere(store: Store, session_ids: list[str], folder: str) -> Iterator[str]:
    """Once a worktree is deleted, only what is about to be erased ties it to its project."""
    for session_id in session_ids:
        for part in store.parts(session_id):
            cwd = facts.unpack(part.content)[0].cwd if part.name == facts.MAIN else ""
            if not os.path.isabs(cwd) or paths.is_within(os.path.realpath(cwd), folder):
                continue
            if not os.path.isdir(cwd) or paths.is_within(projects.project_of(cwd), folder):
                yield cwd


def _journaled_in(folder: str) -> Iterator[str]:
    for session_id in files.names_in(paths.data_dir("sessions")):
        if any(paths.is_within(one.get("project", ""), folder) for one in journal.read(session_id)):
            yield session_id


def _erase_rows(store: Store, inside: list[str]) -> None:
    with store.transaction():
        for project in inside:
            store.erase_project(project)
            # A lesson that was made global is cached under no project, but by its path.
            query = "DELETE FROM cache WHERE kind = 'lesson' AND instr(key, ?) = 1"
            store.connection.execute(query, (snapshot.lessons_folder(project) + "/",))
        store.forget_files_without_facts()
    database.remove_stray_copies()
    # Deleted rows linger in free pages and in the write-ahead log.
    store.connection.execute("VACUUM")
    store.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    database.back_up(store.connection, even_if_recent=True)


def _erase_files(inside: list[str], session_ids: list[str], digest_folder: str) -> None:
    """Lessons, retros, handoffs, patches and snapshots are all kept under the project's key."""
    data = glob.escape(paths.data_dir())
    doomed = [paths.session_dir(session_id) for session_id in session_ids]
    for project in inside:
        doomed += glob.glob(f"{data}/*/{projects.key_of(project)}*")
        announcements.discard(project)
    names = [projects.name_of(project) for project in inside] if session_ids else []
    from claude_signals.actions import footprint  # Every scan imports this module, but not that.

    for path in footprint.dated_files(digest_folder):
        is_digest = path.endswith(".md")
        if path.endswith(".tmp") or (is_digest and _mentions(files.read_text(path), names)):
            doomed.append(path)
    for path in doomed:
        files.remove_tree(path)
    escaped = [json.dumps(name)[1:-1] for name in names]
    for log in (*glob.glob(f"{data}/logs/*"), *glob.glob(f"{data}/*.log")):
        _drop_lines(log, [*names, *escaped, *(one[:8] for one in session_ids)])


def _mentions(text: str, words: list[str]) -> bool:
    text = text.replace("\\_", "_")  # As Markdown spells it.
    return any(word in text for word in words)


def _drop_lines(log: str, words: list[str]) -> None:
    """In place, because a running monitor keeps its log open."""
    with open(log, "r+", encoding="utf-8", errors="replace") as file:
        kept = [line for line in file if not _mentions(line, words)]
        file.seek(0)
        file.writelines(kept)
        file.truncate()
