"""An existing expect bridge: a terminal log to read, and a TCP port that takes keys."""

from __future__ import annotations

import logging
import os
import select
import socket
import time

from claude_signals.base import files, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.settings.config import Config
from claude_signals.recovery import actions
from claude_signals.recovery.alerts import Alerts, log
from claude_signals.recovery.transports import Transport

_ITS_LOG = "/tmp/claude-code-terminal.log"
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 60


class TcpClient:
    """Keeps one connection: the bridge never closes those that clients leave, and spins on them."""

    def __init__(self, config: Config, alerts: Alerts) -> None:
        self._config = config
        self._alerts = alerts
        self._address = (config["tcp.host"], config["tcp.port"])
        self._connection: socket.socket | None = None
        self._failures = 0
        self._next_try = 0.0
        self._outage = 0

    def is_connected(self) -> bool:
        try:
            # Some bridges answer each command. Only the end of the stream means anything.
            if self._connection and select.select([self._connection], [], [], 0)[0]:
                is_open = bool(self._connection.recv(65536))
                if not is_open:
                    self.close()
        except OSError:
            self.close()
        return self._connection is not None

    def keep_connected(self) -> None:
        if self.is_connected() or time.monotonic() < self._next_try:
            return
        where = "{}:{}".format(*self._address)
        try:
            timeout = self._config["tcp.connection_timeout"]
            self._connection = socket.create_connection(self._address, timeout)
        except (OSError, ValueError, OverflowError) as error:
            self._back_off(f"The TCP connection to {where} failed: {error}.")
        else:
            self._failures = 0
            self._outage += 1
            log.info("Connected to the expect bridge at %s.", where)

    def _back_off(self, problem: str) -> None:
        pause = actions.backoff(_FIRST_PAUSE, self._failures, self._config.values)
        self._next_try = time.monotonic() + min(pause, _LONGEST_PAUSE)
        self._failures += 1
        if self._failures <= self._config["recovery.max_retries"]:
            log.info("%s Retrying in %g s.", problem, pause)
        else:
            body = f"{problem} Monitoring goes on read-only. Start the bridge, or check tcp.port."
            self._alerts.notify("The bridge cannot be reached", body, key=f"tcp {self._outage}")

    def send(self, command: str) -> None:
        if not self.is_connected() or not self._connection:
            raise SignalsError("the expect bridge is not connected.")
        try:
            self._connection.sendall(f"{command}\n".encode())
        except OSError as error:
            self.close()
            raise SignalsError(f"the expect bridge did not take the keys: {error}.") from None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None


class ExpectBridge(Transport):
    """Without a TCP client it only reads."""

    sends_enter = True
    is_cheap_to_read = True

    def __init__(self, path: str, client: TcpClient | None, alerts: Alerts) -> None:
        from claude_signals.recovery.terminal_log import TerminalLog  # Loads pyte.

        self.name = "tcp" if client else "log"
        self.log = TerminalLog(path)
        self._client = client
        self._alerts = alerts

    @property
    def can_type(self) -> bool:
        return bool(self._client and self._client.is_connected())

    def maintain(self) -> None:
        if self._client:
            self._client.keep_connected()

    def close(self) -> None:
        self.log.close()
        if self._client:
            self._client.close()

    def screen(self) -> str:
        try:
            if not os.path.lexists(self.log.path) and files.claim(self.log.path):
                self._complain("was missing, and has been created empty")
            return self.log.screen()
        except (OSError, ValueError) as error:
            self._complain(f"cannot be read ({getattr(error, 'strerror', error)})")
            return ""

    def _complain(self, problem: str) -> None:
        body = (
            f"{self.log.path} {problem}. Check its permissions, that the bridge is running, "
            "and that monitoring.terminal_log names the file it writes."
        )
        self._alerts.notify("Waiting for the terminal log", body, logging.ERROR)

    def type(self, text: str, as_paste: bool) -> None:
        self._send(f"send {text}")

    def enter(self) -> None:
        self._send("enter")

    def _send(self, command: str) -> None:
        if not self._client:
            raise SignalsError("a terminal log cannot be typed into.")
        self._client.send(command)


def configured(config: Config, alerts: Alerts) -> ExpectBridge | None:
    """Nothing connects to a port, or reads a log, that the person did not set."""
    has_port = "tcp.host" in config.origins or "tcp.port" in config.origins
    if not has_port and not config["monitoring.terminal_log"]:
        return None
    path = paths.data_dir(os.path.expanduser(config["monitoring.terminal_log"] or _ITS_LOG))
    return ExpectBridge(path, TcpClient(config, alerts) if has_port else None, alerts)


def settings_of(config: Config) -> dict[str, object]:
    """While these stay the same, a reload keeps the connection."""
    keys = (key for key in config.origins if key.startswith(("tcp.", "monitoring.terminal_log")))
    return {key: config[key] for key in keys}
