"""The ways to see a session's screen and type into it. Each raises SignalsError on failure."""

from __future__ import annotations

import json
import os
import socket
from abc import ABC, abstractmethod
from typing import Any

from claude_signals.base import files, paths
from claude_signals.base.errors import SignalsError
from claude_signals.recovery import processes
from claude_signals.services import tmux

_BRIDGE_TIMEOUT = 5


class Transport(ABC):
    name: str
    sends_enter = False  # Typing submits the text too, so nothing can be checked in between.
    is_cheap_to_read = False

    @property
    def can_type(self) -> bool:
        return True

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


class Bridge(Transport):
    """The client of `signals run`, which refuses keys if the person typed since the last look."""

    name = "bridge"

    def __init__(self, address: str) -> None:
        self._address = address
        self._keys_seen = -1

    def screen(self) -> str:
        reply = self._ask({})
        self._keys_seen = reply["keys_seen"]
        return str(reply["screen"])

    def type(self, text: str, as_paste: bool) -> None:
        self._send(f"\x1b[200~{text}\x1b[201~" if as_paste else text)

    def enter(self) -> None:
        self._send("\r")

    def _send(self, keys: str) -> None:
        if not self._ask({"keys": keys, "keys_seen": self._keys_seen})["sent"]:
            raise SignalsError("someone is at the keyboard.")

    def _ask(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(_BRIDGE_TIMEOUT)
                connection.connect(self._address)
                connection.sendall(json.dumps(request).encode() + b"\n")
                with connection.makefile("rb") as replies:
                    return dict(json.loads(replies.readline()))
        except (OSError, ValueError) as error:
            raise SignalsError(f"the bridge does not answer: {error}.") from None


def bridge_record(first_process: int) -> str:
    """The file in which `signals run` says where the socket of this terminal is."""
    return paths.data_dir("recovery", "bridges", f"{first_process}.json")


def find(pid: int) -> Transport | None:
    """Only the program that provides this very process's terminal is ever asked."""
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
