"""How far spec-workflow's tasks have come, and which approvals it awaits."""

from __future__ import annotations

import glob
import os
import re
import time
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from claude_signals.base import files, paths, projects
from claude_signals.base.text import plural
from claude_signals.services import git

# As spec-workflow counts them: `-` or `*`, a lower-case box, then a number.
_TASK = re.compile(r"\s*[-*]\s+\[([ x~-])\]\s+\d[\d.\\]*\s+\S")
# Any other line that starts with a box, after a bullet or a number.
_BOX = re.compile(r"[^\w\[]*(\d[\d.)]*\s+)?\[ ?([^\]\d]?) ?\](?![(:])\W*(\d?)")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"))
_LONGEST_START = 200
_RIGHT_FORM = "Write each as `- [ ] 1. Text`, with `x` in the box when it is done."

_FOLDER = ".spec-workflow"
_SHARED_ROOT = "SPEC_WORKFLOW_SHARED_ROOT"
_OWN_SPECS_FLAG = "--no-shared-worktree-specs"
_GIT_SECONDS = 5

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
    problems: tuple[str, ...] = ()  # A sentence for each list that could not be counted whole.
    may_hide_work: bool = False  # What was not counted may be a task that is still open.
    last_checked: float = field(default=0.0, compare=False)
    approvals: Approvals = field(default_factory=Approvals)

    @property
    def work_complete(self) -> bool:
        return 0 < self.total_tasks == self.completed_tasks and not self.may_hide_work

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
    try:
        names = [spec] if spec else files.names_in(folder)
    except OSError as error:
        lists = [_unreadable(folder, error)]
    else:
        found = (os.path.join(folder, name, "tasks.md") for name in names)
        lists = [_read_list(path) for path in found if os.path.isfile(path)]
    boxes = Counter(box for one in lists for box in one.boxes)
    return TaskStatus(
        folder,
        total_tasks=sum(boxes.values()),
        pending_tasks=boxes[" "],
        in_progress_tasks=boxes["-"],
        completed_tasks=boxes["x"],
        problems=tuple(one.problem for one in lists if one.problem),
        may_hide_work=any(one.may_hide_work for one in lists),
        last_checked=time.time(),
        approvals=_approvals_beside(folder, spec),
    )


class _List(NamedTuple):
    boxes: list[str]
    problem: str = ""
    may_hide_work: bool = False


def _read_list(path: str) -> _List:
    """Count one list. A no-break space and its like are read as what they look like."""
    try:
        text = unicodedata.normalize("NFKC", files.read_text(path)).translate(_INVISIBLE)
    except OSError as error:
        return _unreadable(path, error)
    where = paths.abbreviate(path)
    if "\0" in text:
        return _List([], f"{where} is not UTF-8. Save it as UTF-8.", may_hide_work=True)
    boxes, others = [], {}
    for number, line in enumerate(text.split("\n"), 1):
        if task := _TASK.match(line[:_LONGEST_START]):
            boxes.append(task[1])
        elif other := _BOX.match(line[:_LONGEST_START]):
            others[number] = other
    # Beside real tasks, a box without a number is a checklist within one of them.
    missed = {number: box for number, box in others.items() if box[1] or box[3] or not boxes}
    if not missed:
        return _List(boxes)
    first = min(missed)
    remedy = "Save the file as UTF-8." if "\ufffd" in missed[first].string else _RIGHT_FORM
    lines = plural(len(missed), "line that looks like a task", "lines that look like tasks")
    problem = f"{where}:{first}: spec-workflow does not count {lines}. {remedy}"
    return _List(boxes, problem, any(box[2].lower() != "x" for box in missed.values()))


def _unreadable(path: str, error: OSError) -> _List:
    problem = f"{paths.abbreviate(path)} cannot be read: {error.strerror}."
    return _List([], problem, may_hide_work=True)


def _specs_folder(cwd: str) -> str:
    """Return the specs' folder. By default, a worktree shares that of its main checkout."""
    project, checkout = projects.project_of(cwd), projects.checkout_of(cwd) or cwd
    server = _server_of(project, checkout)
    has_own_specs = server.has_own_specs if server else _has_changed_specs(project, checkout)
    if has_own_specs:
        return os.path.join(checkout, _FOLDER, "specs")
    shared_root = (server.shared_root if server else "") or os.environ.get(_SHARED_ROOT, "").strip()
    roots = filter(None, (shared_root and os.path.join(cwd, shared_root), project, checkout, cwd))
    folders = [os.path.join(root, _FOLDER, "specs") for root in roots]
    # The first request for approval can come before any spec.
    begun = [folder for folder in folders if os.path.isdir(os.path.dirname(folder))]
    return next(filter(os.path.isdir, folders), (begun or folders or [""])[0])


class _Server(NamedTuple):
    """How Claude Code starts spec-workflow."""

    has_own_specs: bool
    shared_root: str


def _server_of(project: str, checkout: str) -> _Server | None:
    """Find it as Claude Code does: in the local scope, then the project's, then the person's."""
    home = paths.claude_dir() if os.environ.get("CLAUDE_CONFIG_DIR") else os.path.expanduser("~")
    personal, shared = os.path.join(home, ".claude.json"), os.path.join(checkout, ".mcp.json")
    places = ((personal, checkout), (personal, project), (shared, ""), (personal, ""))
    found = (_servers_in(path, files.stamp(path)).get(scope) for path, scope in places)
    return next(filter(None, found), None)


@lru_cache(maxsize=32)
def _servers_in(path: str, _stamp: str) -> dict[str, _Server]:
    """Return the file's spec-workflow servers, by project; the file's own is under ""."""
    content = files.read_json(path)
    servers = {}
    for scope, section in {**_section(content, "projects"), "": content}.items():
        for entry in _section(section, "mcpServers").values():
            words = f"{entry.get('command')} {entry.get('args')}" if isinstance(entry, dict) else ""
            if "spec-workflow" in words:
                root = str(_section(entry, "env").get(_SHARED_ROOT) or "").strip()
                servers[scope] = _Server(_OWN_SPECS_FLAG in words, root)
    return servers


def _section(parent: object, key: str) -> dict[str, object]:
    section = parent.get(key) if isinstance(parent, dict) else None
    return section if isinstance(section, dict) else {}


def _has_changed_specs(project: str, checkout: str) -> bool:
    """Return whether a worktree holds more of spec-workflow's files than git put there.

    That shows the flag where no configuration does, as when a plugin starts the server.
    """
    is_worktree = os.path.realpath(checkout) != project
    has_folder = os.path.isdir(os.path.join(checkout, _FOLDER))
    if not (is_worktree and has_folder) or os.environ.get(_SHARED_ROOT):
        return False
    # If git cannot tell, the nearer folder is the likelier one.
    deadline = time.monotonic() + _GIT_SECONDS
    return git.ask(checkout, deadline, "ls-files", "--others", "--modified", "--", _FOLDER) != ""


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
