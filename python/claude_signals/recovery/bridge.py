"""`signals run`: a terminal that passes everything through, and that the monitor can reach."""

from __future__ import annotations

import fcntl
import json
import os
import select
import signal
import socket
import struct
import tempfile
import termios
import tty
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NoReturn, cast

from claude_signals.base import files
from claude_signals.recovery import transports
from claude_signals.recovery.emulator import Emulator
from claude_signals.recovery.transports import BridgeReply, BridgeRequest

_CHUNK = 64 * 1024
_LONGEST_SOCKET_FOLDER = 60  # A socket's whole path has room for about a hundred bytes.
_CLIENT_TIMEOUT = 1
_QUIET_SECONDS = 0.01

_PASSED_ON = (
    signal.SIGHUP,
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGTERM,
    signal.SIGUSR1,
    signal.SIGUSR2,
)


def run(command: Sequence[str]) -> int:
    """Run the command, and return its exit code."""
    if not (os.isatty(0) and os.isatty(1)):
        _become(command)  # There is no terminal to stand between.
    modes = termios.tcgetattr(0)
    inner, terminal = os.openpty()
    termios.tcsetattr(terminal, termios.TCSANOW, modes)
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, _window_size())
    with _listening() as listener:
        child = _spawn(command, terminal, close=[inner, listener.fileno()])
        os.close(terminal)
        record = transports.bridge_record(child)
        with suppress(OSError):  # Without it the session is only out of the monitor's reach.
            transports.forget_dead_bridges()
            files.write_json(record, {"pid": os.getpid(), "socket": listener.getsockname()})
        try:
            return _Relay(inner, child, listener, modes).run()
        finally:
            _set_modes(modes)
            files.remove(record)


@contextmanager
def _listening() -> Iterator[socket.socket]:
    base = tempfile.gettempdir()
    base = base if len(os.fsencode(base)) <= _LONGEST_SOCKET_FOLDER else "/tmp"
    with tempfile.TemporaryDirectory(prefix="signals-", dir=base) as private:
        address = os.path.join(private, "bridge.sock")
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(address)
            os.chmod(address, 0o600)
            listener.listen()
            yield listener


