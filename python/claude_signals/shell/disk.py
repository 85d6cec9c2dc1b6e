"""Look for what advice rests on, and notice when that changes. Standard library only."""

from __future__ import annotations

import os


class Disk:
    """A folder of a project, and the programs on PATH. It notes each path that it looks for."""

    def __init__(self, folder: str, is_the_top: bool = False) -> None:
        self.folder = folder
        self.is_the_top = is_the_top  # A command is known to have run at the top of the project.
        # History outlives folders and comes from other machines. An absent one proves nothing.
        self.is_here = os.path.isdir(folder)
        self.seen: dict[str, bool] = {}

    def has_file(self, name: str) -> bool:
        """Return whether it is in the folder, or above it within the repository."""
        return any(self.exists(os.path.join(top, name)) for top in _up_to_the_root(self.folder))

    def has_program(self, name: str, since: float = 0.0) -> bool:
        """Return whether it is on PATH, and was put there after `since`.

        One that was there when a command failed to find it is not on the PATH of Claude's shell.
        """
        paths = (os.path.join(folder, name) for folder in _folders_of_programs())
        found = filter(self.exists, paths)
        return any(max(os.lstat(path).st_ctime, os.stat(path).st_ctime) > since for path in found)

    def exists(self, path: str) -> bool:
        self.seen[path] = os.path.exists(path)
        return self.seen[path]


def has_changed(seen: dict[str, bool]) -> bool:
    """Return whether a path that a `Disk` looked for has since come or gone."""
    return any(os.path.exists(path) != was_there for path, was_there in seen.items())


def _folders_of_programs() -> list[str]:
    """Return PATH without virtual environments, which are active in one terminal only."""
    folders = filter(os.path.isabs, os.environ.get("PATH", "").split(os.pathsep))
    return [folder for folder in folders if not os.path.exists(f"{folder}/../pyvenv.cfg")]


def _up_to_the_root(folder: str) -> list[str]:
    """Return the folder and its parents within the repository; outside one, the folder alone."""
    folders = [os.path.abspath(folder)]
    while not os.path.exists(os.path.join(folders[-1], ".git")):
        parent = os.path.dirname(folders[-1])
        if parent == folders[-1]:
            return folders[:1]
        folders.append(parent)
    return folders
