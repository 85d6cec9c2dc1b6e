"""Run a program from a hook: it cannot hang, and the subprocess module is too slow to import."""

from __future__ import annotations

import os
import select
import time

_MOST_BYTES = 4 * 1024 * 1024
_SIGKILL = 9  # The signal module is a slow import too.


def output_of(
    command: list[str], folder: str, deadline: float, environment: dict[str, str] | None = None
) -> str | None:
    """What it printed, or None if it failed or was still running at the monotonic `deadline`."""
    if time.monotonic() >= deadline:
        return None
    ours, theirs = os.pipe()
    child = os.fork()
    if not child:
        _become(command, folder, theirs, environment or dict(os.environ))
    os.close(theirs)
    try:
        output = _read(ours, deadline)
    finally:
        os.close(ours)
    status = None if output is None else _wait(child, deadline)
    if status is None:
        _kill(child)
    return os.fsdecode(output) if output is not None and status == 0 else None


def _become(command: list[str], folder: str, output: int, environment: dict[str, str]) -> None:
    try:
        os.setsid()  # So that whatever it starts is killed with it.
        os.dup2(output, 1)
        nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(nothing, 0)
        os.dup2(nothing, 2)
        # A relative entry in PATH would find the program in the person's repository.
        for place in filter(os.path.isabs, environment.get("PATH", os.defpath).split(os.pathsep)):
            program = os.path.join(place, command[0])
            if os.path.isfile(program) and os.access(program, os.X_OK):
                os.chdir(folder)
                os.execve(program, command, environment)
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
    """It is not waited for: a process stuck on a network drive does not die at once."""
    for send in (os.killpg, os.kill):
        try:
            send(child, _SIGKILL)
        except OSError:
            pass
