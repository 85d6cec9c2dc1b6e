"""The small JSON files through which a scan tells hooks what it knows.

Each part ("settings", "lessons", ...) is a file of its own, for a project or for all ("").
So a hook parses only what it needs. A project's checkouts share every part but the settings.
A flag is an empty file that a shim can test without Python.
"""

from __future__ import annotations

import os
from functools import lru_cache

from claude_signals.base import files, paths, projects
from claude_signals.base.text import short_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    class Checkout(TypedDict):
        home: str
        remotes: list[str]
        birthmark: str


def folder_of(project: str) -> str:
    return paths.data_dir("snapshots", projects.key_of(project) if project else "global")


def path_of(part: str, project: str = "") -> str:
    owner = project if part == "settings" else home_of(project)
    return f"{folder_of(owner)}/{part}.json"


def home_of(checkout: str) -> str:
    """The folder that stands for a checkout's project, also before a scan has seen the checkout."""
    return _home_of(checkout, files.stamp(path_of("checkouts"))) if checkout else ""


@lru_cache(maxsize=256)
def _home_of(checkout: str, stamp: str) -> str:
    known = _checkouts(stamp)
    if not os.path.isabs(checkout):  # Such as a path from Windows. It is not on this disk.
        return known[checkout]["home"] if checkout in known else checkout
    birthmark = projects.birthmark_of(checkout)
    seen = known.get(checkout)
    if seen and (seen["birthmark"] == birthmark or not (seen["birthmark"] and birthmark)):
        return seen["home"]
    remote = projects.remote_of(checkout) if known else ""
    for path, other in known.items():
        is_clone = remote == path or remote in other["remotes"]
        has_other_remote = bool(remote and other["remotes"])
        is_same = birthmark == other["birthmark"] != "" and not has_other_remote
        if is_clone or (is_same and _is_moved_or_worktree(checkout, path, birthmark)):
            return other["home"]
    # Another repository may have taken this path. Until a scan has looked, it is told nothing.
    return f"{checkout}/?" if seen else checkout


def _is_moved_or_worktree(checkout: str, earlier: str, birthmark: str) -> bool:
    """Whether a checkout with the birthmark of an earlier one is more than a copy of it."""
    has_moved = projects.birthmark_of(earlier) != birthmark
    return has_moved or projects.repository_of(earlier) == projects.repository_of(checkout)


@lru_cache(maxsize=1)
def _checkouts(stamp: str) -> dict[str, Checkout]:
    return dict(read("checkouts").get("folders", {})) if stamp else {}


@lru_cache(maxsize=1)
def _by_home(stamp: str) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path, checkout in _checkouts(stamp).items():
        found.setdefault(checkout["home"], []).append(path)
    return found


def read(part: str, project: str = "") -> dict[str, Any]:
    return files.read_json(path_of(part, project))


def publish(part: str, project: str, content: dict[str, Any]) -> None:
    """Write a part. Empty content takes it away."""
    if content:
        files.write_json(path_of(part, project), content)
    else:
        files.remove(path_of(part, project))


def stamp(project: str) -> str:
    """Changes when a part is lost or damaged."""
    folder = folder_of(project)
    parts = (name for name in files.names_in(folder) if name != "settings.json")
    return short_hash(*(name + files.stamp(f"{folder}/{name}") for name in parts))


def hand_over(checkout: str, home: str) -> None:
    """Give a checkout's shared parts to the folder that now stands for its project."""
    for name in files.names_in(folder_of(checkout)):
        if name != "settings.json":
            files.make_dir(folder_of(home))
            os.replace(f"{folder_of(checkout)}/{name}", f"{folder_of(home)}/{name}")


def everywhere(part: str) -> list[str]:
    """The file of each project that has this part, and the global one."""
    folders = files.names_in(paths.data_dir("snapshots"))
    candidates = (paths.data_dir("snapshots", folder, f"{part}.json") for folder in folders)
    return list(filter(os.path.exists, candidates))


def set_flag(name: str, raised: bool) -> None:
    path = paths.data_dir("snapshots", "flags", name)
    if raised:
        files.claim(path)
    else:
        files.remove(path)


def is_excluded(*folders: str) -> bool:
    """Whether the person has excluded one of these folders, or the project that it is in."""
    if not (excluded := read("excluded").get("folders")):
        return False
    places = {*map(os.path.realpath, folders), *map(projects.project_of, folders)}
    return any(paths.is_within(place, folder) for place in places for folder in excluded)


def lessons_folder(project: str) -> str:
    return paths.data_dir("lessons", projects.key_of(project) if project else "global")


def lessons_stamp(project: str) -> str:
    """Changes when a person edits, adds or deletes a lesson file of any of its checkouts."""
    home = home_of(project)
    by_home = _by_home(files.stamp(path_of("checkouts"))) if project else {}
    checkouts = sorted({home, *by_home.get(home, ())})
    stamps = [
        name + files.stamp(f"{folder}/{name}")
        for folder in map(lessons_folder, checkouts)
        for name in files.names_in(folder)
        if name.endswith((".yaml", ".yml"))
    ]
    return short_hash(*stamps) if stamps else ""


def config_stamps(project: str = "") -> list[str]:
    """The config files' stamps, by which a hook tells that published settings are stale."""
    return [files.stamp(path) for path in paths.config_files(project)]
