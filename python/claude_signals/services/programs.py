"""Run another program, under one set of rules.

It is looked for only in PATH's absolute folders, inherits no git repository, has a time limit,
and what it says about a failure is masked. Hooks use `output_of`, so whatever is slow to import
is imported where it is needed.
"""

from __future__ import annotations

import os
import select
import time
from functools import cache

from claude_signals.base.errors import SignalsError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from subprocess import CompletedProcess
    from typing import IO, Any

    Done = CompletedProcess[str]
    Variables = Mapping[str, str | None]

Foreign = dict[str, "Any"]  # A JSON object whose form another program decides.

# Inherited from a git hook, these would point every command at that hook's repository.
LOCATION_VARIABLES = (
    "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
)  # fmt: skip
_MOST_BYTES = 4 * 1024 * 1024
_SECONDS_TO_ASK = 2
_SIGKILL = 9  # The signal module is slow to import.


def find(name: str) -> str:
    """Return its path, or an empty text. A relative entry in PATH would look in the project."""
    for place in filter(os.path.isabs, os.environ.get("PATH", os.defpath).split(os.pathsep)):
        program = os.path.join(place, name)
        is_runnable = os.path.isfile(program) and os.access(program, os.X_OK)
        if is_runnable and not (name == "git" and _has_only_apples_stubs(place)):
            return program
    return ""


@cache
def _has_only_apples_stubs(folder: str) -> bool:
    """Return whether its git only opens a dialog, as on macOS without the Command Line Tools."""
    selector = os.path.join(folder, "xcode-select")
    if not os.path.exists(selector):
        return False
    return output_of([selector, "-p"], "/", time.monotonic() + _SECONDS_TO_ASK) is None


def environment(variables: Variables) -> dict[str, str]:
    """Return our environment with `variables` on top, where None takes one out."""
    merged = {**os.environ, **dict.fromkeys(LOCATION_VARIABLES), **variables}
    return {name: value for name, value in merged.items() if value is not None}


def attempt(
    command: list[str],
    folder: str,
    variables: Variables,
    stdin: str = "",
    stdout: int | IO[bytes] | None = None,
    timeout: float = 120,
    errors: str = "replace",
) -> Done:
    """Run it to its end, whatever its exit code. Its output is kept unless `stdout` is given."""
    import subprocess

    if not (program := find(command[0])):
        raise SignalsError(f"`{command[0]}` is not on PATH. Install it.")
    if not os.path.isdir(folder):
        raise SignalsError(f"{folder} is not a folder.")
    try:
        return subprocess.run(
            [program, *command[1:]],
            cwd=folder,
            env=environment(variables),
            input=stdin,
            stdout=subprocess.PIPE if stdout is None else stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors=errors,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise SignalsError(f"{name_of(command)} took over {timeout:.0f} s.") from None
    except OSError as error:
        raise SignalsError(f"{program} cannot be run: {error.strerror}.") from None


def complaint(done: Done) -> str:
    """Return what it said about its failure, as one masked line."""
    from claude_signals.base.redaction import masked_line

    said = done.stderr.strip() or done.stdout or ""
    return masked_line(said) or f"exit {done.returncode}"


def failure(done: Done) -> SignalsError:
    return SignalsError(f"{name_of(done.args)} failed: {complaint(done)}")


def name_of(command: list[str]) -> str:
    """Return the program with its subcommand, if one comes first."""
    subcommand = [word for word in command[1:2] if not word.startswith("-")]
    return "`{}`".format(" ".join([os.path.basename(command[0]), *subcommand]))


def output_of(command: list[str], folder: str, deadline: float) -> str | None:
    """Return what it printed, or None if it failed or outlasted the monotonic `deadline`."""
    if time.monotonic() >= deadline or not (program := find(command[0])):
        return None
    ours, theirs = os.pipe()
    child = os.fork()
    if not child:
        _become(program, command, folder, theirs)
    os.close(theirs)
    try:
        output = _read(ours, deadline)
    finally:
        os.close(ours)
    status = None if output is None else _wait(child, deadline)
    if status is None:
        _kill(child)
    return os.fsdecode(output) if output is not None and status == 0 else None


def _become(program: str, command: list[str], folder: str, output: int) -> None:
    try:
        os.setsid()  # So that whatever it starts is killed with it.
        os.dup2(output, 1)
        nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(nothing, 0)
        os.dup2(nothing, 2)
        os.chdir(folder)
        os.execve(program, command, environment({}))
    finally:
        os._exit(127)


def _read(descriptor: int, deadline: float) -> bytes | None:
    output = bytearray()
    while len(output) < _MOST_BYTES and (left := deadline - time.monotonic()) > 0:
        if select.select([descriptor], [], [], left)[0]:
            chunk = os.read(descriptor, 1 << 16)
            if not chunk:
                return bytes(output)
            output += chunk
    return None


def _wait(child: int, deadline: float) -> int | None:
    while time.monotonic() < deadline:
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            return status
        time.sleep(0.0002)
    return None


def _kill(child: int) -> None:
    """Kill it without waiting: a process stuck on a network drive does not die at once."""
    for send in (os.killpg, os.kill):
        try:
            send(child, _SIGKILL)
        except OSError:
            pass
