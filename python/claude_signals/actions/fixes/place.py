"""Where a pattern's fix belongs, and whether it can be a branch."""

from __future__ import annotations

import os
from typing import NamedTuple

from claude_signals.base import paths
from claude_signals.base.errors import SignalsError
from claude_signals.patterns.pattern import Pattern
from claude_signals.services import git


class Place(NamedTuple):
    root: str
    base: str = ""  # The commit to branch from. Without one, the result is a patch.

    def relative(self, pattern: Pattern, path: str) -> str:
        """A cause's path from the root, or an empty text if it lies outside."""
        full = os.path.join(pattern.project, path)
        for candidate in (os.path.realpath(full), full):
            for root in (os.path.realpath(self.root), self.root):
                if paths.is_within(candidate, root):
                    return os.path.relpath(candidate, root)
        return ""

    def causes_inside(self, pattern: Pattern) -> list[str]:
        return list(filter(None, (self.relative(pattern, one.path) for one in pattern.causes)))


def place_of(pattern: Pattern) -> Place:
    place = Place(pattern.project)
    if pattern.causes and not place.causes_inside(pattern):
        personal = Place(paths.claude_dir())
        place = personal if personal.causes_inside(pattern) else place
    if not os.path.isdir(place.root):
        raise SignalsError(f"{place.root} no longer exists, so there is nothing to fix there.")
    if not os.path.exists(os.path.join(place.root, ".git")):
        return place
    base = git.answer(place.root, "rev-parse", "-q", "--verify", "HEAD")
    causes = place.causes_inside(pattern)
    if base and causes and not git.run(place.root, "ls-tree", base, "--", *causes):
        return place  # A worktree would lack them: CLAUDE.local.md, for one, is never committed.
    return Place(place.root, base)
