"""A retro's YAML file. Signals keeps it current and removes it, until the person edits it."""

from __future__ import annotations

import glob
import os
import re
import time
from collections.abc import Callable, Container

from claude_signals.base import block_yaml, clock, files, paths, projects, yamlfiles
from claude_signals.base.redaction import redact_all
from claude_signals.base.text import short_hash

_HEADER = "# Signals keeps this file current until you edit it. Checksum: "
_KEPT_FOR = 90 * clock.DAY


def save(checkout: str, run_id: str, content: dict[str, object]) -> str:
    """Write it under the checkout in which the run took place, and return its path."""
    path = f"{_folder_of(checkout)}/{run_id}.yaml"
    if not os.path.exists(path) or _is_unedited(path):
        _write(path, content)
    return path


def remove_withdrawn(checkout: str, run_ids: Container[str], session_ids: Container[str]) -> None:
    """Remove the files of runs that these sessions no longer have, as after a rewind."""
    folder = _folder_of(checkout)
    for name in files.names_in(folder):
        path = f"{folder}/{name}"
        if name.removesuffix(".yaml") not in run_ids and _is_unedited(path):
            session = re.search(r'(?m)^session_id: "?([^"\n]+)', files.read_text(path))
            if session and session[1] in session_ids:
                files.remove(path)


def prune() -> None:
    """Remove the files that were last written long ago. `signals retro` makes them again."""
    oldest = time.time() - _KEPT_FOR
    for path in glob.iglob(f"{glob.escape(paths.data_dir('retros'))}/*/*.yaml"):
        if os.lstat(path).st_mtime < oldest and _is_unedited(path):
            files.remove(path)


def mask_again(path: str, mask: Callable[[str], str]) -> None:
    """Mask a retro's file. One that was edited stays so, and any other is still kept current."""
    unescaped = files.read_text(path).replace('\\"', '"').replace("\\n", "\n")
    if mask(unescaped) == unescaped:
        return  # Parsing hundreds of retros would take a minute.
    content = yamlfiles.load(path)
    masked = redact_all(content, mask)
    if masked != content and _is_unedited(path):
        _write(path, masked)
    elif masked != content:
        yamlfiles.save_changes(path, content, masked)


def _folder_of(checkout: str) -> str:
    return paths.data_dir("retros", projects.key_of(checkout))


def _write(path: str, content: dict[str, object]) -> None:
    body = block_yaml.dumps(content)
    files.write_atomic(path, f"{_HEADER}{short_hash(body)}\n{body}")


def _is_unedited(path: str) -> bool:
    try:
        header, _, body = files.read_text(path).partition("\n")
    except OSError:
        return False
    return header == _HEADER + short_hash(body)
