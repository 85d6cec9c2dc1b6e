"""The small JSON files through which a scan tells hooks what it knows.

Each part ("settings", "lessons", ...) is a file of its own, for a project or for all ("").
So a hook parses only what it needs. A flag is an empty file that a shim can test without Python.
"""

from __future__ import annotations

import os

from claude_signals.base import files, paths, projects
from claude_signals.base.text import short_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def folder_of(project: str) -> str:
    return paths.data_dir("snapshots", projects.key_of(project) if project else "global")


def path_of(part: str, project: str = "") -> str:
    return f"{folder_of(project)}/{part}.json"


def read(part: str, project: str = "") -> dict[str, Any]:
    return files.read_json(path_of(part, project))


def publish(part: str, project: str, content: dict[str, Any]) -> None:
    """Write a part. Empty content takes it away."""
    if content:
        files.write_json(path_of(part, project), content)
    else:
        files.remove(path_of(part, project))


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
    """A text that changes when a person edits, adds or deletes a lesson file."""
    folder = lessons_folder(project)
    names = [name for name in files.names_in(folder) if name.endswith((".yaml", ".yml"))]
    return short_hash(*(name + files.stamp(f"{folder}/{name}") for name in names)) if names else ""


def config_stamps(project: str = "") -> list[str]:
    """The config files' stamps, by which a hook tells that published settings are stale."""
    return [files.stamp(path) for path in paths.config_files(project)]
