"""The ways to see a session's screen and type into it. Each raises SignalsError on failure."""

from __future__ import annotations

import json
import logging
import os
import select
import socket
import time
from abc import ABC, abstractmethod
from typing import TypedDict, cast

from claude_signals.base import files, paths
from claude_signals.base.errors import SignalsError
from claude_signals.base.settings.config import Config
from claude_signals.recovery import processes
from claude_signals.recovery.alerts import Alerts, log
from claude_signals.recovery.settings import Settings
from claude_signals.services import tmux

_BRIDGE_TIMEOUT = 5

_ITS_LOG = "/tmp/claude-code-terminal.log"
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 60


class Transport(ABC):
    name: str
    sends_enter = False  # Typing submits the text too, so nothing can be checked in between.
    file = ""  # The file that holds the screen, if one does. Reading it starts no process.

    @property
    def can_type(self) -> bool:
        return True

    @property
    def is_behind(self) -> bool:
        """Whether some of its file has yet to be drawn."""
        return False

    @abstractmethod
    def screen(self) -> str: ...

    @abstractmethod
    def type(self, text: str, as_paste: bool) -> None: ...

    @abstractmethod
    def enter(self) -> None: ...


class Tmux(Transport):
    name = "tmux"

    def __init__(self, pane: tmux.Pane) -> None:
        self._pane = pane

    def screen(self) -> str:
        return self._pane.capture()

    def type(self, text: str, as_paste: bool) -> None:
        self._pane.paste(text, bracketed=as_paste)

    def enter(self) -> None:
        self._pane.paste("\r", bracketed=False)


class BridgeRequest(TypedDict, total=False):
    """An empty request asks for the screen."""

    keys: str
    keys_seen: int  # As in the last reply. The keys are refused if the count has moved on.


class BridgeReply(TypedDict, total=False):
    screen: str
    keys_seen: int
    sent: bool


class Bridge(Transport):
    """The client of `signals run`, which refuses keys if the person typed since the last look."""

    name = "bridge"

    def __init__(self, address: str) -> None:
        self._address = address
        self._keys_seen = -1

    def screen(self) -> str:
        reply = self._ask({})
        self._keys_seen = reply["keys_seen"]
        return reply["screen"]

    def type(self, text: str, as_paste: bool) -> None:
        self._send(f"\x1b[200~{text}\x1b[201~" if as_paste else text)

    def enter(self) -> None:
        self._send("\r")

    def _send(self, keys: str) -> None:
        if not self._ask({"keys": keys, "keys_seen": self._keys_seen})["sent"]:
            raise SignalsError("someone is at the keyboard.")

    def _ask(self, request: BridgeRequest) -> BridgeReply:
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(_BRIDGE_TIMEOUT)
                connection.connect(self._address)
                connection.sendall(json.dumps(request).encode() + b"\n")
                with connection.makefile("rb") as replies:
                    return cast(BridgeReply, json.loads(replies.readline()))
        except (OSError, ValueError) as error:
            raise SignalsError(f"the bridge does not answer: {error}.") from None


def bridge_record(first_process: int) -> str:
    """Return the file in which `signals run` says where the socket of this terminal is."""
    return paths.data_dir("recovery", "bridges", f"{first_process}.json")


def forget_dead_bridges() -> None:
    """Remove the records that a killed `signals run` left."""
    folder = os.path.dirname(bridge_record(0))
    for path in (os.path.join(folder, name) for name in files.names_in(folder)):
        pid = files.read_json(path).get("pid")
        if path.endswith(".json") and not (isinstance(pid, int) and processes.is_alive(pid)):
            files.remove(path)


def find(pid: int) -> Transport | None:
    """Return the way to reach the process. Only the provider of its own terminal is asked."""
    first_process, provider = processes.terminal_of(pid)
    if not provider:
        return None
    record = files.read_json(bridge_record(first_process))
    if record.get("pid") == provider and os.path.exists(record["socket"]):
        return Bridge(record["socket"])
    if processes.name_of(provider).startswith("tmux"):
        pane = tmux.find_pane(provider, first_process)
        return Tmux(pane) if pane else None
    return None


class TcpClient:
    """One lasting connection: the bridge spins on those that clients leave."""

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
        pause = Settings.of(self._config.values).backoff(_FIRST_PAUSE, self._failures)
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
    """An existing expect bridge: a terminal log and, unless it is only read, a TCP port."""

    sends_enter = True

    def __init__(self, path: str, client: TcpClient | None, alerts: Alerts) -> None:
        from claude_signals.recovery.emulator import TerminalLog

        self.name = "tcp" if client else "log"
        self.file = path
        self._log = TerminalLog(path)
        self._client = client
        self._alerts = alerts

    @property
    def can_type(self) -> bool:
        return bool(self._client and self._client.is_connected())

    @property
    def is_behind(self) -> bool:
        return self._log.is_behind

    @property
    def is_connecting(self) -> bool:
        return self._client is not None and not self.can_type

    def keep_connected(self) -> None:
        if self._client:
            self._client.keep_connected()

    def close(self) -> None:
        self._log.close()
        if self._client:
            self._client.close()

    def screen(self) -> str:
        try:
            if not os.path.lexists(self.file) and files.claim(self.file):
                self._complain("was missing, and has been created empty")
            return self._log.screen()
        except (OSError, ValueError) as error:
            self._complain(f"cannot be read ({getattr(error, 'strerror', error)})")
            return ""

    def _complain(self, problem: str) -> None:
        body = (
            f"{self.file} {problem}. Check its permissions, that the bridge is running, "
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


def configured_expect_bridge(config: Config, alerts: Alerts) -> ExpectBridge | None:
    """Return the bridge that the person set, if any. No default port or log is tried."""
    has_port = "tcp.host" in config.origins or "tcp.port" in config.origins
    if not has_port and not config["monitoring.terminal_log"]:
        return None
    path = paths.data_dir(os.path.expanduser(config["monitoring.terminal_log"] or _ITS_LOG))
    return ExpectBridge(path, TcpClient(config, alerts) if has_port else None, alerts)


def expect_settings(config: Config) -> dict[str, object]:
    """Return the bridge's settings. While they stay the same, a reload keeps the connection."""
    keys = (key for key in config.origins if key.startswith(("tcp.", "monitoring.terminal_log")))
    return {key: config[key] for key in keys}
