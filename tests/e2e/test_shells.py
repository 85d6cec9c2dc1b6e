"""The shims and the launcher need only a POSIX shell and a few POSIX tools, as on stock macOS."""

import json
import re
import shutil
import sys

import pytest

from claude_signals.actions import shim
from support import ROOT, require
from support.history import save_history
from support.home import registered_hooks
from support.turns import Live

# All that the shell code may start. macOS has no `flock`, `timeout` or `realpath`.
TOOLS = ("cksum", "dirname", "mkdir", "mv", "readlink")


def test_everything_that_ships_is_for_sh():
    """So shellcheck holds it to POSIX, and bash 3.2 reads no BASH_ENV for it."""
    scripts = [path.read_text() for path in (ROOT / "bin/signals", *ROOT.glob("hooks/*.sh"))]
    assert {text.partition("\n")[0] for text in (*scripts, shim.script())} == {"#!/bin/sh"}
    assert (ROOT / "lib/common.sh").read_text().startswith("# shellcheck shell=sh\n")


@pytest.fixture(
    params=["/bin/dash", "/bin/bash", pytest.param("/bin/busybox", marks=pytest.mark.real)]
)
def sh(request, home):
    """That program under the name `sh`, with only TOOLS on PATH and a harmful BASH_ENV."""
    program = require(request.param)
    (home.bin / "sh").symlink_to(program)
    for name in TOOLS:
        (home.bin / name).symlink_to(program if program.name == "busybox" else shutil.which(name))
    (home.bin / "python3").symlink_to(sys.executable)
    (home.path / "bashrc").write_text("echo sourced; exit 2\n")
    del home.env["SIGNALS_PYTHON"]
    home.env.update(PATH=str(home.bin), LC_ALL="C", BASH_ENV=str(home.path / "bashrc"))
    home.env.update(BASH_COMPAT="32", CLAUDE_PLUGIN_ROOT=str(ROOT))
    return home.bin / "sh"


def fire(home, sh, event, **payload):
    """The scripts are given to the shell, since their first line would pick this machine's."""
    stdin = json.dumps({"hook_event_name": event, **payload}, ensure_ascii=False)
    runs = [
        home.exec(sh, "-c", command.replace("/bin/sh ", "sh "), stdin=stdin)
        for command in registered_hooks(event, "Bash")
    ]
    assert not any(done.stderr for done in runs)
    return "".join(done.stdout for done in runs)


def test_the_launcher_a_slash_command_and_the_hooks_run(home, sh):
    save_history(home)
    (home.path / "link").symlink_to(ROOT / "bin/signals")
    assert "3 of 3 sessions" in home.exec(sh, home.path / "link", "digest").stdout
    block = re.search(r"```!\n(.*?)```", (ROOT / "commands/learn.md").read_text(), re.S)[1]
    home.exec(
        sh,
        "-c",
        block.replace("/bin/sh ", "sh ").replace("$ARGUMENTS", "Don't round (twice, `ever` 🙂"),
    )
    live = Live(home).prompt("Fix it 🙂").reply("The root cause was a race.").commits()

    briefing = json.loads(fire(home, sh, "SessionStart", **live.payload(source="startup")))

    assert "(twice, `ever` 🙂" in briefing["hookSpecificOutput"]["additionalContext"]
    assert "LESSON:" in fire(home, sh, "Stop", **live.payload(last_assistant_message="Done 🙂"))
    home.wait_for_worker()
    assert not home.swallowed_errors()
