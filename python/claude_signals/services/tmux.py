"""Read and type into one tmux pane, on whichever server holds it."""

from __future__ import annotations

import os

from claude_signals.services import programs

_TIMEOUT = 5
_LISTENING = "00010000"  # In the Flags column of /proc/net/unix.


class Pane:
    def __init__(self, socket: str, pane_id: str) -> None:
        self.socket = socket
        self.id = pane_id

    def capture(self) -> str:
        """Return what the pane shows, with colour escapes."""
        return _tmux(self.socket, "capture-pane", "-p", "-e", "-t", self.id)

    def paste(self, text: str, bracketed: bool) -> None:
        """Type the text. Unlike send-keys, this passes copy mode and spares synchronised panes."""
        buffer = ("-b", f"signals-{os.getpid()}")
        paste = ("paste-buffer", "-d", *buffer, "-t", self.id, *(["-p"] if bracketed else []))
        _tmux(self.socket, "load-buffer", *buffer, "-", ";", *paste, stdin=text)


def find_pane(server: int, first_process: int) -> Pane | None:
    """Return the pane that this server started this process in."""
    for socket in _sockets_of(server):
        for line in _tmux(socket, "list-panes", "-a", "-F", "#{pane_pid} #{pane_id}").splitlines():
            pid, _, pane_id = line.partition(" ")
            if pid == str(first_process):
                return Pane(socket, pane_id)
    return None


def _sockets_of(server: int) -> list[str]:
    """Return the sockets that the server listens on. It may have been started with -L or -S."""
    try:
        folder = f"/proc/{server}/fd"
        held = {os.path.basename(os.path.realpath(f"{folder}/{fd}")) for fd in os.listdir(folder)}
        with open(f"/proc/{server}/net/unix", "rb") as table:
            rows = [os.fsdecode(line).rstrip("\n").split(None, 7) for line in table]
    except OSError:
        listed = _output(["lsof", "-a", "-U", "-p", str(server), "-Fn"]).splitlines()
        return sorted({line[1:].partition(" type=")[0] for line in listed if line[:2] == "n/"})
    listening = [row for row in rows if len(row) == 8 and row[3] == _LISTENING]
    own = [row[7] for row in listening if f"socket:[{row[6]}]" in held]
    return [os.path.join(f"/proc/{server}/cwd", path) for path in own]  # It may be relative.


def _tmux(socket: str, *arguments: str, stdin: str = "") -> str:
    return _output(["tmux", "-u", "-S", socket, *arguments], stdin)


def _output(command: list[str], stdin: str = "") -> str:
    done = programs.attempt(command, "/", {}, stdin, timeout=_TIMEOUT)
    if done.returncode:
        raise programs.failure(done)
    return done.stdout
