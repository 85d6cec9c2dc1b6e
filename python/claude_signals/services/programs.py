"""Run an optional program, such as `bd` or `gh`, in a project's folder."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from typing import IO, Any

from claude_signals.base.errors import SignalsError
from claude_signals.base.redaction import redact
from claude_signals.base.text import one_line
from claude_signals.services.quickgit import LOCATION_VARIABLES


def find(name: str) -> str:
    """Its path, or an empty text. A relative entry in PATH would look in the repository."""
    places = filter(os.path.isabs, os.environ.get("PATH", os.defpath).split(os.pathsep))
    return shutil.which(name, path=os.pathsep.join(places)) or ""


def attempt(
    command: list[str],
    folder: str,
    variables: dict[str, str | None],
    stdin: str = "",
    stdout: int | IO[bytes] = subprocess.PIPE,
    timeout: float = 120,
) -> subprocess.CompletedProcess[str]:
    """`variables` go on top of the environment, and None takes one out."""
    name, *arguments = command
    if not (program := find(name)):
        raise SignalsError(f"`{name}` is not on PATH. Install it.")
    if not os.path.isdir(folder):
        raise SignalsError(f"{folder} is not a folder.")
    environment = {**os.environ, **dict.fromkeys(LOCATION_VARIABLES), **variables}
    try:
        return subprocess.run(
            [program, *arguments],
            cwd=folder,
            env={key: value for key, value in environment.items() if value is not None},
            input=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise SignalsError(f"`{name} {arguments[0]}` took over {timeout:.0f} s.") from None
    except OSError as error:
        raise SignalsError(f"{program} cannot be run: {error.strerror}.") from None


def failure(done: subprocess.CompletedProcess[str]) -> SignalsError:
    said = redact((done.stderr.strip() or done.stdout or "")[:4000])
    return SignalsError(f"{_name(done)} failed: {one_line(said) or f'exit {done.returncode}'}")


def reply(done: subprocess.CompletedProcess[str]) -> Any:
    """The JSON that it printed."""
    if done.returncode:
        raise failure(done)
    try:
        return json.loads(done.stdout)
    except ValueError:
        raise SignalsError(f"{_name(done)} did not answer in JSON.") from None


def objects(value: object, program: str, *keys: str) -> list[dict[str, Any]]:
    """`value`, once it is known to be a list of objects that have these keys."""
    if isinstance(value, list) and all(
        isinstance(one, dict) and one.keys() >= set(keys) for one in value
    ):
        return value
    raise SignalsError(f"`{program}` answered in a form that Signals does not know.")


def _name(done: subprocess.CompletedProcess[str]) -> str:
    return f"`{os.path.basename(done.args[0])} {done.args[1]}`"
