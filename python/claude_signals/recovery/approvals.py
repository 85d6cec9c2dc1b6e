"""The requests for approval that spec-workflow keeps in `approvals/NAME/ID.json`."""

from __future__ import annotations

import glob
import os
from typing import NamedTuple

from claude_signals.base import files, paths

_APPROVED = "approved"
_REFUSED = ("rejected", "needs-revision")
_OF_EVERY_SPEC = "steering"


class Approvals(NamedTuple):
    """Each is the path of one such request, or empty."""

    pending: str = ""
    refused: str = ""  # And no later request for that document was approved.


class _Request(NamedTuple):
    created: str
    document: str
    status: str
    path: str


def beside(specs_folder: str, spec: str = "") -> Approvals:
    """Those of all specs, or of the named one. A request that cannot be read counts as pending."""
    top = glob.escape(os.path.join(os.path.dirname(specs_folder), "approvals"))
    names = (glob.escape(spec), _OF_EVERY_SPEC) if spec else ("*",)
    found = (path for name in names for path in glob.glob(os.path.join(top, name, "*.json")))
    requests = sorted(map(_read, filter(os.path.isfile, found)))
    latest = {request.document: request for request in requests}
    pending = (one.path for one in requests if one.status not in (_APPROVED, *_REFUSED))
    refused = (one.path for one in latest.values() if one.status in _REFUSED)
    return Approvals(next(pending, ""), next(refused, ""))


def awaited(path: str) -> str:
    """For the person, as a sentence."""
    return f"spec-workflow awaits your approval: {paths.abbreviate(path)}."


def _read(path: str) -> _Request:
    content = files.read_json(path)
    created, document, status = (
        str(content.get(key, "")) for key in ("createdAt", "filePath", "status")
    )
    return _Request(created, os.path.normpath(document or path), status, path)
