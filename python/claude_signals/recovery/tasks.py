"""How far spec-workflow's tasks have come, and which approvals it awaits."""

from __future__ import annotations

import glob
import os
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from claude_signals.base import files, paths, projects

# As spec-workflow counts them: a lower-case box, then a number.
_TASK = re.compile(r"^[ \t]{0,40}[-*][ \t]{1,9}\[([ x~-])\][ \t]{1,9}\d[\d.\\]{0,40}[ \t]+\S", re.M)

_APPROVED = "approved"
_REFUSED = ("rejected", "needs-revision")
_OF_EVERY_SPEC = "steering"


class Approvals(NamedTuple):
    """Each is the path of one such request, or empty."""

    pending: str = ""
    refused: str = ""  # And no later request for that document was approved.


@dataclass(frozen=True)
class TaskStatus:
    folder: str = ""
    total_tasks: int = 0
    pending_tasks: int = 0
    in_progress_tasks: int = 0
    completed_tasks: int = 0
    problem: str = ""
    last_checked: float = field(default=0.0, compare=False)
    approvals: Approvals = field(default_factory=Approvals)

    @property
    def work_complete(self) -> bool:
        return 0 < self.total_tasks == self.completed_tasks

    @property
    def has_open_tasks(self) -> bool:
        """Whether Claude can take up a task. A blocked one is neither done nor open."""
        return self.pending_tasks + self.in_progress_tasks > 0

    def is_ahead_of(self, earlier: TaskStatus) -> bool:
        now = (self.completed_tasks, self.in_progress_tasks)
        return now > (earlier.completed_tasks, earlier.in_progress_tasks)


def read(cwd: str, spec: str = "") -> TaskStatus:
    """Count the tasks of all specs in the project that `cwd` is in, or of the named one."""
    return read_folder(_specs_folder(cwd), spec)


def read_folder(folder: str, spec: str) -> TaskStatus:
    boxes: Counter[str] = Counter()
    approvals = _approvals_beside(folder, spec)
    try:
        for name in [spec] if spec else files.names_in(folder):
            path = os.path.join(folder, name, "tasks.md")
            if os.path.isfile(path):
                boxes.update(_TASK.findall(files.read_text(path)))
    except OSError as error:
        problem = f"{error.filename} cannot be read: {error.strerror}."
        return TaskStatus(folder, problem=problem, last_checked=time.time(), approvals=approvals)
    return TaskStatus(
        folder,
        total_tasks=sum(boxes.values()),
        pending_tasks=boxes[" "],
        in_progress_tasks=boxes["-"],
        completed_tasks=boxes["x"],
        last_checked=time.time(),
        approvals=approvals,
    )


def _specs_folder(cwd: str) -> str:
    """Find the specs. Those of a worktree or a subfolder are kept in the main checkout."""
    roots = [os.environ.get("SPEC_WORKFLOW_SHARED_ROOT", ""), projects.project_of(cwd)]
    roots += [projects.checkout_of(cwd), cwd]
    folders = [os.path.join(root, ".spec-workflow", "specs") for root in roots if root]
    # The first request for approval can come before any spec.
    begun = [folder for folder in folders if os.path.isdir(os.path.dirname(folder))]
    return next(filter(os.path.isdir, folders), (begun or folders or [""])[0])


class _Request(NamedTuple):
    created: str
    document: str
    status: str
    path: str


def _approvals_beside(specs_folder: str, spec: str = "") -> Approvals:
    """Return the approvals of all specs, or the named one. An unreadable request is pending."""
    top = glob.escape(os.path.join(os.path.dirname(specs_folder), "approvals"))
    names = (glob.escape(spec), _OF_EVERY_SPEC) if spec else ("*",)
    found = (path for name in names for path in glob.glob(os.path.join(top, name, "*.json")))
    requests = sorted(map(_read_request, filter(os.path.isfile, found)))
    latest = {request.document: request for request in requests}
    pending = (one.path for one in requests if one.status not in (_APPROVED, *_REFUSED))
    refused = (one.path for one in latest.values() if one.status in _REFUSED)
    return Approvals(next(pending, ""), next(refused, ""))


def awaiting_approval(path: str) -> str:
    """Return the sentence that tells the person of this request."""
    return f"spec-workflow awaits your approval: {paths.abbreviate(path)}."


def _read_request(path: str) -> _Request:
    content = files.read_json(path)
    created, document, status = (
        str(content.get(key, "")) for key in ("createdAt", "filePath", "status")
    )
    return _Request(created, os.path.normpath(document or path), status, path)