class _Relay:
    def __init__(self, inner: int, child: int, listener: socket.socket, modes: list[Any]) -> None:
        self._inner = inner
        self._child = child
        self._listener = listener
        self._modes = modes
        self._emulator = Emulator(80, 24)
        self._unsent = bytearray()  # Keys that the command has yet to take.
        self._keys_seen = 0
        self._signals, self._signalled = os.pipe()
        self._sources = [0, inner, listener.fileno(), self._signals]

    def run(self) -> int:
        for descriptor in (self._inner, self._signals, self._signalled):
            os.set_blocking(descriptor, False)
        signal.set_wakeup_fd(self._signalled)
        for number in (*_PASSED_ON, signal.SIGWINCH, signal.SIGCHLD):
            signal.signal(number, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _PASSED_ON)
        self._take_the_terminal()
        while (code := self._exit_code()) is None:
            self._relay()
        self._show_the_rest()
        return code

    def _take_the_terminal(self) -> None:
        with suppress(termios.error):
            tty.setraw(0, termios.TCSADRAIN)
        self._resize()

    def _exit_code(self) -> int | None:
        pid, status = os.waitpid(self._child, os.WNOHANG | os.WUNTRACED)
        if not pid:
            return None
        if not os.WIFSTOPPED(status):
            return _exit_code(status)
        self._show_the_rest()
        _set_modes(self._modes)
        os.kill(os.getpid(), signal.SIGTSTP)  # Returns at the shell's `fg`.
        self._take_the_terminal()
        os.kill(self._child, signal.SIGCONT)
        return None

    def _relay(self) -> None:
        quiet = _QUIET_SECONDS if self._emulator.is_behind else None
        sinks = [self._inner] if self._unsent else []
        readable, writable, _ = select.select(self._sources, sinks, [], quiet)
        if self._signals in readable:
            self._pass_on_signals()
        if 0 in readable:
            self._take_keys()
        if writable:
            self._send_keys()
        if self._inner in readable:
            self._show_output()
        if self._listener.fileno() in readable:
            self._serve()
        if not readable and not writable:
            self._emulator.draw_for(_QUIET_SECONDS)

    def _pass_on_signals(self) -> None:
        for number in os.read(self._signals, _CHUNK):
            if number == signal.SIGWINCH:
                self._resize()
            elif number in _PASSED_ON:
                os.kill(self._child, number)

    def _resize(self) -> None:
        with suppress(OSError):
            size = _window_size()
            rows, columns = struct.unpack("HH", size[:4])
            self._emulator.resize(columns or 80, rows or 24)
            fcntl.ioctl(self._inner, termios.TIOCSWINSZ, size)

    def _take_keys(self) -> None:
        keys = self._read(0)
        self._unsent += keys
        self._keys_seen += len(keys)
        if 0 not in self._sources:
            os.kill(self._child, signal.SIGHUP)

    def _send_keys(self) -> None:
        try:
            del self._unsent[: os.write(self._inner, self._unsent[:_CHUNK])]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()

    def _show_output(self) -> bool:
        output = self._read(self._inner)
        self._emulator.add(output)
        rest = memoryview(output)
        with suppress(OSError):  # The person's terminal is gone.
            while rest:
                select.select([], [1], [])
                with suppress(BlockingIOError):
                    rest = rest[os.write(1, rest) :]
        return bool(output)

    def _show_the_rest(self) -> None:
        while self._inner in self._sources and self._show_output():
            pass

    def _read(self, descriptor: int) -> bytes:
        try:
            data = os.read(descriptor, _CHUNK)
        except BlockingIOError:
            return b""
        except OSError:
            data = b""
        if not data:
            self._sources.remove(descriptor)
        return data

    def _serve(self) -> None:
        with suppress(OSError, ValueError, RecursionError), self._listener.accept()[0] as client:
            client.settimeout(_CLIENT_TIMEOUT)
            with client.makefile("rb") as requests:
                request = json.loads(requests.readline(_CHUNK))
            if isinstance(request, dict):
                client.sendall(
                    json.dumps(self._answer(cast(BridgeRequest, request))).encode() + b"\n"
                )

    def _answer(self, request: BridgeRequest) -> BridgeReply:
        if "keys" not in request:
            self._emulator.draw_for(_CLIENT_TIMEOUT / 4)
            return {"screen": self._emulator.text(), "keys_seen": self._keys_seen}
        is_untouched = request.get("keys_seen") == self._keys_seen
        if is_untouched:
            self._unsent += str(request["keys"]).encode()
        return {"sent": is_untouched}


def _window_size() -> bytes:
    return fcntl.ioctl(1, termios.TIOCGWINSZ, bytes(8))


def _set_modes(modes: list[Any]) -> None:
    with suppress(termios.error):
        termios.tcsetattr(0, termios.TCSADRAIN, modes)


def _spawn(command: Sequence[str], terminal: int, close: Sequence[int]) -> int:
    """Start the command as the terminal's foreground job, and return its stand-in's process id.

    A terminal's first process cannot be suspended, so Ctrl+Z would hang a command that ran as one.
    The stand-in takes that place, and mirrors the command's stops and its exit.
    _PASSED_ON stays blocked until the caller has its handlers.
    """
    signal.pthread_sigmask(signal.SIG_BLOCK, _PASSED_ON)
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


def _become(command: Sequence[str]) -> NoReturn:
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and that is inherited.
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _PASSED_ON)
    try:
        os.execvp(command[0], list(command))
    except OSError as error:
        os.write(2, os.fsencode(f"signals: {command[0]}: {error.strerror}.\n"))
        os._exit(127 if isinstance(error, FileNotFoundError) else 126)


def _exit_code(status: int) -> int:
    return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _stand_in(command: Sequence[str]) -> int:
    job = os.fork()
    if not job:
        os.setpgid(0, 0)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)
        os.tcsetpgrp(0, os.getpid())
        signal.signal(signal.SIGTTOU, signal.SIG_DFL)
        _become(command)

    def pass_on(number: int, _frame: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(job, number)

    for number in _PASSED_ON:
        signal.signal(number, pass_on)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _PASSED_ON)
    while os.WIFSTOPPED(status := os.waitpid(job, os.WUNTRACED)[1]):
        os.kill(os.getpid(), signal.SIGSTOP)
        os.killpg(job, signal.SIGCONT)
    return _exit_code(status)
