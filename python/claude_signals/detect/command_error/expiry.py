"""Whether the disk still bears out an error and the remedies that once got past it."""

from __future__ import annotations

import glob
import os
import re
from contextlib import suppress

from claude_signals.base import files
from claude_signals.base.text import CODE_SPAN
from claude_signals.detect.findings import Remedy
from claude_signals.detect.kind import History
from claude_signals.shell import programs, safety, syntax
from claude_signals.shell.disk import Disk

INSTALLED = "the program is now installed"
_OTHER_TOOL = "the project now uses another package manager"
_GONE = "what its remedy runs is gone"

# Each mapping holds tools of which a project uses one, with the lock files that show it.
_RIVALS = (
    {
        "npm": ("package-lock.json",), "pnpm": ("pnpm-lock.yaml",), "yarn": ("yarn.lock",),
        "bun": ("bun.lock", "bun.lockb"), "bunx": ("bun.lock", "bun.lockb"),
    },
    {
        "uv": ("uv.lock",), "poetry": ("poetry.lock",), "pipenv": ("Pipfile.lock",),
        "pdm": ("pdm.lock",),
    },
)  # fmt: skip
_RUN_A_FILE = (*programs.SHELLS, "source", ".", "python", "python3", "node")
_LISTS_OF_SCRIPTS = {
    **dict.fromkeys(programs.NODE_PACKAGE_MANAGERS, "package.json"),
    "make": "Makefile",
    "just": "justfile",
}


class Expiry:
    """The judge of one pattern's advice. Its `disk` then holds what the advice rests on."""

    def __init__(self, history: History) -> None:
        self.disk = Disk(history.folder)
        self.once_there: set[str] = set()
        self._seen_earlier = history.once_there

    def is_installed(self, program: str, last_missed: float) -> bool:
        is_a_name = bool(program) and "/" not in program
        return self.disk.is_here and is_a_name and self.disk.has_program(program, last_missed)

    def why_outdated(self, remedy: Remedy, last_worked: float) -> str:
        """Return why the remedy no longer holds, or nothing."""
        steps = syntax.parse(remedy.worked)
        if self.disk.is_here and self._has_lost_its_directory(remedy):
            return _GONE
        if not self.disk.is_here or any(step.words[0] == "cd" for step in steps):
            return ""  # Its files are in some other directory.
        for step in steps:
            words = [word for word in step.words if not syntax.is_assignment(word)] or step.words
            if self._has_given_way(words[0], last_worked):
                return _OTHER_TOOL
            if self._has_lost_its_file(words, remedy) or self._has_lost_its_script(words, remedy):
                return _GONE
        return ""

    def _has_given_way(self, tool: str, last_worked: float) -> bool:
        """Return whether its lock file is gone, and a rival's was written since it worked."""
        rivals = next((one for one in _RIVALS if tool in one), {})
        paths = {
            os.path.join(self.disk.folder, name): name for one in rivals.values() for name in one
        }
        there = list(filter(self.disk.exists, paths))
        has_its_own = any(paths[path] in rivals[tool] for path in there)
        return not has_its_own and any(os.stat(path).st_ctime > last_worked for path in there)

    def _has_lost_its_directory(self, remedy: Remedy) -> bool:
        """Return whether the folder that it says to run in was once seen, and is gone."""
        named = re.search(CODE_SPAN, remedy.change) if remedy.kind == "directory" else None
        if not named or not re.fullmatch(r"\w[\w.-]*", named[2]):
            return False
        earlier = [path for path in self._seen_earlier if os.path.basename(path) == named[2]]
        paths = self._files_named(named[2]) or earlier
        self.once_there.update(paths)
        return bool(paths) and not any(map(self.disk.exists, paths))

    def _has_lost_its_file(self, words: list[str], remedy: Remedy) -> bool:
        file = words[1] if words[0] in _RUN_A_FILE and words[1:] else words[0]
        if "/" not in file or file not in remedy.change or re.search(r"[$~…*]", file):
            return False
        path = os.path.normpath(os.path.join(self.disk.folder, file))
        is_there = self.disk.exists(path)
        if is_there or path in self._seen_earlier:
            self.once_there.add(path)
            return not is_there
        # Never seen: it may have been run from a folder below, or made in another checkout.
        if os.path.isabs(file) or self._files_named(file):
            return False
        if safety.is_of_the_project(file):
            return os.path.isdir(os.path.dirname(path))
        return self.disk.has_file(".git") or os.path.dirname(path) != self.disk.folder

    def _has_lost_its_script(self, words: list[str], remedy: Remedy) -> bool:
        """Return whether the project lists its scripts, and no longer has the remedy's."""
        list_name = _LISTS_OF_SCRIPTS.get(words[0], "")
        script = "".join((words[2:] if words[1:2] == ["run"] else words[1:])[:1])
        is_a_script = list_name != "package.json" or "run" in words[:2] or ":" in script
        is_the_remedy = script in remedy.change and re.fullmatch(r"\w[\w:-]*", script)
        if not (list_name and is_a_script and is_the_remedy):
            return False
        texts = []
        for path in self._files_named(list_name):
            with suppress(OSError):
                texts.append(files.read_text(path))
        is_listed = rf"(?m)(?<![\w:-]){script}(?![\w-]|:\w)|^-?include |^import |^%"
        return bool(texts) and not any(re.search(is_listed, text) for text in texts)

    def _files_named(self, name: str) -> list[str]:
        """Return those at the top of the project, or up to two folders below it."""
        top, name = glob.escape(self.disk.folder), glob.escape(name)
        found = (path for below in ("", "*/", "*/*/") for path in glob.glob(f"{top}/{below}{name}"))
        return [path for path in found if "/node_modules/" not in path.removesuffix(name)]
