"""`signals run` between a real terminal and a shell script."""

import os
import signal
import stat
from pathlib import Path

import pytest

from claude_signals.base import files
from claude_signals.base.errors import SignalsError
from claude_signals.recovery import transports
from support import ROOT
from support.home import wait_until

SIGNALS = ROOT / "bin/signals"


@pytest.fixture
def shell(home, terminal):
    """Runs a script under the bridge, from an interactive shell. Returns the bridge's record."""
    terminal.start("env", "PS1=ready ", "dash", "-i")

    def run(script):
        (home.project / "script").write_text(f"echo $$ > pid\n{script}\n")
        line = f"stty -g > before; '{SIGNALS}' run -- sh script; echo code $?; stty -g > after"
        terminal.tmux("send-keys", line, "Enter")
        folder = home.data / "recovery/bridges"
        return files.read_json(str(wait_until(lambda: next(folder.glob("*.json"), None))))

    return run


def is_restored(home):
    after = home.project / "after"
    return wait_until(lambda: after.exists() and after.read_text()) == (
        (home.project / "before").read_text()
    )


def test_keys_size_and_exit_code_pass_through_and_all_is_put_back(home, terminal, shell):
    record = shell("trap 'stty size' WINCH; stty size; until read a; do :; done; echo $a!; exit 7")
    address = Path(record["socket"])
    terminal.wait_for("40 120")
    assert stat.S_IMODE(address.stat().st_mode) == 0o600
    assert stat.S_IMODE(address.parent.stat().st_mode) == 0o700

    terminal.tmux("resize-window", "-x", "130", "-y", "30")
    terminal.wait_for("30 130")
    terminal.submit("直して")

    terminal.wait_for("直して!\ncode 7")
    assert is_restored(home)
    assert not address.parent.exists()
    assert not list((home.data / "recovery/bridges").iterdir())


def test_signals_reach_the_command(home, terminal, shell):
    record = shell("trap 'echo caught' INT; echo started; while :; do sleep 0.1; done")
    terminal.wait_for("started")
    terminal.press("C-c")
    terminal.wait_for("caught")
    os.kill(record["pid"], signal.SIGTERM)
    terminal.wait_for("code 143")
    assert is_restored(home)


def test_the_command_can_be_suspended_and_resumed(home, terminal, shell):
    shell("echo started; read line; echo got $line")
    terminal.wait_for("started")
    terminal.press("C-z")
    assert is_restored(home)
    terminal.submit("fg")
    terminal.submit("this")
    terminal.wait_for("got this")


def test_the_monitors_keys_are_refused_once_the_person_has_typed(home, terminal, shell):
    shell("echo started; read line; echo got $line; read line")
    terminal.wait_for("started")
    bridge = transports.find(int((home.project / "pid").read_text()))
    assert "started" in bridge.screen()
    terminal.type("mine")

    with pytest.raises(SignalsError, match="at the keyboard"):
        bridge.enter()

    assert "mine" in bridge.screen()
    bridge.enter()
    terminal.wait_for("got mine")


def test_without_a_terminal_it_is_just_the_command(home):
    done = home.run("run", "sh", "-c", "cat; exit 3", stdin="piped", expect=3)
    assert done.stdout == "piped"
    assert "nonesuch: No such file" in home.run("run", "--", "nonesuch", expect=127).stderr
