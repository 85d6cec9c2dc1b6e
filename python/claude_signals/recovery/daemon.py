"""Start, stop and ask after the one monitor. Cheap to import: the monitor itself is not loaded."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import cast

from claude_signals.base import errors, files, locks, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.exchange import wakeup
from claude_signals.base.install import installation, invocation
from claude_signals.recovery.status import MonitorStatus

_PATIENCE = 30
_TRIES_FOR_THE_LOCK = 5


def status_file() -> str:
    return paths.data_dir("recovery", "monitor.json")


def _lock() -> str:
    return paths.data_dir("locks", "monitor")


def running_pid() -> int:
    """Return the monitor's process id, or 0. The lock decides, so it is never stale."""
    deadline = time.monotonic() + 1
    while locks.is_held(_lock()) and time.monotonic() < deadline:
        if (written := files.read_text(_lock())).isdigit():
            return int(written)
        time.sleep(0.02)  # It has only just taken the lock.
    return 0


def status() -> MonitorStatus:
    pid = running_pid()
    published = cast(MonitorStatus, files.read_json(status_file()) if pid else {})
    return {"running": bool(pid), "pid": pid or None, "sessions": [], **published}


@contextmanager
def only_instance() -> Iterator[None]:
    with ExitStack() as stack:
        descriptor = _take_lock(stack)
        stack.callback(os.ftruncate, descriptor, 0)
        stack.callback(files.remove, status_file())
        files.remove(status_file())
        os.ftruncate(descriptor, 0)
        os.write(descriptor, str(os.getpid()).encode())
        yield


def _take_lock(stack: ExitStack) -> int:
    for _ in range(_TRIES_FOR_THE_LOCK):  # Asking whether it is held holds it for a moment.
        with suppress(locks.Busy):
            return stack.enter_context(locks.locked(_lock(), wait=False))
        time.sleep(0.05)
    raise _already_running()


def check_can_start() -> None:
    if running_pid():
        raise _already_running()
    if not installation.is_active():
        raise SignalsError("the plugin is disabled or uninstalled. Enable it with /plugin first.")


def _already_running() -> SignalsError:
    remedy = f"Stop it with `{invocation.command('watch stop')}`."
    return SignalsError(f"the monitor is already running (process {running_pid()}). {remedy}")


def start(*arguments: str) -> int:
    """Run `signals watch ARGUMENTS` detached, and return once it is watching."""
    check_can_start()
    pid = wakeup.start_detached("watch", *arguments)
    ended = False

    def is_settled() -> bool:
        nonlocal ended
        ended = os.waitpid(pid, os.WNOHANG)[0] == pid
        return ended or files.read_json(status_file()).get("pid") == pid

    if _wait_until(is_settled) and not ended:
        return pid
    check_can_start()
    remedy = f"Run `{invocation.command('watch')}` to see why, or read {errors.error_log()}."
    raise SignalsError(f"the monitor did not keep running. {remedy}")


def stop() -> bool:
    """Stop the monitor and wait for it to go. False if none was running."""
    pid = running_pid()
    if not pid:
        return False
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError):
            os.kill(pid, number)
        if _wait_until(lambda: running_pid() != pid):
            break
    return True


def reload() -> None:
    """Have the monitor read its settings again, and wait until it has."""
    before = status()
    if not before["pid"]:
        remedy = f"Start it with `{invocation.command('watch start')}`."
        raise SignalsError(f"the monitor is not running. {remedy}")
    os.kill(before["pid"], signal.SIGHUP)
    if not _wait_until(lambda: status().get("reloads") != before.get("reloads")):
        raise SignalsError(f"the monitor did not answer. See {before.get('log', 'its log')}.")


def _wait_until(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + _PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True
