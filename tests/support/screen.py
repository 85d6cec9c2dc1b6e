"""What a command prints to a terminal."""

import os
import pty
import re
import subprocess

from support import ROOT


def on_a_terminal(home, *arguments, columns=80):
    ours, theirs = pty.openpty()
    env = {**home.env, "TERM": "xterm-256color", "COLUMNS": str(columns)}
    command = [ROOT / "bin/signals", *arguments]
    output = b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, cwd=home.project, env=env) as run:
        os.close(theirs)
        with open(ours, "rb", buffering=0) as screen:
            try:
                while chunk := screen.read(65536):
                    output += chunk
            except OSError:
                pass  # How Linux says that the other end was closed.
    assert run.returncode == 0, output
    return re.sub(r"\x1b\[[\d;]*m", "", output.decode()).replace("\r\n", "\n")
