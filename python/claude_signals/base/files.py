"""Read files as people save them; write them privately and atomically, and JSON masked."""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def make_dir(path: str) -> None:
    """Create the folder and those above it, each of them private."""
    if not path or os.path.isdir(path):
        return
    make_dir(os.path.dirname(path))
    try:
        os.mkdir(path, 0o700)
    except FileExistsError:
        pass


def open_private(path: str, flags: int, mode: int = 0o600) -> int:
    """Open or create a file. It tries before it looks for the folder, which a sweep may remove."""
    try:
        return os.open(path, flags | os.O_CREAT, mode)
    except FileNotFoundError:
        make_dir(os.path.dirname(path))
        return os.open(path, flags | os.O_CREAT, mode)


def write_atomic(path: str, content: str | bytes, mode: int = 0o600) -> None:
    """Replace a file whole, unless it already holds this content. A symlink stays a symlink."""
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    if _holds(path, data):
        return
    path = os.path.realpath(path) if os.path.islink(path) else path
    temporary = f"{path}.{os.getpid()}.tmp"
    try:
        with open(open_private(temporary, os.O_WRONLY | os.O_TRUNC, mode), "wb") as file:
            file.write(data)
        os.replace(temporary, path)
    except BaseException as error:
        if os.path.exists(temporary):
            remove(temporary)
        if isinstance(error, OSError):
            error.filename, error.filename2 = path, None  # A full disk names no file.
        raise


def _holds(path: str, data: bytes) -> bool:
    try:
        with open(path, "rb") as file:
            return file.read(len(data) + 1) == data
    except OSError:
        return False


def remove(path: str) -> bool:
    """Remove the file, and return whether it was there."""
    try:
        os.unlink(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def remove_tree(path: str) -> None:
    """Remove a folder with all that is in it, or a file. A link is never followed."""
    if os.path.isdir(path) and not os.path.islink(path):
        import shutil

        shutil.rmtree(path)
    else:
        remove(path)


def claim(path: str) -> bool:
    """Create a sentinel. Of all the processes that try, exactly one gets True."""
    try:
        os.close(open_private(path, os.O_WRONLY | os.O_EXCL))
    except FileExistsError:
        return False
    return True


def names_in(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def stamp(path: str) -> str:
    """Return a text that changes whenever the file does; empty when there is no file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}"


def encoding_of(start: bytes) -> str:
    """Return the codec that a file's byte-order mark names. Windows PowerShell writes UTF-16."""
    return "utf-16" if start[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"


def read_text(path: str, errors: str = "replace") -> str:
    """Return the text, from UTF-8 or from UTF-16 with its mark, with line feeds only."""
    with open(path, "rb") as file:
        data = file.read()
    return data.decode(encoding_of(data), errors).replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: str) -> dict[str, Any]:
    """Return a JSON object that a program wrote; empty when it is missing or damaged."""
    try:
        with open(path, "rb") as file:
            value = json.loads(file.read())
    except (OSError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def write_json(path: str, value: object) -> None:
    write_atomic(path, json.dumps(_masked(value), separators=(",", ":")))


def _masked(value: object) -> object:
    from claude_signals.base.redaction import redact_all

    return redact_all(value)


def append_json(path: str, value: object) -> None:
    """Append a line in one write call, so that lines from parallel hooks never interleave.

    The line feed comes first: a line that a full disk cut short cannot swallow this one.
    """
    descriptor = open_private(path, os.O_WRONLY | os.O_APPEND)
    try:
        os.write(descriptor, b"\n" + json.dumps(_masked(value)).encode())
    finally:
        os.close(descriptor)


def read_json_lines(path: str) -> list[dict[str, Any]]:
    """Return the intact objects that append_json wrote."""
    try:
        with open(path, "rb") as file:
            lines = file.read().splitlines()
    except OSError:
        return []
    values = []
    for line in filter(None, lines):
        try:
            values.append(json.loads(line))
        except (ValueError, RecursionError):
            continue
    return [value for value in values if isinstance(value, dict)]
