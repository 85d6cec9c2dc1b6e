"""The folders that are not read.

They are written down beside the database too, so that no loss of it opens one of them again.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Iterator

from claude_signals.base import files, locks, paths, projects
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import snapshot
from claude_signals.store import database, facts
from claude_signals.store.store import Decision, Store
from claude_signals.transcripts.format import MAIN

_KIND = "exclude"


def exclude(store: Store, folder: str, digest_folder: str) -> int:
    """Exclude every project under the folder, and return how many sessions were erased."""
    from claude_signals.jobs import erasure

    with locks.locked(paths.scan_lock()):
        inside = erasure.projects_under(store, folder)
        session_ids = erasure.session_ids_of(store, inside)
        worktrees = set(_worktrees_elsewhere(store, session_ids, folder))
        worktrees.update(path for path in inside if not paths.is_within(path, folder))
        now = time.time()
        added = [Decision(_KIND, folder, "", now, {})]
        added += [Decision(_KIND, one, "", now, {"worktree_of": folder}) for one in worktrees]
        # From this write on, any scan finishes the job.
        _write_down([*_in_force(store), *added], [*_still_to_erase(), *inside])
        enforce(store, digest_folder)
    return len(session_ids)


def include(store: Store, folder: str) -> None:
    with locks.locked(paths.scan_lock()):
        if folder not in store.switched_on(_KIND):
            raise SignalsError(f"{folder} is not excluded.")
        along = (one.subject for one in _in_force(store) if one.data.get("worktree_of") == folder)
        with store.transaction():
            for place in {folder, *along}:
                store.decide(_KIND, place, "", undone=True)
            store.forget_files_without_facts()


def enforce(store: Store, digest_folder: str) -> None:
    """Take back exclusions that the database lost, and erase what a killed run left.

    The caller holds the scan lock.
    """
    _recall(store)
    publish(store)
    in_force = _in_force(store)
    named = [one.subject for one in in_force if "worktree_of" not in one.data]
    # An older backup brings sessions back, and release 0.1.0 noted no unfinished erasing.
    found = _under(named, store.activity() if named else ())
    found += _under([one.subject for one in in_force], _still_to_erase())
    if doomed := sorted(set(found)):
        from claude_signals.jobs import erasure

        _write_down(in_force, doomed)
        erasure.erase(store, doomed, digest_folder)
    _write_down(in_force, [])


def _under(folders: list[str], checkouts: Iterable[str]) -> list[str]:
    return [path for path in checkouts if any(paths.is_within(path, one) for one in folders)]


def publish(store: Store) -> None:
    """Tell the hooks which folders to stay out of."""
    folders = sorted(store.switched_on(_KIND))
    snapshot.publish("excluded", "", {"folders": folders} if folders else {})


def _in_force(store: Store) -> list[Decision]:
    latest = {one.subject: one for one in store.decisions(_KIND)}
    return [one for one in latest.values() if not one.data.get("undone")]


def _write_down(decisions: list[Decision], to_erase: list[str]) -> None:
    if decisions:
        record = {"decisions": [one._asdict() for one in decisions], "to_erase": to_erase}
        # Never masked: a folder whose name looks like a secret must stay excluded.
        files.write_atomic(database.exclusions_path(), json.dumps(record))
    else:
        files.remove(database.exclusions_path())


def _still_to_erase() -> list[str]:
    return list(files.read_json(database.exclusions_path()).get("to_erase", []))


def _recall(store: Store) -> None:
    written = files.read_json(database.exclusions_path()).get("decisions", [])
    stored = store.decisions(_KIND)
    lost = [one for one in (Decision(**fields) for fields in written) if one not in stored]
    # Release 0.1.0 wrote them down only for the hooks.
    unknown = set(snapshot.read("excluded").get("folders", []))
    unknown -= {one.subject for one in (*stored, *lost)}
    lost += [Decision(_KIND, folder, "", time.time(), {}) for folder in unknown]
    if lost:
        store.restore(lost)


def _worktrees_elsewhere(store: Store, session_ids: list[str], folder: str) -> Iterator[str]:
    """Yield the sessions' worktrees outside the folder.

    Once a worktree is deleted, only what is about to be erased ties it to its project.
    """
    for session_id in session_ids:
        for part in store.parts(session_id):
            cwd = facts.unpack(part.content)[0].cwd if part.name == MAIN else ""
            if not os.path.isabs(cwd) or paths.is_within(os.path.realpath(cwd), folder):
                continue
            if not os.path.isdir(cwd) or paths.is_within(projects.project_of(cwd), folder):
                yield cwd
