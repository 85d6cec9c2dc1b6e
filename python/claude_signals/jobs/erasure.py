"""Find and erase all that is held about some projects, and nothing about any other."""

from __future__ import annotations

import glob
import json
import os
import re
from collections.abc import Iterable, Iterator

from claude_signals.base import files, paths, projects
from claude_signals.base.exchange import announcements, journal, snapshot
from claude_signals.base.text import code_span, plural
from claude_signals.jobs import footprint
from claude_signals.lessons import library
from claude_signals.store import database
from claude_signals.store.store import Store
from claude_signals.transcripts.format import MAIN

_SHORT_ID = 8
# What stands before a project's name in a digest. Elsewhere, the same word is a command or a file.
_BEFORE_A_PLACE = r"(?:\bsessions?|\bwas found|\d\d:\d\d) in "


def projects_under(store: Store, folder: str) -> list[str]:
    """The checkouts under the folder about which anything is held.

    Where a whole project lies under it, its earlier paths and deleted worktrees are among them.
    """
    known = _known_projects(store) | ({folder} if _files_of(folder) else set())
    inside = {path for path in known if paths.is_within(path, folder)}
    for project in {store.project(path) for path in inside}:
        if {project.place_of(path) for path in project.checkouts} <= inside:
            inside.update(project.checkouts)
    return sorted(inside)


def session_ids_of(store: Store, inside: list[str]) -> list[str]:
    return [session_id for project in inside for session_id in store.session_ids(project)]


def lost_for_good(store: Store, inside: list[str]) -> list[str]:
    """What reading the transcripts again would not bring back, a phrase each."""
    lessons = sum(len(library.files_in(library.folder_of(project))) for project in inside)
    orphans = sum(not _has_transcript(store, one) for one in session_ids_of(store, inside))
    losses = [f"what you wrote or edited in {plural(lessons, 'lesson')}"] if lessons else []
    if orphans:
        losses.append(f"{plural(orphans, 'session')} with no transcript left")
    return [*losses, "any handoffs, patches, saved digests and records of fixes, mutes and tickets"]


def erase(store: Store, inside: list[str], digest_folder: str) -> None:
    """Erase the projects.

    Files go before the rows that name them, so a run that is killed can be done again.
    """
    session_ids = [*session_ids_of(store, inside), *_journaled_in(inside)]
    # A name that another project shares does not say which of them is meant.
    shared = {projects.name_of(one) for one in _known_projects(store) - set(inside)}
    names = {projects.name_of(one) for one in inside} - shared
    pattern_ids = [one for project in inside for one in store.pattern_ids(project)]
    _erase_digests(digest_folder, inside, names, pattern_ids)
    _erase_log_lines(inside, names, session_ids, pattern_ids)
    for project in inside:
        announcements.discard(project)
        for path in _files_of(project):
            files.remove_tree(path)
    for session_id in session_ids:
        files.remove_tree(paths.session_dir(session_id))
    _erase_rows(store, inside)


def _known_projects(store: Store) -> set[str]:
    return {*store.activity(), *store.latest_starts()} - {""}


def _files_of(project: str) -> list[str]:
    """Return the project's lessons, retros, handoffs, patches and snapshots."""
    return glob.glob(f"{glob.escape(paths.data_dir())}/*/{projects.key_of(project)}*")


def _has_transcript(store: Store, session_id: str) -> bool:
    return any(part.name == MAIN and os.path.exists(part.path) for part in store.parts(session_id))


def _journaled_in(inside: list[str]) -> Iterator[str]:
    for session_id in files.names_in(paths.data_dir("sessions")):
        if any(one.get("project") in inside for one in journal.read(session_id)):
            yield session_id


def _erase_digests(folder: str, inside: list[str], names: set[str], pattern_ids: list[str]) -> None:
    spelled_out = (code_span(paths.abbreviate(project), 120) for project in inside)
    signs = [re.escape(text) for text in (*pattern_ids, *spelled_out)]
    signs += [_BEFORE_A_PLACE + re.escape(code_span(name, 120)) for name in names]
    about_them = re.compile("|".join(signs))
    for path in footprint.dated_files(folder):
        is_digest = path.endswith(".md")
        if path.endswith(".tmp") or (is_digest and about_them.search(files.read_text(path))):
            files.remove(path)


def _erase_log_lines(
    inside: list[str], names: set[str], session_ids: list[str], pattern_ids: list[str]
) -> None:
    """Drop the lines about them, in place, because a running monitor keeps its log open."""
    places = [*inside, *map(paths.abbreviate, inside), *map(projects.key_of, inside)]
    ids = [*session_ids, *(one[:_SHORT_ID] for one in session_ids), *pattern_ids]
    signs = [rf"(?<![\w.-]){one}(?![\w-]|\.\w)" for one in _as_logged([*places, *ids])]
    signs += [rf"(?<![\w./-]){one}(?![\w/-]|\.\w)" for one in _as_logged(names)]
    about_them = re.compile("|".join(signs))
    data = glob.escape(paths.data_dir())
    for log in (*glob.glob(f"{data}/logs/*"), *glob.glob(f"{data}/*.log")):
        with open(log, "r+", encoding="utf-8", errors="surrogateescape", newline="") as file:
            kept = [line for line in file if not about_them.search(line)]
            file.seek(0)
            file.writelines(kept)
            file.truncate()


def _as_logged(texts: Iterable[str]) -> set[str]:
    """Expressions for each text, plain and inside JSON."""
    return {re.escape(form) for text in texts for form in (text, json.dumps(text)[1:-1])}


def _erase_rows(store: Store, inside: list[str]) -> None:
    with store.transaction():
        for project in inside:
            store.erase_checkout(project)
            # A lesson that was made global is cached under no project, but by its path.
            store.forget_cached_lessons(snapshot.lessons_folder(project))
        store.forget_files_without_facts()
    database.remove_stray_copies()
    store.compact()
    database.back_up(store.connection, even_if_recent=True)
