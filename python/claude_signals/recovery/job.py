"""Run a command as the foreground job of a new terminal, the way a shell would.

A terminal's first process cannot be suspended, so Ctrl+Z would hang a command that ran as one.
This process stands in that place, and mirrors the command's stops and its exit.
"""

from __future__ import annotations

import fcntl
import os
import signal
import termios
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

PASSED_ON = (
    signal.SIGHUP,
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGTERM,
    signal.SIGUSR1,
    signal.SIGUSR2,
)


def spawn(command: Sequence[str], terminal: int, close: Sequence[int]) -> int:
    """The stand-in's process id. PASSED_ON stays blocked until the caller has its handlers."""
    signal.pthread_sigmask(signal.SIG_BLOCK, PASSED_ON)
    if pid := os.fork():
        return pid
    code = 1
    try:
        for descriptor in close:
            os.close(descriptor)
        os.setsid()
        fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
        for descriptor in (0, 1, 2):
            if descriptor < 2 or os.isatty(descriptor):  # A redirected stderr stays so.
                os.dup2(terminal, descriptor)
        code = _stand_in(command)
    finally:
        os._exit(code)


def become(command: Sequence[str]) -> NoReturn:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and that is inherited.
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, PASSED_ON)
    try:
        os.execvp(command[0], list(command))
    except OSError as error:
        os.write(2, os.fsencode(f"signals: {command[0]}: {error.strerror}.\n"))
        os._exit(127 if isinstance(error, FileNotFoundError) else 126)


def exit_code(status: int) -> int:
    return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _stand_in(command: Sequence[str]) -> int:
    job = os.fork()
    if not job:
        os.setpgid(0, 0)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        os.tcsetpgrp(0, os.getpid())
        signal.signal(signal.SIGTTOU, signal.SIG_DFL)
        become(command)

    def pass_on(number: int, _frame: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(job, number)

    for number in PASSED_ON:
        signal.signal(number, pass_on)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, PASSED_ON)
    while os.WIFSTOPPED(status := os.waitpid(job, os.WUNTRACED)[1]):
        os.kill(os.getpid(), signal.SIGSTOP)
        os.killpg(job, signal.SIGCONT)
    return exit_code(status)
