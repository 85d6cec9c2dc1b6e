"""Say what to do about a known error, as the disk shows the project today."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from claude_signals.shell.disk import Disk
    from claude_signals.shell.known.table import Conditions, Row


class Words:
    """A row's texts for one word and one project."""

    __slots__ = ("advice", "cause", "is_from_disk", "title")

    def __init__(self, row: Row, word: str, variant: str) -> None:
        texts = (row.title, row.cause, variant or row.advice)
        self.title, self.cause, self.advice = (text.replace("{word}", word) for text in texts)
        self.is_from_disk = bool(variant)


def words_for(row: Row, word: str, disk: Disk) -> Words | None:
    """Return the words, or None where the row is off or does not apply to this project.

    A folder that is not on this machine neither vetoes nor refines anything.
    """
    if row.off or (disk.is_here and not _holds(row.when, word, disk)):
        return None
    variants = row.variants if disk.is_here else []
    fitting = (one["advice"] for one in variants if _holds(one["when"], word, disk))
    return Words(row, word, next(fitting, ""))


def _holds(when: Conditions, word: str, disk: Disk) -> bool:
    def filled(names: list[str]) -> list[str]:
        return [name.replace("{word}", word) for name in names]

    login_shell = os.path.basename(os.environ.get("SHELL", ""))
    return (
        word in when.get("words", [word])
        and sys.platform in when.get("platform", [sys.platform])
        and login_shell in when.get("shell", [login_shell])
        and not (when.get("moved") and disk.is_the_top)
        and ("files" not in when or any(map(disk.has_file, filled(when["files"]))))
        and not any(map(disk.has_file, filled(when.get("no_files", []))))
        and ("programs" not in when or any(map(disk.has_program, filled(when["programs"]))))
    )
