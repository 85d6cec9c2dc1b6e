"""One line in the person's crontab. Every other byte of it stays as it is."""

from __future__ import annotations

import os
import shlex
import subprocess

from claude_signals.actions.schedule import job
from claude_signals.base.errors import SignalsError
from claude_signals.base.text import one_line
from claude_signals.services import programs

_WORDS_FOR_NO_TABLE = (b"no crontab", b"no such file")


class Cron:
    name = "cron"
    catches_up = False

    def is_available(self) -> bool:
        return bool(programs.find("crontab"))

    def install(self) -> None:
        script = shlex.quote(job.script_path()).replace("%", r"\%")  # To cron, % ends the line.
        line = os.fsencode(f"0 0 * * * test ! -e {script} || /bin/sh {script}") + _tag()
        _write([*(one for one in _read() if not _is_ours(one)), line])

    def entries(self) -> list[str]:
        # Without the script the line does nothing, and most people have neither.
        if not (os.path.exists(job.script_path()) and self.is_available()):
            return []
        try:
            return ["a line in your crontab"] if any(map(_is_ours, _read())) else []
        except SignalsError:
            return []  # Someone who may not use cron can still have another timer.

    def problem(self) -> str:
        return ""

    def remove(self) -> list[str]:
        entries = self.entries()
        if entries:
            _write([line for line in _read() if not _is_ours(line)])
        return entries


def _tag() -> bytes:
    return f" # {job.name()}".encode()


def _is_ours(line: bytes) -> bool:
    return line.endswith(_tag())


def _read() -> list[bytes]:
    done = _crontab("-l")
    said = done.stderr.lower().strip()
    # Taking a table that cannot be read for an empty one would wipe it.
    if done.returncode and said and not any(words in said for words in _WORDS_FOR_NO_TABLE):
        raise _failure(done)
    return done.stdout.removesuffix(b"\n").split(b"\n") if done.stdout else []


def _write(lines: list[bytes]) -> None:
    done = _crontab("-", b"".join(line + b"\n" for line in lines))
    if done.returncode:
        raise _failure(done)


def _crontab(argument: str, table: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    command, environment = [programs.find("crontab"), argument], {**os.environ, "LC_ALL": "C"}
    try:
        return subprocess.run(
            command, input=table, capture_output=True, env=environment, timeout=60
        )
    except subprocess.TimeoutExpired:
        raise SignalsError("`crontab` took over 60 s.") from None


def _failure(done: subprocess.CompletedProcess[bytes]) -> SignalsError:
    return SignalsError(f"`crontab` failed: {one_line(done.stderr.decode(errors='replace'))}")
